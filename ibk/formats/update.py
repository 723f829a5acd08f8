"""Adding a file's rows to a model's, so that the result is that of reading all the rows at once."""

from dataclasses import replace

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.columns import find_columns
from ibk.core.dataset import Attribute, Dataset
from ibk.errors import DataError, caution, error_at, quoted
from ibk.formats.columns.attributes import are_classes
from ibk.formats.columns.cautions import column_option
from ibk.formats.columns.labels import natural_key
from ibk.formats.columns.matching import match_columns, match_schema
from ibk.formats.columns.notation import DATES, NUMBERS
from ibk.formats.columns.numbers import is_code, readings
from ibk.formats.columns.parser import ColumnParser, ParsedColumn
from ibk.formats.columns.roles import identifies_rows
from ibk.formats.load import Path, whole_sheet
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.source import Source
from ibk.options import DataOptions

# The data options that settle, in an update, what the new rows have put in doubt.
CONFIRMING = ("task", "numeric", "nominal")


def with_rows_of(path: Path, train: Dataset, options: DataOptions, file_order: bool) -> Dataset:
    """The training data followed by the file's rows.

    It refuses where all the rows together would give a column another type or role than it has in `train`.
    """
    train = _with_task(train, options.task)
    schema = train.schema
    if schema.target.name not in schema.columns:  # an estimator gets y apart from X
        schema = schema._replace(columns=(*schema.columns, schema.target.name))
    with Source(path, options.encoding) as source:
        sheet = whole_sheet(source, options, schema)
        more = match_schema(sheet, schema, options, look_alikes=False)
        columns = match_columns(sheet, schema)
        if not more.has_label.any():
            raise DataError(
                f"{more.name}: no row has a value for {quoted(schema.target.name)}, so none can be added"
            )
        joined = train.followed_by(more)
        if options.task is None and not columns[schema.target.name].declared:
            _check_task(train, joined, more.name)

        _check_inputs(train, joined, sheet, columns, options, file_order)
    _caution_if_ids_repeat(train, joined)
    unordered = {name for name, column in columns.items() if not (column.declared or file_order)}
    return _in_natural_order(train, joined, unordered)


def _check_inputs(
    train: Dataset,
    joined: Dataset,
    sheet: Sheet,
    columns: dict[str, Column],
    options: DataOptions,
    file_order: bool,
) -> None:
    """Refuses new rows that would change how an input is read, unless an option confirms the old reading."""
    schema = train.schema
    named = find_columns((*options.numeric, *options.nominal), schema.columns, "--numeric or --nominal")
    confirmed = {schema.columns[index] for index in named}
    parser = ColumnParser(sheet, options, (*schema.missing, *options.missing), training=schema)
    for index, attribute in enumerate(schema.inputs):
        if (
            attribute.is_compound
            or attribute.name in confirmed
            or (column := columns[attribute.name]).declared
        ):
            continue
        change = None
        if attribute.kind == "numeric" and not attribute.binning and not file_order:
            if code := parser.first_code(column):
                change = f"codes such as {quoted(code)} make it labels"
        elif attribute.kind == "nominal":
            if _becomes_id(train, joined, index):
                change = "it only identifies rows"
            elif _codes_become_numbers(attribute, joined.schema.inputs[index]):
                change = "its codes are numbers"
        if change:
            flag = "--nominal" if attribute.has_labels else "--numeric"
            remedy = f"train on all the rows, or give {column_option(flag, [attribute])} to keep it as it is"
            raise sheet.error(f"with the new rows {change}; {remedy}", column)
    for attribute in (*schema.inputs, schema.target):
        notation, given = (DATES, options.dates) if attribute.kind == "date" else (NUMBERS, options.decimal)
        if attribute.has_labels or attribute.spelling not in notation.styles or given:
            continue
        if (column := columns[attribute.name]).declared:
            continue
        style = parser.values(column, notation, attribute).attribute.spelling
        if style not in ("", attribute.spelling):
            raise sheet.error(
                f"the earlier rows were read as with {notation.flag} {attribute.spelling}, and these are not; "
                f"train on all the rows, or give {notation.flag} {style} if both readings are right",
                column,
            )


def _codes_become_numbers(before: Attribute, after: Attribute) -> bool:
    """Whether labels such as 007 are joined by a number such as 1.5, which shows that they were numbers too."""
    if not any(map(is_code, before.labels)) or not all(label.isdigit() for label in before.labels):
        return False
    return all(map(readings, after.labels)) and not all(label.lstrip("+").isdigit() for label in after.labels)


