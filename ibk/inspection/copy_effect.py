"""Copies and near-copies of rows, and how much they add to a score.

The effect is measured on a sample of the rows, by predicting each with its copies and without them. So many
copies of rows that are easy anyway do not count, and a few of rows that are hard do.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, distinct_rows, magnitude
from ibk.core.conventions import TEXTBOOK
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.core.ties import tie_limit
from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace, Queries, given_weights
from ibk.inspection.sampling import evenly, headline_score, is_clearly_better, row_losses, sample_by_content
from ibk.model.fit import trainable_rows
from ibk.options import ModelOptions
from ibk.runtime.blocks import row_blocks
from ibk.search import Search
from ibk.voting.aggregation import VoteAggregator
from ibk.voting.decision import DecisionRule

_LEAST_ROWS = 10
_SMALL_SAMPLE, _LARGE_SAMPLE = 400, 2000
_MOST_PAIRED_CELLS = 400_000  # pairs of rows × inputs
_GLANCE_ROWS = 80
_GLANCE_COLUMNS = 48
_LEAST_COPIED_AT_A_GLANCE = 4
_MOST_NEAR_COPIES = 10  # of one row
_NEAR = 0.005  # of the range of each number, as a root mean square
GAP = 0.08  # the distance to a near-copy, over that to the nearest row beyond
_SAME_TARGET = 0.05  # standard deviations
_MOST_K = 50
_LEAST_ACCURACY = 0.03
_LEAST_SHARE_OF_RMSE = 0.05
_LEAST_STANDARD_ERRORS = 2.4


class CopyEffect(NamedTuple):
    """The score of kNN on a sample of rows, with their copies among the training rows and without them."""

    share: float  # of the tested rows that have a copy to learn from
    k: int
    with_copies: float  # accuracy, or RMSE
    without_copies: float


def near_copies(neighbours: Neighbours, space: FeatureSpace, gap: float = GAP) -> Mask:
    """For each neighbour, whether it is very near its query, and far nearer than the other rows are."""
    distances = neighbours.distances
    following = np.append(distances[1:], 0)
    following[neighbours.offsets[1:] - 1] = 0
    near = distances <= _NEAR * math.sqrt(space.scaler.weights[space.scaler.numeric].sum())
    before_gap = near & (distances <= gap * following)
    reach = np.maximum.reduceat(np.where(before_gap, distances, 0), neighbours.offsets[:-1])
    return distances <= neighbours.spread(reach)


def find_copy_effect(data: Dataset, options: ModelOptions, test: Dataset | None = None) -> CopyEffect | None:
    """What copies add to the score of kNN, if that is enough to mislead.

    The rows of `test` are predicted from `data`, or else each row of `data` from those outside its group.
    """
    usable = trainable_rows(data, options)
    data = data if usable.all() else data.take(np.flatnonzero(usable))
    tested = data if test is None else test.labelled()
    if data.size < _LEAST_ROWS or not tested.size:
        return None
    equal_votes = options.entry.leaves_one_out and options.weighting == "none" and isinstance(options.k, int)
    k = int(options.k) if equal_votes else 1  # a weighted vote follows the nearest row when that is a copy
    if k > _MOST_K:
        return None
    if data.schema.has_compounds:
        from ibk.core.compounds import expanded

        data, tested = expanded(data, ["series"]), expanded(tested, ["series"])  # copies need no warping
    weights = given_weights(data.schema, options)
    used = np.flatnonzero(weights)
    # Rows that are copies in all columns are so in some, and most tables are cleared by a look at those.
    views = [used]
    if len(used) > 2 * _GLANCE_COLUMNS:
        by_name = np.array(sorted(used.tolist(), key=lambda column: data.schema.inputs[column].name))
        views.insert(0, evenly(by_name, _GLANCE_COLUMNS))
    for columns in views:
        search = _CopySearch(
            _narrowed(data, columns),
            weights[columns],
            k,
            None if test is None else _narrowed(tested, columns),
        )
        if not search.meets_copies():
            return None
    return search.effect()


def _narrowed(data: Dataset, columns: Ints) -> Dataset:
    return data if len(columns) == len(data.schema.inputs) else data.with_inputs(columns)


class _CopySearch:
    """A search among the distinct rows, which predicts a row with its copies and without them."""

    def __init__(self, data: Dataset, weights: Floats, k: int, test: Dataset | None) -> None:
        self._data, self._k, self._is_own = data, k, test is None
        self._tested = data if test is None else test
        self._sample = sample_by_content(self._tested, _LARGE_SAMPLE)
        self._equal_inputs = input_codes = distinct_rows(data.inputs)[1]
        keys = [input_codes, data.target, *([] if data.groups is None else [data.groups])]
        has_twins = input_codes.max() + 1 < data.size
        self._distinct_rows, self._distinct_of_row = (
            distinct_rows(np.column_stack(keys)) if has_twins else (input_codes, input_codes)
        )
        self._counts = np.bincount(self._distinct_of_row)
        self._distinct = data.take(self._distinct_rows) if has_twins else data
        self._space = FeatureSpace.fit(self._distinct, ModelOptions(), weights)

    def meets_copies(self) -> bool:
        """Whether enough rows have copies to be worth searching the whole sample."""
        if len(self._distinct_rows) <= (1 - _LEAST_ACCURACY) * self._data.size:
            return True
        rows = evenly(self._sample, _GLANCE_ROWS)
        neighbours = self._with_same_labels(rows) or self._nearest(rows, _MOST_NEAR_COPIES + 2)
        counts, copies = self._votes_and_copies(rows, neighbours)
        # The margin among k votes is about √k, so that is how many copies it takes to sway a row.
        swayed = np.minimum(neighbours.total(counts * copies) / math.sqrt(self._k), 1)
        return bool(swayed.sum() >= _LEAST_COPIED_AT_A_GLANCE)

    def effect(self) -> CopyEffect | None:
        """What the copies add to the score; or None if that is small or could be chance.

        A small sample clears most tables. What it finds is measured again on a large one, lest it was luck.
        """
        found = self._effect_on(evenly(self._sample, _SMALL_SAMPLE))
        return self._effect_on(self._sample) if found and len(self._sample) > _SMALL_SAMPLE else found

    def _effect_on(self, rows: Ints) -> CopyEffect | None:
        neighbours = self._nearest(rows, self._k + _MOST_NEAR_COPIES + 1)
        counts, copies = self._votes_and_copies(rows, neighbours)
        copied = (neighbours.total(counts * copies) > 0) & (neighbours.total(counts * ~copies) > 0)
        if copied.sum() < _LEAST_STANDARD_ERRORS**2:
            return None
        if self._data.schema.is_regression and self._are_remeasured(
            rows, neighbours, counts * copies, copied
        ):
            return None
        copied[copied] = ~self._recur_naturally(rows[copied], neighbours, copies, copied)
        before = self._losses(rows, neighbours, counts)
        after = self._losses(rows, neighbours, counts * ~(copies & neighbours.spread(copied)))
        worse, better = (after > before).sum(), (after < before).sum()
        if worse - better <= _LEAST_STANDARD_ERRORS * math.sqrt(worse + better):  # the sign test
            return None
        flattered, fair = (headline_score(each, self._data) for each in (before, after))
        matters = is_clearly_better(flattered, fair, self._data, _LEAST_ACCURACY, _LEAST_SHARE_OF_RMSE)
        return CopyEffect(float(copied.mean()), self._k, flattered, fair) if matters else None

    def _queries(self, rows: Ints) -> Queries:
        return self._space.queries(self._tested.take(rows))

    def _nearest(self, rows: Ints, k: int) -> Neighbours:
        """The k nearest distinct rows to each of these tested rows."""
        return Search(self._space).neighbours(self._queries(rows), k)

    def _with_same_labels(self, rows: Ints) -> Neighbours | None:
        """The distinct rows that share all the labels of each tested row; or None if a search would be quicker.

        A row with another label is too far away to be a copy. One entry at an infinite distance stands for all those.
        """
        nominal = [c for c, attribute in enumerate(self._data.schema.inputs) if attribute.kind == "nominal"]
        if not nominal:
            return None
        factors = np.arange(1, len(nominal) + 1) ** 7 % 1_000_003  # a clash of keys only measures a pair more
        keys = np.fmax(self._distinct.inputs[:, nominal], -1) @ factors
        wanted, order = np.fmax(self._tested.inputs[rows][:, nominal], -1) @ factors, np.argsort(keys)
        starts, stops = (np.searchsorted(keys[order], wanted, side) for side in ("left", "right"))
        counts = stops - starts + 1
        if counts.sum() * self._data.inputs.shape[1] > _MOST_PAIRED_CELLS:
            return None
        queries, ends = np.repeat(np.arange(len(rows)), counts), np.cumsum(counts)
        found = order.take(np.arange(ends[-1]) + (starts + counts - ends)[queries], mode="clip")
        measurer = PairwiseDistances(self._space, self._queries(rows), np.arange(len(rows)))
        distances = self._space.distance.from_reduced(measurer.paired(queries, found))
        distances[ends - 1] = np.inf
        by_distance = np.lexsort([distances, queries])
        return Neighbours(found[by_distance], distances[by_distance], counts, TEXTBOOK.tie_tolerance)

    def _votes_and_copies(self, rows: Ints, neighbours: Neighbours) -> tuple[Floats, Mask]:
        """For each neighbour, how many rows that can vote it stands for, and whether it is a copy of its query."""
        counts, copies = self._counts[neighbours.rows] * 1.0, near_copies(neighbours, self._space)
        if self._is_own:
            asked, met = neighbours.spread(rows), self._distinct_rows[neighbours.rows]
            counts -= self._distinct_of_row[asked] == neighbours.rows
            copies |= self._equal_inputs[asked] == self._equal_inputs[met]  # gaps keep these apart
            if (groups := self._data.groups) is not None:
                counts *= groups[asked] != groups[met]
        return counts, copies & np.isfinite(neighbours.distances)

    def _are_remeasured(self, rows: Ints, neighbours: Neighbours, copies: Floats, among: Mask) -> bool:
        """Whether most copies have a target of their own, as separate observations with equal inputs do."""
        unit = magnitude(self._data.target)
        with np.errstate(over="ignore"):
            asked = neighbours.spread(self._tested.target[rows] / unit)
        differences = np.abs(self._distinct.target[neighbours.rows] / unit - asked)
        differing = differences > _SAME_TARGET * (self._data.target / unit).std()
        return bool(np.mean(neighbours.total(copies * differing)[among] > 0) > 0.5)

    def _recur_naturally(self, rows: Ints, neighbours: Neighbours, copies: Mask, among: Mask) -> Mask:
        """For each row, whether new data would have such copies too, so that they do not inflate the score.

        It would if they make up much of their class, which is then just a tight cluster; or if their values
        are so common that independent columns would bring them together by chance.
        """
        data, values = self._data, self._tested.inputs[rows]
        if data.schema.is_regression:
            peers: Floats | float = self._distinct.size / 2
        else:
            classes = len(self._tested.schema.classes)
            peers = np.bincount(self._distinct.codes, minlength=classes)[self._tested.codes[rows]] * 1.0
        clustered = neighbours.total(copies * 1.0)[among] > np.maximum(peers / 2, 2)
        alike = neighbours.total(self._counts[neighbours.rows] * copies * 1.0)[among]
        expected = np.full(len(rows), float(data.size))
        for block in row_blocks(data.inputs.T):
            for column, asked in zip(np.sort(data.inputs.T[block]), values.T[block], strict=True):
                sharing = np.searchsorted(column, asked, "right") - np.searchsorted(column, asked)
                expected *= np.maximum(sharing - alike, 0) / np.maximum(data.size - alike, 1)
            if expected.max() < 0.5:
                break
        return clustered | (expected >= 0.5)

    def _losses(self, rows: Ints, neighbours: Neighbours, counts: Floats) -> Floats:
        """The error of each row's k nearest voters and those tied with them, squared for a number."""
        passed = np.cumsum(counts) - counts
        places = passed - neighbours.spread(passed[neighbours.offsets[:-1]])
        within = np.where((counts > 0) & (places < self._k), neighbours.distances, 0)
        reach = tie_limit(np.maximum.reduceat(within, neighbours.offsets[:-1]))
        votes = counts * (neighbours.distances <= neighbours.spread(reach))
        votes += neighbours.spread(neighbours.total(votes) == 0)  # none outside the group: the same both ways
        voters = replace(self._distinct, weights=self._counts * 1.0)
        estimate = VoteAggregator(voters, TEXTBOOK).estimate(neighbours.where(votes > 0), votes[votes > 0])
        predicted = DecisionRule(voters, TEXTBOOK).decide(estimate).values
        return row_losses(predicted, self._tested.target[rows], self._data)
