"""The distances and the models that exist, and where the code of each lies.

The tables are plain data, so that options can be checked without importing any of that code.
"""

import importlib
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

WEKA_DISTANCES = ("euclidean", "manhattan", "chebyshev", "minkowski")
DISTANCES = {
    **dict.fromkeys(WEKA_DISTANCES, "ibk.distance.minkowski:Minkowski"),
    "cosine": "ibk.distance.cosine:Cosine",
    "mahalanobis": "ibk.distance.mahalanobis:Mahalanobis",
    "dtw": "ibk.distance.minkowski:Minkowski",  # over series, each of which is one attribute
}

VOTING = ("k", "max_k", "weighting", "bandwidth")
DECIDING = ("class_weights", "threshold", "least_cost", "calibrate", "confidence")
ADJUSTABLE = (*VOTING, *DECIDING)  # what a saved model can change without being trained again
DISTANCE = ("metric", "p", "warp", "normalize", "nominal_distance", "gaps", "weights", "learn_weights")


class LearnerEntry(NamedTuple):
    """All that the rest of ibk knows of one `--model`."""

    title: str  # in reports; empty for the default model
    learner: str  # its `Learner`
    explanation: str  # the `Report` of one of its predictions, built from an `Explanation` and `--show`
    options: tuple[str, ...] = ()  # those that it takes, besides the ones that every model does
    defaults: Mapping[str, Any] = {}  # where they differ from kNN's
    needs_classes: bool = False
    compounds: tuple[str, ...] = ()  # the kinds of compound input that it can measure
    # those that act only when predicting, so one fit serves all their values
    query_options: tuple[str, ...] = ()
    leaves_one_out: bool = False  # whether one fit can predict each training row as if it were absent
    # whether `ibk weights` shows its own `importances`, in place of learned weights
    has_importances: bool = False
    summary: str | None = None  # its `ModelSummary`, if reports should show more of it than its settings
    # training cells; on fewer, folds on threads would only queue for the interpreter
    threaded_from: float = 20_000


LEARNERS = {
    "knn": LearnerEntry(
        "",
        "ibk.learners.knn.learner:KNearestNeighbours",
        "ibk.report.learners.knn:KNNExplanation",
        (*VOTING, *DISTANCE, "keep", "success_weights", "weka", "mean_squared"),
        query_options=(*VOTING, "mean_squared"),
        leaves_one_out=True,
        compounds=("text", "place", "series", "sparse"),
        threaded_from=120_000,
    ),
    "lwr": LearnerEntry(
        "local regression",
        "ibk.learners.lwr.learner:LocalRegression",
        "ibk.report.learners.lwr:LocalRegressionExplanation",
        (*VOTING, *DISTANCE, "keep", "degree", "ridge", "solver", "weka"),
        {"k": "auto", "max_k": 400, "weighting": "tricube"},
        compounds=("text", "place", "series"),
    ),
    "rbf": LearnerEntry(
        "RBF network",
        "ibk.learners.rbf.learner:RBFNetwork",
        "ibk.report.learners.rbf:RBFExplanation",
        (*DISTANCE, "keep", "units", "centres", "width", "ridge"),
    ),
    "nnge": LearnerEntry(
        "NNge",
        "ibk.learners.nnge.learner:NNge",
        "ibk.report.learners.nnge:NNgeExplanation",
        ("weights", "learn_weights", "keep"),
        {"learn_weights": "information"},
        needs_classes=True,
        summary="ibk.report.learners.nnge_rules:RulesSummary",
        threaded_from=float("inf"),
    ),
    "auto": LearnerEntry(
        "learned distances",
        "ibk.learners.auto.learner:LearnedDistances",
        "ibk.report.learners.auto:ContributionsExplanation",
        has_importances=True,
        threaded_from=0,
    ),
}


@cache
def imported(path: str) -> Any:
    """The object that 'module:name' stands for. It is imported on first use, which keeps start-up short."""
    module, _, name = path.partition(":")
    return getattr(importlib.import_module(module), name)
