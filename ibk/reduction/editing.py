"""Judging each row by its neighbours: Wilson's editing (1972), and success weights (Cost and Salzberg 1993)."""

import threading

import numpy as np

from ibk.core.arrays import Floats, Ints, distinct_rows
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.core.tally import Electorate
from ibk.distance.metric import Metric
from ibk.search import Found, Search
from ibk.search.distinct import run_distinct

NEIGHBOURS = 3


def judged_by_neighbours(train: Dataset, metric: Metric) -> Prediction:
    """What each row's nearest others say that it is."""
    electorate, prediction = Electorate(train, metric.conventions), Prediction.empty(train.size, train.schema)

    def judge(found: Found) -> None:
        # WEKA keeps rows of weight 0, and where all are such they count equally.
        weights = train.weights[found.neighbours.rows] + np.finfo(float).tiny
        prediction.put(found.which, electorate.decide(found.neighbours, weights, found.which))

    marks = [train.target, train.weights]
    return run_distinct(Search(metric), metric.own_queries(), NEIGHBOURS, judge, marks).fill(prediction)


def enn(train: Dataset, metric: Metric) -> Ints:
    """Drops the rows that their neighbours misclassify, all decided at once."""
    return np.flatnonzero(judged_by_neighbours(train, metric).values == train.target)


def success_factors(train: Dataset, metric: Metric) -> Floats:
    """For each row, its uses as a neighbour over its correct uses, both starting from 1."""
    uses, correct = np.ones((2, train.size), np.int64)
    leaders, kinds = distinct_rows(np.column_stack([metric.rows, train.target]))
    copies, lock = np.bincount(kinds)[kinds], threading.Lock()

    def count(found: Found) -> None:
        rows, times = found.neighbours.rows, found.neighbours.spread(copies[found.which])
        agrees = train.target[rows] == found.neighbours.spread(train.target[found.which])
        with lock:
            np.add.at(uses, rows, times)
            np.add.at(correct, rows[agrees], times[agrees])

    if train.size > 1:
        Search(metric).run(metric.own_queries(), NEIGHBOURS, count, leaders)
    # The first copy of a row was searched for them all, and so was never counted itself: they share equally.
    return (np.bincount(kinds, uses) / np.bincount(kinds, correct))[kinds]
