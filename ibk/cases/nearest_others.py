"""Every case's most similar others, for leave-one-out: shortlist, then measure.

For each fact, a table holds upper bounds on its weighted similarity, rounded up to whole *levels*. Adding a row of each
table bounds a case's similarity to all others, at a byte or two for each pair. Only the pairs whose bound reaches the
k-th best similarity are then measured, so the result is that of `retrieve`.
"""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ibk.cases.base import CaseBase
from ibk.cases.fact import Fact
from ibk.cases.measures import NumericSimilarity
from ibk.cases.retrieve import TOLERANCE, best_first, shares_of
from ibk.core.arrays import Array, Floats, Ints, stable_order
from ibk.runtime.blocks import slices
from ibk.runtime.memory import keep_freed_memory

_BLOCK_PAIRS = 1 << 20
_TABLE_CELLS = 1 << 26  # in the lasting tables of all facts together
_BINS = 64  # into which the range of a number is cut
_LEVELS = 16  # for each of a case's facts, at least


class Similar(NamedTuple):
    """Pairs of a query and a case."""

    queries: Ints  # places in a block, ascending
    rows: Ints
    similarities: Floats

    def take(self, pairs: Ints) -> "Similar":
        return Similar(self.queries[pairs], self.rows[pairs], self.similarities[pairs])


class _Table(NamedTuple):
    """A fact's similarities from some or all of its values. Values are given by their codes."""

    entries: Ints  # each value's row of `bounds`
    bounds: Array  # entries × the cases that have the fact; or × all cases, if many have it
    between: Callable[[Ints, Ints], Floats]


