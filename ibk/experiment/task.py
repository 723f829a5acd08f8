"""The unit of work: one repeat of a cross-validation, for all the settings that share a fitted model."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ibk import __version__
from ibk.core.arrays import Floats, Ints, sum_by
from ibk.core.dataset import Dataset
from ibk.core.parallel import run_each
from ibk.errors import DataError
from ibk.evaluation.folds import Folds, Split
from ibk.evaluation.totals import Scorer, Totals, error_unit
from ibk.evaluation.trial import THREADED_SIZES, Trial, prior
from ibk.model.fit import Model, pool_for
from ibk.options import ModelOptions
from ibk.search.pool import Pool

Pieces = dict[int, Any]  # what each fit gave, by its number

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

    def run(self, data: Dataset, fits: range, pool: Pool | None, fitted: Callable[[], None]) -> Pieces:
        """Makes some or all of the fits, which are numbered folds first. `fitted` is called after each."""
        if self.version != __version__:
            raise DataError(f"a worker has ibk {__version__}, not {self.version}; install the same on all")
        folds, pairs = Folds(data, self.folds, self.seed), self.inner_pairs(data.size)
        # WEKA's shuffle of a fold depends on those before it, so all are drawn.
        splits = {fit: split for fit, split in enumerate(folds.splits(self.variants[0].weka)) if fit in fits}

        def piece(fit: int) -> Any:
            if fit < self.folds:
                result: Any = self._outer(data, splits[fit], pool)
            else:
                result = self._inner(data, folds.of_row, pairs[fit - self.folds], pool)
            fitted()
            return result

        return dict(zip(fits, run_each(piece, fits, data.inputs.size in THREADED_SIZES), strict=True))

    def outcomes(self, pieces: Pieces) -> list[Outcome]:
        """For each variant, from the pieces of all the fits."""
        ordered = [pieces[fit] for fit in range(len(pieces))]
        inner = sum(ordered[self.folds :], np.zeros((len(self.variants), self.folds * self.nested)))
        return [
            Outcome(Totals.join([totals for totals, _ in own]), np.array([kept for _, kept in own]), losses)
            for own, losses in zip(zip(*ordered[: self.folds], strict=True), inner, strict=True)
        ]

    def _trials(self, data: Dataset, split: Split, pool: Pool | None) -> list[Trial]:
        train, test = map(data.take, split)
        answers = Model(train, self.variants[0], pool=pool).predict_variants(test, self.variants)
        priors, first = prior(train, len(data.schema.classes))[None], np.zeros_like(split.test)
        return [Trial(data, split.test, prediction, priors, first, [facts]) for prediction, facts in answers]

    def _outer(self, data: Dataset, split: Split, pool: Pool | None) -> list[tuple[Totals, float]]:
        trials = self._trials(data, split, pool)
        scorer = Scorer(trials[0], error_unit(data.schema, data.target))
        return [(scorer.totals(trial.prediction), trial.facts[0]["stored"]) for trial in trials]

    def _inner(self, data: Dataset, fold_of_row: Ints, pair: tuple[int, int], pool: Pool | None) -> Floats:
        """Variants × folds: errors, or squared error. The loss on either fold of the pair counts for the other."""
        held = np.isin(fold_of_row, pair)
        rows = np.flatnonzero(held)
        trials = self._trials(data, Split(np.flatnonzero(~held), rows), pool)
        predicted, actual = np.array([trial.prediction.values for trial in trials]), data.target[rows]
        unit = error_unit(data.schema, data.target)
        with np.errstate(over="ignore", invalid="ignore"):
            errors = (
                (predicted / unit - actual / unit) ** 2 if data.schema.is_regression else predicted != actual
            )
            losses = np.where(np.isnan(actual), 0, errors * data.weights[rows])
        return np.array([sum_by(sum(pair) - fold_of_row[rows], loss, self.folds) for loss in losses])
