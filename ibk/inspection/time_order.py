"""Rows that form a time series, so that a shuffled test sees each row's past and future."""

import re
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Mask, divide, magnitude
from ibk.core.dataset import Dataset

_TIME_NAMES = re.compile(
    r"(?:^|[\W_])(?:date|time|datetime|timestamp|epoch|year|quarter|month|week|day|period)$", re.IGNORECASE
)
_LEAST_ROWS = 16
_LEAST_SHARE_IN_ORDER = 0.9  # of the steps; a table of several series starts afresh for each
_LAGS = range(1, 13)
_LEAST_CORRELATION = 0.3
_LEAST_STANDARD_ERRORS = 3


class TimeOrder(NamedTuple):
    column: int  # among the inputs
    autocorrelation: float  # of the target, at the lag where it is highest; for classes, kappa


def find_time_order(data: Dataset) -> TimeOrder | None:
    """The time by which the rows are sorted, if rows that are near in time have like targets."""
    found = []
    for column, attribute in enumerate(data.schema.inputs):
        if attribute.kind == "date" or (attribute.kind == "numeric" and _TIME_NAMES.search(attribute.name)):
            known = data.has_label & ~np.isnan(data.inputs[:, column])
            times = data.inputs[known, column]
            if _in_order(times):
                found.append(TimeOrder(column, _autocorrelation(times, data.target[known], data)))
    best = max(
        found, key=lambda each: (each.autocorrelation, data.schema.inputs[each.column].name), default=None
    )
    return best if best and best.autocorrelation >= _LEAST_CORRELATION else None


def _in_order(times: Floats) -> bool:
    rises, falls = int((times[1:] > times[:-1]).sum()), int((times[1:] < times[:-1]).sum())
    return rises + falls >= _LEAST_ROWS - 1 and max(rises, falls) >= _LEAST_SHARE_IN_ORDER * (rises + falls)


def _autocorrelation(times: Floats, target: Floats, data: Dataset) -> float:
    """The highest that chance cannot explain, between rows of different times, or 0."""
    centred = target / magnitude(target)
    centred -= centred.mean()
    chance = (
        0.0 if data.schema.is_regression else ((np.bincount(target.astype(int)) / len(target)) ** 2).sum()
    )

    def at(lag: int, apart: Mask) -> float:
        if data.schema.is_regression:
            early, late = centred[:-lag][apart], centred[lag:][apart]
            return float(divide(early @ late, np.sqrt((early @ early) * (late @ late))))
        return float(divide(np.mean((target[:-lag] == target[lag:])[apart]) - chance, 1 - chance))

    highest = 0.0
    rows_per_time = len(times) // (1 + np.count_nonzero(times[1:] != times[:-1]))
    for lag in {*_LAGS, int(rows_per_time)}:
        apart = times[:-lag] != times[lag:]
        if (pairs := apart.sum()) and (value := at(lag, apart)) * np.sqrt(pairs) >= _LEAST_STANDARD_ERRORS:
            highest = max(highest, value)
    return highest
