"""A grid of characters to draw on. Lines use Braille patterns, which have 2 × 4 dots in each character."""

from itertools import groupby

import numpy as np

from ibk.core.arrays import Floats, Ints, divide
from ibk.report.sections import Span

_BRAILLE = 0x2800
_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_DASH = 3  # dots


class Canvas:
    """A grid of characters. Places on it run from 0 to 1, rightwards and upwards.

    A written character hides dots, and dots hide the filler.
    """

    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self._dots = np.zeros((rows, columns), int)
        self._characters, self._filler, self._tones, self._grounds = np.full((4, rows, columns), "", object)

    def cells(self, places: Floats, across: int = 1, down: int = 1) -> tuple[Ints, Ints]:
        """The row and the column of each place, with each character split into so many parts."""
        height, width = down * self.rows, across * self.columns
        rows, columns = np.floor((1 - places[:, 1]) * height), np.floor(places[:, 0] * width)
        return rows.clip(0, height - 1).astype(np.intp), columns.clip(0, width - 1).astype(np.intp)

    def fill(self, row: int, column: int, character: str, ground: str) -> None:
        """Sets the background colour of a cell, and the character that it shows if nothing covers it."""
        self._filler[row, column], self._grounds[row, column] = character, ground

    def write(self, row: int, column: int, character: str, tone: str) -> None:
        """Puts a character in a cell."""
        self._characters[row, column], self._tones[row, column] = character, tone

    def dot(self, rows: Ints, columns: Ints, tone: str) -> None:
        """Sets Braille dots. Those of another tone in the same cells are cleared, since a character has one tone."""
        free = self._characters[rows // 4, columns // 2] == ""
        rows, columns = rows[free], columns[free]
        cells = rows // 4, columns // 2
        self._dots[cells] *= self._tones[cells] == tone
        np.bitwise_or.at(self._dots, cells, _DOT_BITS[rows % 4, columns % 2])
        self._tones[cells] = tone

    def stroke(self, ends: Floats, tone: str, dashed: bool = False) -> None:
        """Draws line segments, given as segments × 2 ends × 2 coordinates."""
        starts, moves = _inside(ends)
        counts = 2 + (np.abs(moves) * [2 * self.columns, 4 * self.rows]).max(axis=1).astype(np.intp)
        owners = np.repeat(np.arange(len(counts)), counts)
        steps = np.arange(counts.sum()) - (np.cumsum(counts) - counts)[owners]
        places = starts[owners] + moves[owners] * (steps / (counts[owners] - 1))[:, None]
        self.dot(*self.cells(places[steps // _DASH % 2 == 0] if dashed else places, 2, 4), tone)

    def lines(self) -> list[list[Span]]:
        """The rows of characters, from the top down."""
        rows = ([self._span(row, column) for column in range(self.columns)] for row in range(self.rows))
        return [
            [Span("".join(s.text for s in run), tone) for tone, run in groupby(row, lambda span: span.tone)]
            for row in rows
        ]

    def _span(self, *cell: int) -> Span:
        pattern = chr(_BRAILLE + self._dots[cell]) if self._dots[cell] else ""
        text, tone = self._characters[cell] or pattern, self._tones[cell]
        if not self._grounds[cell]:
            return Span(text or " ", tone)
        # A pale ground needs dark ink, whatever the terminal's own colours are.
        ink = "#626262" if not text or tone == "quiet" else "bold #000000"
        return Span(text or self._filler[cell] or " ", f"{ink} on {self._grounds[cell]}")


def _inside(ends: Floats) -> tuple[Floats, Floats]:
    """The start and the run of each stroke's part within the unit square (Liang and Barsky)."""
    starts, moves = ends[:, 0], ends[:, 1] - ends[:, 0]
    crossings = np.array([divide(-starts, moves), divide(1 - starts, moves)])
    enter = np.fmax.reduce(crossings.min(axis=0), axis=1, initial=0)
    leave = np.fmin.reduce(crossings.max(axis=0), axis=1, initial=1)
    seen = (enter <= leave) & np.isfinite(moves).all(axis=1)
    return starts[seen] + enter[seen, None] * moves[seen], (leave - enter)[seen, None] * moves[seen]
