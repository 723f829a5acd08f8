"""The three ways in which a view can predict."""

from typing import Any, Protocol

import numpy as np

from ibk.core.arrays import Floats, Ints, divide
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.core.ties import first_least
from ibk.learners.account import found_for
from ibk.learners.kriging import NEIGHBOURS, Kriging
from ibk.learners.learner import Materials
from ibk.learners.losses import squared_errors
from ibk.learners.voting import Voters
from ibk.options import ModelOptions
from ibk.search import Found, Search

_KS = (1, 2, 3, 4, 6, 9, 13, 20, 30)
_WEIGHTINGS = ("inverse", "inverse-square", "inverse-fourth")
_SAMPLE = 500


class View(Protocol):
    search: Search

    def fitted(self, data: Dataset) -> Floats:
        """Rows × outputs: each class's share of the votes, or the number."""

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        """Training rows and their votes, which sum to 1."""

    def facts(self) -> dict[str, Any]: ...


def _outputs(prediction: Prediction) -> Floats:
    return prediction.probabilities if prediction.probabilities.shape[1] else prediction.values[:, None]


class Vote:
    """kNN on classes, with k and the weighting chosen by Brier's score under leave-one-out."""

    def __init__(self, materials: Materials) -> None:
        self._train, self._metric = materials.train, materials.metric
        self.search, self._voters = Search(self._metric), Voters(self._train, self._metric.conventions)
        weighting, k = divmod(int(materials.learn("vote", self._choose)), len(_KS))
        self._weighting, self._k = _WEIGHTINGS[weighting], _KS[k]

    def _choose(self) -> int:
        sample = self._train.sample(_SAMPLE)
        losses = np.zeros((len(_WEIGHTINGS) * len(_KS), len(sample)))

        def score(found: Found) -> None:
            actual, places = self._train.target[found.which], np.searchsorted(sample, found.which)
            swept = (each for weighting in _WEIGHTINGS for each in self._voters.sweep(found, weighting, _KS))
            for loss, prediction in zip(losses, swept, strict=True):
                loss[places] = squared_errors(prediction, actual, 1.0)

        if self._train.size > 1:
            self.search.run(self._metric.own_queries(), _KS[-1], score, sample)
        return first_least(losses @ self._train.weights[sample])

    def fitted(self, data: Dataset) -> Floats:
        prediction = Prediction.empty(data.size, self._train.schema)

        def decide(found: Found) -> None:
            votes = self._voters.votes(found, self._weighting)
            prediction.put(found.which, self._voters.decide(found.neighbours, votes))

        self.search.run(self._metric.queries(data.inputs), self._k, decide)
        return _outputs(prediction)

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        found = found_for(self.search, query.inputs, self._k)
        votes = self._voters.votes(found, self._weighting)
        return found.neighbours.rows, divide(votes, votes.sum())

    def facts(self) -> dict[str, Any]:
        return {"method": "vote", "k": self._k, "weighting": self._weighting}


class KernelFit:
    def __init__(self, materials: Materials) -> None:
        self._fit = Kriging(materials.train, materials.metric, materials.learn)
        self.search = self._fit.search

    def fitted(self, data: Dataset) -> Floats:
        with np.errstate(over="ignore"):
            return self._fit.fitted(data.inputs) * self._fit.unit

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        return self._fit.votes(query.inputs)

    def facts(self) -> dict[str, Any]:
        return {
            "method": "kernel fit",
            "k": NEIGHBOURS if self._fit.is_local else "all",
            "ridge": self._fit.ridge,
        }


class LocalLine:
    """Locally weighted regression on a numeric target, with its own defaults."""

    def __init__(self, materials: Materials) -> None:
        from ibk.learners.local.regression import LocalRegression

        self._model = LocalRegression(materials._replace(options=ModelOptions.parse({"model": "lwr"})))
        self.search = self._model.search

    def fitted(self, data: Dataset) -> Floats:
        return _outputs(self._model.predict(data))

    def votes(self, query: Dataset) -> tuple[Ints, Floats]:
        account = self._model.account(query)
        return account.neighbours.rows, account.votes

    def facts(self) -> dict[str, Any]:
        return {"method": "local line", **self._model.facts()}
