"""Choosing a back end from the shape of a job. Costs are rough nanoseconds on one core."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Mask
from ibk.distance.metric import Metric
from ibk.search.positions import Positions, Shortlist
from ibk.search.product import BUCKETS, Product, feature_count

_LOADING_NUMBA = 7e8
_TREE_COLUMNS = 8


class Plan(NamedTuple):
    build: Callable[[Positions], Shortlist]
    build_cost: float
    query_cost: float


def _tree(positions: Positions) -> Shortlist:
    from ibk.search.tree import Tree

    return Tree(positions)


def _scan(positions: Positions) -> Shortlist:
    from ibk.search.scan import Scan

    return Scan(positions)


def exhaustive_cost(metric: Metric) -> float:
    """Of one query."""
    rows, columns = metric.rows.shape
    return rows * (10 + columns * (1.5 if metric.power in (1, 2, np.inf) else 5))


def plans(metric: Metric, missing: Mask, k: int) -> list[Plan]:
    """Every back end that can serve this metric."""
    rows, columns = metric.rows.shape
    found = []
    if metric.power == 2 or (metric.nominal.all() and metric.power <= 8):
        features = feature_count(metric.nominal, metric.levels, missing)
        hashed = np.count_nonzero(metric.nominal & (metric.levels > 2 * BUCKETS))
        false_matches = min(1, 4 * hashed / BUCKETS) * exhaustive_cost(metric)
        cost = rows * (0.1 + 0.011 * features) + 300 * (k + 6) + false_matches
        found.append(Plan(Product, 4e5 + rows * (20 + 3 * features), cost))
    if columns <= _TREE_COLUMNS and not (missing | metric.nominal).any():
        loading = 0 if "ibk.search.tree" in sys.modules else 2e6
        spare = 1 if metric.power == 2 else 1.7**columns
        found.append(Plan(_tree, loading + 3e5 + 90 * rows, 25 * (k + 3) * spare * 1.9**columns))
    general = np.count_nonzero(missing | metric.nominal)
    cost = rows * (0.1 + 0.02 * (columns + 2 * general)) + 500 * (k + 6)
    # A job of some size is seldom alone: the other folds will share the cost of loading.
    loading = 4e6 if "ibk.search.scan" in sys.modules else _LOADING_NUMBA / 6
    found.append(Plan(_scan, loading + 3e5 + rows * (150 + 4 * columns), cost))
    return found
