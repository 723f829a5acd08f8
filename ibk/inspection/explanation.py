"""One prediction with its reasons."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.distance.space import given_weights
from ibk.errors import DataError, UsageError, counted
from ibk.formats.cells import cell_values
from ibk.inspection.outliers import OutlierScore, outlier_score
from ibk.model.fit import Model
from ibk.options import ModelOptions


class Explanation(NamedTuple):
    """One prediction, and all that a report needs to show how it came about."""

    model: Model
    query: Dataset  # one row, as the learner sees it
    prediction: Prediction
    details: Any  # as the learner's `explain` gives them
    outlier_score: OutlierScore

    @property
    def predicted(self) -> Any:
        """The prediction as a label, a number or a date."""
        return cell_values(self.model.train.schema.target, self.prediction.values)[0]


def explain(model: Model, query: Dataset) -> Explanation:
    """Predicts a query of one row, and gathers the reasons."""
    seen = model.binned(query)
    reasons = model.learner.explain(seen)
    return Explanation(
        model,
        seen,
        model.predict(query),
        reasons,
        outlier_score(model.stored, model.search, seen.inputs),
    )


def on_inputs_of(query: Dataset, train: Dataset, options: ModelOptions) -> Model:
    """A model of only the inputs that a partial query has. As gaps, the others would favour the most average rows."""
    names = {attribute.name for attribute in query.schema.inputs}
    columns = [column for column, attribute in enumerate(train.schema.inputs) if attribute.name in names]
    narrowed = train.with_inputs(columns)
    if options.weights:
        weights = given_weights(train.schema, options)[columns].tolist()
        options = replace(
            options, weights=tuple(zip([each.name for each in narrowed.schema.inputs], weights, strict=True))
        )
    return Model(narrowed, options)


def numbered_row(data: Dataset, number: int) -> Dataset:
    """The row that has this number in its file, as a data set of one row."""
    place = np.flatnonzero(data.row_numbers == number)
    if not len(place):
        first, last = data.row_numbers[[0, -1]]
        held = counted(data.size, "row")
        if first < number < last:
            raise UsageError(
                f"--row: row {number} of {data.name} is empty, or is not among the rows that were kept"
            )
        if last != data.size:
            held = f"only rows from {first} to {last} here"
        raise UsageError(f"--row: there is no row {number} in {data.name}, which has {held}")
    return data.take(place)


def without_row(data: Dataset, number: int) -> Dataset:
    """The data set without the row that has this number in its file."""
    if data.size == 1:
        raise DataError(f"{data.name} has no other row to compare row {number} with")
    return data.take(np.flatnonzero(data.row_numbers != number))
