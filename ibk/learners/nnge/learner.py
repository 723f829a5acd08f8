"""The learner: a row gets the class of the nearest box."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import (
    Floats,
    Ints,
    Mask,
    column_medians,
    distinct_rows,
    stable_order,
    sum_by,
    with_spare_labels,
)
from ibk.core.content_order import column_order
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.core.prediction import Estimate
from ibk.learners.learner import FitContext, Learner
from ibk.learners.nnge.boxes import Boxes, ScaledRows
from ibk.learners.nnge.growth import grow
from ibk.learners.nnge.nearest import groups, measured, nearest_boxes
from ibk.runtime.parallel import run_each
from ibk.runtime.progress import in_progress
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
        self._label_costs = space.scaler.scale.weight[self.nominal]
        self._tolerance = space.scaler.conventions.tie_tolerance
        self._points = self._as_points(space.rows)

        box_of_row = context.learn("boxes", self._grow_boxes)
        self.boxes = Boxes.around(self._points, box_of_row, self._label_starts[-1], self._label_costs)
        self.sizes = sum_by(box_of_row, train.weights)
        self._box_of_row = box_of_row
        self._first_rows = np.unique(box_of_row, return_index=True)[1]
        self.classes = train.codes[self._first_rows]

    @cached_property
    def members(self) -> list[list[int]]:
        """The training rows of each box."""
        ends = np.cumsum(np.bincount(self._box_of_row))
        return [rows.tolist() for rows in np.split(stable_order(self._box_of_row), ends[:-1])]

    def _as_points(self, values: Floats) -> ScaledRows:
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
        numbers = np.multiply(np.clip(scaled, -1e100, 1e100), factor, order="C")
        return ScaledRows(numbers, np.add(codes, self._label_starts[:-1], order="C"))

    def _grow_boxes(self) -> Ints:
        """Grows the boxes, and returns the box of each training row. Boxes are numbered from the largest down."""
        train = self.context.train
        members = grow(self._points, self._label_costs, train.codes, train.shuffled())
        box_of_row = np.empty(train.size, np.intp)
        for number, rows in enumerate(sorted(members, key=len, reverse=True)):
            box_of_row[rows] = number
        return box_of_row

    def fitted_params(self) -> dict[str, int]:
        return {"boxes": len(self.sizes)}

    def stored_count(self) -> int:
        return len(self.sizes)

    def box_members(self) -> list[list[int]]:
        return self.members

    def estimate(self, data: Dataset) -> Estimate:
        """The nearest box decides. If several are as near, each votes with its number of rows."""
        context = self.context
        points = self._as_points(context.space.scaler.encode(data.inputs))
        estimate, aggregator = (
            Estimate.empty(data.size, context.train.schema),
            VoteAggregator(context.train, context.conventions),
        )

        leaders, kinds = distinct_rows(np.hstack(points))

        with in_progress("Finding boxes", len(leaders)) as progress:

            def vote(rows: Ints) -> None:
                for places, counts, boxes in nearest_boxes(self.boxes, points.take(rows), self._tolerance):
                    voters = Neighbours(self._first_rows[boxes], np.zeros(len(boxes)), counts, 0)
                    estimate.put(rows[places], aggregator.estimate(voters, self.sizes[boxes]))
                    progress.done += len(places)

            cells = len(self.sizes) * max(1, len(context.space.scaler.columns))
            run_each(vote, groups(points, leaders, self._label_costs), len(leaders) * cells > 1 << 22)
        return estimate.take(leaders[kinds])

    def explain(self, query: Dataset) -> NearestBoxes:
        points = self._as_points(self.context.space.scaler.encode(query.inputs))
        distances, nearest = (part[0] for part in measured(self.boxes, points, self._tolerance))
        order = np.argsort(distances, kind="stable")
        return NearestBoxes(order, distances[order], nearest[order])
