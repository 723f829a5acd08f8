"""Cutting numbers into bins. Every bin is closed on the right."""

import math
from itertools import pairwise

import numpy as np

from ibk.core.arrays import Floats, Ints, sum_by
from ibk.core.dataset import Attribute, Dataset, weight_unit
from ibk.core.ties import TOLERANCE, first_least
from ibk.preprocessing.entropy import information
from ibk.runtime.blocks import slices


def learn_bins(train: Dataset, unit: float | None = None) -> dict[int, Attribute]:
    """The inputs that are to be cut, by their places, as attributes with cuts. One row weighs `unit`."""
    bins, unit = {}, unit or weight_unit(train.weights)
    for column, attribute in enumerate(train.schema.inputs):
        if attribute.binning:
            classes = None if train.schema.is_regression else train.codes
            cuts = find_cuts(*attribute.binning, train.inputs[:, column], train.weights / unit, classes)
            bins[column] = binned_attribute(attribute, cuts)
    return bins


def find_cuts(method: str, bins: int, values: Floats, weights: Floats, classes: Ints | None = None) -> Floats:
    """The ascending cuts between bins. For `mdl`, the weights must count rows."""
    present = np.flatnonzero(~np.isnan(values))
    order = present[np.argsort(values[present], kind="stable")]
    if not len(order) or values[order[0]] == values[order[-1]]:
        return np.empty(0)
    if method == "width":
        low, high = values[order[0]], values[order[-1]]
        return np.unique(2 * (low / 2 + (high / 2 - low / 2) / bins * np.arange(1, bins)))
    values, weights = values[order], weights[order]
    if method == "frequency":
        ends = _equal_frequency(values, weights, bins)
    else:
        assert classes is not None
        ends = _minimum_description_length(values, weights, classes[order])
    after = np.array(sorted(ends), np.intp)
    midpoints = values[after - 1] / 2 + values[after] / 2
    return np.where(midpoints < values[after], midpoints, values[after - 1])


def _equal_frequency(values: Floats, weights: Floats, bins: int) -> list[int]:
    """Where bins end among the sorted values: each at the change nearest to an equal share of the weight left."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    before = np.cumsum(weights)[changes - 1]
    total, used, first = weights.sum(), 0.0, 0
    ends = []
    for left in range(bins, 1, -1):
        if first == len(changes):
            break
        goal = used + (total - used) / left
        place = min(max(first, int(np.searchsorted(before, goal))), len(changes) - 1)
        if place > first and goal - before[place - 1] < before[place] - goal - TOLERANCE * total:
            place -= 1
        ends.append(int(changes[place]))
        used, first = before[place], place + 1
    return ends


def _minimum_description_length(values: Floats, weights: Floats, classes: Ints) -> list[int]:
    """Where bins end among the sorted values, by the rule of Fayyad and Irani (1993).

    It takes the cut of least entropy, and cuts each side again, for as long as the gain pays for describing the cut.
    """
    ends, pending = [], [(0, len(values))]
    while pending:
        start, stop = pending.pop()
        cut = _worthwhile_cut(values[start:stop], weights[start:stop], classes[start:stop])
        if cut:
            ends.append(start + cut)
            pending += [(start, start + cut), (start + cut, stop)]
    return ends


def _worthwhile_cut(values: Floats, weights: Floats, classes: Ints) -> int | None:
    """The position of the best cut of these sorted values, or None if even that does not pay for itself."""
    whole = sum_by(classes, weights)
    size = whole.sum()
    if values[0] == values[-1] or size <= 1:
        return None
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))  # of each run of equal values
    cells = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values))) * len(whole) + classes
    cost, carried = np.empty(len(starts) - 1), np.zeros(len(whole))
    for runs in slices(len(cost), 1_000_000 // len(whole)):
        rows, room = slice(starts[runs.start], starts[runs.stop]), (runs.stop - runs.start) * len(whole)
        counts = sum_by(cells[rows] - runs.start * len(whole), weights[rows], room)
        left = carried + np.cumsum(counts.reshape(-1, len(whole)), axis=0)
        cost[runs], carried = information(left) + information(whole - left), left[-1]
    cut = int(starts[first_least(cost + size) + 1])
    sides = np.stack(
        [sum_by(classes[part], weights[part], len(whole)) for part in (slice(cut), slice(cut, None))]
    )
    if not sides.sum(axis=1).all():
        return None
    entropy, kinds = information(whole) / size, int(np.count_nonzero(whole))
    side_terms = np.count_nonzero(sides, axis=1) @ (information(sides) / sides.sum(axis=1))
    price = math.log2(size - 1) + math.log2(3**kinds - 2) - kinds * entropy + side_terms
    return cut if kinds > 1 and entropy - cost.min() / size > price / size else None


def binned_attribute(attribute: Attribute, cuts: Floats) -> Attribute:
    """The attribute as a nominal one, whose labels are the intervals between these cuts."""
    for digits in range(6, 18):
        edges = ["-inf", *(f"{cut:.{digits}g}" for cut in cuts), "inf"]
        if len(set(edges)) == len(edges):
            break
    labels = tuple(f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(edges))
    return attribute._replace(kind="nominal", labels=labels, binning=None, cuts=tuple(cuts.tolist()))


def bin_codes(attribute: Attribute, values: Floats) -> Floats:
    """The bin of each value. A value on a cut goes below it, even if rounding has left it a little above."""
    cuts = np.array(attribute.cuts or (), float)
    narrowest = np.diff(cuts / 2).min() if len(cuts) > 1 else 0
    slack = 8 * np.spacing(np.abs(cuts) / 2) + TOLERANCE * narrowest
    return np.where(np.isnan(values), np.nan, np.searchsorted(cuts + slack, values))
