"""Judging each row by its neighbours: Wilson's editing (1972), and success weights (Cost and Salzberg 1993)."""

import threading

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.core.tally import Electorate
from ibk.distance.metric import Metric
from ibk.search import Found, Search

NEIGHBOURS = 3


def judged_by_neighbours(train: Dataset, metric: Metric) -> Prediction:
    """What each row's nearest others say that it is."""
    electorate, prediction = Electorate(train, metric.conventions), Prediction.empty(train.size, train.schema)

    def judge(found: Found) -> None:
        # Where no row has any weight, they count equally.
        weights = train.weights[found.neighbours.rows] + np.finfo(float).tiny
        prediction.put(found.which, electorate.decide(found.neighbours, weights, found.which))

    Search(metric).run(metric.own_queries(), NEIGHBOURS, judge)
    return prediction


def enn(train: Dataset, metric: Metric) -> Ints:
    """Drops the rows that their neighbours misclassify, all decided at once."""
    return np.flatnonzero(judged_by_neighbours(train, metric).values == train.target)


def success_factors(train: Dataset, metric: Metric) -> Floats:
    """For each row, its uses as a neighbour over its correct uses, both starting from 1."""
    uses, correct = np.ones((2, train.size), np.int64)
    lock = threading.Lock()

    def count(found: Found) -> None:
        rows = found.neighbours.rows
        agrees = train.target[rows] == found.neighbours.spread(train.target[found.which])
        with lock:
            np.add.at(uses, rows, 1)
            np.add.at(correct, rows[agrees], 1)

    if train.size > 1:
        Search(metric).run(metric.own_queries(), NEIGHBOURS, count)
    return uses / correct
