"""Generalised exemplars as an estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ibk.api.tasks import Classifier
from ibk.options import ModelOptions
from ibk.report.rules import rule_text, rules


@dataclass(eq=False, repr=False, kw_only=True)
class NNgeClassifier(Classifier):
    """Merges rows of one class into boxes, and classifies a row by the nearest box."""

    fixed: ClassVar[Mapping[str, Any]] = {"model": "nnge"}

    weights: Mapping[Any, float] | str | Sequence[Any] = ModelOptions.weights
    learn_weights: str = ModelOptions.defaults(fixed)["learn_weights"]
    keep: str | None = ModelOptions.keep

    @property
    def rules_(self) -> list[str]:
        """The boxes as rules, largest first."""
        return [f"{rule['class']} if {rule_text(rule)} ({rule['rows']:g})" for rule in rules(self._fitted())]
