"""Options that define the distance and the model."""

from collections.abc import Mapping
from typing import Any

from ibk.options.registry import DECIDING, DISTANCES, LEARNERS, WEKA_DISTANCES, LearnerEntry
from ibk.options.spec import Options, option
from ibk.options.values import (
    CLASS_WEIGHTS,
    FLAG,
    NON_NEGATIVE,
    PROBABILITY,
    WEIGHTS,
    choice,
    number,
    or_word,
    whole,
)

KERNELS = ("linear", "epanechnikov", "tricube", "gaussian")
SCORE_NAMES = (
    *("accuracy", "kappa", "balanced_accuracy", "precision", "recall", "f_measure", "mcc", "average_cost"),
    *("roc_area", "prc_area", "log_loss", "brier", "correlation", "mae", "rmse", "rae", "rrse", "r2", "mape"),
)
_OF_EVERY_MODEL = ("model", "window", "score", *DECIDING)
# The options that go when another is replaced: those that only refined it, or that cannot stand beside it.
_DISPLACED = {
    "k": ("max_k", "mean_squared", "bandwidth"),
    "weighting": ("bandwidth",),
    "metric": ("p", "warp"),
    "threshold": ("least_cost",),
    "class_weights": ("least_cost",),
    "least_cost": ("threshold", "class_weights"),
}
_POSITIVE = or_word(number("X", "a number above 0", lambda value: value > 0), "auto")


