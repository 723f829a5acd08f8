"""What follows the learner, in order: calibration, class weights, the choice of a class, and the interval or set."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate, Prediction
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.scores import find_score
from ibk.evaluation.thresholds import best_threshold
from ibk.learners.learner import Learn
from ibk.learners.tuning import decision_score_name
from ibk.model.left_out import left_out_estimates
from ibk.model.neighbourhoods import LocalEstimate, local_estimate, neighbourhood_size
from ibk.voting.calibration import calibrated, fit_calibration
from ibk.voting.conformal import Intervals, Sets
from ibk.voting.cost_sensitive import CostSensitiveRule

if TYPE_CHECKING:
    from ibk.model.fit import Model


class DecisionDetails(NamedTuple):
    """The steps from a learner's estimate to the prediction, for one row. Those that the model lacks are None."""

    estimated: Floats  # the learner's probabilities, or its number
    calibrated: Floats | None
    class_weights: Floats | None
    expected_costs: Floats | None
    positive: int | None
    threshold: float | None
    least_in_set: float | None  # the probability from which a class joins the set
    interval_parts: Floats | None  # of half the width: for any row, for disagreement, and for distance
    neighbourhood_size: int


class Decider:
    """Fits those steps of a model that need left-out training rows, and applies all of them."""

    def __init__(self, model: "Model", learn: Learn, fit: Callable[[Dataset], "Model"]) -> None:
        """`fit` makes a model of some of the rows, which need not decide anything."""
        options, train = model.options, model.train
        self._learner, self._rule, self._options = model.learner, model.decision, options
        self._costly = self._rule if isinstance(self._rule, CostSensitiveRule) else None
        self._conformal = Intervals(train) if train.schema.is_regression else Sets()
        self._calibration: Floats | None = None
        self._region: Floats | None = None
        left_out = cache(lambda: left_out_estimates(model, fit))
        if options.calibrate:
            self._calibration = learn("calibrate", lambda: self._fit_calibration(*left_out()))
        if self._costly and options.threshold == "auto":
            self._costly.threshold = float(learn("threshold", lambda: self._fit_threshold(*left_out())))
        if options.confidence:
            self._region = learn("confidence", lambda: self._fit_region(*left_out()))

    def predict(self, data: Dataset) -> Prediction:
        """The prediction for preprocessed rows."""
        estimate, neighbourhoods = local_estimate(self._learner, data)
        prediction = self._decide(estimate)
        if self._region is None:
            return prediction
        return prediction._replace(region=self._conformal.region(prediction, neighbourhoods, self._region))

    def fitted_params(self) -> dict[str, Any]:
        return (
            {"threshold": self._costly.threshold}
            if self._costly and self._options.threshold == "auto"
            else {}
        )

    def explain(self, query: Dataset) -> DecisionDetails:
        """The steps for one preprocessed row."""
        (estimate, neighbourhoods), rule = local_estimate(self._learner, query), self._costly
        prediction, least, parts = self._decide(estimate), None, None
        if self._region is not None and isinstance(self._conformal, Intervals):
            parts = self._conformal.parts(prediction, neighbourhoods, self._region)[0]
        elif self._region is not None:
            least = float(self._region[0])
        return DecisionDetails(
            estimate.outputs[0],
            None if self._calibration is None else self._calibrated(estimate).outputs[0],
            rule.class_weights if rule else None,
            rule.expected_costs(prediction.probabilities)[0] if rule and rule.costs is not None else None,
            rule.positive if rule else None,
            rule.threshold if rule else None,
            least,
            parts,
            neighbourhood_size(self._learner),
        )

    def _calibrated(self, estimate: Estimate) -> Estimate:
        return (
            estimate
            if self._calibration is None
            else Estimate(calibrated(estimate.outputs, self._calibration))
        )

    def _decide(self, estimate: Estimate) -> Prediction:
        return self._rule.decide(self._calibrated(estimate))

    def _fit_calibration(self, rows: Dataset, found: LocalEstimate) -> Floats:
        return fit_calibration(found.estimate.outputs, rows.codes, rows.weights)

    def _fit_threshold(self, rows: Dataset, found: LocalEstimate) -> float:
        assert self._costly is not None
        assert self._costly.positive is not None
        score = find_score(self._options.score or decision_score_name(rows), rows)
        if not score.uses_chosen_class:  # no threshold would change it
            score = find_score(decision_score_name(rows), rows)
        self._costly.threshold = np.inf
        below, every = self._decide(found.estimate), np.arange(rows.size)
        tested = OutOfFoldPredictions(rows, every, below, np.empty(0), 0 * every, [])
        return best_threshold(tested, self._costly.positive, score)

    def _fit_region(self, rows: Dataset, found: LocalEstimate) -> Floats:
        assert self._options.confidence
        return self._conformal.fit(
            rows, self._decide(found.estimate), found.neighbourhoods, self._options.confidence
        )
