"""Sizes past which a file is refused at once."""

from ibk.errors import error_at

MOST_COLUMNS = 100_000
MOST_CLASSES = 10_000
LONGEST_CELL = 1_000_000  # characters
LONGEST_LINE = 16_000_000


def check_columns(source: str, count: int, line: int | None = None) -> None:
    """Refuses a file that has more columns than the limit."""
    if count > MOST_COLUMNS:
        raise error_at(source, f"more than {MOST_COLUMNS:,} columns, which is ibk's limit", line)
