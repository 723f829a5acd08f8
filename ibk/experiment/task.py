"""The unit of work: fits of one repeat, for all the settings that share a fitted model."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.conventions import conventions
from ibk.errors import Note
from ibk.evaluation.folds import Folds, Split
from ibk.evaluation.statistics import Statistics
from ibk.experiment.fold_plan import EACH_ROW_LEFT_OUT, FoldPlan, HeldOut
from ibk.experiment.fold_results import RepeatResults
from ibk.experiment.scoring import FitResults, Scoring
from ibk.model.sharing import fits_side_by_side
from ibk.options import ModelOptions
from ibk.runtime.parallel import run_lazily

Pieces = dict[HeldOut, FitResults | None]  # None for a pair of folds that leaves nothing to train on


class FitTask(NamedTuple):
    fold_plan: FoldPlan
    variants: tuple[ModelOptions, ...]  # equal `without_swept`
    seed: int
    fits: tuple[HeldOut, ...]

    def run(self, fitted: Callable[[], None]) -> Pieces:
        """`fitted` is called after each fit."""
        scoring = Scoring(self.fold_plan, self.variants)
        if self.fits == (EACH_ROW_LEFT_OUT,):
            results = scoring.leave_one_out()
            fitted()
            return {EACH_ROW_LEFT_OUT: results}
        folds = self.fold_plan.draw(self.seed)
        pieces: Pieces = {}

        def make(
            score: Callable[[Split], FitResults | None], splits: Iterator[tuple[HeldOut, Split]]
        ) -> None:
            def one(item: tuple[HeldOut, Split]) -> None:
                pieces[item[0]] = score(item[1])
                fitted()

            run_lazily(one, splits, fits_side_by_side(self.fold_plan.data, self.variants[0]))

        # Pairs go first, since their longer lists of neighbours also serve single folds.
        with warnings.catch_warnings(action="ignore", category=Note):  # of fits that the user did not ask for
            make(partial(scoring.pair, folds.of_row), self._pairs(folds))
        make(scoring.fold, self._singles(folds))
        return pieces

    def results(self, pieces: Pieces) -> list[RepeatResults]:
        """The results of each variant, from the pieces of all the fits of the repeat."""
        outer = [piece for held_out, piece in sorted(pieces.items()) if piece and len(held_out) < 2]
        statistics = Statistics.join([piece.statistics for piece in outer])
        stored, inner = np.hstack([piece.stored for piece in outer]), self._inner_losses(pieces)
        return [
            RepeatResults(statistics.of_settings(i), stored[i], inner[i]) for i in range(len(self.variants))
        ]

    def _inner_losses(self, pieces: Pieces) -> Floats:
        """Variants × folds. A model fitted without two folds tests each of them on behalf of the other."""
        inner = defaultdict(list)
        for pair, piece in sorted(pieces.items()):
            if piece and len(pair) == 2:
                for side, other in enumerate(pair[::-1]):
                    inner[other].append(piece.statistics.of_folds(slice(side, side + 1), 2))
        score = self.fold_plan.score(self.variants[0])
        losses = np.zeros((len(self.variants), self.fold_plan.folds if self.fold_plan.nested else 0))
        for fold, parts in inner.items():
            losses[:, fold] = score.loss(score.by_fold(Statistics.join(parts).pooled())[:, 0])
        return losses

    def _pairs(self, folds: Folds) -> Iterator[tuple[HeldOut, Split]]:
        for fit in self.fits:
            if len(fit) == 2:
                tested = np.concatenate([np.flatnonzero(folds.of_row == fold) for fold in fit])
                yield fit, Split(np.flatnonzero(~np.isin(folds.of_row, fit)), tested)

    def _singles(self, folds: Folds) -> Iterator[tuple[HeldOut, Split]]:
        """WEKA's shuffle of a fold depends on those before it, so all are drawn."""
        wanted = set(self.fits)
        for fold, split in enumerate(folds.splits(conventions(self.variants[0].weka).shuffles_training_rows)):
            if (fold,) in wanted:
                yield (fold,), self._shrunk(split, fold)

    def _shrunk(self, split: Split, fold: int) -> Split:
        if self.fold_plan.training_rows is None:
            return split
        train = split.train[self.fold_plan.data.has_label[split.train]]
        order = np.random.default_rng([self.seed % 2**64, fold]).permutation(len(train))
        return split._replace(train=train[np.sort(order[: self.fold_plan.training_rows])])
