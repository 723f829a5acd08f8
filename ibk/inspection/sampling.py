"""Samples that need no random numbers, and the score of predictions on one."""

import math

import numpy as np

from ibk.core.arrays import Floats, Ints, magnitude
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


@np.errstate(over="ignore")
def row_losses(predicted: Floats, actual: Floats, train: Dataset) -> Floats:
    """Each row's error: 0 or 1 for a class, or squared for a number, on a scale that keeps it finite."""
    if not train.schema.is_regression:
        return (predicted != actual) * 1.0
    unit = magnitude(train.target)
    return (predicted / unit - actual / unit) ** 2


def headline_score(losses: Floats, train: Dataset) -> float:
    """The accuracy or the RMSE that these `row_losses` make."""
    mean = float(losses.mean())
    return math.sqrt(mean) * magnitude(train.target) if train.schema.is_regression else 1 - mean


def is_clearly_better(
    score: float, other: float, train: Dataset, accuracy: float, share_of_rmse: float
) -> bool:
    """Whether one `headline_score` beats another by at least so much accuracy, or such a share of the RMSE."""
    return score <= (1 - share_of_rmse) * other if train.schema.is_regression else score - other >= accuracy
