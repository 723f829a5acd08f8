"""The working behind one kNN prediction, read off the very objects that make it."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, sum_by
from ibk.core.dataset import Dataset
from ibk.core.kernels import vote_unit
from ibk.core.ties import tie_limit
from ibk.distance.exact import Ruler
from ibk.distance.metric import Metric
from ibk.distance.scale import Scale
from ibk.learners.voting import Voters
from ibk.search import Found, Search

_FAR_SAMPLE = 200
_FAR_QUANTILE, _FAR_FACTOR = 0.95, 1.5


class Working(NamedTuple):
    """How the distances to some training rows add up. Arrays are the metric's columns × those rows."""

    metric: Metric
    scale: Scale
    query: Floats  # encoded
    rows: Ints
    differences: Floats
    terms: Floats
    distances: Floats

    @classmethod
    def of(cls, ruler: Ruler, rows: Ints) -> "Working":
        owners = np.zeros(len(rows), np.intp)
        differences = ruler.differences(owners, rows)
        scale = Scale._make(np.ravel(field) for field in ruler.scale)
        distances = ruler.distances(ruler.keys(owners, rows))
        return cls(
            ruler.metric,
            scale,
            ruler.values[0],
            rows,
            differences,
            ruler.terms(differences, owners),
            distances,
        )


class Account(NamedTuple):
    k: int
    neighbours: Working
    votes: Floats
    tally: Floats  # for each class; empty for a numeric target
    widest: float  # the distance at which a similarity or kernel vote runs out
    rival: Working | None  # the nearest row of another class than the one predicted
    tied: Ints  # the classes that share the top of the vote, if several do
    tie_rule: str | None  # nearest, commoner, name or declared


def found_for(search: Search, inputs: Floats, k: int) -> Found:
    """The neighbours of a single query."""
    found: list[Found] = []
    search.run(search.metric.queries(inputs), k, found.append)
    return found[0]


def account(
    search: Search, voters: Voters, inputs: Floats, k: int, weighting: str, bandwidth: float | None
) -> Account:
    found, train = found_for(search, inputs, k), voters.train
    neighbours, conventions = found.neighbours, voters.conventions
    votes = voters.votes(found, weighting, bandwidth)
    winner, shares = (part[0] for part in voters.decide(neighbours, votes))
    if not conventions.smooth_votes:
        votes = votes * vote_unit(weighting, neighbours.distances[0])
    working, widest = Working.of(found.ruler, neighbours.rows), voters.reach(found, weighting, bandwidth)[0]
    plain = Account(k, working, votes, votes[:0], widest, None, neighbours.rows[:0], None)
    if train.schema.is_regression:
        return plain

    codes = train.codes[neighbours.rows]
    others = np.flatnonzero(train.target != winner)
    rival = (
        Working.of(found.ruler, others[[found.ruler.all_keys()[0, others].argmin()]]) if len(others) else None
    )
    plain = plain._replace(tally=sum_by(codes, votes, len(shares)), rival=rival)
    tied = np.flatnonzero(shares >= shares.max() * (1 - conventions.tie_tolerance))
    if len(tied) == 1:
        return plain
    if conventions.first_class_wins_ties:
        return plain._replace(tied=tied, tie_rule="declared")
    limit = tie_limit(neighbours.distances[codes == winner][0], conventions.tie_tolerance)
    as_near = np.intersect1d(tied, codes[neighbours.distances <= limit])
    as_common = np.isclose(train.class_weights()[as_near], train.class_weights()[int(winner)], 1e-9, 0)
    return plain._replace(
        tied=tied, tie_rule="nearest" if len(as_near) == 1 else "commoner" if as_common.sum() == 1 else "name"
    )


class Remoteness(NamedTuple):
    nearest: float  # from the query to the training rows
    usual: float  # 95% of training rows have another within this distance; NaN if too few rows tell

    @property
    def is_far(self) -> bool:
        return self.nearest > _FAR_FACTOR * self.usual


def remoteness(train: Dataset, search: Search, inputs: Floats) -> Remoteness:
    gaps: list[Floats] = [np.empty(0)]
    if train.size > 1:
        search.run(
            search.metric.own_queries(),
            1,
            lambda found: gaps.append(found.neighbours.kth_distance(1)),
            train.sample(_FAR_SAMPLE),
        )
    apart = np.concatenate(gaps)
    apart = apart[apart > 0]  # duplicates say nothing of how far apart distinct rows lie
    usual = np.quantile(apart, _FAR_QUANTILE, method="higher") if len(apart) > 2 else np.nan
    return Remoteness(float(found_for(search, inputs, 1).neighbours.distances[0]), float(usual))
