"""The Voronoi cells of 1-NN on two numeric inputs: for each stored row, the points that are nearest to it."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.errors import DataError
from ibk.model.fit import Model

_MOST_STRETCH = 1e4  # beyond this, rounding in Qhull starts to merge cells
_CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


class Cells(NamedTuple):
    sites: Floats  # rows at the same place share a cell
    outlines: list[Floats]
    edges: Floats  # edges × 2 ends × 2 coordinates
    sides: Ints  # the two cells of each edge
    shape: float  # the window's height over its width, as the distance measures them


def voronoi_cells(model: Model, low: Floats, high: Floats) -> Cells:
    """In the data's units. They are exact within the window from `low` to `high`, and reach beyond it."""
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
    return Cells(sites, outlines, edges, diagram.ridge_points[inner], sizes[1] / sizes[0])
