"""A learner's estimates together with each row's neighbourhood, which intervals and sets depend on."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate
from ibk.learners.learner import Learner
from ibk.search import NeighbourBatch
from ibk.search.distinct import run_distinct
from ibk.voting.conformal import summarise

_FEWEST, _MOST = 10, 30  # neighbours in a neighbourhood, which are the voters if there are so many


class LocalEstimate(NamedTuple):
    """An estimate for some rows, and the neighbourhood of each, as `conformal.summarise` gives it."""

    estimate: Estimate
    neighbourhoods: Floats  # without --confidence it has no columns

    @classmethod
    def empty(cls, size: int, learner: Learner) -> "LocalEstimate":
        """Room for `size` rows, to be filled by `put` or `record`."""
        schema, options = learner.context.train.schema, learner.context.options
        width = len(schema.classes) or 3 if options.confidence else 0
        return cls(Estimate.empty(size, schema), np.empty((size, width)))

    def put(self, rows: Ints, part: "LocalEstimate") -> None:
        self.estimate.put(rows, part.estimate)
        self.neighbourhoods[rows] = part.neighbourhoods

    def take(self, rows: Ints) -> "LocalEstimate":
        return LocalEstimate(self.estimate.take(rows), self.neighbourhoods[rows])

    def record(self, rows: Ints, batch: NeighbourBatch, learner: Learner, with_votes: bool) -> None:
        """Fills in these rows from their neighbours, of which there are enough for the votes and the neighbourhood."""
        if with_votes and (voting := learner.voting()):
            self.estimate.put(rows, voting[1](batch.truncate(voting[0])))
        if self.neighbourhoods.size:
            near = batch.neighbours.truncate(neighbourhood_size(learner))
            self.neighbourhoods[rows] = summarise(learner.context.train, near)


def neighbourhood_size(learner: Learner) -> int:
    """How many of the nearest rows make a neighbourhood; 0 if the model has no use for one."""
    k = voting[0] if (voting := learner.voting()) else _MOST
    return min(max(k, _FEWEST), _MOST) if learner.context.options.confidence else 0


def local_estimate(learner: Learner, data: Dataset) -> LocalEstimate:
    """The learner's estimate for preprocessed rows, with their neighbourhoods. One search serves both where it can."""
    context, size, voting = learner.context, neighbourhood_size(learner), learner.voting()
    if not size:
        return LocalEstimate(learner.estimate(data), np.empty((data.size, 0)))
    # WEKA judges ties before the root, which a list of distances cannot redo for a smaller k.
    shares = bool(
        voting and voting[0] <= min(size, context.train.size) and not context.conventions.ties_before_root
    )
    found = LocalEstimate.empty(data.size, learner)
    skipped = run_distinct(
        context.search,
        context.space.queries(data),
        size,
        lambda batch: found.record(batch.query_indices, batch, learner, shares),
    )
    found.put(skipped.queries, found.take(skipped.stand_ins))
    return found if shares else found._replace(estimate=learner.estimate(data))
