"""Keeping a network to what it has seen. Wide units cancel only among the training rows, and not beyond."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, reduce_columns
from ibk.core.dataset import Dataset
from ibk.learners.rbf.means import Means

_SAMPLE = 3000


class Limits(NamedTuple):
    """The range and the typical value of each input."""

    low: Floats
    high: Floats
    typical: Floats  # stands for a missing value; NaN where training had some, so that they were learned

    @classmethod
    def of(cls, rows: Dataset) -> "Limits":
        """The limits of training rows that are in random order, so that the first of them are a sample."""
        nominal = [attribute.kind == "nominal" for attribute in rows.schema.inputs]
        low, high = reduce_columns(np.fmin, rows.inputs, np.nan), reduce_columns(np.fmax, rows.inputs, np.nan)
        sample = rows.take(slice(_SAMPLE))
        typical = Means(sample)(sample.weights[:, None], sample.inputs[:1])[0]
        unbounded = nominal | np.isnan(low)
        return cls(
            np.where(unbounded, -np.inf, low),
            np.where(unbounded, np.inf, high),
            np.where(np.isnan(rows.inputs).any(axis=0), np.nan, typical),
        )

    def applied(self, inputs: Floats) -> Floats:
        """The inputs held within their ranges, and with gaps filled where training had none."""
        return np.where(np.isnan(inputs), self.typical, inputs.clip(self.low, self.high))
