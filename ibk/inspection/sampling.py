"""Samples that need no random numbers."""

import numpy as np

from ibk.core.arrays import Ints
from ibk.core.content_order import scaled_content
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
    places = scaled_content(data) @ direction
    return evenly(np.argsort(places), most)
