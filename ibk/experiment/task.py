"""The unit of work: fits of one repeat, for all the settings that share a fitted model."""

import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes, slices, sum_by
from ibk.core.parallel import jobs, run_each
from ibk.core.prediction import Prediction
from ibk.errors import Note
from ibk.evaluation.folds import Folds, Split
from ibk.evaluation.totals import Scorer
from ibk.evaluation.trial import THREADED_SIZES, Trial, prior
from ibk.experiment.bench import EACH_ROW_LEFT_OUT, Bench, Fit
from ibk.experiment.outcome import Outcome
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model, pool_for
from ibk.options import ModelOptions
from ibk.search.pool import Pool

# What each fit gave for each variant: an `Outcome`; or, for a pair of folds, the loss on each of the two.
Pieces = dict[Fit, list[Any]]

_MOST_PROBABILITIES = 1 << 25  # held at once
_NOTHING = np.empty(0)


class Task(NamedTuple):
    bench: Bench
    variants: tuple[ModelOptions, ...]  # equal `without_voting`
    seed: int
    fits: tuple[Fit, ...]

    def run(self, fitted: Callable[[], None]) -> Pieces:
        """`fitted` is called after each fit."""
        data = self.bench.data
        if self.fits == (EACH_ROW_LEFT_OUT,):
            return {EACH_ROW_LEFT_OUT: [self._leave_one_out(options) for options in self.variants]}
        folds = self.bench.draw(self.seed)
        pool = _shared_pool(self.bench, max(self.variants, key=lambda options: options.k == "auto"))

        def each(work: Callable[[Split], list[Any]], splits: Iterator[tuple[Fit, Split]]) -> Pieces:
            def piece(item: tuple[Fit, Split]) -> tuple[Fit, list[Any]]:
                result = item[0], work(item[1])
                fitted()
                return result

            pieces: Pieces = {}
            while batch := list(islice(splits, 16 * jobs())):
                pieces.update(run_each(piece, batch, data.inputs.size in THREADED_SIZES))
            return pieces

        # Pairs go first, since their longer lists of neighbours also serve single folds.
        with warnings.catch_warnings(action="ignore", category=Note):  # these would be about other rows
            inner = each(partial(self._inner, pool, folds.of_row), self._pairs(folds))
        return inner | each(partial(self._outer, pool), self._singles(folds))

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

    def _answers(self, split: Split, pool: Pool | None) -> Iterator[tuple[Prediction, dict[str, Any]]]:
        train, test = map(self.bench.data.take, split)
        model, each = Model(train, self.variants[0], pool=pool), test.size * (len(test.schema.classes) + 1)
        for some in slices(len(self.variants), _MOST_PROBABILITIES // each):
            yield from model.predict_variants(test, self.variants[some])

    def _outer(self, pool: Pool | None, split: Split) -> list[Outcome]:
        data, first = self.bench.data, np.zeros_like(split.test)
        priors = prior(data.take(split.train), len(data.schema.classes))[None]
        unanswered = Trial(data, split.test, Prediction.of_numbers(_NOTHING), priors, first, [])
        scorer = Scorer(unanswered, self.bench.error_unit)
        return [
            Outcome(
                scorer.totals(prediction),
                np.array([facts["stored"]]),
                self._costs(split.test, prediction, first),
                _NOTHING,
            )
            for prediction, facts in self._answers(split, pool)
        ]

    def _inner(self, pool: Pool | None, fold_of_row: Ints, split: Split) -> list[Floats]:
        if not self.bench.data.has_label[split.train].any():
            return [np.zeros(2)] * len(self.variants)
        sides = np.unique(fold_of_row[split.test], return_inverse=True)[1]
        return [sum_by(sides, self._losses(split.test, answer)) for answer, _ in self._answers(split, pool)]

    def _leave_one_out(self, options: ModelOptions) -> Outcome:
        evaluation = cross_validate(self.bench.data, options, self.bench.sampling)
        (trial,) = evaluation.trials
        assert trial.folds is not None
        totals = Scorer(trial, self.bench.error_unit).totals(trial.prediction)
        return Outcome(
            totals._replace(folds=totals.folds.take(np.argsort(trial.folds), axis=1)),
            np.resize([facts["stored"] for facts in trial.facts], len(trial.rows)),
            self._costs(trial.rows, trial.prediction, trial.folds - 1),
            _NOTHING,
        )

    def _costs(self, rows: Ints, prediction: Prediction, folds: Ints) -> Floats:
        return _NOTHING if self.bench.costs is None else sum_by(folds, self._losses(rows, prediction))

    def _losses(self, rows: Ints, prediction: Prediction) -> Floats:
        """Of each row: its cost, or else its error, which is squared for a number."""
        data, costs, predicted = self.bench.data, self.bench.costs, prediction.values
        actual = data.target[rows]
        with np.errstate(over="ignore", invalid="ignore"):
            if costs is not None:
                errors = costs[label_codes(actual), label_codes(predicted)]
            elif data.schema.is_regression:
                unit = self.bench.error_unit
                errors = (predicted / unit - actual / unit) ** 2
            else:
                errors = predicted != actual
            return np.where(np.isnan(actual), 0, errors * data.weights[rows])


@lru_cache(1)
def _shared_pool(bench: Bench, options: ModelOptions) -> Pool | None:
    """Tasks come repeat after repeat, and so the next one usually finds the neighbours that this one found."""
    if bench.training_rows is not None:
        return None
    return pool_for(bench.data, options, bench.sampling.repeats + bench.nested)
