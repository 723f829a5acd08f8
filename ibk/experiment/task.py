"""The unit of work: fits of one repeat, for all the settings that share a fitted model."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ibk.core.parallel import run_lazily
from ibk.errors import Note
from ibk.evaluation.folds import Folds, Split
from ibk.experiment.bench import EACH_ROW_LEFT_OUT, Bench, Fit
from ibk.experiment.outcome import Outcome
from ibk.experiment.scoring import Scoring
from ibk.model.sharing import fits_side_by_side
from ibk.options import ModelOptions

# What each fit gave for each variant: an `Outcome`; or, for a pair of folds, the loss on each of the two.
Pieces = dict[Fit, list[Any]]


class Task(NamedTuple):
    bench: Bench
    variants: tuple[ModelOptions, ...]  # equal `without_voting`
    seed: int
    fits: tuple[Fit, ...]

    def run(self, fitted: Callable[[], None]) -> Pieces:
        """`fitted` is called after each fit."""
        scoring = Scoring(self.bench, self.variants)
        if self.fits == (EACH_ROW_LEFT_OUT,):
            outcomes = list(map(scoring.leave_one_out, self.variants))
            fitted()
            return {EACH_ROW_LEFT_OUT: outcomes}
        folds = self.bench.draw(self.seed)
        pieces: Pieces = {}

        def make(score: Callable[[Split], list[Any]], splits: Iterator[tuple[Fit, Split]]) -> None:
            def one(item: tuple[Fit, Split]) -> None:
                pieces[item[0]] = score(item[1])
                fitted()

            run_lazily(one, splits, fits_side_by_side(self.bench.data, self.variants[0]))

        # Pairs go first, since their longer lists of neighbours also serve single folds.
        with warnings.catch_warnings(action="ignore", category=Note):  # of fits that the user did not ask for
            make(partial(scoring.pair, folds.of_row), self._pairs(folds))
        make(scoring.fold, self._singles(folds))
        return pieces

    def outcomes(self, pieces: Pieces) -> list[Outcome]:
        """For each variant, from the pieces of all the fits of the repeat."""
        inner = np.zeros((len(self.variants), self.bench.folds if self.bench.nested else 0))
        for pair in sorted(fit for fit in pieces if len(fit) == 2):
            inner[:, pair[::-1]] += pieces[pair]  # the loss on either fold counts for the other
        outer = zip(*(pieces[fit] for fit in sorted(pieces) if len(fit) < 2), strict=True)
        return [
            Outcome.join(own)._replace(inner_losses=losses) for own, losses in zip(outer, inner, strict=True)
        ]

    def _pairs(self, folds: Folds) -> Iterator[tuple[Fit, Split]]:
        for fit in self.fits:
            if len(fit) == 2:
                held = np.isin(folds.of_row, fit)
                yield fit, Split(np.flatnonzero(~held), np.flatnonzero(held))

    def _singles(self, folds: Folds) -> Iterator[tuple[Fit, Split]]:
        """WEKA's shuffle of a fold depends on those before it, so all are drawn."""
        wanted = set(self.fits)
        for fold, split in enumerate(folds.splits(self.variants[0].weka)):
            if (fold,) in wanted:
                yield (fold,), self._shrunk(split, fold)

    def _shrunk(self, split: Split, fold: int) -> Split:
        if self.bench.training_rows is None:
            return split
        train = split.train[self.bench.data.has_label[split.train]]
        order = np.random.default_rng([self.seed % 2**64, fold]).permutation(len(train))
        return split._replace(train=train[np.sort(order[: self.bench.training_rows])])
