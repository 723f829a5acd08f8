"""Recognising totals and remarks below a table. A row is taken for one only on proof, since it is then lost."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.formats.columns.numbers import readings
from ibk.formats.delimited.rows import SAMPLE_ROWS, Row, column_cells, filled_cells, is_value, is_word
from ibk.formats.sheet import Sheet

_MOST_FOOTER_ROWS = 12
_LEAST_ROWS_ABOVE_BARE_SUMS = 5  # with fewer, round numbers add up by chance
_TOTAL = re.compile(
    r"\W*(?:grand |sub-?|overall )?(?:totals?|totale|totaal|sum|summe|suma|somme|gesamt\w*"
    r"|итого|всего|合计|合計|总计|합계)\b\W*",
    re.IGNORECASE,
)
_MEAN = re.compile(r"\W*(?:average|avg|mean)\b\W*", re.IGNORECASE)
_STATISTIC = re.compile(r"\W*(?:average|avg|mean|median|count|min|max)\b\W*", re.IGNORECASE)
_REMARK = re.compile(r"[#*©]|\(\d+ rows?\b|(?:sources?|notes?) ?:", re.IGNORECASE)


class Totals(NamedTuple):
    """Each column's sum and count over a file's earlier blocks. A sum is NaN unless the cells were plain numbers."""

    sums: Floats
    counts: Floats

    @classmethod
    def of(cls, sheet: Sheet, earlier: "Totals | None") -> "Totals":
        """The earlier totals with this block's rows added."""
        sums, counts = np.full(len(sheet.columns), np.nan), np.zeros(len(sheet.columns))
        with np.errstate(all="ignore"):
            for index, column in enumerate(sheet.columns):
                if (numbers := column.numbers) is not None:
                    if np.isnan(total := numbers.sum()):
                        total = (numbers := numbers[~np.isnan(numbers)]).sum()
                    sums[index], counts[index] = total, len(numbers)
            return cls(sums + earlier.sums, counts + earlier.counts) if earlier else cls(sums, counts)


def is_total_label(cell: str) -> bool:
    """Whether the cell is just a word for a total, in one of several languages."""
    return bool(_TOTAL.fullmatch(cell))


def may_end_in_footer(rows: Sequence[Row]) -> bool:
    """Whether `footer_size` could find anything in a file's last rows. This test is much quicker."""
    return len(rows) > 2 and (_is_note(rows[-1]) or _may_be_totals(rows[-1], rows[:-1]))


def footer_size(rows: Sequence[Row], lines: Sequence[int], least_cells: int, earlier: Totals | None) -> int:
    """How many of the last rows are totals that add up, notes below those, or remarks that cannot be data."""
    most, notes = min(_MOST_FOOTER_ROWS, len(rows) - 2), 0
    while notes < most and _is_note(rows[-notes - 1]):
        notes += 1
    for size in range(min(notes + 1, most), 0, -1):
        row, above = rows[-size], rows[:-size]
        apart = lines[-size] > lines[-size - 1] + 1
        if _adds_up(row, above, earlier) or (
            _is_remark(row, above, least_cells, apart)
            and all(len(filled_cells(below)) == 1 for below in rows[-size:])
        ):
            return size
    return 0


def _is_note(row: Row) -> bool:
    """Whether the row is text alone, or is headed as a total or a statistic."""
    first, *others = filled_cells(row)
    if not others:
        return is_word(first)
    return bool(
        _TOTAL.fullmatch(first) or _STATISTIC.fullmatch(first) or (len(others) == 1 and _REMARK.match(first))
    )


def _is_remark(row: Row, above: Sequence[Row], least_cells: int, apart: bool) -> bool:
    """Whether the row is text alone that cannot be data: too short, or in a column of numbers or dates."""
    first, *others = filled_cells(row)
    if others or least_cells < 2 or not is_word(first):
        return False
    marked = apart or bool(_REMARK.match(first))
    if len(row) < least_cells and marked:
        return True
    cells = column_cells(above[-SAMPLE_ROWS:], [cell.strip() for cell in row].index(first))
    return bool(cells) and all(map(is_value, cells)) and (marked or " " in first)


def _may_be_totals(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row is headed as totals or means; or has gaps, and numbers that mostly exceed all above them."""
    filled, sample = filled_cells(row), above[-SAMPLE_ROWS:]
    if is_word(filled[0]):
        return bool(_TOTAL.match(filled[0]) or _MEAN.fullmatch(filled[0]))
    if len(above) < _LEAST_ROWS_ABOVE_BARE_SUMS:
        return False
    if any(map(is_word, filled)) or not 1 < len(filled) < max(len(filled_cells(other)) for other in sample):
        return False
    exceeding = sum(
        all(_size(other) < _size(cell) for other in column_cells(sample, index))
        for index, cell in enumerate(row)
        if cell.strip()
    )
    return 2 * exceeding >= len(filled)


def _size(cell: str) -> float:
    """The absolute value of a cell, and 0 if it is no number."""
    return min(map(abs, readings(cell).values()), default=0)


def _adds_up(row: Row, above: Sequence[Row], earlier: Totals | None) -> bool:
    """Whether the row's numbers are the sums or means of their columns, in more digits than chance would match."""
    if not _may_be_totals(row, above):
        return False
    first = filled_cells(row)[0]
    labelled = is_word(first)
    if labelled and any(first in other for other in above[-10 * SAMPLE_ROWS :]):
        return False
    numbers = {index: cell for index, cell in enumerate(row) if readings(cell)}
    found = [_summary(cell, index, above, earlier) for index, cell in numbers.items()]
    if is_total_label(first) and "sum" in found:  # beside its sums, such a row can hold ratios
        return 2 * found.count(None) <= len(found)
    digits = sum(len(re.sub(r"\D", "", cell).lstrip("0")) for cell in numbers.values())
    if labelled:
        may_be_means = bool(_MEAN.fullmatch(first)) or is_total_label(first)
        return None not in found and digits >= 3 and ("sum" in found or may_be_means)
    return set(found) == {"sum"} and digits >= 4


def _summary(cell: str, index: int, above: Sequence[Row], earlier: Totals | None) -> str | None:
    """`sum` or `mean`, if the cell is that of its column to the digits that it shows."""
    column = [readings(other) for other in column_cells(above, index)]
    before, count = (
        (earlier.sums[index], earlier.counts[index]) if earlier and index < len(earlier.sums) else (0, 0)
    )
    for mark, value in readings(cell).items():
        terms = [other[mark] for other in column if mark in other]
        if count + np.count_nonzero(terms) < 2:
            continue
        fraction = re.search(r"\.(\d+)" if mark == "point" else r",(\d+)", cell)
        decimals = (len(fraction[1]) if fraction else 0) + 2 * ("%" in cell)
        rounding = 0.5 * 10.0**-decimals + 1e-9 * abs(value)
        total = before + sum(terms)
        if abs(total - value) <= max(rounding, 1e-4 * abs(value)):  # its terms may be rounded too
            return "sum"
        if abs(total / (count + len(terms)) - value) <= rounding:
            return "mean"
    return None
