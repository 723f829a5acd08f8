"""Turns a table's columns into inputs that do not depend on units or on the order of columns and labels."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Array, Floats, Ints, magnitude
from ibk.core.content_order import column_order
from ibk.core.dataset import Dataset
from ibk.runtime.parallel import stop_if_abandoned

_KNOTS = 129
_LIMIT = 6  # z-scores approach this smoothly, so that one outlier cannot rule a distance


def quantized(values: Floats, steps: int = 1 << 14) -> Floats:
    """The values rounded to a grid, which hides the last bits that a change of units alters.

    The threshold is not at one half, where tidy fractions would fall exactly.
    """
    return (np.floor(values * steps + 0.4871239) / steps).astype(np.float32)


def take_rows(matrix: Array, rows: Ints | slice) -> Array:
    """Some rows of a matrix that has columns first. The result is contiguous, as the compiled loops need."""
    return np.ascontiguousarray(matrix[:, rows]) if isinstance(rows, slice) else matrix.take(rows, axis=1)


class EncodedRows(NamedTuple):
    """Rows as the learned distances take them, with columns first."""

    ranks: Floats  # numeric columns × rows, from 0 to 1
    scores: Floats  # numeric columns × rows: limited z-scores
    labels: Ints  # label columns × rows; the labels of all columns are numbered in one sequence

    @property
    def size(self) -> int:
        return self.ranks.shape[1]

    def take(self, rows: Ints | slice) -> "EncodedRows":
        return EncodedRows(*(take_rows(part, rows) for part in self))


class Encoding(NamedTuple):
    """How inputs become columns. A constant gets none, and a number with gaps also gets a label: known or missing."""

    numeric: Ints  # the attribute of each numeric column
    units: Floats  # numeric columns: what values are divided by, to keep their squares finite
    knots: Floats  # numeric columns × knots: ascending values, in those units
    knot_ranks: Floats  # numeric columns × knots
    moments: Floats  # numeric columns × (median, mean, deviation)
    labelled: Ints  # the attribute of each label column
    is_gap: Array  # label columns: whether it marks the gaps of a numeric attribute
    starts: Ints  # label columns + 1: where each one's part of `lookup` begins
    lookup: Ints  # for each column, the label given to a gap, to each code, and then to any later code
    label_columns: Ints  # the label column of each label
    label_shares: Floats  # the share of the training rows that have each label

    @classmethod
    def of(cls, train: Dataset) -> "Encoding":
        """The encoding that suits these training rows."""
        attributes = train.schema.inputs
        numeric, scales, labelled, is_gap, lookups, shares = [], [], [], [], [], []
        for index in column_order(train):
            stop_if_abandoned()
            values, attribute = train.inputs[:, index], attributes[index]
            if not attribute.weight:
                continue
            has_order = attribute.kind not in ("nominal", "text")
            known = values[~np.isnan(values)]
            if has_order and len(known) and known.min() < known.max():
                numeric.append(index)
                scales.append(_scale(known))
            names = ("",) if has_order else attribute.labels
            lookup, counts = _labels(_slots(values, has_order, len(names) + 2), names)
            if np.count_nonzero(counts) > 1:
                labelled.append(index)
                is_gap.append(has_order)
                lookups.append(lookup)
                shares.append(counts / train.size)
        sizes = np.array([len(each) for each in shares], int)
        firsts = np.cumsum(sizes) - sizes
        table = np.array(scales).reshape(len(numeric), 2 * _KNOTS + 4)
        return cls(
            np.array(numeric, int),
            table[:, 0],
            table[:, 4 : 4 + _KNOTS],
            table[:, 4 + _KNOTS :],
            table[:, 1:4],
            np.array(labelled, int),
            np.array(is_gap, bool),
            np.cumsum([0, *map(len, lookups)]),
            np.concatenate([np.zeros(0, int), *map(np.add, lookups, firsts)]),
            np.repeat(np.arange(len(sizes)), sizes),
            np.concatenate([np.zeros(0), *shares]),
        )

    @property
    def attributes(self) -> Ints:
        """The attribute of every column: the numeric ones, and then those of labels."""
        return np.append(self.numeric, self.labelled)

    @property
    def mismatches(self) -> float:
        """In how many label columns two training rows differ, on average."""
        return len(self.labelled) - float(np.square(self.label_shares).sum())

    def encode(self, inputs: Floats) -> EncodedRows:
        """The encoded rows, from rows × inputs. A missing number counts as the median."""
        ranks = np.empty((len(self.numeric), len(inputs)), np.float32)
        scores, labels = np.empty_like(ranks), np.empty((len(self.labelled), len(inputs)), np.int32)
        for column, (median, mean, deviation) in enumerate(self.moments):
            stop_if_abandoned()
            with np.errstate(over="ignore"):
                values = (inputs[:, self.numeric[column]] / self.units[column]).clip(-1e30, 1e30)
            values[np.isnan(values)] = median
            ranks[column] = quantized(
                np.fmin(np.interp(values, self.knots[column], self.knot_ranks[column]), 1)
            )
            scores[column] = quantized(_limited((values - mean) / deviation))
        for column, index in enumerate(self.labelled):
            lookup = self.lookup[self.starts[column] : self.starts[column + 1]]
            labels[column] = lookup[_slots(inputs[:, index], self.is_gap[column], len(lookup))]
        return EncodedRows(ranks, scores, labels)


def _limited(scores: Floats) -> Floats:
    """Z-scores, bent smoothly so that they stay within the limit."""
    return scores / np.sqrt(1 + np.square(scores / _LIMIT))


def _scale(known: Floats) -> Floats:
    """One numeric column's unit, moments, knots and their ranks, end to end."""
    unit = magnitude(known)
    values = np.sort(known) / unit
    distinct, counts = np.unique(values, return_counts=True)
    mean, deviation = values.mean(), values.std()
    if len(distinct) == 2:  # a rare flag is no farther from the rest than a common one
        deviation = (distinct[1] - distinct[0]) / 2
    # Mostly the quantile. The other two parts leave room for rare values and for long tails.
    parts = np.cumsum(counts) - counts / 2, np.arange(len(distinct)), _limited((distinct - mean) / deviation)
    quantile, place, score = ((part - part[0]) / (part[-1] - part[0]) for part in parts)
    ranks = quantized(0.7 * quantile + 0.2 * place + 0.1 * score, 1 << 20)
    if len(distinct) <= _KNOTS:
        chosen = np.minimum(np.arange(_KNOTS), len(distinct) - 1)
    else:
        chosen = np.searchsorted(ranks, np.linspace(0, 1, _KNOTS))
    return np.concatenate(
        [[unit, values[len(values) // 2], mean, deviation], distinct[chosen], ranks[chosen]]
    )


def _slots(values: Floats, has_order: bool, count: int) -> Ints:
    """The place of each value in its column's lookup."""
    if has_order:
        return (~np.isnan(values)).astype(np.intp)
    return np.minimum(np.fmax(values, -1) + 1, count - 1).astype(np.intp)


def _labels(slots: Ints, names: tuple[str, ...]) -> tuple[Ints, Ints]:
    """A column's lookup, and the count of each label.

    Label 0 stands for all that training has once or never, since those are what a new label is like.
    """
    counts = np.bincount(slots, minlength=len(names) + 2)
    repeated = sorted(np.flatnonzero(counts[:-1] > 1), key=("", *names).__getitem__)
    lookup = np.zeros(len(counts), int)
    lookup[repeated] = np.arange(1, len(repeated) + 1)
    return lookup, np.bincount(lookup, counts).astype(int)
