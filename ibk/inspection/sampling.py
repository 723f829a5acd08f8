"""Samples that need no random numbers."""

import numpy as np

from ibk.core.arrays import Ints, divide, label_codes, reduce_columns
from ibk.core.dataset import Dataset


def evenly(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, at equal steps through them."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def sample_by_content(data: Dataset, most: int) -> Ints:
    """The positions of at most so many rows. They are the same rows for any order of the file's rows and columns.

    The rows are sorted along one fixed direction through their scaled values, and taken at equal steps. That costs a
    fraction of `row_order`, which must tell all unequal rows apart.
    """
    attributes = (*data.schema.inputs, data.schema.target)
    by_name = sorted(range(len(attributes)), key=lambda column: attributes[column].name)
    direction = np.empty(len(attributes))
    direction[by_name] = 2 + np.sin(np.arange(len(attributes)) ** 2.0)
    halves = np.column_stack([data.inputs, data.target])
    for column, attribute in enumerate(attributes):
        if attribute.kind == "nominal" and list(attribute.labels) != sorted(attribute.labels):
            alphabetical = np.argsort(attribute.codes_by_name())
            halves[:, column] = np.append(alphabetical, np.nan)[label_codes(halves[:, column])]
    halves /= 2  # which cannot overflow when they are subtracted
    low, high = reduce_columns(np.fmin, halves, np.nan), reduce_columns(np.fmax, halves, np.nan)
    places = np.fmin(divide(halves - low, high - low), 1.5) @ direction  # 1.5 stands for a gap
    return evenly(np.argsort(places), most)
