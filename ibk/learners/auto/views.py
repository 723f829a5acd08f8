"""The three ways in which a view can predict."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ibk.core.arrays import Floats, Ints, divide
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate
from ibk.learners.auto.kriging import NEIGHBOURS, Kriging
from ibk.learners.learner import FitContext
from ibk.learners.tuning import LeaveOneOutTuner, tuning_score
from ibk.options import ModelOptions
from ibk.search import NeighbourBatch
from ibk.voting.aggregation import VoteAggregator
from ibk.voting.weightings import NeighbourWeights

_KS = (1, 2, 3, 4, 6, 9, 13, 20, 30)
_WEIGHTINGS = ("inverse", "inverse-square", "inverse-fourth")
_SAMPLE = 500


class View(Protocol):
    def fitted(self, data: Dataset) -> Floats:
        """Rows × outputs: each class's share of the votes, or the number."""

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        """Training rows and their votes, which sum to 1."""

    def fitted_params(self) -> dict[str, Any]: ...


class Vote:
    """kNN on classes, with k and the weighting chosen by the error of its probabilities."""

    def __init__(self, context: FitContext) -> None:
        self._context, self._aggregator = context, VoteAggregator(context.train, context.conventions)
        self._each = [NeighbourWeights(context.train, context.conventions, name) for name in _WEIGHTINGS]
        weighting, k = divmod(int(context.learn("vote", self._choose)), len(_KS))
        self._weighting, self._weights, self._k = _WEIGHTINGS[weighting], self._each[weighting], _KS[k]

    def _choose(self) -> int:
        def estimates(batch: NeighbourBatch) -> Iterator[Estimate]:
            return (one for each in self._each for one in self._aggregator.estimates_by_k(batch, each, _KS))

        if self._context.train.size == 1:
            return 0
        tuner, candidates = LeaveOneOutTuner(self._context, _SAMPLE), range(len(_WEIGHTINGS) * len(_KS))
        score = tuning_score(self._context, "rmse")
        return tuner.select(candidates, tuner.by_neighbours(_KS[-1], estimates), score).candidate

    def fitted(self, data: Dataset) -> Floats:
        estimate = Estimate.empty(data.size, self._context.train.schema)

        def vote(batch: NeighbourBatch) -> None:
            estimate.put(
                batch.query_indices, self._aggregator.estimate(batch.neighbours, self._weights.votes(batch))
            )

        self._context.search.run(self._context.space.queries(data.inputs), self._k, vote)
        return estimate.outputs

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        batch = self._context.search.single(query.inputs, self._k)
        votes = self._weights.votes(batch)
        return batch.neighbours.rows, divide(votes, votes.sum())

    def fitted_params(self) -> dict[str, Any]:
        return {"method": "vote", "k": self._k, "weighting": self._weighting}


class KernelFit:
    def __init__(self, context: FitContext) -> None:
        self._fit = Kriging(context)

    def fitted(self, data: Dataset) -> Floats:
        with np.errstate(over="ignore"):
            return self._fit.fitted(data.inputs) * self._fit.unit

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        return self._fit.votes(query.inputs)

    def fitted_params(self) -> dict[str, Any]:
        return {
            "method": "kernel fit",
            "k": NEIGHBOURS if self._fit.is_local else "all",
            "ridge": self._fit.ridge,
        }


class LocalLine:
    """Locally weighted regression on a numeric target, with its own defaults."""

    def __init__(self, context: FitContext) -> None:
        from ibk.learners.lwr.learner import LocalRegression

        self._model = LocalRegression(
            context._replace(options=ModelOptions.parse({"model": "lwr", "score": context.options.score}))
        )

    def fitted(self, data: Dataset) -> Floats:
        return self._model.estimate(data).outputs

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        details = self._model.explain(query)
        return details.neighbours.rows, details.votes

    def fitted_params(self) -> dict[str, Any]:
        return {"method": "local line", **self._model.fitted_params()}
