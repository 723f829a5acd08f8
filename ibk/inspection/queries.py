"""The row that a user asks about, and the training rows and inputs to compare it with."""

import re
from dataclasses import replace

import numpy as np

from ibk.core.dataset import Dataset
from ibk.distance.space import given_weights
from ibk.errors import DataError, UsageError, counted, note, quoted
from ibk.model.fit import Model
from ibk.options import ModelOptions


def named_row(data: Dataset, word: str) -> Dataset:
    """The row that has this number in its file, or else this ID, as a data set of one row.

    An ID that is also the number of another row can be written as COLUMN=ID.
    """
    column, has_ids = data.schema.id.name if data.schema.id else "", data.ids is not None
    identity = word.removeprefix(f"{column}=") if has_ids else word
    places = np.flatnonzero(data.ids == identity) if has_ids else np.empty(0, np.intp)
    if re.fullmatch("[0-9]{1,18}", word) and not (
        len(places) and (word[0] == "0" or int(word) not in data.row_numbers)
    ):
        row = _numbered_row(data, int(word))
        if len(places) and data.row_numbers[places[0]] != int(word):
            by_id = quoted(f"{column}={word}")
            note(f"--row {word} is the row of that number; for the one with that ID, give --row {by_id}")
        return row
    if not has_ids:
        raise UsageError(
            f"--row takes a number from 1, since {data.name} has no ID column; name one with --id"
        )
    if len(places) != 1:
        numbers = ", ".join(map(str, data.row_numbers[places[:6]]))
        problem = f"rows {numbers} all have" if len(places) else f"no row of {data.name} has"
        raise UsageError(f"--row: {problem} the {column} {quoted(identity)}; give the number of a row")
    return data.take(places)


def _numbered_row(data: Dataset, number: int) -> Dataset:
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


def row_title(row: Dataset) -> str:
    """What a report calls a data set of one row, such as 'Row 7 (Rome)'."""
    return f"Row {row.row_numbers[0]}" + ("" if row.ids is None else f" ({row.ids[0]})")


def without_row(data: Dataset, number: int) -> Dataset:
    """The data set without the row that has this number in its file."""
    if data.size == 1:
        raise DataError(f"{data.name} has no other row to compare row {number} with")
    return data.take(np.flatnonzero(data.row_numbers != number))


def on_inputs_of(query: Dataset, train: Dataset, options: ModelOptions) -> Model:
    """A model of only the inputs that a partial query has. Treating the others as missing would favour average rows."""
    return Model(*narrowed_to(query, train, options))


def narrowed_to(query: Dataset, train: Dataset, options: ModelOptions) -> tuple[Dataset, ModelOptions]:
    """The training rows with only the inputs that a query has, and the options with only those inputs' weights."""
    names = {attribute.name for attribute in query.schema.inputs}
    columns = [column for column, attribute in enumerate(train.schema.inputs) if attribute.name in names]
    narrowed = train.with_inputs(columns)
    if options.weights:
        weights = given_weights(train.schema, options)[columns].tolist()
        options = replace(
            options,
            weights=tuple(
                zip([each.column_names[0] for each in narrowed.schema.inputs], weights, strict=True)
            ),
        )
    return narrowed, options
