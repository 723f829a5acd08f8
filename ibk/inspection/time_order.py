"""Rows that form a time series, so that a shuffled test sees each row's past and future.

The rows are put in order of time here, so their order in the file has no say.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes, magnitude, reduce_columns
from ibk.core.dataset import Dataset

_LEAST_TIMES = 16
_LEAST_SHARE_REGULAR = 0.8
_LEAST_CORRELATION = 0.3
_LEAST_STANDARD_ERRORS = 3.5
_MOST_ROWS = 20_000  # of a longer table, the earliest are enough
_MOST_SERIES_COLUMNS = 6
_MOST_CLASSES = 8  # the commonest, since the others add little


def find_time_series(data: Dataset, moments: Sequence[int], periods: Sequence[int]) -> int | None:
    """The input along which rows that are near in time have the most alike targets, if they are alike enough.

    `moments` are the inputs that hold dates or timestamps. `periods` are numbers with a name such as year. Those may
    as well describe a row, as the year that a house was built does, so they count only if their steps are regular.
    """
    found = []
    for column in (*moments, *periods):
        rows = np.flatnonzero(data.has_label & ~np.isnan(data.inputs[:, column]))
        times, steps, counts = np.unique(data.inputs[rows, column], return_inverse=True, return_counts=True)
        if len(times) < _LEAST_TIMES or not (column in moments or _is_regular(times, counts)):
            continue
        if data.groups is not None and _groups_are_periods(data.groups[rows], steps):
            return None
        earliest = steps <= np.searchsorted(np.cumsum(counts), _MOST_ROWS)
        part, steps = data.take(rows[earliest]), steps[earliest]
        targets = _target_columns(part)
        correlation = max(_autocorrelation(targets, steps, series) for series in _series(part, column))
        found.append((round(correlation, 9), data.schema.inputs[column].name, column))
    return max(found)[2] if found and max(found)[0] >= _LEAST_CORRELATION else None


def _is_regular(times: Floats, counts: Ints) -> bool:
    """Whether most distinct times are a usual step apart, and most have the usual number of rows."""
    gaps = np.diff(times / 2)
    usual_gap = np.sort(gaps)[len(gaps) // 2]
    evenly_spaced = np.abs(gaps - usual_gap) <= 0.1 * usual_gap
    evenly_filled = counts == np.bincount(counts).argmax()
    return bool(min(evenly_spaced.mean(), evenly_filled.mean()) >= _LEAST_SHARE_REGULAR)


def _groups_are_periods(groups: Ints, steps: Ints) -> bool:
    """Whether each `--group` is one stretch of time, so that the folds are whole periods."""
    in_time = groups[np.lexsort([groups, steps])]
    return bool(np.count_nonzero(np.diff(in_time)) < np.count_nonzero(np.bincount(groups)))


def _target_columns(data: Dataset) -> list[Floats]:
    """A numeric target, or else a column of 0 and 1 for each common class."""
    if data.schema.is_regression:
        return [data.target / magnitude(data.target)]
    sizes, labels = np.bincount(data.codes), data.schema.classes
    commonest = sorted(range(len(sizes)), key=lambda code: (-sizes[code], labels[code]))[:_MOST_CLASSES]
    return [(data.codes == code) * 1.0 for code in commonest]


def _series(data: Dataset, time: int) -> Iterator[Ints]:
    """Ways to number each row's series: all rows as one, and then by each input that could name a shop or a sensor.

    Such an input holds labels or whole numbers, and has few enough for each series to be long.
    """
    yield np.zeros(data.size, np.intp)
    low = reduce_columns(np.fmin, data.inputs, np.nan)
    spans = 2 * np.fmin(reduce_columns(np.fmax, data.inputs, np.nan) / 2 - low / 2, data.size)
    few = np.flatnonzero((spans > 0) & (spans < data.size / _LEAST_TIMES)).tolist()
    columns = [column for column in few if column != time and not (data.inputs[:, column] % 1 > 0).any()]
    columns.sort(key=lambda column: (-spans[column], data.schema.inputs[column].name))
    for column in columns[:_MOST_SERIES_COLUMNS]:
        yield label_codes(data.inputs[:, column] - low[column]) + 1


def _autocorrelation(targets: Sequence[Floats], steps: Ints, series: Ints) -> float:
    """The target's correlation between rows of one series at successive times, or 0 if chance could explain it.

    `steps` numbers the distinct times. Each series is measured from its own mean, so a level that never changes does
    not count. For classes, this is Cohen's kappa between such rows.
    """
    length = int(steps.max()) + 1
    cells, cell_of_row, counts = np.unique(series * length + steps, return_inverse=True, return_counts=True)
    pairs = np.minimum(counts[:-1], counts[1:]) * (np.diff(cells // length) == 0)
    sizes, covariance, variance = np.maximum(np.bincount(series), 1), 0.0, 0.0
    for target in targets:
        target = target - target[0]  # a constant becomes exactly 0, and leaves no rounding to correlate
        centred = target - (np.bincount(series, target) / sizes)[series]
        means = np.bincount(cell_of_row, centred) / counts
        covariance += float(pairs @ (means[:-1] * means[1:]))
        variance += float(max(centred @ centred, 1e-12 * (target @ target))) / len(target)
    if not variance or not pairs.any():
        return 0.0
    correlation = covariance / pairs.sum() / variance
    return correlation if correlation * np.sqrt(pairs.sum()) >= _LEAST_STANDARD_ERRORS else 0.0
