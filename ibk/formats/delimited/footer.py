"""Recognising totals and remarks below a table."""

import math
import re
from collections.abc import Sequence

from ibk.formats.columns.numbers import readings
from ibk.formats.delimited.rows import SAMPLE_ROWS, Row, column_cells, filled_cells, holds_values, is_word

_MOST_FOOTER_ROWS = 12
_TOTAL = re.compile(
    r"\W*(?:grand |sub-?|overall )?(?:totals?|totale|totaal|sum|summe|suma|somme|gesamt\w*"
    r"|итого|всего|合计|合計|总计|합계)\b",
    re.IGNORECASE,
)
# These need more evidence, since they are also common labels.
_STATISTIC = re.compile(r"\W*(?:average|avg|mean|median|count|min|max)\b", re.IGNORECASE)


def footer_size(rows: Sequence[Row], lines: Sequence[int]) -> int:
    """How many of the last rows are totals or remarks."""
    most = min(_MOST_FOOTER_ROWS, len(rows) - 2)
    gaps = [size for size in range(1, most + 1) if lines[-size] > lines[-size - 1] + 1]
    size = 0
    while size < most:
        apart = len(gaps) < 4 and any(gap > size for gap in gaps)
        if not _is_footer(rows[-size - 1], rows[: -size - 1], apart):
            break
        size += 1
    return size


def _is_footer(row: Row, above: Sequence[Row], apart: bool) -> bool:
    filled = filled_cells(row)
    first, place = filled[0], next(index for index, cell in enumerate(row) if cell.strip())
    usual = max(len(filled_cells(other)) for other in above[-SAMPLE_ROWS:])
    if not is_word(first):
        return 1 < len(filled) < usual and _adds_up(row, above)
    if first in (cells := column_cells(above[-10 * SAMPLE_ROWS :], place)):
        return False
    among_numbers = holds_values(cells[:-_MOST_FOOTER_ROWS] or cells)
    if _TOTAL.match(first):
        return among_numbers or len(filled) < usual or _adds_up(row, above)
    if _STATISTIC.match(first):
        return among_numbers or (len(filled) < usual and (apart or _adds_up(row, above, as_mean=True)))
    sentence = ":" in first or first[0] in "#*(©" or len(first.split()) > (1 if among_numbers else 2)
    return len(filled) <= min(2, usual - 1) and (apart or (sentence and (len(filled) == 1 or ":" in first)))


def _adds_up(row: Row, above: Sequence[Row], as_mean: bool = False) -> bool:
    """Whether each number in the row is the sum of its column, or its mean."""
    totals = [(index, found) for index, cell in enumerate(row) if (found := readings(cell))]
    for index, found in totals:
        column = [readings(cell) for cell in column_cells(above, index)]
        sums = {
            mark: sum(cell.get(mark, 0) for cell in column) / (max(1, len(column)) if as_mean else 1)
            for mark in found
        }
        if not any(
            value and math.isclose(value, sums[mark], rel_tol=1e-2 if as_mean else 1e-4)
            for mark, value in found.items()
        ):
            return False
    return len(above) > 3 and bool(totals)
