"""Gaussian units: centres, widths, and how strongly each fires for a row."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.distance.exact import Ruler
from ibk.distance.metric import Metric

_SILENT = 100.0  # an exponent past which a unit counts as 0, before slow subnormal numbers arise


class Units(NamedTuple):
    centres: Floats  # units × inputs, in the units of the file
    widths: Floats  # σ
    numbers: Ints  # of the training row that each lies on, or 0

    def widened(self, factor: float) -> "Units":
        with np.errstate(over="ignore"):
            return self._replace(widths=(factor * self.widths).clip(1e-300, 1e300))


class Centres:
    """Points that distances are measured to, on the scale of the training rows."""

    def __init__(self, metric: Metric, centres: Floats) -> None:
        self._metric = metric.to(metric.encode(centres))

    def ruler(self, inputs: Floats) -> Ruler:
        return Ruler(self._metric, self._metric.queries(inputs), np.arange(len(inputs)))

    def distances(self, inputs: Floats) -> Floats:
        """Rows × centres."""
        ruler = self.ruler(inputs)
        return ruler.distances(ruler.all_keys())


@np.errstate(over="ignore")
def activations(distances: Floats, widths: Floats) -> Floats:
    """exp(−d² / 2σ²)"""
    exponents = distances / widths
    exponents *= exponents
    exponents *= -0.5
    silent = exponents < -_SILENT
    exponents[silent] = 0
    np.exp(exponents, out=exponents)
    exponents[silent] = 0
    return exponents
