"""The learner: a row gets the class of the nearest box."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, column_medians, sum_by, with_spare_labels
from ibk.core.content_order import column_order
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.core.prediction import Estimate
from ibk.core.ties import tie_limit
from ibk.learners.learner import FitContext, Learner
from ibk.learners.nnge.boxes import Boxes, Points, grow
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.parallel import run_each
from ibk.voting.aggregation import VoteAggregator


class NearestBoxes(NamedTuple):
    """Every box, nearest to one query first, with its distance and whether it is among those that vote."""

    boxes: Ints
    distances: Floats
    decides: Mask


class NNge(Learner):
    """Fitting grows the boxes. `sizes` has the weight of each box's rows."""

    def __init__(self, context: FitContext) -> None:
        super().__init__(context)
        train, space = context.train, context.space
        # In an order of their own, since the first of several equally good splits is taken.
        order = np.argsort(np.argsort(column_order(train))[space.scaler.columns])
        self.numeric, self.nominal = order[~space.scaler.nominal[order]], order[space.scaler.nominal[order]]
        self.medians = column_medians(space.rows[:, self.numeric])
        # After its own labels a column has missing, and then any label that training lacks.
        self._label_starts = np.concatenate([[0], np.cumsum(space.scaler.levels[self.nominal] + 2)])
        self._points = self._as_points(space.rows)

        box_of_row = context.learn("boxes", self._grow_boxes)
        self.boxes = self._empty_boxes(int(box_of_row.max()) + 1)
        members = np.split(np.argsort(box_of_row, kind="stable"), np.cumsum(np.bincount(box_of_row))[:-1])
        for box, rows in enumerate(members):
            self.boxes.put(box, self._points, rows.tolist(), int(train.target[rows[0]]))
        self.sizes = sum_by(box_of_row, train.weights)
        self._first_rows = np.array([rows[0] for rows in self.boxes.members])

    def _empty_boxes(self, room: int) -> Boxes:
        return Boxes(
            len(self.numeric), self._label_starts, self.context.space.scaler.scale.weight[self.nominal], room
        )

    def _as_points(self, values: Floats) -> Points:
        """Encoded rows as boxes see them: numbers scaled and weighted, gaps at the median, and labels as places."""
        scale, numbers, labels = (
            self.context.space.scaler.scale,
            values[:, self.numeric],
            values[:, self.nominal],
        )
        factor = (self.context.space.stretch() * ~scale.constant)[self.numeric]
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (
                np.where(np.isnan(numbers), self.medians, numbers) - scale.low[self.numeric]
            ) / scale.span[self.numeric]
        codes = with_spare_labels(labels, self.context.space.scaler.levels[self.nominal]).astype(np.intp)
        return Points(np.clip(scaled, -1e100, 1e100) * factor, codes + self._label_starts[:-1])

    def _grow_boxes(self) -> Ints:
        """Grows the boxes, and returns the box of each training row. Boxes are numbered from the largest down."""
        boxes, box_of_row = (
            self._empty_boxes(self.context.train.size),
            np.empty(self.context.train.size, np.intp),
        )
        grow(boxes, self._points, self.context.train.codes, self.context.train.shuffled())
        for number, rows in enumerate(sorted(boxes.members, key=len, reverse=True)):
            box_of_row[rows] = number
        return box_of_row

    def fitted_params(self) -> dict[str, int]:
        return {"boxes": len(self.sizes)}

    def _distances(self, points: Points) -> tuple[Floats, Mask]:
        """The distance from each point to every box, and which boxes are nearest; both points × boxes."""
        distances = np.sqrt(self.boxes.squared_distances(points, slice(None)))
        least = distances.min(axis=1, keepdims=True)
        return distances, distances <= tie_limit(least, self.context.space.scaler.conventions.tie_tolerance)

    def stored_count(self) -> int:
        return len(self.sizes)

    def box_members(self) -> list[list[int]]:
        return self.boxes.members

    def estimate(self, data: Dataset) -> Estimate:
        """The nearest box decides. If several are as near, each votes with its number of rows."""
        context = self.context
        points = self._as_points(context.space.scaler.encode(data.inputs))
        estimate, aggregator = (
            Estimate.empty(data.size, context.train.schema),
            VoteAggregator(context.train, context.conventions),
        )

        def vote(block: slice) -> None:
            _, nearest = self._distances(Points(points.numbers[block], points.labels[block]))
            boxes = np.nonzero(nearest)[1]
            voters = Neighbours(self._first_rows[boxes], np.zeros(len(boxes)), nearest.sum(axis=1), 0)
            estimate.put(block, aggregator.estimate(voters, self.sizes[boxes]))

        cells = len(self.sizes) * max(1, len(self.context.space.scaler.columns))
        run_each(vote, list(slices(data.size, 4 * CACHE_CELLS // cells)), data.size * cells > 1 << 22)
        return estimate

    def explain(self, query: Dataset) -> NearestBoxes:
        distances, nearest = (
            part[0]
            for part in self._distances(self._as_points(self.context.space.scaler.encode(query.inputs)))
        )
        order = np.argsort(distances, kind="stable")
        return NearestBoxes(order, distances[order], nearest[order])
