"""What a model of two inputs predicts over their plane."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask
from ibk.core.dataset import Dataset
from ibk.inspection.plots.view import predict_at
from ibk.model.fit import Model
from ibk.options import ModelOptions


class MappedQuery(NamedTuple):
    """One point to show on a map, and what the model makes of it."""

    point: Floats  # 1 × 2
    prediction: float
    neighbours: Ints  # among the rows of the map; none for a model that has no k


class PredictionMap(NamedTuple):
    """One model's predictions on a grid, and the rows that they come from."""

    options: ModelOptions
    data: Dataset  # the rows that the model was given
    predictions: Floats  # a number or a class code for each point of the grid
    is_stored: Mask  # for each row of `data`, whether the model predicts from it
    is_used: Mask  # for each of the two inputs, whether the distance gives it any weight
    # for a learner with boxes, the x and the y values that each one covers
    boxes: list[tuple[Floats, Floats]]
    query: MappedQuery | None


def prediction_map(model: Model, data: Dataset, grid: Floats, query: Dataset | None = None) -> PredictionMap:
    """The map of a model that was fitted to `data`. The grid is rows × columns × 2 coordinates."""
    is_stored = np.isin(data.row_numbers, model.stored.row_numbers)
    is_used = np.broadcast_to(model.attribute_weights > 0, 2)  # as a series, both inputs are one
    x, y = data.inputs[is_stored].T
    # A box sets no limit on an input that the distance ignores.
    boxes = [
        (x[list(members)] if is_used[0] else x, y[list(members)] if is_used[1] else y)
        for members in model.learner.box_members()
    ]
    mapped = None if query is None else _mapped_query(model, data, query)
    return PredictionMap(model.options, data, predict_at(model, grid), is_stored, is_used, boxes, mapped)


def _mapped_query(model: Model, data: Dataset, query: Dataset) -> MappedQuery:
    numbers = data.row_numbers[:0]
    if k := getattr(model.learner, "k", None):
        numbers = model.stored.row_numbers[model.search.single(model.preprocess(query), k).neighbours.rows]
    neighbours = np.flatnonzero(np.isin(data.row_numbers, numbers))
    return MappedQuery(query.inputs, model.predict(query).values[0], neighbours)