class _FactColumn:
    """One fact of the evidence. `weight` is how many levels a similarity of 1 is worth."""

    def __init__(
        self, fact: Fact, shares: Floats, weight: float, size: int, levels: np.dtype, cells: int
    ) -> None:
        """`shares` has the fact's share in each case that has it, of `size` cases. A table that lasts has `cells`."""
        self.fact, self.shares, self._weight, self._levels = fact, shares, weight, levels
        self.is_dense = 8 * len(fact.rows) > size
        self._codes = fact.codes_of(np.arange(size)) if self.is_dense else fact.codes
        most, values = max(2, cells // len(self._codes)), len(fact.values)
        self.lasting: _Table | None = None
        if values > min(most, _BINS) and fact.plain_numbers:
            self.lasting = self._binned(fact.plain_numbers, min(most, _BINS))
        elif values <= most and 8 * values * values <= cells:
            self.lasting = self.table(np.arange(values))

    def codes_of(self, rows: Ints) -> Ints:
        return self._codes[rows] if self.is_dense else self.fact.codes_of(rows)

    def table(self, codes: Ints) -> _Table:
        """A table that has these values."""
        if self.lasting:
            return self.lasting
        fact, codes = self.fact, np.unique(codes)
        similarities = np.array([fact.similarities(fact.values[code], True) for code in codes.tolist()])
        entries = np.zeros(len(fact.values), np.intp)
        entries[codes] = np.arange(len(codes))
        return _Table(
            entries, self._bounds(similarities), lambda own, other: similarities[entries[own], other]
        )

    def _binned(self, measure: NumericSimilarity, bins: int) -> _Table:
        """A table with a row for each of so many equal parts of the range."""
        places = measure.places() * bins
        gaps = np.maximum(np.abs(np.arange(bins)[:, None] + 0.5 - places) - 0.501, 0)
        return _Table(
            np.minimum(places, bins - 1).astype(np.intp), self._bounds(1 - gaps / bins), measure.between
        )

    def _bounds(self, similarities: Floats) -> Array:
        """From similarities to each value, the levels for each case."""
        levels = np.zeros((len(similarities), similarities.shape[1] + 1), self._levels)  # code −1 finds a 0
        levels[:, :-1] = np.ceil(similarities * self._weight)
        return levels.take(self._codes, axis=1)


class _Asked(NamedTuple):
    """A fact in a block of queries."""

    column: _FactColumn
    table: _Table
    codes: Ints  # of each query's value, or −1
    shares: Floats  # in each query


class NearestOthers:
    """Retrieves with each case of the base as the query, from the `evidence` that it has."""

    def __init__(self, base: CaseBase, evidence: Collection[Fact], among: Ints) -> None:
        """Only the cases `among` can be found."""
        self._size, self._absent = base.size, np.delete(np.arange(base.size), among)
        facts = sorted(evidence, key=lambda fact: fact.key)  # the order in which `retrieve` adds
        shares, weights = _shares_in_cases(base, facts), shares_of(base, facts)
        counts, totals, self._per_level = np.zeros((3, base.size))
        for fact in facts:
            counts[fact.rows] += 1
            totals[fact.rows] += weights[fact]
        self._levels = np.min_scalar_type(_LEVELS * int(counts.max()))
        self._first_margin = 1 + int(counts.max()) // 2
        unit = (np.iinfo(self._levels).max - counts.max() - 1) / totals.max()  # leaves room for rounding up
        self._columns = []
        for fact in facts:
            weight, cells = max(unit * weights[fact], 1e-9), _TABLE_CELLS // len(facts)
            self._columns.append(_FactColumn(fact, shares[fact], weight, base.size, self._levels, cells))
            self._per_level[fact.rows] = np.maximum(self._per_level[fact.rows], shares[fact] / weight)

    def blocks(self, rows: Ints, k: int) -> Iterator[tuple[Ints, Similar]]:
        """Blocks of these ascending cases, with their k most similar others and all tied with the last, best first."""
        keep_freed_memory()
        width = self._size + sum(len(each.fact.values) for each in self._columns if not each.lasting)
        for block in slices(len(rows), _BLOCK_PAIRS // width):
            yield rows[block], self._search(rows[block], k)

    def _search(self, rows: Ints, k: int) -> Similar:
        """Measures the pairs of the highest bounds, and then ever more, until no other could be among the k best."""
        asked = list(self._asked(rows))
        bounds = self._bounds(rows, asked)
        margin, found = self._first_margin, []
        queries, lowest = np.arange(len(rows)), bounds.max(axis=1).astype(float) - margin
        while len(queries):
            lowest = np.maximum(lowest, 1)
            reached = bounds >= lowest.astype(self._levels)[:, None]
            places, others = np.divmod(np.flatnonzero(reached), self._size)
            pairs = Similar(queries[places], others, _similarities(asked, queries[places], others))
            kth = _kth_largest(places, pairs.similarities, len(queries), k)
            per_level = np.maximum(self._per_level[rows[queries]], 1e-300)
            needed = np.ceil(kth * (1 - 2 * TOLERANCE) / per_level)
            is_open = np.maximum(needed, 1) < lowest
            found.append(pairs.take(best_first(pairs.similarities, np.where(is_open, np.inf, kth)[places])))
            margin *= 2
            lowest = np.where(kth > 0, needed, lowest - margin)[is_open]
            queries, bounds = queries[is_open], bounds[is_open]
        pairs = Similar(*map(np.concatenate, zip(*found, strict=True)))
        return pairs.take(stable_order(pairs.queries))

    def _asked(self, rows: Ints) -> Iterator[_Asked]:
        """The facts that any of these ascending cases has."""
        for column in self._columns:
            fact = column.fact
            start, stop = fact.rows.searchsorted((rows[0], rows[-1] + 1))
            if start == stop:
                continue
            entries = fact.rows.searchsorted(rows).clip(max=stop - 1)
            if (has := fact.rows[entries] == rows).any():
                codes = np.where(has, fact.codes[entries], -1)
                yield _Asked(column, column.table(codes[has]), codes, column.shares[entries] * has)

    def _bounds(self, rows: Ints, asked: list[_Asked]) -> Array:
        """Levels, these cases × all. They are 0 for the cases that must not be found."""
        bounds = np.zeros((len(rows), self._size), self._levels)
        for column, table, codes, _ in asked:
            if column.is_dense:
                levels = table.bounds.take(table.entries[codes], axis=0)
                levels[codes < 0] = 0
                bounds += levels
            else:
                having = np.flatnonzero(codes >= 0)
                bounds[having[:, None], column.fact.rows] += table.bounds[table.entries[codes[having]]]
        bounds[:, self._absent] = bounds[np.arange(len(rows)), rows] = 0
        return bounds


def _shares_in_cases(base: CaseBase, facts: list[Fact]) -> dict[Fact, Floats]:
    """For each fact, its share of the weight in each case that has it."""
    held: list[list[Fact]] = [[] for _ in range(base.size)]
    for fact in facts:
        for row in fact.rows.tolist():
            held[row].append(fact)
    shares = list(map(cache(lambda facts: shares_of(base, facts)), map(tuple, held)))
    return {fact: np.array([shares[row][fact] for row in fact.rows.tolist()]) for fact in facts}


def _similarities(asked: list[_Asked], queries: Ints, rows: Ints) -> Floats:
    """The similarity of each listed query of a block to the case listed with it."""
    total = np.zeros(len(rows))
    for column, table, codes, shares in asked:
        pairs = np.flatnonzero(codes[queries] >= 0)
        asking, others = queries[pairs], column.codes_of(rows[pairs])
        total[pairs] += shares[asking] * table.between(codes[asking], others) * (others >= 0)
    return np.minimum(total, 1)


def _kth_largest(groups: Ints, values: Floats, count: int, k: int) -> Floats:
    """The k-th largest value in each of so many groups, which are ascending; or 0 in one that has fewer."""
    sizes, kth = np.bincount(groups, minlength=count), np.zeros(count)
    if k == 1:
        np.maximum.at(kth, groups, values)
    elif (is_full := sizes >= k).any():
        kth[is_full] = values[np.lexsort((values, groups))[sizes.cumsum()[is_full] - k]]
    return kth
