"""Choosing the neighbourhood and the ridge together, by leave-one-out on a sample of the training rows."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, magnitude
from ibk.core.dataset import Dataset
from ibk.core.progress import task
from ibk.core.ties import first_least
from ibk.learners.local.fit import LocalFit
from ibk.learners.losses import squared_errors
from ibk.search import Found, Search

_RIDGES = np.array([100, 30, 10, 3, 1, 0.3, 0.1, 1e-2, 1e-3, 1e-5])  # the most cautious first, to win ties
_K_GROWTH = 1.5
_LEAST_SAMPLE, _MOST_SAMPLE = 40, 500
_RIDGE_SAMPLE = 200  # a ridge alone is easier to choose
_SAMPLE_WORK = 4e9  # multiplications


class Setting(NamedTuple):
    k: int
    bandwidth: float | None
    ridge: float


def ridge_choices(train: Dataset) -> Floats:
    """Scaled by a power of ten, so as to matter beside the rows' weights: by 1 for a mean of 0.1 to 10."""
    unit = magnitude(train.weights)
    return _RIDGES * 10.0 ** int(np.log10((train.weights / unit).mean() * unit or 1))


def least_k(coefficients: int) -> int:
    """Enough rows to overdetermine the fit, given that the k-th may weigh 0."""
    return coefficients + 2


def k_choices(coefficients: int, most: int) -> list[int]:
    least = min(least_k(coefficients), most)
    count = 1 + int(np.ceil(np.log(most / least) / np.log(_K_GROWTH)))
    return list(dict.fromkeys(np.geomspace(most, least, count).round().astype(int).tolist()))


def choose(
    fit: LocalFit,
    search: Search,
    weighting: str,
    ks: Sequence[int],
    bandwidths: Sequence[float | None],
    ridges: Floats,
) -> Setting:
    """The first setting with the least squared error. One search, at the first and largest k, serves them all."""
    train, reaches = fit.train, list(product(ks, bandwidths))
    if train.size < 2 or len(reaches) * len(ridges) == 1:
        return Setting(ks[0], bandwidths[0], ridges[0])
    work = sum(_work(min(k, train.size), fit.coefficients, len(ridges)) for k, _ in reaches)
    most = _MOST_SAMPLE if len(reaches) > 1 else _RIDGE_SAMPLE
    sample = train.sample(int(np.clip(_SAMPLE_WORK / work, _LEAST_SAMPLE, most)))
    losses = np.empty((len(reaches), len(ridges), len(sample)))

    def score(found: Found) -> None:
        inputs, places = train.inputs[found.which], np.searchsorted(sample, found.which)
        actual = train.target[found.which]
        for step, (k, bandwidth) in enumerate(reaches):
            progress.done += len(places)
            listed = len(found.neighbours.rows)
            found = found._replace(neighbours=found.neighbours.truncate(k))
            if k < ks[0] and len(found.neighbours.rows) == listed:  # ties keep every neighbour
                losses[step][:, places] = losses[step - 1][:, places]
                continue
            weights = fit.without_copies(found, fit.weights(found, weighting, bandwidth))
            each = fit.votes(found.neighbours, weights, inputs, ridges)
            for votes, loss in zip(each, losses[step], strict=True):
                loss[places] = squared_errors(
                    fit.decide(found.neighbours, votes), actual, fit.voters.target_unit
                )

    with task("Trying local fits", len(reaches) * len(sample)) as progress:
        search.run(search.metric.own_queries()._replace(numbers=train.numbers), ks[0], score, sample)
    totals = (losses * train.weights[sample]).sum(axis=2)
    reach, ridge = divmod(first_least(totals.ravel()), len(ridges))
    k, bandwidth = reaches[reach]
    return Setting(k, bandwidth, ridges[ridge])


def _work(k: int, coefficients: int, ridges: int) -> float:
    """Gathering the rows and counting their votes, one Gram matrix, and a solve for each ridge."""
    side = min(k, coefficients)
    return k * (coefficients * (50 + side) + 100 * ridges) + ridges * side**3
