"""Fitting one model, and scoring all the settings that it serves."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes, slices, sum_by
from ibk.core.prediction import Prediction
from ibk.evaluation.folds import Split
from ibk.evaluation.totals import Scorer
from ibk.evaluation.trial import Trial, prior
from ibk.experiment.bench import Bench
from ibk.experiment.outcome import Outcome
from ibk.model.evaluate import cross_validate
from ibk.model.fit import Model
from ibk.model.sharing import pool_for
from ibk.options import ModelOptions
from ibk.search.pool import Pool

_MOST_PROBABILITIES = 1 << 25  # held at once
_NOTHING = np.empty(0)


class Scoring:
    """`fold` and `pair` give a result for each variant."""

    def __init__(self, bench: Bench, variants: Sequence[ModelOptions]) -> None:
        self._bench, self._variants = bench, variants
        self._pool = _shared_pool(bench, max(variants, key=lambda options: options.k == "auto"))

    def fold(self, split: Split) -> list[Outcome]:
        data, first = self._bench.data, np.zeros_like(split.test)
        priors = prior(data.take(split.train), len(data.schema.classes))[None]
        unanswered = Trial(data, split.test, Prediction.of_numbers(_NOTHING), priors, first, [])
        scorer = Scorer(unanswered, self._bench.error_unit)
        return [
            Outcome(
                scorer.totals(prediction),
                np.array([facts["stored"]]),
                self._costs(split.test, prediction, first),
                _NOTHING,
            )
            for prediction, facts in self._answers(split)
        ]

    def pair(self, fold_of_row: Ints, split: Split) -> list[Floats]:
        """The loss on each of the two folds that are tested."""
        if not self._bench.data.has_label[split.train].any():
            return [np.zeros(2)] * len(self._variants)
        sides = np.unique(fold_of_row[split.test], return_inverse=True)[1]
        return [sum_by(sides, self._losses(split.test, answer)) for answer, _ in self._answers(split)]

    def leave_one_out(self, options: ModelOptions) -> Outcome:
        evaluation = cross_validate(self._bench.data, options, self._bench.sampling)
        (trial,) = evaluation.trials
        assert trial.folds is not None
        totals = Scorer(trial, self._bench.error_unit).totals(trial.prediction)
        return Outcome(
            totals._replace(folds=totals.folds.take(np.argsort(trial.folds), axis=1)),
            np.resize([facts["stored"] for facts in trial.facts], len(trial.rows)),
            self._costs(trial.rows, trial.prediction, trial.folds - 1),
            _NOTHING,
        )

    def _answers(self, split: Split) -> Iterator[tuple[Prediction, dict[str, Any]]]:
        train, test = map(self._bench.data.take, split)
        model = Model(train, self._variants[0], pool=self._pool)
        each = test.size * (len(test.schema.classes) + 1)
        for some in slices(len(self._variants), _MOST_PROBABILITIES // each):
            yield from model.predict_variants(test, self._variants[some])

    def _costs(self, rows: Ints, prediction: Prediction, folds: Ints) -> Floats:
        return _NOTHING if self._bench.costs is None else sum_by(folds, self._losses(rows, prediction))

    def _losses(self, rows: Ints, prediction: Prediction) -> Floats:
        """Of each row: its cost, or else its error, which is squared for a number."""
        data, costs, predicted = self._bench.data, self._bench.costs, prediction.values
        actual = data.target[rows]
        with np.errstate(over="ignore", invalid="ignore"):
            if costs is not None:
                errors = costs[label_codes(actual), label_codes(predicted)]
            elif data.schema.is_regression:
                unit = self._bench.error_unit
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
