"""Inputs whose numbers only count or name the rows."""

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset

_LEAST_ROWS = 10
_MOST_SAMPLE_NUMBERS = 2  # more columns of large whole numbers than this are measurements


def row_counters(data: Dataset) -> list[int]:
    """The inputs that rise or fall all the way down the file, mostly by 1."""
    if data.size < _LEAST_ROWS:
        return []
    return [column for column in _whole_numbers(data, rising=True) if _counts_rows(data.inputs[:, column])]


def sample_numbers(data: Dataset) -> list[int]:
    """In a file without a header, where no name can mark an ID, the inputs whose values look like IDs."""
    if data.schema.has_header or data.size < _LEAST_ROWS or len(data.schema.inputs) < 2:
        return []
    found = []
    for column in _whole_numbers(data, rising=False):
        found += [column] if _names_rows(data.inputs[:, column]) else []
        if len(found) > _MOST_SAMPLE_NUMBERS:
            return []
    return found


def _whole_numbers(data: Dataset, rising: bool) -> list[int]:
    """The numeric inputs that start with whole numbers, and are in order there or else reach high enough."""
    start = data.inputs[:_LEAST_ROWS]
    if rising:
        likely = (start[1:] > start[:-1]).all(axis=0) | (start[1:] < start[:-1]).all(axis=0)
    else:
        likely = np.fmax.reduce(data.inputs, axis=0) >= min(data.size - 1, 1000)
    columns = np.flatnonzero(likely & ~(start % 1 > 0).any(axis=0)).tolist()
    return [column for column in columns if data.schema.inputs[column].kind == "numeric"]


def _counts_rows(values: Floats) -> bool:
    steps = np.diff(values / 2)
    return bool(((steps > 0).all() or (steps < 0).all()) and np.mean(np.abs(steps) == 0.5) >= 0.8)


def _names_rows(values: Floats) -> bool:
    """Whether the values look like IDs: long and seldom repeated, or unique and of four digits or closely packed."""
    ordered = np.sort(values)
    if not (ordered % 1 == 0).all() or ordered[0] < 0:
        return False
    distinct = 1 + np.count_nonzero(np.diff(ordered))
    if distinct == len(values) and (ordered[0] >= 1000 or ordered[-1] - ordered[0] < 1.5 * len(values)):
        return True
    return bool(distinct >= 0.9 * len(values) and ordered[len(values) // 20] >= 10_000)
