"""Rows whose labels look wrong."""

import numpy as np

from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.model.fit import Model
from ibk.reduction.editing import judged_by_neighbours


def mislabelled(model: Model) -> tuple[Dataset, Prediction]:
    """The rows that ENN would drop under the model's distance, with their neighbours' verdicts, surest first."""
    learned = {name: value for name, value in model.learned.items() if name == "weights"}
    learner = Model(model.train, model.options.updated({"keep": None}), learned).learner
    if learner.train.size < 2:
        return model.train.take(slice(0)), Prediction.empty(0, model.train.schema)
    verdicts = judged_by_neighbours(learner.train, learner.search.metric)
    wrong = np.flatnonzero(verdicts.values != learner.train.target)
    wrong = wrong[np.argsort(-verdicts.probabilities[wrong].max(axis=1).round(9), kind="stable")]
    return model.train.take(wrong), verdicts.take(wrong)
