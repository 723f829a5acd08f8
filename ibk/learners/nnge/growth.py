"""How NNge grows its boxes: one row at a time, never overlapping a box of another class."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.ties import ascending
from ibk.learners.nnge.bitmap_index import BitmapIndex, listed
from ibk.learners.nnge.boxes import SLACK, Boxes, ScaledRows
from ibk.runtime.blocks import slices
from ibk.runtime.memory import require_memory
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import in_progress

_ATTEMPTS = 5  # nearest boxes of its class that a row tries to join
_BLOCK = 256  # rows
_FEW_BOXES = 200  # up to here, measuring them all is quicker than a shortlist
_TRIED_SINGLY = 4  # boxes of a shortlist, which is seldom longer


@np.errstate(over="ignore")
def grow(points: ScaledRows, label_costs: Floats, codes: Ints, order: Ints) -> list[list[int]]:
    """The rows of each box, after taking the rows in order."""
    growth = _Growth(points, label_costs, codes)
    with in_progress("Growing boxes", len(order)) as progress:
        for block in slices(len(order), _BLOCK):
            growth.learn(order[block])
            progress.done = block.stop
    return growth.members


class _Growth:
    """The boxes so far. An index shortlists those that matter to a row, and their own intervals decide.

    Arrays have a row for each box, since boxes are read and changed one at a time.
    """

    def __init__(self, points: ScaledRows, label_costs: Floats, codes: Ints) -> None:
        self._points, self._label_costs, self._codes = points, label_costs, codes.tolist()
        labels = points.labels.max(initial=0) + 1
        require_memory(2 * points.numbers.nbytes + len(codes) * labels, "the boxes of NNge")
        self._low, self._high = np.empty((2, *points.numbers.shape))
        self._excludes = np.empty((len(codes), labels), bool)
        self._allowed: list[list[Sequence[int]]] = []  # each box's labels in each nominal column
        self.members: list[list[int]] = []
        self._index = index = BitmapIndex(points.numbers)
        self._row_keys = np.vstack([index.keys(points.numbers[part]) for part in slices(len(codes), _BLOCK)])
        self._box_keys = np.empty_like(self._row_keys)
        self._all, self._of_class = 0, dict.fromkeys(self._codes, 0)  # as bitmaps
        self._radii: list[float] = []  # within which the rows of this block had their nearest boxes

    def learn(self, rows: Ints) -> None:
        """Each row in turn splits any box of another class that holds it, then joins a box or starts one."""
        radius = sorted(self._radii)[len(self._radii) * 9 // 10] if self._radii else np.inf
        self._radii = []
        points = self._points.take(rows)
        each = rows.tolist(), points.numbers, points.labels.tolist(), self._index.keys(points.numbers, radius)
        for row, numbers, labels, nearby in zip(*each, strict=True):
            stop_if_abandoned()
            code, homes = self._codes[row], []
            shortlist = self._index.shortlist(self._all, self._row_keys[row], zip(labels))
            for box in sorted(self._meeting(shortlist, numbers, numbers)):
                if self._codes[self.members[box][0]] == code:
                    homes.append(box)
                else:
                    self._split(box, row)
            if homes:
                self.members[homes[0]].append(row)
                continue
            others = self._all ^ self._of_class[code]
            nearest = self._nearest(row, self._of_class[code], labels, radius, nearby)
            if not any(self._absorb(box, row, labels, others) for box in nearest):
                self._put(len(self.members), [row])

    def _meeting(self, shortlist: int, low: Floats, high: Floats) -> Iterator[int]:
        """Those of the shortlisted boxes whose intervals all meet these. The first few are tried singly."""
        for _ in range(_TRIED_SINGLY):
            if not shortlist:
                return
            box = shortlist.bit_length() - 1
            if not (np.count_nonzero(self._low[box] > high) or np.count_nonzero(self._high[box] < low)):
                yield box
            shortlist ^= 1 << box
        boxes = listed(shortlist)
        yield from boxes[((self._low[boxes] <= high) & (self._high[boxes] >= low)).all(axis=1)].tolist()

    def _nearest(self, row: int, among: int, labels: list[int], radius: float, nearby: Ints) -> list[int]:
        """The few of these boxes that are nearest to the row, nearest first, and the older first among equals.

        It looks within the radius first, for which `nearby` has the keys.
        """
        point, costs = self._points.take(slice(row, row + 1)), self._label_costs
        while True:
            shortlist = among
            if radius < np.inf:
                needed = compress(labels, (costs > radius * radius).tolist())
                shortlist = self._index.shortlist(among, nearby, zip(needed))
            boxes = listed(shortlist)
            low, high = self._low.take(boxes, 0), self._high.take(boxes, 0)
            squares = Boxes(low.T, high.T, self._excludes.take(boxes, 0).T, costs).squared_distances(point)[0]
            limit = float(np.sort(squares)[_ATTEMPTS - 1]) * SLACK if len(boxes) >= _ATTEMPTS else np.inf
            if limit * SLACK <= radius * radius or shortlist == among:
                break
            radius = limit**0.5 * SLACK
            nearby = self._index.keys(point.numbers, radius)[0]
        if among.bit_count() > _FEW_BOXES:
            self._radii.append(limit**0.5 * SLACK)
        near = (squares <= limit).nonzero()[0]
        return boxes[near[ascending(squares[near])[:_ATTEMPTS]]].tolist()

    def _absorb(self, box: int, row: int, labels: list[int], others: int) -> bool:
        """Stretches the box to hold the row, and says so, unless it would then overlap one of the other boxes."""
        numbers = self._points.numbers[row]
        low, high = np.minimum(self._low[box], numbers), np.maximum(self._high[box], numbers)
        keys = np.minimum(self._box_keys[box], self._row_keys[row])
        allowed = [
            held if label in held else (*held, label)
            for held, label in zip(self._allowed[box], labels, strict=True)
        ]
        for _ in self._meeting(self._index.shortlist(others, keys, allowed), low, high):
            return False
        self._allowed[box] = allowed
        self.members[box].append(row)
        self._stretch(box, low, high, keys, labels)
        return True

    def _split(self, box: int, row: int) -> None:
        """Cuts the box into pieces that do not hold the row. A box of nothing but its copies cannot be cut."""
        if (self._low[box] < self._high[box]).any() or any(len(held) > 1 for held in self._allowed[box]):
            for index, piece in enumerate(pieces_without(self._points, self.members[box], row)):
                self._put(len(self.members) if index else box, piece)

    def _stretch(self, box: int, low: Floats, high: Floats, keys: Ints, labels: list[int]) -> None:
        """Gives the box these intervals, which have these keys, and lets it allow these labels too."""
        self._low[box], self._high[box], self._box_keys[box] = low, high, keys
        for label in labels:
            self._excludes[box, label] = False
        self._index.add(box, keys, labels)

    def _put(self, box: int, rows: list[int]) -> None:
        """Makes this the smallest box around the rows. One past the last adds a box."""
        if box < len(self.members):
            self._index.remove(box, chain(*self._allowed[box]))
        self._all |= 1 << box
        self._of_class[self._codes[rows[0]]] |= 1 << box
        numbers, labels = self._points.take(np.array(rows))
        allowed: list[Sequence[int]] = [tuple(set(column)) for column in labels.T.tolist()]
        self.members[box : box + 1], self._allowed[box : box + 1] = [rows], [allowed]
        self._excludes[box] = True
        keys = self._row_keys.take(rows, axis=0).min(axis=0)
        self._stretch(box, numbers.min(axis=0), numbers.max(axis=0), keys, list(chain(*allowed)))


def pieces_without(points: ScaledRows, rows: list[int], outsider: int) -> list[list[int]]:
    """The rows of a box, cut on the attribute that keeps most together until the outsider is outside every piece."""
    members, (numbers, labels) = np.array(rows), points
    sides = np.hstack([np.sign(numbers[members] - numbers[outsider]), labels[members] != labels[outsider]])
    pieces: list[Ints] = []
    while len(members) and sides.any():
        below, above = (sides < 0).sum(axis=0), (sides > 0).sum(axis=0)
        side = sides[:, np.maximum(below, above).argmax()]
        pieces += [members[side < 0], members[side > 0]]
        members, sides = members[side == 0], sides[side == 0]
    return [piece.tolist() for piece in [*pieces, members] if len(piece)]  # what is left equals the outsider
