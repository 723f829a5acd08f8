"""The unit of work: one repeat of a cross-validation, for all the settings that share a fitted model."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from ibk import __version__
from ibk.core.arrays import Floats, sum_by
from ibk.core.dataset import Dataset
from ibk.core.parallel import run_each
from ibk.errors import DataError
from ibk.evaluation.folds import Folds, Split
from ibk.evaluation.totals import Scorer, Totals, error_unit
from ibk.evaluation.trial import _THREADED_SIZES, Trial, prior
from ibk.model.fit import Model, pool_for
from ibk.options import ModelOptions
from ibk.search.pool import Pool

T = TypeVar("T")
R = TypeVar("R")

# An inner cross-validation tests no more folds than this, nor more than it takes to reach so many rows.
_MOST_INNER_FOLDS = 10
_ENOUGH_INNER_ROWS = 2000


class Outcome(NamedTuple):
    """How one setting did in one repeat."""

    totals: Totals
    stored: Floats  # the share of training rows kept, in each fold
    inner_losses: Floats  # for each fold, from a cross-validation of its training rows alone; or empty


class Task(NamedTuple):
    variants: tuple[ModelOptions, ...]  # equal `without_voting`
    folds: int
    seed: int
    nested: bool
    version: str = __version__  # travels with the task, for the worker to compare

    def inner_pairs(self, rows: int) -> list[tuple[int, int]]:
        """A model fitted without two folds tests each of them on behalf of the other, which halves the fits."""
        reach = min(_MOST_INNER_FOLDS // 2, -(-_ENOUGH_INNER_ROWS * self.folds // (2 * rows)))
        pairs = combinations(range(self.folds if self.nested else 0), 2)
        return [(a, b) for a, b in pairs if min(b - a, self.folds - (b - a)) <= reach]

    def fits(self, rows: int) -> int:
        return self.folds + len(self.inner_pairs(rows))

    def pool(self, data: Dataset, repeats: int = 1) -> Pool | None:
        asks_again = self.nested or any(variant.k == "auto" for variant in self.variants)
        return pool_for(data, self.variants[0], repeats + asks_again)

    def run(self, data: Dataset, pool: Pool | None, fitted: Callable[[], None]) -> list[Outcome]:
        """An outcome for each variant. `fitted` is called after each of the `fits`."""
        if self.version != __version__:
            raise DataError(f"a worker has ibk {__version__}, not {self.version}; install the same on all")
        folds, unit = Folds(data, self.folds, self.seed), error_unit(data.schema, data.target)

        def each(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
            return run_each(work, items, data.inputs.size in _THREADED_SIZES)

        def trials(split: Split) -> list[Trial]:
            train = data.take(split.train)
            answers = Model(train, self.variants[0], pool=pool).predict_variants(
                data.take(split.test), self.variants
            )
            fitted()
            priors, first = prior(train, len(data.schema.classes))[None], np.zeros_like(split.test)
            return [
                Trial(data, split.test, prediction, priors, first, [facts]) for prediction, facts in answers
            ]

        def outer(split: Split) -> list[tuple[Totals, float]]:
            made = trials(split)
            scorer = Scorer(made[0], unit)
            return [(scorer.totals(trial.prediction), trial.facts[0]["stored"]) for trial in made]

        def inner(pair: tuple[int, int]) -> Floats:
            """Variants × folds. The loss on either fold of the pair counts for the other."""
            held = np.isin(folds.of_row, pair)
            rows = np.flatnonzero(held)
            made = trials(Split(np.flatnonzero(~held), rows))
            predicted, actual = np.array([trial.prediction.values for trial in made]), data.target[rows]
            with np.errstate(over="ignore", invalid="ignore"):
                errors = (
                    (predicted / unit - actual / unit) ** 2
                    if data.schema.is_regression
                    else predicted != actual
                )
                losses = np.where(np.isnan(actual), 0, errors * data.weights[rows])
            return np.array([sum_by(sum(pair) - folds.of_row[rows], loss, self.folds) for loss in losses])

        by_fold = each(outer, list(folds.splits(self.variants[0].weka)))
        inner_losses = np.zeros((len(self.variants), self.folds if self.nested else 0))
        for losses in each(inner, self.inner_pairs(data.size)):
            inner_losses += losses
        return [
            Outcome(
                Totals.join([totals for totals, _ in own]), np.array([stored for _, stored in own]), losses
            )
            for own, losses in zip(zip(*by_fold, strict=True), inner_losses, strict=True)
        ]
