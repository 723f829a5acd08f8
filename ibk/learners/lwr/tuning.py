"""The candidates for the neighbourhood and the ridge, which are chosen together."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, magnitude
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate
from ibk.learners.learner import FitContext
from ibk.learners.lwr.fit import LocalFit
from ibk.learners.tuning import LeaveOneOutTuner, tuning_score
from ibk.runtime.progress import in_progress
from ibk.search import NeighbourBatch

_RIDGES = np.array([100, 30, 10, 3, 1, 0.3, 0.1, 1e-2, 1e-3, 1e-5])  # the most cautious first, to win ties
_K_GROWTH = 1.5
_LEAST_SAMPLE, _MOST_SAMPLE = 40, 500
_RIDGE_SAMPLE = 200  # a ridge alone is easier to choose
_SAMPLE_WORK = 4e9  # multiplications


class Setting(NamedTuple):
    """What local regression can tune. Without a bandwidth, the k-th distance scales the kernel."""

    k: int
    bandwidth: float | None
    ridge: float


def candidate_ridges(train: Dataset) -> Floats:
    """Ridges to try, times a power of ten so as to matter beside the rows' weights: 1 for a mean of 0.1 to 10."""
    unit = magnitude(train.weights)
    return _RIDGES * 10.0 ** int(np.log10((train.weights / unit).mean() * unit or 1))


def least_k(coefficients: int) -> int:
    """The fewest neighbours that overdetermine the fit, given that the k-th may weigh 0."""
    return coefficients + 2


def candidate_ks(coefficients: int, most: int) -> list[int]:
    """Values of k to try, descending in equal ratios from `most`."""
    least = min(least_k(coefficients), most)
    count = 1 + int(np.ceil(np.log(most / least) / np.log(_K_GROWTH)))
    return list(dict.fromkeys(np.geomspace(most, least, count).round().astype(int).tolist()))


def best_setting(
    context: FitContext, fit: LocalFit, ks: Sequence[int], bandwidths: Sequence[float | None], ridges: Floats
) -> Setting:
    """The first setting with the best score. One search, at the first and largest k, serves them all."""
    train, neighbourhoods = context.train, list(product(ks, bandwidths))
    settings = [Setting(k, bandwidth, ridge) for k, bandwidth in neighbourhoods for ridge in ridges]
    if train.size < 2 or len(settings) == 1:
        return settings[0]
    work = sum(_work(min(k, train.size), fit.coefficients, len(ridges)) for k, _ in neighbourhoods)
    most = _MOST_SAMPLE if len(neighbourhoods) > 1 else _RIDGE_SAMPLE
    sample_size = min(train.size, int(np.clip(_SAMPLE_WORK / work, _LEAST_SAMPLE, most)))

    def estimates(batch: NeighbourBatch) -> Iterator[Estimate]:
        inputs, by_ridge = train.inputs[batch.query_indices], list[Estimate]()
        for k, bandwidth in neighbourhoods:
            progress.done += len(inputs)
            listed, batch = len(batch.neighbours.rows), batch.truncate(k)
            if k == ks[0] or len(batch.neighbours.rows) < listed:  # otherwise ties have kept every neighbour
                weights = fit.weights(batch, fit.kernel(context.options.weighting, bandwidth))
                each = fit.votes(batch.neighbours, weights, inputs, ridges)
                by_ridge = [fit.from_votes(batch.neighbours, votes) for votes in each]
            yield from by_ridge

    tuner = LeaveOneOutTuner(context, sample_size)
    with in_progress("Trying local fits", len(neighbourhoods) * sample_size) as progress:
        return tuner.select(
            settings, tuner.by_neighbours(ks[0], estimates), tuning_score(context, "rmse")
        ).candidate


def _work(k: int, coefficients: int, ridges: int) -> float:
    """The multiplications for one query: gathering rows, one Gram matrix, and a solve and a count for each ridge."""
    side = min(k, coefficients)
    return k * (coefficients * (50 + side) + 100 * ridges) + ridges * side**3
