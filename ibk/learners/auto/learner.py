"""`--model auto` as a `Learner`."""

from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate
from ibk.distance.breakdown import DistanceBreakdown
from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace
from ibk.distance.warp import Warp
from ibk.learners.auto.ensemble import Ensemble
from ibk.learners.auto.fitting import fit_ensemble
from ibk.learners.learner import FitContext, Learner, learned_arrays
from ibk.options import ModelOptions


class ContributionDetails(NamedTuple):
    """The base and the contributions add up to the predicted number, or to the score of the predicted class."""

    rows: Ints  # the training rows that contribute, largest vote first
    votes: Floats  # the weight of each of those in the answer
    contributions: Floats
    base: float  # the answer of a model that ignores the inputs
    scores: Floats  # one for each class, and NaN for any that training lacks
    warped: PairwiseDistances  # from the query, under the learned warp

    def differing_inputs(self, place: int) -> Ints:
        """The inputs that the warp uses, by how far they set `rows[place]` from the query, farthest first."""
        terms = DistanceBreakdown.of(self.warped, self.rows[[place]]).terms[:, 0]
        return self.warped.space.scaler.columns[np.argsort(-terms, kind="stable")]


class LearnedDistances(Learner):
    """An ensemble of Gaussian processes, each under a distance that it has learned."""

    def __init__(self, context: FitContext) -> None:
        super().__init__(context)
        train = context.train
        self._ensemble = Ensemble(learned_arrays(context.learn, "auto", lambda: fit_ensemble(train)), train)

    def estimate(self, data: Dataset) -> Estimate:
        return Estimate(self._ensemble.predict(data.inputs))

    def explain(self, query: Dataset) -> ContributionDetails:
        train, decide = self.context.train, self.context.decision.decide
        votes, parts, base, scores = self._ensemble.explain(
            query.inputs[0], lambda shares: int(decide(Estimate(shares)).values[0])
        )
        rows = np.argsort(-votes, kind="stable")
        rows = rows[(votes[rows] != 0) | (parts[rows] != 0)]
        space = FeatureSpace.fit(
            train, ModelOptions(metric="manhattan", normalize="learned"), warp=self.warp()
        )
        warped = PairwiseDistances(space, space.queries(query), np.zeros(1, np.intp))
        return ContributionDetails(rows, votes[rows], parts[rows], base, scores, warped)

    def fitted_params(self) -> dict[str, Any]:
        return {"distances": self._ensemble.shares()}

    def importances(self) -> Floats:
        return self._ensemble.importances()

    def warp(self) -> Warp:
        return self._ensemble.warp()