class ModelOptions(Options):
    """Every option of a model. `registry.LEARNERS` says which of them each `--model` takes."""

    title = "Model"

    model: str = option(
        "knn",
        choice(*LEARNERS),
        "Nearest neighbours, locally weighted regression, an RBF network, generalised exemplars, or a "
        "model that learns its distance, with nothing to tune.",
    )
    k: int | str = option(
        1,
        whole(1, "auto", "all"),
        "How many neighbours vote; rows tied with the last vote too. auto chooses by leave-one-out.",
        "-k",
    )
    max_k: int = option(30, whole(1), "The largest k that -k auto tries.")
    weighting: str = option(  # each is an entry in ibk.voting.weightings
        "none",
        choice("none", "inverse", "similarity", "inverse-square", *KERNELS),
        "A neighbour's vote at distance d: none is 1, inverse 1/d, inverse-square 1/d², and similarity 1 − d. The "
        "others are kernels of d / the k-th neighbour's distance.",
    )
    metric: str = option(
        "euclidean",
        choice(*DISTANCES),
        "How differences add up. cosine, mahalanobis and dtw take a row's numbers as one vector or time series.",
    )
    p: float = option(2.0, number("P", "a number from 1 up", lambda p: p >= 1), "Minkowski's power.", "-p")
    warp: float | str = option(
        0.1,
        or_word(number("SHARE", "a number from 0 to 1", lambda share: 0 <= share <= 1), "auto"),
        "dtw: how far a series may shift, as a share of its length. auto chooses by leave-one-out.",
    )
    normalize: str = option(
        "range",
        choice("range", "zscore", "rank", "learned", "none"),
        "How attributes are put on one scale; by default none for cosine and dtw. learned fits a curve to each, "
        "and goes with --metric manhattan.",
    )
    nominal_distance: str = option(
        "overlap", choice("overlap", "vdm"), "Labels differ by 0 or 1, or by how differently they predict."
    )
    gaps: str = option(
        "farthest",
        choice("farthest", "expected", "skip"),
        "A missing value is as far away as possible; or a stored one is at its expected difference, and a query's "
        "is left out; or the distance averages over the attributes that both rows have.",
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
        or_word(NON_NEGATIVE, "auto"),
        "lwr and rbf: the penalty on large coefficients; 0 is plain least squares.",
    )
    solver: str = option("direct", choice("direct", "descent"), "lwr: solve exactly, or by gradient descent.")
    units: int | str = option(
        "auto", whole(1, "auto", "all"), "rbf: how many Gaussian units; all is one for each row."
    )
    centres: str = option("auto", choice("auto", "em", "kmeans", "rows"), "rbf: how the units are placed.")
    width: float | str = option("auto", _POSITIVE, "rbf: a factor on every unit's width.")

    score: str | None = option(
        None,
        choice(*SCORE_NAMES)._replace(metavar="FIGURE"),
        "The figure that tuning optimises and experiments compare, such as f_measure, roc_area or mae. By default "
        "accuracy, or rmse for a number.",
    )
    class_weights: tuple[tuple[str, float], ...] | str = option(
        (),
        or_word(CLASS_WEIGHTS, "balanced"),
        "Multiply each class's probability by a weight. balanced makes up for the sizes of the classes.",
    )
    threshold: float | str | None = option(
        None,
        or_word(PROBABILITY, "auto"),
        "Predict the positive class from this probability up. auto chooses it for --score, or else --costs, or "
        "else balanced accuracy.",
    )
    least_cost: bool = option(False, FLAG, "Predict the class with the least expected cost under --costs.")
    calibrate: bool = option(False, FLAG, "Correct the probabilities by how left-out training rows fared.")
    confidence: float | None = option(
        None,
        PROBABILITY,
        "Add an interval, or a set of classes, that holds the truth for this share of rows, such as 0.9.",
    )

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        metric = {"metric": "manhattan"} if given.get("normalize") == "learned" else {}  # as it was learned
        scale = {"normalize": "none"} if given.get("metric") in ("cosine", "dtw") else {}
        return (
            super().defaults(given) | metric | scale | dict(LEARNERS[given.get("model", cls.model)].defaults)
        )

    def check(self, given: set[str]) -> None:
        for name in sorted(given):
            takers = " or ".join(model for model, entry in LEARNERS.items() if name in entry.options)
            self.only_with(given, name, self.takes(name), f"to --model {takers}")
        self.only_with(given, "p", self.metric == "minkowski", "with --metric minkowski")
        self.only_with(given, "warp", self.metric == "dtw", "with --metric dtw")
        if self.metric == "dtw":
            self.only_with(
                given,
                "normalize",
                self.normalize not in ("rank", "learned"),
                "to dtw as range, zscore or none",
            )
        if self.metric in ("cosine", "mahalanobis"):
            self.only_with(
                given, "normalize", self.normalize != "learned", f"to {self.metric} without learned"
            )
        self.only_with(given, "max_k", self.k == "auto", "with -k auto")
        self.only_with(given, "nominal_distance", self.normalize != "learned", "without --normalize learned")
        self.only_with(
            given, "gaps", self.normalize != "learned", "without --normalize learned, which has its own rule"
        )
        self.only_with(given, "weka", self.gaps == "farthest", "with --gaps farthest")
        self.only_with(given, "degree", self.degree <= 2, "as 1 or 2")
        self.only_with(given, "bandwidth", self.has_bandwidth, "with -k all and a kernel")
        self.only_with(given, "mean_squared", self.weka and self.k == "auto", "with --weka and -k auto")
        self.only_with(given, "mean_squared", not self.score, "without --score")
        self.only_with(given, "weka", self.metric in WEKA_DISTANCES, "to the distances that WEKA has")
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
        self.only_with(given, "threshold", not self.least_cost, "without --least-cost")
        self.only_with(given, "class_weights", not self.least_cost, "without --least-cost")

    @property
    def entry(self) -> LearnerEntry:
        """What the registry says of `--model`."""
        return LEARNERS[self.model]

    @property
    def has_bandwidth(self) -> bool:
        """Whether a kernel is scaled by `--bandwidth`, as it is when there is no k-th neighbour to scale it."""
        return self.k == "all" and self.weighting in KERNELS

    @property
    def is_cost_sensitive(self) -> bool:
        """Whether it may choose another class than the one that the learner finds most probable."""
        return bool(self.class_weights or self.threshold or self.least_cost)

    @property
    def learns_from_left_out(self) -> bool:
        """Whether the decision is fitted to predictions for training rows that were left out."""
        return bool(self.calibrate or self.confidence or self.threshold == "auto")

    def takes(self, name: str) -> bool:
        """Whether the option of this name means anything to the model."""
        return name in self.entry.options or name in _OF_EVERY_MODEL

    def updated(self, given: Mapping[str, Any]) -> "ModelOptions":
        """These options with some replaced. Any that only refined a replaced one go with it."""
        replaced = [name for name in given if given[name] != getattr(self, name)]
        dropped = {name for owner in replaced for name in _DISPLACED.get(owner, ())}
        kept = {name: value for name, value in self.changed().items() if name not in dropped}
        return self.parse({**kept, **given})

    def without_query_options(self) -> "ModelOptions":
        """These options, less those whose values can all be tried on one fitted model by `Model.predict_variants`."""
        shared = () if self.learns_from_left_out else self.entry.query_options
        return self.parse({name: value for name, value in self.changed().items() if name not in shared})
