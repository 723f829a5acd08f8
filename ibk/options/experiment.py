"""Options of `ibk experiment`, beyond those that it shares with `ibk crossval`."""

from collections.abc import Mapping
from typing import Any

from ibk.options.model import ModelOptions
from ibk.options.output import ClusterOptions
from ibk.options.sampling import FoldOrTestOptions
from ibk.options.spec import Options, OptionSpec, option
from ibk.options.values import FLAG, PROBABILITY, choice, text, whole

_REPORT_FORMATS = ("table", "markdown", "html", "latex")


class ModelLists(ModelOptions):
    """The model's options as they are collected for a grid, where each may be given again with more values."""

    @classmethod
    def specs(cls) -> dict[str, OptionSpec]:  # type: ignore[override]
        return {
            name: spec if spec.kind is FLAG else spec._replace(kind=spec.kind._replace(repeatable=True))
            for name, spec in ModelOptions.specs().items()
        }


class RepeatedFolds(FoldOrTestOptions):
    """The folds of an experiment, which by default repeats ten times."""

    repeats: int = option(10, whole(1), FoldOrTestOptions.specs()["repeats"].help)

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        has_no_chance = any(map(given.get, ("loo", "time", "test")))
        return super().defaults(given) | ({"repeats": 1} if has_no_chance else {})


class ComparisonOptions(Options):
    """How an experiment's settings are compared."""

    title = "Comparison"

    baseline: str | None = option(
        None,
        text("SETTING"),
        "What the others are tested against: a name, or values such as 'k=3,weighting=none'. By default the "
        "first setting.",
    )
    alpha: float = option(0.05, PROBABILITY._replace(metavar="X"), "The significance level.")
    no_nested: bool = option(False, FLAG, "Skip the nested estimate, which can take most of the time.")


class RunOptions(ClusterOptions):
    """Where an experiment runs, and what it prints and saves."""

    format: str = option(
        "table",
        choice(*_REPORT_FORMATS, "json", "csv", "folds"),
        "A report, or its figures: csv has a row for each data set and setting, and folds one for each fold.",
    )
    show: int | str = option(12, whole(1, "all"), "The most settings that a report lists, best first.")
    results: str | None = option(
        None, text("FILE"), "Save results here as they finish, and reuse those that it already holds.", "-o"
    )
    jobs: int | None = option(None, whole(1), "How many cores to use. By default all.")

    def check(self, given: set[str]) -> None:
        super().check(given)
        self.only_with(
            given, "show", self.format in _REPORT_FORMATS, "to --format table, markdown, html and latex"
        )
        self.only_with(given, "no_header", self.format in ("csv", "folds"), "to --format csv and folds")
