"""Questions about raw rows of cells, for finding where a table starts and ends."""

from collections.abc import Sequence

from ibk.formats.columns.dates import looks_like_date
from ibk.formats.columns.numbers import is_missing_mark, readings

Row = Sequence[str]

SAMPLE_ROWS = 100


def extent(row: Row) -> int:
    """How many cells there are up to the last one that holds something."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def filled_cells(row: Row) -> list[str]:
    """The row's cells that are not blank, trimmed."""
    return [cell for cell in map(str.strip, row) if cell]


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    return bool(readings(cell)) or looks_like_date(cell)


def is_word(cell: str) -> bool:
    """Whether the cell is text: neither a number, a date nor a gap."""
    return not is_missing_mark(cell) and not is_value(cell)


def column_cells(rows: Sequence[Row], index: int) -> list[str]:
    """The trimmed cells of one column, without its gaps."""
    return [cell for row in rows if index < len(row) and not is_missing_mark(cell := row[index].strip())]


def holds_values(cells: Sequence[str]) -> bool:
    """Whether most of the first cells are numbers or dates."""
    return 2 * sum(map(is_value, cells[:9])) > len(cells[:9])
