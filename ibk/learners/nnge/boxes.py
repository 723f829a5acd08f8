"""Boxes around rows of one class, and how NNge grows them: one row at a time, never overlapping another class."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.ties import ascending
from ibk.runtime.memory import require_memory
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import tracked

_ATTEMPTS = 5  # nearest boxes of its class that a row tries to join


class Points(NamedTuple):
    """Rows as boxes see them."""

    numbers: Floats  # rows × numeric columns, scaled and weighted
    labels: Ints  # rows × nominal columns, as places in one list of all their labels


class Boxes:
    """The boxes so far: an interval for each number and a set of allowed labels. Arrays have a column for each box."""

    def __init__(self, numbers: int, label_starts: Ints, label_costs: Floats, room: int) -> None:
        require_memory(room * (16 * numbers + int(label_starts[-1])), "the boxes of NNge")
        self.low, self.high = np.full((numbers, room), np.inf), np.full((numbers, room), -np.inf)
        self.allows = np.zeros((label_starts[-1], room), bool)
        self.label_starts, self._label_costs = label_starts, label_costs
        self.members: list[list[int]] = []
        self.classes = np.empty(room, np.intp)

    def put(self, box: int, points: Points, rows: list[int], code: int) -> None:
        """Makes this the smallest box around the rows. One past the last adds a box."""
        self.members[box : box + 1], self.classes[box] = [rows], code
        numbers = points.numbers[rows]
        self.low[:, box], self.high[:, box] = numbers.min(axis=0), numbers.max(axis=0)
        self.allows[:, box] = False
        self.allows[points.labels[rows], box] = True

    def squared_distances(self, points: Points, boxes: Ints | slice) -> Floats:
        """The squared distance from each point to each of these boxes, points × boxes; 0 inside a box."""
        numbers = points.numbers[:, :, None]
        with np.errstate(over="ignore"):
            gaps = np.maximum(np.maximum(self.low[:, boxes] - numbers, numbers - self.high[:, boxes]), 0)
            mismatches = ~self.allows[:, boxes][points.labels] * self._label_costs[:, None]
            return (gaps * gaps).sum(axis=1) + mismatches.sum(axis=1)

    def meeting(self, low: Floats, high: Floats, labels: Ints) -> Ints:
        """The boxes that share a point with the box that has these intervals and labels."""
        count = len(self.members)
        found = np.flatnonzero(
            ((self.low[:, :count] <= high[:, None]) & (self.high[:, :count] >= low[:, None])).all(axis=0)
        )
        if len(labels) and len(found):
            shared = np.logical_or.reduceat(
                self.allows[labels][:, found], np.searchsorted(labels, self.label_starts[:-1])
            )
            return found[shared.all(axis=0)]
        return found

    def absorb(self, box: int, points: Points, row: int) -> bool:
        """Stretches the box to hold the row, and says so, unless it would then overlap a box of another class."""
        low = np.minimum(self.low[:, box], points.numbers[row])
        high = np.maximum(self.high[:, box], points.numbers[row])
        allows = self.allows[:, box].copy()
        allows[points.labels[row]] = True
        if (self.classes[self.meeting(low, high, np.flatnonzero(allows))] != self.classes[box]).any():
            return False
        self.low[:, box], self.high[:, box], self.allows[:, box] = low, high, allows
        self.members[box].append(row)
        return True


def grow(boxes: Boxes, points: Points, codes: Ints, order: Ints) -> None:
    """Takes the rows in order. Each splits any box of another class that holds it, then joins a box or starts one."""
    for row in tracked(order.tolist(), "Growing boxes", len(order)):
        stop_if_abandoned()
        holding = boxes.meeting(points.numbers[row], points.numbers[row], points.labels[row]).tolist()
        for box in holding:
            if boxes.classes[box] != codes[row]:
                _split(boxes, box, points, row)
        if home := [box for box in holding if boxes.classes[box] == codes[row]]:
            boxes.members[home[0]].append(row)
            continue
        own = np.flatnonzero(boxes.classes[: len(boxes.members)] == codes[row])
        distances = boxes.squared_distances(Points(points.numbers[[row]], points.labels[[row]]), own)[0]
        if not any(boxes.absorb(box, points, row) for box in own[ascending(distances)[:_ATTEMPTS]]):
            boxes.put(len(boxes.members), points, [row], codes[row])


def _split(boxes: Boxes, box: int, points: Points, row: int) -> None:
    """Cuts the box on the attribute that keeps most of its rows together, until the row is outside every piece."""
    members, code = np.array(boxes.members[box]), boxes.classes[box]
    sides = np.hstack(
        [np.sign(points.numbers[members] - points.numbers[row]), points.labels[members] != points.labels[row]]
    )
    pieces: list[Ints] = []
    while len(members) and sides.any():
        below, above = (sides < 0).sum(axis=0), (sides > 0).sum(axis=0)
        side = sides[:, np.maximum(below, above).argmax()]
        pieces += [members[part] for part in (side < 0, side > 0) if part.any()]
        members, sides = members[side == 0], sides[side == 0]
    for index, piece in enumerate(pieces + [members] * bool(len(members))):  # what is left equals the row
        boxes.put(len(boxes.members) if index else box, points, piece.tolist(), code)
