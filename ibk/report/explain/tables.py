"""Tables that the explanations of several models share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.evaluation.units import error_unit
from ibk.formats.cells import cell_values
from ibk.report.rows import row_columns, row_records, value_column
from ibk.report.sections import Column, Heading, TableSection

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation

MOST_LISTED = 10
WIDE = 25  # inputs


def is_wide(query: Dataset) -> bool:
    """Whether it has so many inputs that an explanation which lists them all would not fit a screen."""
    return len(query.schema.inputs) > WIDE


def neighbour_table(
    title: str, rows: Dataset, figures: Sequence[Column], remarks: Sequence[str]
) -> TableSection:
    """A table of training rows: the number and the target of each, and then the given columns."""
    target = rows.schema.target
    columns = [*row_columns(rows), value_column(target.name, target, rows.target), *figures]
    return TableSection.of_columns(title, columns, "; ".join(remarks))


def neighbour_records(rows: Dataset, **figures: Iterable[Any]) -> list[dict[str, Any]]:
    """Each row's number, ID and target, and then the given figures, for JSON and CSV."""
    return row_records(rows, target=cell_values(rows.schema.target, rows.target), **figures)


def class_table(
    explanation: "Explanation",
    title: str,
    heading: Heading,
    totals: Floats,
    codes: Iterable[int],
    remark: str,
) -> TableSection:
    """The given classes, each with its total and the probability that comes of it."""
    labels, probabilities = explanation.model.train.schema.classes, explanation.prediction.probabilities[0]
    headings = [Heading("Class"), heading, Heading("Probability", "decimal"), Heading("", "bar")]
    rows = [(labels[code], totals[code], probabilities[code], probabilities[code]) for code in codes]
    return TableSection(title, headings, rows, remark=remark)


def fitted_table(explanation: "Explanation", fitted: Floats) -> TableSection:
    """The classes with the largest fitted values, for a learner that fits a 0-or-1 indicator of each class."""
    largest = np.argsort(-fitted, kind="stable")[:MOST_LISTED]
    remark = "probabilities are shares of the fitted values above 0"
    return class_table(explanation, "Classes", Heading("Fitted", "decimal"), fitted, largest, remark)


def fitted_subject(explanation: "Explanation") -> str:
    """What a learner's sum stands for: the target, or the indicator of the predicted class."""
    target = explanation.model.train.schema.target
    if target.has_labels:
        return f"{target.name} = {explanation.predicted}"
    unit = error_unit(explanation.model.train.schema).name
    return f"{target.name}, in {unit} since 1970-01-01" if unit else target.name
