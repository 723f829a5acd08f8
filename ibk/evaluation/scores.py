"""The one table of scores. Reports, the tuner, experiments and plots all read it.

A score names the statistics that it needs, and a formula on their sums. Sums pool over folds, so a score of a whole
cross-validation is that of all its predictions together, as in WEKA, and never an average of the folds' scores.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.dataset import Dataset
from ibk.errors import UsageError
from ibk.evaluation import formulas, sums
from ibk.evaluation.statistics import Statistic, Statistics


class Score(NamedTuple):
    """One figure that predictions can earn."""

    name: str  # in JSON, CSV, --print and --score
    title: str
    style: str  # how reports show it: percent, number or count
    # Which values are better; a higher score is at most 1. None for a figure that models are not compared by.
    direction: Literal["higher", "lower"] | None
    target: Literal["classes", "numbers", "any"]
    # An area under a curve has none, since it is no sum over rows. `area_sums` supplies one under the score's name.
    statistics: tuple[Statistic, ...]
    formula: Callable[..., Floats]  # of the sums of those statistics, in their order
    in_target_unit: bool = False  # whether it is measured in the unit of a numeric target
    # False if it reads only the probabilities, which saves tuners from choosing a class
    uses_chosen_class: bool = True
    # If the formula gives a value for each class, the codes of those that the score is the mean of; () for all.
    positive: tuple[int, ...] | None = None

    @property
    def is_area(self) -> bool:
        return not self.statistics

    @property
    def sum_names(self) -> list[str]:
        """The names under which `Statistics` holds what the formula takes."""
        return [statistic.__name__ for statistic in self.statistics] or [self.name]

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def by_fold(self, statistics: Statistics) -> Floats:
        """Its value in each fold, along the last axis; NaN where it is undefined."""
        values = self.formula(*(statistics.sums[name] for name in self.sum_names))
        if self.positive is not None:
            values = formulas.class_mean(values[..., self.positive, :] if self.positive else values)
        return values * statistics.unit if self.in_target_unit else values

    def overall(self, statistics: Statistics) -> Floats:
        """Its value over all the folds together: one number, or one for each entry of a stack."""
        return self.by_fold(statistics.pooled())[..., 0]

    def loss(self, value: Floats) -> Floats:
        """The value as a loss, which is 0 at best."""
        return 1 - value if self.direction == "higher" else value

    def is_in(self, statistics: Statistics) -> bool:
        """Whether the statistics hold all that it needs."""
        return all(name in statistics.sums for name in self.sum_names)


def _error(
    name: str, title: str, style: str, *statistics: Statistic, formula: Callable[..., Floats]
) -> Score:
    """An error of the number, or of the probabilities. Unless it is a percentage, it has the target's unit."""
    return Score(name, title, style, "lower", "any", statistics, formula, style == "number", False)


def _of_positive(name: str, title: str, formula: Callable[..., Floats]) -> Score:
    """A score of the positive class against the rest."""
    statistics = (sums.correct_by_class, sums.labelled_by_class, sums.predicted_by_class)
    return Score(name, title, "number", "higher", "classes", statistics, formula, positive=())


def _mean_loss(name: str, title: str, loss: Statistic) -> Score:
    """The mean of a loss of the probabilities."""
    return Score(
        name, title, "number", "lower", "classes", (loss, sums.scored), divide, uses_chosen_class=False
    )


def _area(name: str, title: str) -> Score:
    """The area under a curve of the probabilities."""
    return Score(name, title, "number", "higher", "classes", (), formulas.mean_area, uses_chosen_class=False)


_AGREEMENT = (sums.correct, sums.scored, sums.scored_by_class, sums.predicted_by_class)
_ABSOLUTE, _SQUARED = (sums.absolute_error, sums.scored), (sums.squared_error, sums.scored)
_PRIOR_SQUARED = (sums.prior_squared_error, sums.labelled)

