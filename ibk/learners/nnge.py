"""Generalised exemplars (Salzberg 1991; Martin's NNge, 1995): rows of one class merge into boxes.

A box is an interval for each number and a set for each label, and a row inside it is at distance 0. A
missing number is taken as the median, and a missing label is one more label.
"""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import CACHE_CELLS, Floats, Ints, Mask, column_medians, slices, sum_by, with_spare_labels
from ibk.core.content_order import column_order
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.core.parallel import run_each
from ibk.core.prediction import Prediction
from ibk.core.tally import Electorate
from ibk.core.ties import tie_limit
from ibk.learners.boxes import Boxes, Points, grow
from ibk.learners.learner import Materials
from ibk.search import Search


class Nearest(NamedTuple):
    boxes: Ints
    distances: Floats
    decides: Mask


class Exemplars:
    def __init__(self, materials: Materials) -> None:
        self.train, self.metric = train, metric = materials.train, materials.metric
        self.search = Search(metric)
        self._electorate = Electorate(train, metric.conventions)
        # In an order of their own, since the first of several equally good splits is taken.
        order = np.argsort(np.argsort(column_order(train))[metric.columns])
        self.numeric, self.nominal = order[~metric.nominal[order]], order[metric.nominal[order]]
        self.medians = column_medians(metric.rows[:, self.numeric])
        # After its own labels a column has missing, and then any label that training lacks.
        self._label_starts = np.concatenate([[0], np.cumsum(metric.levels[self.nominal] + 2)])
        self._points = self._place(metric.rows)

        homes = materials.learn("boxes", self._find_homes)
        self.boxes = self._empty_boxes(int(homes.max()) + 1)
        members = np.split(np.argsort(homes, kind="stable"), np.cumsum(np.bincount(homes))[:-1])
        for box, rows in enumerate(members):
            self.boxes.put(box, self._points, rows.tolist(), int(train.target[rows[0]]))
        self.sizes = sum_by(homes, train.weights)
        self._first_rows = np.array([rows[0] for rows in self.boxes.members])

    def _empty_boxes(self, room: int) -> Boxes:
        return Boxes(len(self.numeric), self._label_starts, self.metric.scale.weight[self.nominal], room)

    def _place(self, values: Floats) -> Points:
        scale, numbers, labels = self.metric.scale, values[:, self.numeric], values[:, self.nominal]
        factor = (self.metric.stretch(scale) * ~scale.constant)[self.numeric]
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (
                np.where(np.isnan(numbers), self.medians, numbers) - scale.low[self.numeric]
            ) / scale.span[self.numeric]
        codes = with_spare_labels(labels, self.metric.levels[self.nominal]).astype(np.intp)
        return Points(np.clip(scaled, -1e100, 1e100) * factor, codes + self._label_starts[:-1])

    def _find_homes(self) -> Ints:
        """The box of each row. Boxes are numbered from the largest down."""
        boxes, homes = self._empty_boxes(self.train.size), np.empty(self.train.size, np.intp)
        grow(boxes, self._points, self.train.codes, self.train.shuffled())
        for number, rows in enumerate(sorted(boxes.members, key=len, reverse=True)):
            homes[rows] = number
        return homes

    def facts(self) -> dict[str, int]:
        return {"boxes": len(self.sizes)}

    def _distances(self, points: Points) -> tuple[Floats, Mask]:
        """To every box, and which boxes are nearest."""
        distances = np.sqrt(self.boxes.squared_distances(points, slice(None)))
        least = distances.min(axis=1, keepdims=True)
        return distances, distances <= tie_limit(least, self.metric.conventions.tie_tolerance)

    def predict(self, data: Dataset) -> Prediction:
        """The nearest box decides. If several are as near, each votes with its number of rows."""
        points = self._place(self.metric.encode(data.inputs))
        prediction = Prediction.empty(data.size, self.train.schema)

        def decide(block: slice) -> None:
            _, nearest = self._distances(Points(points.numbers[block], points.labels[block]))
            boxes = np.nonzero(nearest)[1]
            voters = Neighbours(self._first_rows[boxes], np.zeros(len(boxes)), nearest.sum(axis=1), 0)
            prediction.put(block, self._electorate.decide(voters, self.sizes[boxes]))

        cells = len(self.sizes) * max(1, len(self.metric.columns))
        run_each(decide, list(slices(data.size, 4 * CACHE_CELLS // cells)), data.size * cells > 1 << 22)
        return prediction

    def account(self, query: Dataset) -> Nearest:
        distances, nearest = (
            part[0] for part in self._distances(self._place(self.metric.encode(query.inputs)))
        )
        order = np.argsort(distances, kind="stable")
        return Nearest(order, distances[order], nearest[order])
