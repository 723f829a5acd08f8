"""Options that define the distance and the model."""

import math
from collections.abc import Mapping
from typing import Any

from ibk.options.spec import Options, option
from ibk.options.values import FLAG, WEIGHTS, choice, number, whole

VOTING = ("k", "max_k", "weighting")  # what a saved model can change without being trained again
_REFINEMENTS = {"k": ("max_k", "mean_squared"), "metric": ("p",)}


class ModelOptions(Options):
    title = "Model"

    k: int | str = option(
        1,
        whole(1, "auto", "all"),
        "How many neighbours vote; rows tied with the last vote too. auto chooses by leave-one-out.",
        "-k",
    )
    max_k: int = option(30, whole(1), "The largest k that -k auto tries.")
    weighting: str = option(
        "none",
        choice("none", "inverse", "similarity", "inverse-square"),
        "A neighbour's vote: 1, 1/distance, 1 − distance or 1/distance².",
    )
    metric: str = option(
        "euclidean", choice("euclidean", "manhattan", "chebyshev", "minkowski"), "How differences add up."
    )
    p: float = option(2.0, number("P", "a number from 1 up", lambda p: p >= 1), "Minkowski's power.", "-p")
    normalize: str = option(
        "range", choice("range", "zscore", "rank", "none"), "How numeric attributes are put on one scale."
    )
    weights: tuple[tuple[str, float], ...] = option((), WEIGHTS, "Attribute weights; the others weigh 1.")
    window: int | None = option(None, whole(1), "Keep only the last N training rows.")
    weka: bool = option(False, FLAG, "Use WEKA's conventions, and reproduce its figures digit for digit.")
    mean_squared: bool = option(False, FLAG, "With --weka -k auto, minimise squared error, as IBk's -E does.")

    def check(self, given: set[str]) -> None:
        self.only_with(given, "p", self.metric == "minkowski", "with --metric minkowski")
        self.only_with(given, "max_k", self.k == "auto", "with -k auto")
        self.only_with(given, "mean_squared", self.weka and self.k == "auto", "with --weka and -k auto")
        self.only_with(given, "weka", self.normalize in ("range", "none"), "with --normalize range or none")

    def updated(self, given: Mapping[str, Any]) -> "ModelOptions":
        """These options with some replaced. Any that only refined a replaced one go with it."""
        dropped = {
            name
            for owner in given
            for name in _REFINEMENTS.get(owner, ())
            if given[owner] != getattr(self, owner)
        }
        kept = {name: value for name, value in self.changed().items() if name not in dropped}
        return self.parse({**kept, **given})

    @property
    def power(self) -> float:
        return {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}.get(self.metric, self.p)
