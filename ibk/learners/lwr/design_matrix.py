"""Inputs as the terms of a linear function: z-scores of numbers, and an indicator for each label."""

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, magnitude, sum_by
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace

_MOST_LABELS = 32  # of one attribute; its rarer labels still count in the distance
_MOST_KEPT_CELLS = 1 << 24
_FARTHEST = 1e50  # in deviations, so that products stay finite


class DesignMatrix:
    """Turns rows into the terms of the local fit, numbers first.

    Each term is stretched by its attribute's weight, so that the ridge shrinks those of heavy attributes less.
    """

    def __init__(self, train: Dataset, space: FeatureSpace) -> None:
        self._inputs = train.inputs
        shares = train.weights / magnitude(train.weights)
        numbers, labels = [], []
        for column, weight in zip(space.scaler.columns.tolist(), space.scaler.weights.tolist(), strict=True):
            values, attribute = train.inputs[:, column], train.schema.inputs[column]
            present = ~np.isnan(values)
            values, counts = values[present], shares[present]
            if attribute.kind == "nominal":
                codes = _commonest(values.astype(np.intp), counts, attribute.labels)
                labels += [(column, weight, code) for code in codes]
            elif not attribute.is_compound and counts.any() and values.min() < values.max():
                numbers.append((column, weight, *_standardisation(values, counts)))
        columns, weights = np.reshape([term[:2] for term in numbers + labels], (-1, 2)).T
        self.columns = columns.astype(np.intp)
        self.numbers = len(numbers)
        self.codes = np.array([code for *_, code in labels], np.intp)
        self._unit, self._mean, self._deviation, self._low, self._high = np.reshape(numbers, (-1, 7)).T[2:]
        self._stretch = np.sqrt(weights / weights.max(initial=0))
        self._kept = self.of(train.inputs) if train.size * len(self) <= _MOST_KEPT_CELLS else None

    def __len__(self) -> int:
        return len(self.columns)

    @np.errstate(over="ignore")
    def of(self, inputs: Floats, restrained: bool = False) -> Floats:
        """The inputs as rows × terms. A missing number stays NaN, and a missing label has no indicator.

        A restrained number is held within one training range of the training values.
        """
        terms = inputs.take(self.columns, axis=1)
        numbers = terms[:, : self.numbers] / self._unit
        if restrained:
            numbers = numbers.clip(2 * self._low - self._high, 2 * self._high - self._low)
        terms[:, : self.numbers] = ((numbers - self._mean) / self._deviation).clip(-_FARTHEST, _FARTHEST)
        terms[:, self.numbers :] = terms[:, self.numbers :] == self.codes
        terms *= self._stretch
        return terms

    def of_rows(self, rows: Ints) -> Floats:
        """The terms of the training rows at these positions, along a further last axis."""
        if self._kept is None:
            return self.of(self._inputs.take(rows.ravel(), axis=0)).reshape(*rows.shape, -1)
        return self._kept.take(rows, axis=0)

    def origins(self) -> Floats:
        """Where each term is 0, in the units of the file."""
        return np.append(self._mean * self._unit, np.zeros(len(self.codes)))

    def steps(self) -> Floats:
        """What 1 of each term amounts to, in the units of the file."""
        return divide(np.append(self._deviation * self._unit, np.ones(len(self.codes))), self._stretch)


def _commonest(codes: Ints, weights: Floats, labels: tuple[str, ...]) -> list[int]:
    """The codes of the labels that get an indicator, commonest first."""
    totals = sum_by(codes, weights).round(9)
    ranked = sorted(np.flatnonzero(totals).tolist(), key=lambda code: (-totals[code], labels[code]))
    return ranked[:_MOST_LABELS]


def _standardisation(values: Floats, weights: Floats) -> tuple[float, ...]:
    """A unit that keeps squares finite, and in it the mean, deviation, minimum and maximum."""
    unit = magnitude(values)
    values = values / unit
    mean = (values * weights).sum() / weights.sum()
    deviation = np.sqrt(((values - mean) ** 2 * weights).sum() / weights.sum())
    return unit, mean, deviation or 1.0, values.min(), values.max()
