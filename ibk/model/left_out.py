"""Estimates for training rows by models that lacked them. Calibration, thresholds and intervals are fitted to these."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.arrays import (
    Floats,
    Ints,
    distinct_rows,
    places_in_groups,
    stable_order,
    sum_by,
)
from ibk.core.dataset import Dataset, weight_unit
from ibk.errors import DataError
from ibk.evaluation.folds import Split, forward_split
from ibk.learners.copies import copy_kinds
from ibk.learners.left_out import LeftOutSearch
from ibk.model.neighbourhoods import LocalEstimate, local_estimate, neighbourhood_size
from ibk.model.sharing import learns_from_labels

if TYPE_CHECKING:
    from ibk.model.fit import Model

_FOLDS = 3
# So many rows are left out, or a tenth of all if that is more. Rows that are dear to measure make do with fewer.
_ENOUGH_ROWS, _FEWEST_ROWS = 5000, 500
_MEASURED_CELLS = 1_100_000


def left_out_estimates(model: "Model", fit: Callable[[Dataset], "Model"]) -> tuple[Dataset, LocalEstimate]:
    """Some of the model's training rows, weighted to stand for all, and the estimate for each without it.

    Plain votes leave out one row at a time. Anything that has learned from the rows' labels would flatter them even
    so, and is fitted again by `fit`, in three folds. So is a model whose rows come in groups, or have times.
    """
    train, voting = model.train, model.learner.voting()
    if train.size < 2:
        raise DataError(
            f"{train.name}: there is only one training row, so none can be left out to learn from"
        )
    is_independent = train.groups is None and train.times is None
    if voting and is_independent and not learns_from_labels(train.schema, model.options):
        cells = max(voting[0], 10) * (len(train.schema.inputs) + 4)  # voting costs as much as a few inputs
        most = max(min(_ENOUGH_ROWS, _MEASURED_CELLS // cells), _FEWEST_ROWS, train.size // 10)
        rows, weights = _sample(train, most)
        found = _one_at_a_time(model, rows, max(voting[0], neighbourhood_size(model.learner)))
    else:
        rows, found = _in_folds(model, fit)
        weights = train.weights[rows]
    return replace(train.take(rows), weights=weights / min(weight_unit(train.weights), weights.mean())), found


def _sample(train: Dataset, most: int) -> tuple[Ints, Floats]:
    """About so many rows, ascending, and their weights. Small classes stay whole, and the rest weigh more."""
    if train.size <= most:
        return np.arange(train.size), train.weights
    codes = train.codes if train.schema.classes else np.zeros(train.size, np.intp)
    order = train.shuffled()
    places = places_in_groups(codes[order])
    rows = np.sort(order[places <= np.partition(places, most - 1)[most - 1]])
    whole, sampled = (sum_by(codes[each], train.weights[each]) for each in (slice(None), rows))
    return rows, train.weights[rows] * whole[codes[rows]] / sampled[codes[rows]]


def _one_at_a_time(model: "Model", rows: Ints, k: int) -> LocalEstimate:
    """The votes of the other rows. Of rows that are equal in every way, only the first is searched."""
    learner = model.learner
    search = LeftOutSearch(learner.context)
    leaders, kinds = search.distinct(rows)
    rows, found = rows[leaders], LocalEstimate.empty(len(leaders), learner)
    search.run(
        rows, k, lambda batch: found.record(np.searchsorted(rows, batch.query_indices), batch, learner, True)
    )
    return found.take(kinds)


def _in_folds(model: "Model", fit: Callable[[Dataset], "Model"]) -> tuple[Ints, LocalEstimate]:
    """The tested rows and their estimates, from as many folds as it takes to have enough."""
    train, tested = model.train, np.empty(0, np.intp)
    found = LocalEstimate.empty(train.size, model.learner)
    for split in _splits(train):
        inner = fit(train.take(split.train))
        part = local_estimate(inner.learner, inner.preprocess(train.take(split.test)))
        found.put(split.test, part)
        if len(tested := np.append(tested, split.test)) >= _ENOUGH_ROWS:
            break
    return tested, found.take(tested)


def _splits(train: Dataset) -> Iterator[Split]:
    """The latest third, for rows with times. Otherwise stratified folds that keep each group or set of copies whole."""
    if train.times is not None and np.fmin.reduce(train.times) < np.fmax.reduce(train.times):
        yield forward_split(train, 100 - 100 / _FOLDS)
        return
    groups = copy_kinds(train)[1] if train.groups is None else train.groups
    if groups.min() == groups.max():
        groups = np.arange(train.size)
    order = train.shuffled()
    if train.schema.classes:
        order = order[stable_order(np.argsort(train.schema.target.codes_by_name())[train.codes[order]])]
    folds = np.empty(train.size, np.intp)
    folds[order] = distinct_rows(groups[order, None].astype(float))[1] % _FOLDS
    for fold in np.unique(folds):
        yield Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
