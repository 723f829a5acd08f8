"""Options that define the distance and the model."""

import math
from collections.abc import Mapping
from typing import Any

from ibk.options.spec import Options, option
from ibk.options.values import FLAG, WEIGHTS, choice, number, or_auto, whole

KERNELS = ("linear", "epanechnikov", "tricube", "gaussian")
VOTING = ("k", "max_k", "weighting", "bandwidth")  # what a saved model can change without being trained again

DISTANCE = ("metric", "p", "normalize", "nominal_distance", "weights", "learn_weights")
_TAKES = {
    "knn": (*VOTING, *DISTANCE, "keep", "success_weights", "weka", "mean_squared"),
    "lwr": (*VOTING, *DISTANCE, "keep", "degree", "ridge", "solver", "weka"),
    "rbf": (*DISTANCE, "keep", "units", "centres", "width", "ridge"),
    "nnge": ("weights", "learn_weights", "keep"),
    "auto": (),
}
_OWN_DEFAULTS: dict[str, dict[str, Any]] = {
    "lwr": {"k": "auto", "max_k": 400, "weighting": "tricube"},
    "nnge": {"learn_weights": "information"},
}
_REFINEMENTS = {"k": ("max_k", "mean_squared", "bandwidth"), "weighting": ("bandwidth",), "metric": ("p",)}
_POSITIVE = or_auto(number("X", "a number above 0", lambda value: value > 0))


class ModelOptions(Options):
    title = "Model"

    model: str = option(
        "knn",
        choice(*_TAKES),
        "Nearest neighbours, locally weighted regression, an RBF network, generalised exemplars, or an "
        "average of learned distances with nothing to tune.",
    )
    k: int | str = option(
        1,
        whole(1, "auto", "all"),
        "How many neighbours vote; rows tied with the last vote too. auto chooses by leave-one-out.",
        "-k",
    )
    max_k: int = option(30, whole(1), "The largest k that -k auto tries.")
    weighting: str = option(
        "none",
        choice("none", "inverse", "similarity", "inverse-square", *KERNELS),
        "A neighbour's vote: 1, 1/distance, 1 − distance, 1/distance², or a kernel of distance over the k-th.",
    )
    metric: str = option(
        "euclidean", choice("euclidean", "manhattan", "chebyshev", "minkowski"), "How differences add up."
    )
    p: float = option(2.0, number("P", "a number from 1 up", lambda p: p >= 1), "Minkowski's power.", "-p")
    normalize: str = option(
        "range", choice("range", "zscore", "rank", "none"), "How numeric attributes are put on one scale."
    )
    nominal_distance: str = option(
        "overlap", choice("overlap", "vdm"), "Labels differ by 0 or 1, or by how differently they predict."
    )
    weights: tuple[tuple[str, float], ...] = option((), WEIGHTS, "Attribute weights; the others weigh 1.")
    learn_weights: str | None = option(
        None,
        choice("wrapper", "crossval", "relief", "information", "nca"),
        "Learn attribute weights from the training rows.",
    )
    window: int | None = option(None, whole(1), "Keep only the last N training rows.")
    keep: str | None = option(
        None, choice("ib2", "ib3", "enn", "drop3"), "Predict from only the rows worth keeping."
    )
    success_weights: bool = option(False, FLAG, "Push away the rows that often mislead their neighbours.")
    weka: bool = option(False, FLAG, "Use WEKA's conventions, and reproduce its figures digit for digit.")
    mean_squared: bool = option(False, FLAG, "With --weka -k auto, minimise squared error, as IBk's -E does.")
    bandwidth: float | str = option("auto", _POSITIVE, "With -k all, the distance that scales the kernel.")
    degree: int = option(1, whole(1), "lwr: 1 fits a line around each query, 2 a quadratic.")
    ridge: float | str = option(
        "auto",
        or_auto(number("X", "a number from 0 up", lambda value: value >= 0)),
        "lwr and rbf: the penalty on large coefficients; 0 is plain least squares.",
    )
    solver: str = option("direct", choice("direct", "descent"), "lwr: solve exactly, or by gradient descent.")
    units: int | str = option(
        "auto", whole(1, "auto", "all"), "rbf: how many Gaussian units; all is one for each row."
    )
    centres: str = option("auto", choice("auto", "em", "kmeans", "rows"), "rbf: how the units are placed.")
    width: float | str = option("auto", _POSITIVE, "rbf: a factor on every unit's width.")

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return super().defaults(given) | _OWN_DEFAULTS.get(given.get("model", ""), {})

    def check(self, given: set[str]) -> None:
        for name in sorted(given - {"model", "window"}):
            takers = " or ".join(model for model, names in _TAKES.items() if name in names)
            self.only_with(given, name, name in _TAKES[self.model], f"to --model {takers}")
        self.only_with(given, "p", self.metric == "minkowski", "with --metric minkowski")
        self.only_with(given, "max_k", self.k == "auto", "with -k auto")
        self.only_with(given, "degree", self.degree <= 2, "as 1 or 2")
        self.only_with(
            given, "bandwidth", self.k == "all" and self.weighting in KERNELS, "with -k all and a kernel"
        )
        self.only_with(given, "mean_squared", self.weka and self.k == "auto", "with --weka and -k auto")
        self.only_with(given, "weka", self.normalize in ("range", "none"), "with --normalize range or none")
        self.only_with(given, "weka", self.nominal_distance == "overlap", "with --nominal-distance overlap")
        self.only_with(
            given, "weka", self.model != "knn" or self.weighting not in KERNELS, "to IBk's weightings"
        )
        self.only_with(
            given,
            "weka",
            self.model != "lwr" or self.weighting in ("none", "inverse", *KERNELS),
            "to LWL's weightings: none, inverse and the kernels",
        )
        self.only_with(
            given, "bandwidth", not self.weka, "without --weka, whose kernels reach to the farthest row"
        )
        self.only_with(given, "weka", not self.success_weights, "without --success-weights")

    def takes(self, name: str) -> bool:
        return name in (*_TAKES[self.model], "model", "window")

    def updated(self, given: Mapping[str, Any]) -> "ModelOptions":
        """These options with some replaced. Any that only refined a replaced one go with it."""
        replaced = [name for name in given if given[name] != getattr(self, name)]
        dropped = {name for owner in replaced for name in _REFINEMENTS.get(owner, ())}
        kept = {name: value for name, value in self.changed().items() if name not in dropped}
        return self.parse({**kept, **given})

    def without_voting(self) -> "ModelOptions":
        """Options that are equal here can share one fitted model, through `Model.predict_variants`."""
        voting = {*VOTING, "mean_squared"} if self.model == "knn" else set()
        return self.parse({name: value for name, value in self.changed().items() if name not in voting})

    @property
    def power(self) -> float:
        return {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}.get(self.metric, self.p)
