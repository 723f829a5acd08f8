"""How well a set of predictions did: the summary, the confusion matrix, and each class's own figures."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ibk.core.arrays import Floats, divide, sum_by
from ibk.core.conventions import Conventions
from ibk.evaluation.areas import area_sums, mean_areas, ranked_codes
from ibk.evaluation.classes import class_figures
from ibk.evaluation.predictions import OutOfFoldPredictions
from ibk.evaluation.ranking import Ranking
from ibk.evaluation.scores import scores_for
from ibk.evaluation.statistics import ScoredRows, Statistics, TargetScale
from ibk.evaluation.summary import Summary, needed_by
from ibk.evaluation.units import OWN_UNIT, ErrorUnit


class Performance:
    """The figures of some predictions, pooled over folds and repeats. Every sum uses row weights."""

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
        data, with_regions = self._repeats[0].data, self._repeats[0].prediction.region is not None
        needed = needed_by(scores_for(data, self._costs is not None, with_regions).values())
        scale = TargetScale.of(data)
        repeats = [
            Statistics.collect(ScoredRows(tested, scale, self._costs), needed)._replace(
                unit=scale.unit / self._unit.size
            )
            for tested in self._repeats
        ]
        for place, areas in enumerate(self._areas_by_repeat):
            sums = area_sums(mean_areas(areas[:, ranked_codes(data)], settings=1))
            repeats[place] = repeats[place].with_sums({name: each[0] for name, each in sums.items()})
        stored = [params["stored"] for tested in self._repeats for params in tested.fitted_params]
        return Summary(data, repeats, np.array(stored))

    @cached_property
    def class_figures(self) -> dict[str, Floats]:
        """Each figure of a class against the rest, with a value for every class."""
        areas = self._areas_by_repeat[0] if len(self._repeats) == 1 else self.ranking.areas()
        return class_figures(self.confusion, self.unanswered, areas)

    @cached_property
    def ranking(self) -> Ranking:
        """The rows of all repeats by their probability of each class, with a curve for each class's code."""
        return Ranking.join(list(map(self._ranking_of, self._repeats)))

    @cached_property
    def _areas_by_repeat(self) -> list[Floats]:
        """Each repeat's `Ranking.areas`. The summary has their mean, as that of an experiment does."""
        return [self._ranking_of(tested).areas() for tested in self._repeats if self.schema.classes]

    def _ranking_of(self, tested: OutOfFoldPredictions) -> Ranking:
        actual, weights = tested.data.target[tested.rows], tested.data.weights[tested.rows]
        if not self._conventions.unlabelled_rows_are_negatives:
            weights = weights * ~np.isnan(actual)
        codes, rounded = np.arange(len(self.schema.classes)), bool(self._conventions.tie_tolerance)
        blocks = tested.probability_blocks()
        return Ranking.join(
            [Ranking.of(table, actual[rows], weights[rows], codes, rounded) for rows, table in blocks]
        )

    def weighted_average(self, figure: str) -> float:
        """The mean of a figure over the classes, weighted by each class's rows."""
        support = self.class_figures["instances"]
        return float(divide((self.class_figures[figure] * support)[support > 0].sum(), support.sum()))
