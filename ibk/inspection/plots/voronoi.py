"""The Voronoi cells of 1-NN on two numeric inputs: for each stored row, the points that are nearest to it."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Dataset
from ibk.errors import DataError, note
from ibk.inspection.plots.view import predict_at
from ibk.model.fit import Model
from ibk.options import ModelOptions

_MOST_CELLS = 2000
_MOST_STRETCH = 1e4  # beyond this, rounding in Qhull starts to merge cells
_CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


class VoronoiCells(NamedTuple):
    """A Voronoi diagram, in the data's units. Rows at the same place share a cell."""

    predictions: Floats  # the number or class code of each cell
    outlines: list[Floats]  # for each cell, corners × 2 coordinates
    edges: Floats  # edges × 2 ends × 2 coordinates
    sides: Ints  # the two cells of each edge
    aspect: float  # the window's height over its width, as the distance measures them


def voronoi_rows(data: Dataset, options: ModelOptions) -> Dataset:
    """The rows to draw cells for: those within `--window`, or a sample of them if they are too many."""
    rows = data.take(slice(-options.window, None)) if options.window else data
    if rows.size > _MOST_CELLS:
        note(f"drawing the cells of a sample of {_MOST_CELLS:,} rows; `ibk plot regions` uses them all")
    return rows.take(rows.sample(_MOST_CELLS))


def voronoi_cells(model: Model, low: Floats, high: Floats) -> VoronoiCells:
    """The cells of the stored rows. They are exact in the window from `low` to `high`, and reach beyond it."""
    from scipy.spatial import Voronoi

    space, sizes = model.search.space, np.zeros(2)
    factors = space.stretch() * ~space.scaler.scale.constant
    sizes[space.scaler.columns] = (high - low)[space.scaler.columns] / space.scaler.scale.span * factors
    # An input that the distance ignores makes strips, as if every row had the same value there.
    counts = (sizes > 0) & (np.ptp(model.stored.inputs, axis=0) > 0)
    sizes = sizes / sizes.max() if counts.all() else np.ones(2)
    if sizes.min() * _MOST_STRETCH < 1:
        raise DataError(
            f"one input outweighs the other over {_MOST_STRETCH:,.0f} times, so the cells are too thin to "
            "draw; try `ibk plot regions`"
        )
    middle = low / 2 + high / 2
    sites = np.unique(np.where(counts, model.stored.inputs, middle), axis=0)
    # Four distant sites close every cell and give collinear rows an area, yet own nothing in the window.
    diagram = Voronoi(np.vstack([(sites - middle) / (high - low) * sizes, 2 * _CORNERS]))
    vertices = diagram.vertices / sizes * (high - low) + middle
    outlines = [vertices[diagram.regions[region]] for region in diagram.point_region[: len(sites)]]
    inner = (diagram.ridge_points < len(sites)).all(axis=1)
    edges = vertices[np.array(diagram.ridge_vertices)[inner]]
    return VoronoiCells(
        predict_at(model, sites), outlines, edges, diagram.ridge_points[inner], sizes[1] / sizes[0]
    )
