"""What a model says about a set of rows."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Schema
from ibk.core.memory import require_memory


class Prediction(NamedTuple):
    values: Floats  # a class code or a number for each row; NaN where the model gives none
    probabilities: Floats  # rows × classes, so with no columns for a numeric target

    @classmethod
    def empty(cls, size: int, schema: Schema) -> "Prediction":
        """Room for `size` predictions, to be filled by `put`."""
        classes = len(schema.classes)
        require_memory(8 * size * classes, f"a probability for each of {classes:,} classes on {size:,} rows")
        return cls(np.empty(size), np.zeros((size, classes)))

    @classmethod
    def of_numbers(cls, values: Floats) -> "Prediction":
        return cls(values, np.empty((len(values), 0)))

    def put(self, rows: Ints | slice, part: "Prediction") -> None:
        """Classes that only the test rows have keep their probability of 0."""
        self.values[rows] = part.values
        self.probabilities[rows, : part.probabilities.shape[1]] = part.probabilities

    def take(self, rows: Ints | slice) -> "Prediction":
        return Prediction(self.values[rows], self.probabilities[rows])
