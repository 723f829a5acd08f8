"""Axes. They map values onto 0 … 1, so the renderers never meet a huge or a tiny number."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute
from ibk.errors import DataError, quoted
from ibk.evaluation.units import DAYS
from ibk.formats.cells import cell_texts

_MARGIN = 0.05
_MOST_STEPS = 7


class Axis(NamedTuple):
    """An axis from `low` to `high`, with the value and the label of each tick."""

    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    log: bool = False
    of_labels: bool = False

    def place(self, values: Any) -> Floats:
        """Where the values lie along the axis, from 0 to 1."""
        scale = np.log if self.log else np.asarray
        return (scale(np.asarray(values, float)) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def value_at(self, places: Floats) -> Floats:
        """The inverse of `place`, for a linear axis."""
        return self.low + places * (self.high - self.low)

    def middles(self, count: int) -> Floats:
        """The values in the middle of so many equal steps."""
        return self.value_at((np.arange(count) + 0.5) / count)


def number_axis(title: str, values: Any, percent: bool = False, whole: bool = False) -> Axis:
    """An axis that spans the values with a margin, and has ticks at round numbers."""
    values = np.asarray(values, float)
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    size = max(abs(low), abs(high))
    if size > 1e300 or 0 < size < 1e-290:
        raise DataError(f"the values of {quoted(title)} are too extreme to draw; rescale them")
    margin = max(_MARGIN * (high - low), 1e-14 * size) if high > low else _MARGIN * size or 1
    low, high = low - margin, high + margin
    power = math.floor(math.log10((high - low) / _MOST_STEPS))
    step = next(s for m in (1, 2, 5, 10, 20) if (s := m * 10.0**power) * _MOST_STEPS >= high - low)
    step = max(step, whole)
    ticks = [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if percent:
        return Axis(title, low, high, [(t, f"{100 * t:.10g}%") for t in ticks if 0 <= t < 1 + 1e-9])
    digits = 15 if size < 1e7 else math.ceil(math.log10(size / step)) + 1
    return Axis(title, low, high, [(t, f"{t:.{digits}g}") for t in ticks])


def count_axis(title: str, counts: Sequence[int]) -> Axis:
    """A logarithmic axis with a tick at each count."""
    return Axis(title, min(counts) / 1.15, max(counts) * 1.15, [(n, f"{n:,}") for n in counts], log=True)


def label_axis(title: str, labels: Sequence[str]) -> Axis:
    """An axis with the labels at 0, 1, 2 and so on."""
    return Axis(title, -0.5, len(labels) - 0.5, list(enumerate(labels)), of_labels=True)


def attribute_axis(attribute: Attribute, values: Floats) -> Axis:
    """The axis for these values of an attribute: of labels, of numbers or of dates."""
    if attribute.has_labels:
        return label_axis(attribute.name, attribute.labels)
    axis = number_axis(attribute.name, values)
    if attribute.kind != "date":
        return axis
    by_day = axis.high - axis.low > 10 * DAYS.size
    unit = DAYS.size if by_day else 1000
    moments = np.unique(np.round(np.linspace(values.min(), values.max(), 4) / unit) * unit)
    texts = cell_texts(attribute, moments, date_unit="D" if by_day else "s")
    ticks = zip(moments.tolist(), texts, strict=True)
    return axis._replace(ticks=[tick for tick in ticks if axis.low <= tick[0] <= axis.high])
