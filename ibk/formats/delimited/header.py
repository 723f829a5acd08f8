"""Telling titles, the header and the first row of data apart."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ibk.core.columns import name_key
from ibk.core.dataset import Schema
from ibk.formats.columns.choices import TARGET_NAMES
from ibk.formats.columns.labels import clean_label
from ibk.formats.columns.numbers import is_missing_mark, readings
from ibk.formats.delimited.rows import (
    Row,
    column_cells,
    extent,
    filled_cells,
    holds_values,
    is_value,
    is_word,
)

_MOST_TITLE_ROWS = 40
_SYMBOL = (
    r"(?:[kMGcdmµμun]?(?:[mgslLNWVAJKB]|Pa|Hz|Wh|mol|bar|cal|t)|(?:°|deg ?)[CF]?|[%‰$€£CFhd]|mmHg|pp[mb]|[br]pm|mph|psi"
    r"|dB|ha|in|ft|mi|oz|lbs?|min|sec|hr|yr|USD|EUR|GBP|(?i:(?:year|month|week|day|hour|minute|second|degree"
    r"|met(?:er|re)|gram|count|point)s?|percent|inches|feet))(?:\^?-?[1-3]|[²³])?"
)
_UNIT = rf"[-–]+|[(\[].*[)\]]|(?:1/)?{_SYMBOL}(?:[ /*·.]{_SYMBOL})*"


def _names_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    return any(is_word(cell) and holds_values(column_cells(below, index)) for index, cell in enumerate(row))


def _are_a_series(cells: Row, places: list[int], below: Sequence[Row]) -> bool:
    """Whether the numbers at these places are names: years, or numbers that rise evenly, and unlike the data."""

    def numbers(texts: Sequence[str]) -> list[float]:
        return [value for text in texts for value in list(readings(text).values())[:1]]

    names = numbers([cells[place] for place in places])
    columns = [numbers(column_cells(below, place)) for place in places]
    if len(names) < len(places) or len(below) < 3 or not all(columns):
        return False
    steps = {round(after - before, 6) for before, after in pairwise(names)}
    are_fractions = [2 * sum(value % 1 > 0 for value in column) > len(column) for column in columns]
    if all(map(_is_year, names)) and not any(
        2 * sum(map(_is_year, column)) > len(column) for column in columns
    ):
        in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
        is_outside = [
            not min(column) <= name <= max(column) for name, column in zip(names, columns, strict=True)
        ]
        if in_order and (len(names) > 2 or all(are_fractions) or (len(names) == 2 and all(is_outside))):
            return True
    unlike = sum(
        not min(column) <= name <= max(column) or (name % 1 == 0 and all(v % 1 for v in column))
        for name, column in zip(names, columns, strict=True)
    )
    is_even = len(names) > 2 and len(steps) == 1 and min(steps) > 0
    return is_even and (2 * unlike > len(names) or (names[0] == 0 and len(names) > 4))


def _is_year(value: float) -> bool:
    return value % 1 == 0 and 1900 <= value <= 2100


def _has_row_names(cells: Row, below: Sequence[Row]) -> bool:
    """Whether the cells are the header that pandas and R write: a blank above the row numbers, and then names."""
    if len(cells) < 2 or cells[0]:
        return False
    numbers = column_cells(below, 0)
    is_counted = any(numbers == [str(first + n) for n in range(len(numbers))] for first in (0, 1))
    # R calls a single unnamed column x, and pandas calls it 0.
    is_vector = cells[1:] in (["x"], ["0"]) and len(set(numbers)) == len(below)
    return len(numbers) > 1 and (
        is_vector
        or (
            is_counted
            and all(
                is_word(cell) and cell not in column_cells(below, index)
                for index, cell in enumerate(cells[1:], 1)
            )
        )
    )


def is_units_row(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row gives the units of the columns below it, such as cm or [kg], or dashes for none."""
    if any(map(is_value, row)):
        return False
    given = {index: cell.strip() for index, cell in enumerate(row) if not is_missing_mark(cell)}
    are_numbers = []
    for index, cell in given.items():
        are_numbers.append(holds_values(cells := column_cells(below, index)))
        if len(cell) > 24 or cell in cells or not (are_numbers[-1] or cell[0] in "([-–"):
            return False
    return any(are_numbers) and 2 * sum(bool(re.fullmatch(_UNIT, cell)) for cell in given.values()) >= len(
        given
    )


def is_header(row: Row, below: Sequence[Row], training: Schema | None) -> bool:
    """Whether the row names the columns of the rows below it."""
    cells = [cell.strip() for cell in row]
    if training and training.has_header:
        labels = {name_key(label) for attribute in training.inputs for label in attribute.labels[:1000]}
        names = set(map(name_key, training.columns)) - labels
        named = [cell for cell in cells if name_key(clean_label(cell)) in names]
        if any(map(is_word, named)) or (training.inputs[1:] and len(set(named)) >= len(training.inputs)):
            return True
    if _has_row_names(cells, below):
        return True
    words = [index for index, cell in enumerate(cells) if is_word(cell)]
    values = [index for index, cell in enumerate(cells) if is_value(cell)]
    names_numbers = _names_numbers(row, below)
    if names_numbers and len(values) < len(words):
        return True
    recurring = sum(cells[index] in column_cells(below, index) for index in words)
    if names_numbers and not recurring:
        return True
    if values and training and not training.has_header:
        return False  # names that are numbers cannot be told from a first row to predict
    if values:
        named_target = any(name_key(cells[index]) in TARGET_NAMES for index in words)
        return bool(below) and not recurring and (named_target or _are_a_series(cells, values, below))
    if training and not (below and training.has_header):
        return False
    return (
        bool(words)
        and 2 * recurring <= len(words) - (len(words) > 2)
        and len(set(filled_cells(row))) > len(words) / 2
    )


def table_start(rows: Sequence[Row], training: Schema | None) -> int:
    """The index of the first row that is no title. The rows are a file's first, without the blank ones."""
    body = rows[len(rows) // 3 :]
    width = sorted(map(extent, body))[len(body) // 2]
    several_columns = sorted(len(filled_cells(row)) for row in body)[len(body) // 2] > 1
    top = range(min(len(rows) - 1, _MOST_TITLE_ROWS))

    if training and training.has_header and training.inputs:
        wanted = {name_key(attribute.name) for attribute in training.inputs}
        for start in top:
            if wanted <= set(map(name_key, rows[start])):
                return start

    if _has_row_names([cell.strip() for cell in rows[0]], rows[1:]):
        return 0

    # The surest sign is a full row of words above numbers, with only lesser rows before it.
    for start in top:
        row, cells = rows[start], filled_cells(rows[start])
        if extent(row) >= width and all(map(is_word, cells)) and _names_numbers(row, rows[start + 1 :]):
            following = rows[start + 1]
            lesser = (
                len(row) != len(following) or len(cells) < len(filled_cells(following)) or cells[0][0] == "#"
            )
            if not (
                lesser
                and all(map(is_word, filled_cells(following)))
                and _names_numbers(following, rows[start + 2 :])
            ):
                return start
        elif extent(row) >= width and len(row) == len(body[-1]) and len(cells) >= min(width, 3):
            break

    for start in top:
        row, cells, below = rows[start], filled_cells(rows[start]), rows[start + 1 :]
        lone = len(cells) == 1 and several_columns and is_word(cells[0])
        is_title = lone and cells[0] not in column_cells(below, extent(row) - 1)
        if not (is_title or (extent(row) < width - 1 and is_header(below[0], below[1:], training))):
            return start
    return len(top)
