"""Fitting the ensemble: learn each member's kernel, solve it, and blend the views."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Array, Floats, Ints
from ibk.core.dataset import Dataset
from ibk.distance.warp import Warp
from ibk.learners.auto.blending import class_loss, fit_blend, number_loss
from ibk.learners.auto.encoding import EncodedRows, Encoding
from ibk.learners.auto.kernel import Kernel
from ibk.learners.auto.learning import learn_kernel
from ibk.learners.auto.likelihoods import Likelihood
from ibk.learners.auto.member import Member
from ibk.learners.auto.plan import DISTANCES, EnsemblePlan, View, plan_for
from ibk.learners.auto.sample import DistinctRows
from ibk.learners.auto.screening import MOST_UNSCREENED, log_weights
from ibk.learners.auto.solving import STEPS_PER_CELL, solve
from ibk.learners.auto.storage import Arrays, flattened, member_arrays, section
from ibk.learners.auto.targets import ClassTarget, NumberTarget
from ibk.learners.auto.warping import as_warp
from ibk.learners.learner import Learn, learned_arrays
from ibk.runtime.blas import single_threaded_blas
from ibk.runtime.memory import keep_freed_memory, require_memory
from ibk.runtime.parallel import run_each
from ibk.runtime.progress import Progress, in_progress

_SCREENED_ROWS = 5000


class _Problem(NamedTuple):
    """The training rows, prepared once for all members."""

    sample: DistinctRows
    rows: Dataset
    encoding: Encoding
    encoded: EncodedRows
    target: NumberTarget | ClassTarget
    plan: EnsemblePlan

    @classmethod
    def of(cls, train: Dataset) -> "_Problem":
        sample, rows = DistinctRows.of(train)
        encoding = Encoding.of(rows)
        target = NumberTarget.of(rows) if train.schema.is_regression else ClassTarget.of(rows)
        plan = plan_for(rows.size, target)
        return cls(sample, rows, encoding, encoding.encode(rows.inputs), target, plan)

    @property
    def is_constant(self) -> bool:
        """Whether the inputs or the target leave nothing to learn."""
        return not len(self.encoding.attributes) or self.rows.target.min() == self.rows.target.max()

    def learn(
        self, view: View, pool: Ints, random: np.random.Generator, progress: Progress
    ) -> tuple[Kernel, Likelihood]:
        """A view's kernel as learned from the rows in `pool`, and its likelihood."""
        keep_freed_memory()
        likelihood = self.target.likelihood(self.rows, view.loss)
        distance = DISTANCES[view.distance](self.encoding)
        kernel = Kernel.initial(distance, likelihood.levels, self.rows.schema.is_regression, random)
        if len(self.encoding.attributes) > MOST_UNSCREENED and not view.is_fixed:
            some = pool[:_SCREENED_ROWS]
            logs = log_weights(
                self.encoding, self.encoded.take(some), self.target.outputs(self.rows.take(some))
            )
            kernel.parameters["columns"] += logs / (2 if distance.squared else 1)
        learn_kernel(kernel, likelihood, self.encoded, pool, view.schedule, random, progress)
        return kernel, likelihood


def fit_ensemble(train: Dataset) -> Arrays:
    """Everything that `Ensemble` needs beside the training rows. At least one of them must have a target."""
    with single_threaded_blas():
        problem = _Problem.of(train)
        arrays = flattened(sample=problem.sample, encoding=problem.encoding, target=problem.target)
        if problem.is_constant:
            return arrays | {"views": np.zeros(0, str), "weights": np.zeros(0), "calibration": np.zeros(0)}
        views, folds, layout = problem.plan
        jobs = [(view, fold) for view in views for fold in range(1 if view.is_fixed else len(folds))]
        outputs = len(problem.target.baseline)
        require_memory(
            4 * problem.rows.size * outputs * len(jobs), "--model auto, with a value for each row and class,"
        )
        total = sum(
            view.schedule.steps + STEPS_PER_CELL * layout.cells(problem.rows.size) for view, _ in jobs
        )
        with in_progress("Learning distances", total) as progress:
            fitted = run_each(lambda job: _fit_member(problem, *job, progress), jobs)
        for index, (member, _) in enumerate(fitted):
            arrays |= member_arrays(index, member)
        held_out = np.vstack([scores for _, scores in fitted], dtype=float)
        weights, calibration = _blend(problem, held_out.reshape(len(views), -1, held_out.shape[1]))
    owners = np.array([views.index(view) for view, _ in jobs])
    names = np.array([view.distance for view, _ in jobs])
    return arrays | {
        "views": names,
        "weights": (weights / np.bincount(owners))[owners],
        "calibration": calibration,
    }


def learned_warp(train: Dataset, weights: Floats, learn: Learn) -> Warp:
    """The scale of `--normalize learned`, for the inputs whose `weights` are above 0."""
    inputs = tuple(
        each._replace(weight=weight) for each, weight in zip(train.schema.inputs, weights, strict=True)
    )
    rows = replace(train, schema=train.schema._replace(inputs=inputs))
    arrays = learned_arrays(learn, "warp", lambda: _fit_warped(rows))
    return as_warp(Encoding(**section(arrays, "encoding")), [section(arrays, "kernel")])


def _fit_warped(train: Dataset) -> Arrays:
    """The encoding, and the parameters of the warped distance as learned from all rows."""
    with single_threaded_blas():
        problem, random = _Problem.of(train), np.random.default_rng(0)
        view = problem.plan.views[0]
        if problem.is_constant:
            parameters = DISTANCES[view.distance](problem.encoding).initial(random)
        else:
            with in_progress("Learning the distance", view.schedule.steps) as progress:
                parameters = problem.learn(view, np.arange(problem.rows.size), random, progress)[0].parameters
    return flattened(encoding=problem.encoding, kernel=parameters)


def _fit_member(problem: _Problem, view: View, fold: int, progress: Progress) -> tuple[Member, Array]:
    """A member, and its leave-one-out scores for the fold's rows, from which its distance was not learned."""
    random, held = np.random.default_rng([fold, *view.distance.encode()]), problem.plan.folds[fold]
    kernel, likelihood = problem.learn(view, np.flatnonzero(~held | view.is_fixed), random, progress)
    placed = kernel.place(problem.encoded)
    cells, solution, scores = solve(kernel, likelihood, placed, problem.plan.layout, random, progress)
    scored = np.any(problem.plan.folds, axis=0) if view.is_fixed else held
    return Member(kernel, cells, solution), scores[scored]


def _blend(problem: _Problem, held_out: Floats) -> tuple[Floats, Floats]:
    """The views' weights and the calibration. `held_out` is views × the folds' rows × outputs."""
    rows = problem.rows.take(np.concatenate([np.flatnonzero(fold) for fold in problem.plan.folds]))
    target, shares = problem.target, np.array([view.share for view in problem.plan.views])
    if isinstance(target, NumberTarget):
        loss = number_loss(held_out[:, :, 0], target.outputs(rows)[:, 0], rows.weights)
        return fit_blend(loss, shares, None)
    return fit_blend(class_loss(target, held_out, target.outputs(rows), rows.weights), shares, target)
