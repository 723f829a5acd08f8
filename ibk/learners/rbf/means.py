"""The middle of a group of rows whose columns are numbers and labels."""

import numpy as np

from ibk.core.arrays import Floats, divide, magnitude
from ibk.core.dataset import Dataset


class Means:
    """The weighted mean of each number and the commonest of each label, among the values that are present."""

    def __init__(self, rows: Dataset) -> None:
        nominal = np.array([attribute.kind == "nominal" for attribute in rows.schema.inputs], bool)
        self._numeric = np.flatnonzero(~nominal)
        numbers = rows.inputs[:, self._numeric]
        self._ends = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        self._units = np.array([magnitude(column) for column in numbers.T])
        self._numbers, self._present = np.nan_to_num(numbers / self._units), 1.0 - np.isnan(numbers)
        self._labels = {}
        for column in np.flatnonzero(nominal).tolist():
            values = rows.inputs[:, column]
            # In order of first appearance, so that a tie does not depend on how labels are coded.
            if labels := list(dict.fromkeys(values[~np.isnan(values)].tolist())):
                self._labels[column] = np.array(labels)
        self._inputs = rows.inputs

    def __call__(self, members: Floats, old: Floats) -> Floats:
        """The centres, units × inputs, for memberships that are rows × units. Without members, one stays `old`."""
        centres = old.copy()
        means = divide(members.T @ self._numbers, members.T @ self._present) * self._units
        centres[:, self._numeric] = np.where(np.isnan(means), old[:, self._numeric], means.clip(*self._ends))
        for column, labels in self._labels.items():
            totals = members.T @ (self._inputs[:, [column]] == labels).astype(float)
            most = totals.max(axis=1)
            commonest = labels[(totals >= most[:, None] * (1 - 1e-9)).argmax(axis=1)]
            centres[:, column] = np.where(most > 0, commonest, old[:, column])
        return centres
