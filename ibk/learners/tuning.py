"""The one tuner: of some candidate settings, the first with the best leave-one-out score on the training rows.

Every learner that tunes anything does so here, and so under the same rules:

- each row counts by its weight;
- a row is left out together with its copies, which would otherwise give its answer away;
- where only some rows can be afforded, they are a sample that the order of the file does not affect.

Under WEKA's conventions the first two do not hold, since IBk has neither.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ibk.core.arrays import Floats, Ints, magnitude, sum_by
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate, Prediction
from ibk.core.ties import first_least
from ibk.errors import note
from ibk.evaluation.areas import area_sums, pooled_areas, stack_rankings
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.priors import prior
from ibk.evaluation.ranking import Ranking
from ibk.evaluation.scores import Score, find_score
from ibk.evaluation.statistics import ScoredRows, Statistics, TargetScale
from ibk.learners.learner import FitContext, decision_rule
from ibk.learners.left_out import LeftOutSearch
from ibk.runtime.blocks import CACHE_CELLS
from ibk.search import NeighbourBatch

T = TypeVar("T")
# record(rows, estimates) takes, for some of the training rows, each candidate's estimate with the row left out.
# They come in the candidates' order, one by one or as a single stack.
Record = Callable[[Ints, Iterable[Estimate] | Estimate], None]
# predict(rows, record) records all the given rows, in any number of blocks and from any thread.
Predict = Callable[[Ints, Record], None]


class Choice(NamedTuple, Generic[T]):
    """The candidate that won."""

    candidate: T
    loss: float  # of that candidate; 0 is perfect


def tuning_score(context: FitContext, default: str | None = None) -> Score:
    """The score of `--score`; or else the learner's own default, or one that suits the decision, or the headline.

    While a threshold is still to be chosen there is no decision to judge, so the probabilities are judged instead.
    """
    options, train = context.options, context.train
    if options.calibrate or options.threshold == "auto":
        default = default or "brier"
    elif options.is_cost_sensitive:
        default = default or decision_score_name(train)
    score = find_score(options.score or default, train)
    return find_score(default, train) if options.threshold == "auto" and score.uses_chosen_class else score


def decision_score_name(train: Dataset) -> str:
    """What a cost-sensitive decision is judged by, unless `--score` says."""
    return "balanced_accuracy" if train.costs is None else "average_cost"


def note_k_at_cap(context: FitContext, k: int) -> None:
    """Tells the user if `-k auto` chose the largest k that it was allowed, and more rows could have voted."""
    if 1 < k == context.options.max_k < context.train.size - 1 and not context.conventions.plain_tuning:
        note(f"-k auto stopped at its cap of {k}, so a larger k may do better; try --max-k {3 * k}")


class LeaveOneOutTuner:
    """Judges candidates on the context's training rows, or on a sample of at most so many."""

    def __init__(self, context: FitContext, most_rows: int | None = None) -> None:
        self._context, train = context, context.train.with_fixed_positive()
        rows = np.arange(train.size) if most_rows is None else train.sample(most_rows)
        self._is_plain = context.conventions.plain_tuning
        weights = np.ones(len(rows)) if self._is_plain else train.weights[rows] / magnitude(train.weights)
        self._search = LeftOutSearch(context)
        self._decision = decision_rule(train, context.conventions, context.options)
        leaders, kinds = self._search.distinct(rows)
        rows, weights = rows[leaders], sum_by(kinds, weights)
        self._rows, self._tested = rows, replace(train, weights=sum_by(rows, weights, train.size))
        self._scale, self._prior = (
            TargetScale.of(train),
            prior(train, len(train.schema.classes), context.conventions),
        )

    def select(
        self, candidates: Sequence[T], predict: Predict | Estimate, score: Score, tolerance: float = 0
    ) -> Choice[T]:
        """The first candidate whose loss is within the relative tolerance, or within rounding, of the least.

        Where leave-one-out has a closed form, `predict` can be its result: a stack for all the training rows.
        """
        total: list[Statistics] = []
        rankings: list[list[Ranking]] = []
        lock = threading.Lock()

        def record(rows: Ints, estimates: Iterable[Estimate] | Estimate) -> None:
            stacks = [estimates] if isinstance(estimates, Estimate) else _stacked(estimates)
            predictions = (self._prediction(rows, stack, score) for stack in stacks)
            if score.is_area:
                each = chain.from_iterable(stack.probabilities for stack in predictions)
                rankings.append(stack_rankings(self._tested.take(rows), each))
                return
            block = Statistics.join([self._statistics(rows, stack, score) for stack in predictions], axis=0)
            with lock:  # the order of these additions can change only what the tolerance for rounding hides
                total[:] = [total[0].plus(block) if total else block]

        if isinstance(predict, Estimate):
            record(self._rows, predict if len(self._rows) == self._tested.size else predict.take(self._rows))
        else:
            predict(self._rows, record)
        sums = area_sums(pooled_areas(rankings)) if rankings else total[0].sums
        losses: Floats = score.loss(score.by_fold(Statistics(sums, 1.0))[:, 0])
        best = first_least(losses, tolerance or self._context.conventions.tie_tolerance)
        return Choice(candidates[best], float(np.fmin(losses[best], np.inf)))

    def by_neighbours(self, k: int, estimates: Callable[[NeighbourBatch], Iterable[Estimate]]) -> Predict:
        """The `predict` of candidates that all work from a row's k nearest others, so that one search serves all."""

        def predict(rows: Ints, record: Record) -> None:
            self._search.run(rows, k, lambda batch: record(batch.query_indices, estimates(batch)))

        return predict

    def _prediction(self, rows: Ints, stack: Estimate, score: Score) -> Prediction:
        """What a stack of candidates predicts for these rows. No class is chosen unless the score needs it."""
        if (
            score.uses_chosen_class
            or self._tested.schema.is_regression
            or self._context.options.class_weights
        ):
            return self._decision.decide(stack, None if self._is_plain else self._search.left_out(rows))
        return Prediction(np.zeros(stack.outputs.shape[:-1]), stack.outputs)

    def _statistics(self, rows: Ints, stack: Prediction, score: Score) -> Statistics:
        """The score's sums over these rows, for a stack of candidates."""
        first = np.zeros(len(rows), np.intp)
        tested = OutOfFoldPredictions(self._tested, rows, stack, self._prior[None], first, [])
        return Statistics.collect(ScoredRows(tested, self._scale, self._tested.cost_matrix), score.statistics)


def _stacked(estimates: Iterable[Estimate]) -> Iterator[Estimate]:
    """The estimates in stacks of a bounded size, since scoring a stack takes hardly longer than scoring one."""
    pending: list[Estimate] = []
    for estimate in estimates:
        if len(pending) * estimate.outputs.size > 2 * CACHE_CELLS:
            yield Estimate.stack(pending)
            pending = []
        pending.append(estimate)
    yield Estimate.stack(pending)