def _label_numbers(attribute: Attribute) -> Floats | None:
    """The value of each label, if all are numbers."""
    found = [{} if is_code(label) else readings(label) for label in attribute.labels]
    return np.array([next(iter(each.values())) for each in found]) if all(found) else None


def _with_task(train: Dataset, task: str | None) -> Dataset:
    """The training data, with its target turned into classes or numbers if --task asks for that."""
    target = train.schema.target
    if task is None or (task == "classify") == target.has_labels:
        return train
    if task == "classify":
        texts = Texts.of_numbers(train.target)
        target, values = target._replace(kind="nominal", labels=tuple(texts.cells)), texts.codes.astype(float)
    elif (numbers := _label_numbers(target)) is not None:
        target, values = target._replace(kind="numeric", labels=()), numbers[train.codes]
    else:
        raise error_at(
            train.name, f"--task regress needs numbers, and the model's {quoted(target.name)} holds labels"
        )
    return replace(train, schema=train.schema._replace(target=target), target=values)


def _guessed_task(data: Dataset) -> str | None:
    """What a file of these rows would be taken for, if its target holds numbers."""
    target, values = data.schema.target, data.target[data.has_label]
    if target.kind == "nominal" and (numbers := _label_numbers(target)) is not None:
        values = numbers[values.astype(np.intp)]
    elif target.kind != "numeric":
        return None
    return "classify" if are_classes(*np.unique(values, return_counts=True)) else "regress"


def _check_task(train: Dataset, joined: Dataset, source: str) -> None:
    """Refuses new rows that would change the task, or the bins of the target."""
    target = train.schema.target
    if target.cuts is not None:
        problem = f"the bins of {quoted(target.name)} were cut on the earlier rows alone"
        raise error_at(
            source, f"{problem}; train on all the rows, or give --task classify to keep these bins"
        )
    task = "classify" if target.has_labels else "regress"
    if _guessed_task(train) == task and _guessed_task(joined) not in (task, None):
        held, seems = ("classes", "amounts") if target.has_labels else ("amounts", "classes")
        problem = (
            f"the model takes {quoted(target.name)} as {held}, but with the new rows it looks like {seems}"
        )
        raise error_at(source, f"{problem}; give --task regress or --task classify")


def _becomes_id(train: Dataset, joined: Dataset, index: int) -> bool:
    """Whether an input would be taken for an ID with the new rows, and was not without them."""
    before, after = (
        identifies_rows(ParsedColumn(data.schema.inputs[index], data.inputs[:, index]))
        for data in (train, joined)
    )
    return after and not before and len(train.schema.inputs) > 1


def _caution_if_ids_repeat(train: Dataset, joined: Dataset) -> None:
    if train.ids is None or joined.ids is None or not train.schema.id:
        return
    before, after = ([name for name in ids.tolist() if name] for ids in (train.ids, joined.ids))
    if len(set(before)) == len(before) and len(set(after)) < len(after):
        name = quoted(train.schema.id.name)
        caution(
            f"{name} now repeats; it stays the ID, as it would in training on all the rows "
            f"with {column_option('--id', [train.schema.id])}"
        )


def _in_natural_order(train: Dataset, joined: Dataset, names: set[str]) -> Dataset:
    """The joined data, with the new labels of the named columns sorted in among the old."""

    def ordered(old: Attribute, new: Attribute, values: Floats) -> ParsedColumn:
        if (
            old.name not in names
            or old.is_compound
            or old.labels == new.labels
            or list(old.labels) != sorted(old.labels, key=natural_key)
        ):
            return ParsedColumn(new, values)
        codes = {label: code for code, label in enumerate(sorted(new.labels, key=natural_key))}
        return ParsedColumn(
            new._replace(labels=tuple(codes)),
            ParsedColumn(new, values).recoded([codes[label] for label in new.labels]),
        )

    inputs = list(map(ordered, train.schema.inputs, joined.schema.inputs, joined.inputs.T))
    target = ordered(train.schema.target, joined.schema.target, joined.target)
    schema = joined.schema._replace(inputs=tuple(each.attribute for each in inputs), target=target.attribute)
    matrix = (
        joined.inputs
        if schema.inputs == joined.schema.inputs
        else np.column_stack([each.values for each in inputs])
    )
    return replace(joined, schema=schema, inputs=matrix, target=target.values)
