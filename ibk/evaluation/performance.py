"""How well a set of predictions did: the summary, the confusion matrix, and each class's own figures."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, divide, sum_by
from ibk.core.conventions import Conventions
from ibk.evaluation.classes import class_figures, threshold_steps
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.scores import scores_for
from ibk.evaluation.statistics import ScoredRows, Statistics, TargetScale
from ibk.evaluation.summary import Summary, needed_by
from ibk.evaluation.units import OWN_UNIT, ErrorUnit


class Performance:
    """Predictions are pooled over folds and repeats, and every sum uses row weights."""

    def __init__(
        self,
        repeats: Sequence[OutOfFoldPredictions],
        conventions: Conventions,
        costs: Floats | None = None,
        unit: ErrorUnit = OWN_UNIT,
    ) -> None:
        self._unit = unit
        self._repeats = repeats
        self._conventions = conventions
        self._costs = costs
        self.schema = repeats[0].data.schema
        self._actual = np.concatenate([tested.data.target[tested.rows] for tested in repeats])
        self._weights = np.concatenate([tested.data.weights[tested.rows] for tested in repeats])
        self._predicted = np.concatenate([tested.prediction.values for tested in repeats])
        self._labelled = ~np.isnan(self._actual)
        self._scored = self._labelled & ~np.isnan(self._predicted)

        self.instances = float(self._weights[self._labelled].sum())
        self.unlabelled = float(self._weights[~self._labelled].sum())
        self.unclassified = float(self._weights[self._labelled & ~self._scored].sum())

    @cached_property
    def confusion(self) -> Floats:
        """The weight of the rows of each actual class (rows) and predicted class (columns)."""
        classes, scored = len(self.schema.classes), self._scored
        cells = (self._actual[scored] * classes + self._predicted[scored]).astype(np.intp)
        return sum_by(cells, self._weights[scored], classes * classes).reshape(classes, classes)

    @cached_property
    def unanswered(self) -> Floats:
        """For each class, the weight of the rows that have no answer and count as misses."""
        rows = self._labelled & ~self._scored & self._repeats[0].scores_unanswered
        return sum_by(self._actual[rows].astype(np.intp), self._weights[rows], len(self.schema.classes))

    @cached_property
    def summary(self) -> Summary:
        scale = TargetScale.of(self._repeats[0].data)
        needed = needed_by(scores_for(self.schema, self._costs is not None).values())
        repeats = [
            Statistics.collect(ScoredRows(tested, scale, self._costs), needed)._replace(
                unit=scale.unit / self._unit.size
            )
            for tested in self._repeats
        ]
        stored = [params["stored"] for tested in self._repeats for params in tested.fitted_params]
        return Summary(self.schema, repeats, np.array(stored))

    @cached_property
    def class_figures(self) -> dict[str, Floats]:
        """Each figure of a class against the rest, with a value for every class."""
        return class_figures(self.confusion, self.unanswered, self.threshold_steps)

    def threshold_steps(self, code: int) -> tuple[Floats, Floats]:
        """The weight of this class's rows, and of the others, at each probability given to it, highest first."""
        shares = np.concatenate([tested.prediction.probabilities[:, code] for tested in self._repeats])
        # Rounding differences must not rank one row above another.
        shares = shares.round(12) if self._conventions.tie_tolerance else shares
        return threshold_steps(shares, self._actual == code, self._ranked_weights)

    @cached_property
    def _ranked_weights(self) -> Floats:
        """The weight with which each row counts in the ROC and PRC areas."""
        return self._weights * (self._labelled | self._conventions.unlabelled_rows_are_negatives)

    def weighted_average(self, figure: str) -> float:
        """The mean of a figure over the classes, weighted by each class's rows."""
        support = self.class_figures["instances"]
        return float(divide((self.class_figures[figure] * support)[support > 0].sum(), support.sum()))
