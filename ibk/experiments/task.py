"""The unit of work: fits of one repeat, for all the settings that share a fitted model."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.conventions import conventions_for
from ibk.errors import Note
from ibk.evaluation.areas import pooled_areas, with_pooled_areas
from ibk.evaluation.folds import Folds, ForwardFolds, Split
from ibk.evaluation.statistics import Statistics
from ibk.experiments.fold_plan import ALL_FOLDS, FoldPlan, HeldOut
from ibk.experiments.fold_results import RepeatResults
from ibk.experiments.scoring import FitResults, FitScorer
from ibk.model.sharing import runs_folds_in_parallel
from ibk.options import ModelOptions
from ibk.runtime.parallel import run_lazily

ResultsByFit = dict[HeldOut, FitResults | None]  # None for a pair of folds that leaves nothing to train on


class FitTask(NamedTuple):
    """Some fits of one repeat. It can be pickled, and gives the same results wherever it runs."""

    fold_plan: FoldPlan
    # Settings that share a fitted model, because they are equal `without_query_options`.
    variants: tuple[ModelOptions, ...]
    seed: int
    fits: tuple[HeldOut, ...]

    def run(self, on_fit: Callable[[], None]) -> ResultsByFit:
        """Makes the fits and scores them. `on_fit` is called after each, to show progress."""
        scorer = FitScorer(self.fold_plan, self.variants)
        if self.fits == (ALL_FOLDS,):
            if self.fold_plan.test is None:
                results = scorer.leave_one_out()
            else:
                results = scorer.test_file(self._sampled(np.arange(self.fold_plan.data.size), 0))
            on_fit()
            return {ALL_FOLDS: results}
        folds = self.fold_plan.draw(self.seed)
        by_fit: ResultsByFit = {}

        def run_fits(
            score: Callable[[Split], FitResults | None], splits: Iterator[tuple[HeldOut, Split]]
        ) -> None:
            def run_fit(item: tuple[HeldOut, Split]) -> None:
                by_fit[item[0]] = score(item[1])
                on_fit()

            run_lazily(run_fit, splits, runs_folds_in_parallel(self.fold_plan.data, self.variants[0]))

        # Pairs go first, since their longer lists of neighbours also serve single folds.
        with warnings.catch_warnings(action="ignore", category=Note):  # of fits that the user did not ask for
            run_fits(partial(scorer.pair, folds.of_row), self._pairs(folds))
        run_fits(scorer.fold, self._singles(folds))
        return by_fit

    def results(self, by_fit: ResultsByFit) -> list[RepeatResults]:
        """The results of each variant, joined from those of all the fits of the repeat."""
        outer = [fit for held_out, fit in sorted(by_fit.items()) if fit and len(held_out) < 2]
        statistics = Statistics.join([fit.statistics for fit in outer])
        if rankings := [fit.rankings for fit in outer if fit.rankings]:
            statistics = with_pooled_areas(statistics, pooled_areas(rankings))
        stored, inner = np.hstack([fit.stored for fit in outer]), self._inner_losses(by_fit)
        return [
            RepeatResults(statistics.of_settings(i), stored[i], inner[i]) for i in range(len(self.variants))
        ]

    def _inner_losses(self, by_fit: ResultsByFit) -> Floats:
        """Variants × folds: the loss in a cross-validation of each fold's training rows.

        A model fitted without two folds tests each of them on behalf of the other. Forward in time, the earlier folds
        already are such a cross-validation.
        """
        inner = defaultdict(list)
        for pair, fit in sorted(by_fit.items()):
            if fit and len(pair) == 2:
                for side, other in enumerate(pair[::-1]):
                    inner[other].append(fit.statistics.of_folds(slice(side, side + 1), 2))
            elif fit and self.fold_plan.nested and self.fold_plan.data.times is not None:
                for later in range(pair[0] + 1, self.fold_plan.folds):
                    inner[later].append(fit.statistics)
        score = self.fold_plan.score(self.variants[0])
        losses = np.zeros((len(self.variants), self.fold_plan.folds if self.fold_plan.nested else 0))
        for fold, parts in inner.items():
            losses[:, fold] = score.loss(score.overall(Statistics.join(parts)))
        return losses

    def _pairs(self, folds: Folds | ForwardFolds) -> Iterator[tuple[HeldOut, Split]]:
        """The split of each fit that holds out two folds."""
        for fit in self.fits:
            if len(fit) == 2:
                tested = np.concatenate([np.flatnonzero(folds.of_row == fold) for fold in fit])
                yield fit, Split(np.flatnonzero(~np.isin(folds.of_row, fit)), tested)

    def _singles(self, folds: Folds | ForwardFolds) -> Iterator[tuple[HeldOut, Split]]:
        """The split of each fit that holds out one fold. All are drawn, as each WEKA shuffle follows the last."""
        wanted = set(self.fits)
        for fold, split in enumerate(
            folds.splits(conventions_for(self.variants[0].weka).shuffles_training_rows)
        ):
            if (fold,) in wanted:
                yield (fold,), split._replace(train=self._sampled(split.train, fold))

    def _sampled(self, train: Ints, fold: int) -> Ints:
        """A fold's training rows; or for a learning curve, a sample of them."""
        if self.fold_plan.training_rows is None:
            return train
        train = train[self.fold_plan.data.has_label[train]]
        order = np.random.default_rng([self.seed % 2**64, fold]).permutation(len(train))
        return train[np.sort(order[: self.fold_plan.training_rows])]
