"""Telling titles, the header and the first row of data apart."""

from collections.abc import Sequence

from ibk.core.columns import name_key
from ibk.core.dataset import Schema
from ibk.formats.columns.labels import clean_label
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


def _names_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a word stands above a column of numbers or dates."""
    return any(is_word(cell) and holds_values(column_cells(below, index)) for index, cell in enumerate(row))


def is_header(row: Row, below: Sequence[Row], training: Schema | None) -> bool:
    cells = [cell.strip() for cell in row]
    if training and training.has_header:
        labels = {name_key(label) for attribute in training.inputs for label in attribute.labels[:1000]}
        names = set(map(name_key, training.columns)) - labels
        named = [cell for cell in cells if name_key(clean_label(cell)) in names]
        if any(map(is_word, named)) or (training.inputs[1:] and len(set(named)) >= len(training.inputs)):
            return True
    if _names_numbers(row, below):
        return True
    words = [index for index, cell in enumerate(cells) if is_word(cell)]
    recurring = sum(cells[index] in column_cells(below, index) for index in words)
    values = [cell for cell in cells if is_value(cell)]
    if values:  # names such as 0, 1, 2 or 2019, 2020 count up, and the words beside them are unique
        counts_up = all(map(str.isdecimal, values)) and values == [
            str(int(values[0]) + i) for i in range(len(values))
        ]
        unlike_rows = len(values) > 2 and sum(
            cell in column_cells(below, i) for i, cell in enumerate(cells)
        ) < len(values)
        return (
            counts_up
            and len(below) > 4
            and not recurring
            and (unlike_rows or (len(values) > 1 and bool(words)))
        )
    if training and not (below and training.has_header):
        return False
    return (
        bool(words)
        and 2 * recurring <= len(words) - (len(words) > 2)
        and len(set(filled_cells(row))) > len(words) / 2
    )


def table_start(rows: Sequence[Row], training: Schema | None) -> int:
    """Among rows that are not blank, the first that belongs to the table."""
    body = rows[len(rows) // 3 :]
    width = sorted(map(extent, body))[len(body) // 2]
    several_columns = sorted(len(filled_cells(row)) for row in body)[len(body) // 2] > 1
    top = range(min(len(rows) - 1, _MOST_TITLE_ROWS))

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
