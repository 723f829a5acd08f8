"""The compiled inner loops. Matrices are float32 and have columns first, so that rows run along vectors."""

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.runtime.compiled import compiled

_ZERO = np.float32(0)
_TILE = 512


@compiled
def add_differences(left: Floats, right: Floats, squared: bool, out: Floats) -> None:
    """Adds to out[i, k] the absolute or squared differences between left[:, i] and right[:, k]."""
    width, whole = len(left), len(left) // 4 * 4
    for start in range(0, right.shape[1], _TILE):
        stop = min(start + _TILE, right.shape[1])
        for j in range(0, whole, 4):
            p, q = right[j, start:stop], right[j + 1, start:stop]
            r, s = right[j + 2, start:stop], right[j + 3, start:stop]
            for i in range(left.shape[1]):
                a, b, c, d = left[j, i], left[j + 1, i], left[j + 2, i], left[j + 3, i]
                sums = out[i, start:stop]
                if squared:
                    for k in range(len(sums)):
                        sums[k] += (a - p[k]) ** 2 + (b - q[k]) ** 2 + (c - r[k]) ** 2 + (d - s[k]) ** 2
                else:
                    for k in range(len(sums)):
                        sums[k] += abs(a - p[k]) + abs(b - q[k]) + abs(c - r[k]) + abs(d - s[k])
        for j in range(whole, width):
            p = right[j, start:stop]
            for i in range(left.shape[1]):
                a, sums = left[j, i], out[i, start:stop]
                for k in range(len(sums)):
                    sums[k] += (a - p[k]) ** 2 if squared else abs(a - p[k])


@compiled
def add_mismatches(left: Ints, left_radii: Floats, right: Ints, right_radii: Floats, out: Floats) -> None:
    """Adds to out[i, k] both radii of each column in which the labels left[:, i] and right[:, k] differ."""
    for i in range(left.shape[1]):
        sums = out[i]
        for j in range(len(left)):
            label, radius, labels, radii = left[j, i], left_radii[j, i], right[j], right_radii[j]
            for k in range(len(sums)):
                both = radius + radii[k]
                sums[k] += both if label != labels[k] else _ZERO


@compiled
def signed_sums(values: Floats, weights: Floats, out: Floats) -> None:
    """out[j, i] = Σ weights[i, k] × sign(values[j, i] − values[j, k]) over k."""
    for j in range(len(values)):
        others = values[j]
        for i in range(len(weights)):
            value, row, total = others[i], weights[i], _ZERO
            for k in range(len(row)):
                weight = row[k]
                total += (weight if value > others[k] else _ZERO) - (weight if value < others[k] else _ZERO)
            out[j, i] = total


@compiled
def mismatch_sums(labels: Ints, weights: Floats, out: Floats) -> None:
    """out[j, i] = Σ weights[i, k] over the k at which labels[j, k] differs from labels[j, i]."""
    for j in range(len(labels)):
        others = labels[j]
        for i in range(len(weights)):
            label, row, total = others[i], weights[i], _ZERO
            for k in range(len(row)):
                weight = row[k]
                total += weight if label != others[k] else _ZERO
            out[j, i] = total


@compiled
def add_by_label(labels: Ints, values: Floats, out: Floats) -> None:
    """Adds values[i] to out[labels[j, i]], for every j and i."""
    for j in range(len(labels)):
        for i in range(len(values)):
            for k in range(values.shape[1]):
                out[labels[j, i], k] += values[i, k]
