"""Rows whose labels look wrong."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.model.fit import Model
from ibk.reduction.editing import judged_by_neighbours


class Suspects(NamedTuple):
    """Rows whose nearest neighbours favour another class."""

    rows: Dataset
    suggested: Floats  # the class that each row's neighbours favour
    agreement: Floats  # its share of their votes


def mislabelled(model: Model) -> Suspects:
    """The rows that ENN would drop under the model's distance, surest first."""
    learned = {name: value for name, value in model.learned.items() if name == "weights"}
    unreduced = Model(model.train, model.options.updated({"keep": None}), learned)
    if unreduced.stored.size < 2:
        return Suspects(model.train.take(slice(0)), np.empty(0), np.empty(0))
    verdicts = judged_by_neighbours(unreduced.stored, unreduced.search.space)
    wrong = np.flatnonzero(verdicts.values != unreduced.stored.target)
    agreement = verdicts.probabilities.max(axis=1)
    wrong = wrong[np.argsort(-agreement[wrong].round(9), kind="stable")]
    return Suspects(model.train.take(wrong), verdicts.values[wrong], agreement[wrong])
