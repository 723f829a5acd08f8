"""Choosing a back end from the shape of a job. Costs are rough nanoseconds on one core."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Mask
from ibk.core.parallel import jobs
from ibk.distance.metric import Metric, missing_columns
from ibk.distance.scale import Scale
from ibk.errors import note, quoted
from ibk.search.positions import Positions, Shortlist
from ibk.search.product import BUCKETS, Product, feature_count

_LOADING_NUMBA = 2.5e8  # while every other core waits
_LEAST_BUILD_COST = 3e5
_TREE_COLUMNS = 8
_PROJECTION_COLUMNS = 96


class Cost(NamedTuple):
    build_cost: float
    query_cost: float
    call_cost: float = 0  # however few the queries

    def of_call(self, queries: int) -> float:
        return self.call_cost + queries * self.query_cost


class Plan(NamedTuple):
    build: Callable[[Positions], Shortlist | None]
    cost: Cost
    needs_compiler: bool = False  # and it has yet to be loaded


class Index(NamedTuple):
    shortlist: Shortlist
    cost: Cost
    scale: Scale
    missing: Mask
    counts: dict[int, int]  # for each k, the length of list that has proved to be needed


def _tree(positions: Positions) -> Shortlist:
    from ibk.search.tree import Tree

    return Tree(positions, _scan)


def _scan(positions: Positions) -> Shortlist | None:
    """None if Numba cannot be loaded, is turned off or fails to compile. Every other back end is as exact."""
    if _compiler.has_failed:
        return None
    try:
        from ibk.core.compiled import is_enabled

        if not is_enabled():
            raise ImportError("NUMBA_DISABLE_JIT is set")
        from ibk.search.scan import Scan

        scan = Scan(positions)
        scan.nearest(positions.rows[:1], 1)  # compiles what building has not
    except MemoryError:
        raise
    except Exception as error:
        _compiler.has_failed = True
        note(f"searching more slowly, without Numba: {type(error).__name__}: {quoted(str(error), 80)}")
        return None
    return scan


def _exhaustive(metric: Metric) -> Cost:
    rows, columns = metric.rows.shape
    return Cost(0, rows * (6 + columns * (1.5 if metric.power in (1, 2, np.inf) else 5)), rows * columns)


def plans(metric: Metric, missing: Mask, k: int) -> list[Plan]:
    """Every back end that can serve this metric."""
    return [plan for plan_for in (_products, _trees, _scans) for plan in plan_for(metric, missing, k)]


def _products(metric: Metric, missing: Mask, k: int) -> Iterator[Plan]:
    if metric.power != 2 and not (metric.nominal.all() and metric.power <= 8):
        return
    rows, columns = metric.rows.shape
    features = feature_count(metric.nominal, metric.levels, missing)
    hashed = np.count_nonzero(metric.nominal & (metric.levels > 2 * BUCKETS))
    false_matches = min(1, 4 * hashed / BUCKETS) * _exhaustive(metric).query_cost
    query = rows * (0.2 + 0.011 * features) + 300 * (k + 6) + false_matches
    plain = Cost(_LEAST_BUILD_COST + rows * (20 + 3 * features), query, 1e5 + rows * features / 8)
    yield Plan(Product, plain)
    if np.count_nonzero(~metric.nominal) >= _PROJECTION_COLUMNS:
        cost = Cost(2 * plain.build_cost + 1e5 * columns, query / 4 + 30 * (k + 6) * columns, plain.call_cost)
        yield Plan(partial(Product, project=True), cost)


def _trees(metric: Metric, missing: Mask, k: int) -> Iterator[Plan]:
    rows, columns = metric.rows.shape
    if columns <= _TREE_COLUMNS and not (missing | metric.nominal).any():
        loading = 0 if "ibk.search.tree" in sys.modules else 2e6
        spare = 1 if metric.power == 2 else 1.7**columns
        query = spare * ((k + 3) * (100 + 13 * 1.9**columns) + k * k / 2)
        yield Plan(_tree, Cost(loading + _LEAST_BUILD_COST + 70 * rows, query, 6e4))


def _scans(metric: Metric, missing: Mask, k: int) -> Iterator[Plan]:
    rows, columns = metric.rows.shape
    intervals = np.count_nonzero(missing | metric.nominal)
    reached = min(rows, 7 * (k + 2) * 2.15 ** min(columns, 30))
    per_column = 0.007 if metric.power in (1, 2) else 0.016 if metric.power > 6 else 0.03
    query = reached * (0.05 + per_column * (columns - intervals) + 0.03 * intervals) + 100 * (k + 2)
    cost = Cost(_LEAST_BUILD_COST + rows * (20 + 6 * columns), query, 1e5 + reached * columns / 8)
    yield Plan(_scan, cost, needs_compiler="ibk.search.scan" not in sys.modules)


class _Compiler:
    """Loading Numba takes longer than most jobs. Work that has been repeated is likely to go on, so what
    earlier jobs could have saved counts towards it, as rent does in the ski rental problem."""

    def __init__(self) -> None:
        self._forgone = 0.0
        self.has_failed = False

    def is_worth(self, saving: float) -> bool:
        worth = saving + 3 * self._forgone > _LOADING_NUMBA * jobs()
        self._forgone += saving
        return worth


_compiler = _Compiler()


class Chooser:
    """Keeps the index in use. A stream of small calls earns a better one once that would have paid for itself."""

    def __init__(self, metric: Metric, may_load: bool = True) -> None:
        """Without `may_load`, Numba is used only if it is loaded already."""
        self._metric, self._may_load = metric, may_load
        self.exhaustive = _exhaustive(metric)
        self._index: Index | None = None
        self._calls = 0

    def index_for(self, values: Floats, scale: Scale, k: int, size: int) -> Index | None:
        """None if measuring every row is quickest. `size` of the queries in `values` are to be searched."""
        index, missing = self._index, self._metric.has_missing | missing_columns(values)
        if index and (index.scale is not scale or (missing > index.missing).any()):
            index = None
        calls = self._calls = 1 + self._calls * (size < 64)
        spent = calls * (index.cost if index else self.exhaustive).of_call(size)
        thinks_again = calls.bit_count() == 1 or (index is None and calls <= 16)
        if spent < _LEAST_BUILD_COST or not thinks_again:
            return index

        def total(plan: Plan) -> float:
            return plan.cost.build_cost + calls * plan.cost.of_call(size)

        ranked = sorted((plan for plan in plans(self._metric, missing, k) if total(plan) < spent), key=total)
        if ranked and ranked[0].needs_compiler:
            saving = (total(ranked[1]) if ranked[1:] else spent) - total(ranked[0])
            ranked = ranked if self._may_load and _compiler.is_worth(saving) else ranked[1:]
        if not ranked:
            return index
        positions = Positions(self._metric, scale, missing)
        for plan in ranked if positions.usable else ():
            if shortlist := plan.build(positions):
                self._index = Index(shortlist, plan.cost, scale, missing, {})
                return self._index
        return index
