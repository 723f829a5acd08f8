"""Choosing kNN's k or bandwidth by leave-one-out on the training rows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ibk.core.arrays import Ints
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.core.ties import first_least
from ibk.learners.voting import Voters
from ibk.options import ModelOptions
from ibk.search import Found, Search
from ibk.search.distinct import run_distinct

_WIDTH_SAMPLE = 40
_SCORED_PAIRS = 4_000_000


def best_k(search: Search, voters: Voters, options: ModelOptions) -> int:
    """The smallest k with the least error. One search at the largest k serves them all."""
    ks = range(1, min(options.max_k, voters.train.size - 1) + 1)
    if len(ks) <= 1:
        return 1
    sweep = partial(voters.sweep, weighting=options.weighting, ks=ks)
    return ks[_least_error(search, voters, options, len(ks), sweep)]


def best_bandwidth(search: Search, voters: Voters, options: ModelOptions) -> float:
    train = voters.train
    widths = bandwidth_choices(train, search, options.weighting, least_k=1)
    if len(widths) == 1:
        return widths[0]

    def predictions(found: Found) -> Iterator[Prediction]:
        return (
            voters.decide(found.neighbours, voters.votes(found, options.weighting, width)) for width in widths
        )

    sample = train.sample(max(100, _SCORED_PAIRS // train.size))
    return widths[_least_error(search, voters, options, len(widths), predictions, sample)]


def bandwidth_choices(train: Dataset, search: Search, weighting: str, least_k: int) -> list[float]:
    """Down from several times the spread of the rows to a width that usually holds `least_k` of them."""
    ends = [np.empty((0, 2))]

    def measure(found: Found) -> None:
        distances, starts = found.neighbours.distances, found.neighbours.offsets[:-1]
        apart = np.where((distances > 0) & (distances < 1e300), distances, np.nan)
        farthest = np.fmax.reduceat(apart, starts)
        enough = found.neighbours.kth_distance(least_k)
        ends.append(np.column_stack([enough.clip(np.fmin.reduceat(apart, starts), farthest), farthest]))

    if train.size > 1:
        search.run(search.metric.own_queries(), train.size, measure, train.sample(_WIDTH_SAMPLE))
    known = np.vstack(ends)
    known = known[~np.isnan(known[:, 0])]
    if not len(known):
        return [1.0]
    enough, spread = np.median(known, axis=0)
    span = 3 if weighting == "gaussian" else 1  # how many bandwidths away the kernel runs out
    return (np.geomspace(3 * spread, enough, 12) / span).tolist()


def _least_error(
    search: Search,
    voters: Voters,
    options: ModelOptions,
    count: int,
    predictions: Callable[[Found], Iterator[Prediction]],
    sample: Ints | None = None,
) -> int:
    """The first of `count` ways to vote with the fewest errors, or the least squared error.

    Every row is searched for `count` neighbours; or, given a sample, those rows for all.
    """
    train, unit = voters.train, voters.target_unit
    regression, power = train.schema.is_regression, 1 if options.weka and not options.mean_squared else 2
    losses = np.zeros((count, train.size), np.float64 if regression else bool)

    def score(found: Found) -> None:
        actual = train.target[found.which]
        for loss, (predicted, _) in zip(losses, predictions(found), strict=True):
            loss[found.which] = (
                np.abs(predicted / unit - actual / unit) ** power if regression else predicted != actual
            )

    queries = search.metric.own_queries()._replace(numbers=train.numbers)
    if sample is None:
        skipped = run_distinct(search, queries, count, score, [train.target, train.weights])
        losses[:, skipped.queries] = losses[:, skipped.stand_ins]
    else:
        search.run(queries, train.size, score, sample)
    conventions = search.metric.conventions
    shares = 1 if conventions.weights_are_counts else train.weights / train.weights.max()
    return first_least([np.nansum(loss * shares) for loss in losses], conventions.tie_tolerance)
