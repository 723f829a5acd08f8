"""The model, summary, class table and confusion matrix."""

import math
from typing import TYPE_CHECKING

from ibk.core.arrays import Floats, divide
from ibk.evaluation.performance import Performance
from ibk.report.sections import column_key, visible
from ibk.report.weka.numbers import aligned, grid_format, three_places, trimmed

if TYPE_CHECKING:
    from ibk.model.fit import Model

_CLASS_COLUMNS = {
    "TP Rate  ": "recall",
    "FP Rate  ": "fp_rate",
    "Precision  ": "precision",
    "Recall   ": "recall",
    "F-Measure  ": "f_measure",
    "MCC      ": "mcc",
    "ROC Area  ": "roc_area",
    "PRC Area  ": "prc_area",
}


def timing(what: str, seconds: float) -> str:
    """The line that says how long a step took."""
    return f"\nTime taken to {what}: {trimmed(seconds, 2)} seconds\n"


def model_text(model: "Model") -> str:
    """The section that describes the classifier."""
    options, k = model.options, model.fitted_params().get("k", model.options.k)
    weighted = {"inverse": "inverse-distance-weighted ", "similarity": "similarity-weighted "}.get(
        options.weighting, ""
    )
    window = f"using a maximum of {options.window} (windowed) training instances\n" if options.window else ""
    return (
        "\n=== Classifier model (full training set) ===\n\nIB1 instance-based classifier\n"
        f"using {k} {weighted}nearest neighbour(s) for classification\n{window}\n"
    )


def costs_text(costs: Floats) -> str:
    """The section that lists the cost matrix."""
    width, places = grid_format(costs)
    rows = ("".join(" " + aligned(cost, width, places) for cost in row) + "\n" for row in costs.tolist())
    return "\n=== Evaluation Cost Matrix ===\n\n" + "".join(rows)


def scores_text(title: str, scores: Performance, per_class: bool, relative: bool = True) -> str:
    """The summary and, for classes, the class table and confusion matrix. `relative` adds the relative errors."""
    text = f"\n=== {title} ===\n\n" + _summary(scores, relative)
    if scores.schema.is_regression:
        return text
    return text + (_class_table(scores) if per_class else "") + _confusion(scores)


def _summary(scores: Performance, relative: bool) -> str:
    figures = scores.summary

    def line(name: str, value: float, tail: str = "") -> str:
        return f"{name:<35}{aligned(value, 12, 4)}{tail}\n"

    def with_share(name: str, weight: float) -> str:
        return line(name, weight, f"     {aligned(divide(100 * weight, scores.instances), 12, 4)} %")

    text = ""
    if scores.instances > 0:
        if scores.schema.is_regression:
            text += line("Correlation coefficient", figures["correlation"])
        else:
            text += with_share("Correctly Classified Instances", figures["correct"])
            wrong = max(0, scores.confusion.sum() - figures["correct"])
            text += with_share("Incorrectly Classified Instances", wrong) + line(
                "Kappa statistic", figures["kappa"]
            )
        if "total_cost" in figures:
            text += line("Total Cost", figures["total_cost"]) + line("Average Cost", figures["average_cost"])
        text += line("Mean absolute error", figures["mae"]) + line("Root mean squared error", figures["rmse"])
        if relative:
            text += line("Relative absolute error", 100 * figures["rae"], " %")
            text += line("Root relative squared error", 100 * figures["rrse"], " %")
    if scores.unclassified > 0:
        text += with_share("UnClassified Instances", scores.unclassified)
    text += line("Total Number of Instances", scores.instances)
    return text + (
        line("Ignored Class Unknown Instances".ljust(43), scores.unlabelled) if scores.unlabelled > 0 else ""
    )


def _class_table(scores: Performance) -> str:
    def row(head: str, values: list[float], tail: str) -> str:
        cells = (
            three_places(value).ljust(len(title)) for title, value in zip(_CLASS_COLUMNS, values, strict=True)
        )
        return f"{head:<17}{''.join(cells)}{tail}\n"

    text = f"\n\n=== Detailed Accuracy By Class ===\n\n{'':17}{''.join(_CLASS_COLUMNS)}Class\n"
    for code, label in enumerate(scores.schema.classes):
        text += row(
            "", [scores.class_figures[name][code] for name in _CLASS_COLUMNS.values()], visible(label)
        )
    return text + row("Weighted Avg.", list(map(scores.weighted_average, _CLASS_COLUMNS.values())), "")


def _confusion(scores: Performance) -> str:
    labels = scores.schema.classes
    width, places = grid_format(scores.confusion, 1 + int(math.log(len(labels)) / math.log(26)))
    head = "".join(
        " " + column_key(code).rjust(width - 3 * bool(places)).ljust(width) for code in range(len(labels))
    )
    text = f"\n\n=== Confusion Matrix ===\n\n{head}   <-- classified as\n"
    for code, (label, counts) in enumerate(zip(labels, scores.confusion.tolist(), strict=True)):
        cells = "".join(" " + aligned(count, width, places) for count in counts)
        text += f"{cells} | {column_key(code).rjust(width)} = {visible(label)}\n"
    return text
