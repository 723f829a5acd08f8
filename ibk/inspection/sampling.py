"""Samples that need no random numbers."""

import numpy as np

from ibk.core.arrays import Ints


def evenly(rows: Ints, most: int) -> Ints:
    """At most so many of the rows, at equal steps through them."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
