"""Finding the nearest boxes of many points without measuring every pair.

The points are halved again and again, as in a k-d tree. Each half keeps only the boxes that could be nearest to one of
its points, and those that are left in the end are measured.
"""

from collections.abc import Iterator

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.core.ties import tie_limit
from ibk.learners.nnge.boxes import SLACK, Boxes, ScaledRows
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.parallel import stop_if_abandoned

_CELLS = 4 * CACHE_CELLS  # points × boxes × columns that are measured at once
_TRIED = 16  # boxes that are measured to learn how near the nearest must be


@np.errstate(over="ignore")
def measured(boxes: Boxes, points: ScaledRows, tolerance: float) -> tuple[Floats, Mask]:
    """The distance from each point to each box, and which boxes tie for nearest; both points × boxes."""
    distances = np.sqrt(boxes.squared_distances(points))
    return distances, distances <= tie_limit(distances.min(axis=1, keepdims=True), tolerance)


def groups(points: ScaledRows, rows: Ints, label_costs: Floats) -> list[Ints]:
    """The rows in groups that lie close together, which can be searched apart."""
    found, pending = [], [rows]
    while pending:
        rows = pending.pop()
        if len(rows) * _TRIED * (points.numbers.shape[1] + points.labels.shape[1]) > _CELLS and len(rows) > 1:
            pending += _halves(points, rows, label_costs)
        elif len(rows):
            found.append(rows)
    return found


def nearest_boxes(boxes: Boxes, points: ScaledRows, tolerance: float) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Groups of the points: their positions, how many boxes tie for nearest to each, and those boxes end to end."""
    columns = max(1, points.numbers.shape[1] + points.labels.shape[1])
    reach = np.full(len(points.numbers), np.inf)  # a squared distance within which each point has a box
    pending = [(np.arange(len(reach)), np.arange(boxes.size))]
    while pending:
        stop_if_abandoned()
        rows, listed = pending.pop()
        some = boxes if len(listed) == boxes.size else boxes.take(listed)
        if len(listed) <= 4 * _TRIED or len(rows) < 4 or len(rows) * len(listed) * columns <= _CELLS:
            for part in slices(len(rows), _CELLS // (len(listed) * columns)):
                is_nearest = measured(some, points.take(rows[part]), tolerance)[1]
                yield rows[part], is_nearest.sum(axis=1), listed[is_nearest.nonzero()[1]]
            continue
        for half in _halves(points, rows, boxes.label_costs):
            pending.append((half, listed[_within_reach(some, points, half, reach)]))


@np.errstate(over="ignore")
def _within_reach(boxes: Boxes, points: ScaledRows, rows: Ints, reach: Floats) -> Mask:
    """Which boxes could be nearest to one of these points. It first shortens their `reach` by the likeliest boxes."""
    points = points.take(rows)
    bounds = boxes.lower_bounds(points)
    likeliest = boxes.take(bounds.argpartition(_TRIED)[:_TRIED])
    reach[rows] = np.minimum(reach[rows], likeliest.squared_distances(points).min(axis=1))
    return bounds <= reach[rows].max() * SLACK


@np.errstate(over="ignore", invalid="ignore")
def _halves(points: ScaledRows, rows: Ints, label_costs: Floats) -> list[Ints]:
    """The rows in two parts, cut near the middle of the column in which they differ most."""
    numbers, labels = points.take(rows)
    spreads = [numbers.var(axis=0), (labels != labels[::-1]).mean(axis=0) * label_costs / 2]
    values = np.hstack([numbers, labels])[:, np.concatenate(spreads).argmax()]
    order = np.argsort(values)
    cuts = np.flatnonzero(np.diff(values[order])) + 1
    cuts = cuts[np.abs(cuts / len(rows) - 0.5) < 0.45]
    cut = cuts[np.abs(2 * cuts - len(rows)).argmin()] if len(cuts) else len(rows) // 2
    return [rows[order[:cut]], rows[order[cut:]]]
