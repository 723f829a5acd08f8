"""Sizes past which a file is refused at once."""

from ibk.core.arrays import Floats
from ibk.errors import error_at
from ibk.runtime.memory import require_memory

MOST_COLUMNS = 100_000
MOST_SPARSE_COLUMNS = 2_000_000
MOST_CLASSES = 10_000
LONGEST_CELL = 1_000_000  # characters
LONGEST_LINE = 16_000_000
_LARGEST_WEIGHT = 1e60  # figures multiply up to four sums of weights, which must stay finite
_BYTES_OF_COLUMN = 400  # what a column costs, apart from its rows


def check_columns(source: str, count: int, line: int | None = None, most: int = MOST_COLUMNS) -> None:
    """Refuses a file that has more columns than the limit, or than memory has room for."""
    if count > most:
        raise error_at(source, f"more than {most:,} columns, which is ibk's limit", line)
    require_memory(_BYTES_OF_COLUMN * count, f"{source}, with {count:,} columns or more,")


def check_row_weights(source: str, weights: Floats) -> None:
    """Refuses row weights whose sums and products would overflow, or round to 0."""
    largest, least = weights.max(initial=0), 1 / _LARGEST_WEIGHT
    if largest and not least <= largest <= _LARGEST_WEIGHT:
        problem = f"the largest row weight is {largest:g}, outside ibk's limits of {least:g} and {_LARGEST_WEIGHT:g}"
        raise error_at(source, f"{problem}; divide all the weights by it, which keeps their proportions")
