"""One prediction with its reasons."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.errors import DataError, UsageError, counted
from ibk.formats.cells import cell_values
from ibk.learners.account import Remoteness, remoteness
from ibk.model.fit import Model
from ibk.model.steps import given_weights
from ibk.options import ModelOptions


class Explanation(NamedTuple):
    model: Model
    query: Dataset  # one row, as the learner sees it
    prediction: Prediction
    account: Any  # the learner's own
    remoteness: Remoteness

    @property
    def predicted(self) -> Any:
        """A label, a number or a date."""
        return cell_values(self.model.train.schema.target, self.prediction.values)[0]


def explain(model: Model, query: Dataset) -> Explanation:
    seen = model.binned(query)
    reasons = model.learner.account(seen)
    return Explanation(
        model,
        seen,
        model.predict(query),
        reasons,
        remoteness(model.learner.train, model.learner.search, seen.inputs),
    )


def on_inputs_of(query: Dataset, train: Dataset, options: ModelOptions) -> Model:
    """A model of only the inputs that a partial query has. As gaps, the others would favour the most average rows."""
    names = {attribute.name for attribute in query.schema.inputs}
    columns = [column for column, attribute in enumerate(train.schema.inputs) if attribute.name in names]
    inputs = tuple(train.schema.inputs[column] for column in columns)
    if options.weights:
        weights = given_weights(train.schema, options)[columns].tolist()
        options = replace(options, weights=tuple(zip([each.name for each in inputs], weights, strict=True)))
    schema = train.schema._replace(inputs=inputs)
    return Model(replace(train, schema=schema, inputs=train.inputs.take(columns, axis=1)), options)


def numbered_row(data: Dataset, number: int) -> Dataset:
    place = np.flatnonzero(data.numbers == number)
    if not len(place):
        first, last = data.numbers[[0, -1]]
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
    if data.size == 1:
        raise DataError(f"{data.name} has no other row to compare row {number} with")
    return data.take(np.flatnonzero(data.numbers != number))