# In the order in which reports list them.
SCORES = (
    Score("instances", "Rows", "count", None, "any", (sums.labelled,), formulas.identity),
    Score("correct", "Correct", "count", None, "classes", (sums.correct,), formulas.identity),
    Score("accuracy", "Accuracy", "percent", "higher", "classes", (sums.correct, sums.labelled), divide),
    Score("kappa", "Kappa", "number", "higher", "classes", _AGREEMENT, formulas.kappa),
    Score(
        "correlation",
        "Correlation",
        "number",
        "higher",
        "numbers",
        (sums.moments, sums.scored),
        formulas.correlation,
    ),
    _error("mae", "MAE", "number", *_ABSOLUTE, formula=divide),
    _error("rmse", "RMSE", "number", *_SQUARED, formula=formulas.root_mean),
    _error(
        "rae",
        "RAE",
        "percent",
        *_ABSOLUTE,
        sums.prior_absolute_error,
        sums.labelled,
        formula=formulas.ratio_of_means,
    ),
    _error("rrse", "RRSE", "percent", *_SQUARED, *_PRIOR_SQUARED, formula=formulas.ratio_of_root_means),
    Score(
        "baseline",
        "Baseline",
        "percent",
        None,
        "classes",
        (sums.labelled_by_class, sums.priors_by_class),
        formulas.baseline_accuracy,
    ),
    Score("baseline", "Baseline", "number", None, "numbers", _PRIOR_SQUARED, formulas.root_mean, True),
    Score(
        "balanced_accuracy",
        "Balanced accuracy",
        "percent",
        "higher",
        "classes",
        (sums.correct_by_class, sums.labelled_by_class),
        formulas.balanced_accuracy,
    ),
    Score("mcc", "MCC", "number", "higher", "classes", _AGREEMENT, formulas.matthews),
    _mean_loss("log_loss", "Log loss", sums.log_error),
    _mean_loss("brier", "Brier score", sums.brier_error),
    _of_positive("precision", "Precision", formulas.precision),
    _of_positive("recall", "Recall", formulas.recall),
    _of_positive("f_measure", "F1", formulas.f_measure),
    _area("roc_area", "ROC area"),
    _area("prc_area", "PRC area"),
    Score(
        "r2",
        "R²",
        "number",
        "higher",
        "numbers",
        (sums.squared_error, sums.moments, sums.scored),
        formulas.determination,
    ),
    Score(
        "mape",
        "MAPE",
        "percent",
        "lower",
        "numbers",
        (sums.relative_error, sums.scored),
        formulas.finite_mean,
    ),
)
COST_SCORES = (
    Score("total_cost", "Total cost", "count", None, "classes", (sums.cost,), formulas.identity),
    Score("average_cost", "Average cost", "number", "lower", "classes", (sums.cost, sums.labelled), divide),
)
REGION_SCORES = (
    Score("coverage", "Coverage", "percent", None, "any", (sums.covered, sums.scored), divide),
    Score("width", "Mean width", "number", None, "any", (sums.region_size, sums.scored), divide, True),
)


def scores_for(data: Dataset, with_costs: bool = True, with_regions: bool = True) -> dict[str, Score]:
    """The scores that suit this data's target, by name, and with its positive classes."""
    unsuited = "classes" if data.schema.is_regression else "numbers"
    scores = {
        score.name: score if score.positive is None else score._replace(positive=data.positive_codes)
        for score in SCORES + COST_SCORES * with_costs + REGION_SCORES * with_regions
        if score.target != unsuited
    }
    if data.schema.target.kind == "date":  # a date is no percentage of another
        del scores["mape"]
    return scores


def find_score(name: str | None, data: Dataset) -> Score:
    """The score of this name, or else the headline of a report: accuracy for classes and RMSE for numbers."""
    is_regression = data.schema.is_regression
    name = name or ("rmse" if is_regression else "accuracy")
    if name == "mape" and is_regression and (data.schema.target.kind == "date" or (data.target == 0).any()):
        raise UsageError("--score mape needs a target of amounts that are never 0; try --score mae")
    if not (score := scores_for(data).get(name)):
        needs, has = ("classes", "is numeric") if is_regression else ("a numeric target", "has classes")
        raise UsageError(f"--score {name} needs {needs}, and the target {has}")
    if score in COST_SCORES and data.costs is None:
        raise UsageError(f"--score {name} needs --costs")
    return score
