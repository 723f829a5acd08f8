"""Reading a test file's columns as the training file's: matched by name, and with the same types."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.columns import name_key
from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.errors import counted, error_at, listed, note, quoted
from ibk.formats.columns.attributes import ordinal_codes
from ibk.formats.columns.labels import look_alike_key
from ibk.formats.columns.notation import DATES, NUMBERS
from ibk.formats.columns.numbers import is_missing_mark, readings
from ibk.formats.columns.parser import ColumnParser, ParsedColumn
from ibk.formats.columns.roles import named_columns
from ibk.formats.sheet import Column, Sheet
from ibk.formats.table import row_names, stack_columns
from ibk.options import DataOptions
from ibk.preprocessing.binning import bin_codes


def match_schema(
    sheet: Sheet, schema: Schema, options: DataOptions, first_row: int = 1, look_alikes: bool = True
) -> Dataset:
    """The sheet's rows as a Dataset with the training schema's columns and types.

    Labels that training lacks are added after its own, so that the codes of the two agree. With `look_alikes`,
    one that differs from a training label only in case or punctuation is taken as that label.
    """
    found = match_columns(sheet, schema)
    parser = ColumnParser(sheet, options, (*schema.missing, *options.missing), training=schema)
    if sheet.is_sparse:
        sheet.require_cells(len(schema.inputs))
    matched = set(map(id, found.values()))
    extra = {column.name: column for column in sheet.columns if id(column) not in matched}
    if extra or schema.has_compounds:
        from ibk.formats.columns.compounds import check_lengths, read_compound

        check_lengths(sheet, schema.inputs, extra)
    inputs = [
        read_compound(sheet, parser, found, attribute, extra)
        if attribute.components
        else _read(sheet, parser, found[attribute.name], attribute, look_alikes)
        for attribute in schema.inputs
    ]
    target, actual = schema.target, np.full(sheet.size, np.nan)
    if target.name in found:
        target, actual = _read(sheet, parser, found[target.name], target, look_alikes)
    ids = (
        row_names(*parser.labels(found[schema.id.name], verbatim=True))
        if schema.id and schema.id.name in found
        else None
    )
    return Dataset(
        sheet.name,
        schema._replace(inputs=tuple(attribute for attribute, _ in inputs), target=target),
        stack_columns([values for _, values in inputs], sheet.size),
        actual,
        sheet.row_weights(),
        sheet.numbered_rows(first_row),
        ids,
    )


def match_columns(sheet: Sheet, schema: Schema) -> dict[str, Column]:
    """The test column for each training name that has one."""
    inputs = [name for attribute in schema.inputs for name in attribute.column_names]
    layouts = [list(schema.columns), [name for name in schema.columns if name != schema.target.name], inputs]
    as_written = sheet.columns
    columns, _ = named_columns(sheet)
    if sheet.has_header:
        exact = {column.name: column for column in columns}
        trained = set(schema.columns)
        loose = {_loose(column.name): column for column in columns if column.name not in trained}
        found = {
            name: column for name in schema.columns if (column := exact.get(name) or loose.get(_loose(name)))
        }
        absent = [name for each in schema.inputs for name in _lacking(each, found)]
        if not absent:
            return found
        if schema.has_header:
            lack = f"it lacks {counted(len(absent), 'training column')}, {listed(absent)}"
            raise error_at(sheet.name, f"{lack}; its columns are {listed(exact)}")
    # An empty column keeps its place here, unless it is only a trailing delimiter.
    for candidates in (as_written, columns):
        for names in layouts:
            if len(names) == len(candidates):
                return dict(zip(names, candidates, strict=True))
    problem = f"it has {counted(len(columns), 'column')}, and training has {len(schema.columns)}"
    raise error_at(sheet.name, problem + "; give both files a header, so that columns can be matched by name")


def _lacking(attribute: Attribute, found: Collection[str]) -> list[str]:
    """The columns of an input that were not found. A series may lack its last steps."""
    absent = [name for name in attribute.column_names if name not in found]
    present = len(attribute.components) - len(absent)
    ends_early = attribute.kind == "series" and attribute.components[present:] == tuple(absent)
    return [] if ends_early and present else absent


def shared_inputs(sheet: Sheet, schema: Schema) -> Schema:
    """The schema without the inputs that the sheet's header lacks. One that names none of them changes nothing."""
    names = {_loose(column.name) for column in named_columns(sheet)[0]}
    shared = tuple(attribute for attribute in schema.inputs if _loose(attribute.column_names[0]) in names)
    if not (sheet.has_header and schema.has_header and 0 < len(shared) < len(schema.inputs)):
        return schema
    absent = listed(attribute.name for attribute in schema.inputs if attribute not in shared)
    note(f"{sheet.name} lacks {absent}, so rows are compared by the other inputs alone")
    return schema._replace(inputs=shared)


def _loose(name: str) -> str:
    """A column's name without regard to case, underscores, hyphens or NumPy's leading #."""
    return name_key(name.removeprefix("# ").replace("_", " ").replace("-", " "))


def _read(
    sheet: Sheet, parser: ColumnParser, column: Column, trained: Attribute, look_alikes: bool
) -> tuple[Attribute, Floats]:
    """A test column's attribute and values, read with the type that it had in training."""
    if trained.kind == "text":
        attribute, values = parser.text(column)
        return trained._replace(labels=attribute.labels), values
    if not trained.has_labels:
        return trained, parser.values(column, DATES if trained.kind == "date" else NUMBERS, trained).values
    if trained.cuts is not None and not set(column.texts.cells) & set(trained.labels):
        return trained, bin_codes(trained, parser.infer(column, codes=False).values)
    numeric = all(map(readings, trained.labels[:30])) and not any(map(is_missing_mark, trained.labels))
    as_training = not (look_alikes or numeric or column.gap or trained.spelling)
    typed = (
        parser.labels(column, verbatim=True)
        if as_training and column.numbers is None
        else parser.labels(column, numeric, trained)
    )
    if trained.kind == "ordinal":
        return trained, ordinal_codes(sheet, column, typed, trained.labels)
    return _match_labels(typed, trained, f"{sheet.name}, column {quoted(column.name)}", look_alikes)


def _match_labels(
    typed: ParsedColumn, trained: Attribute, place: str, look_alikes: bool
) -> tuple[Attribute, Floats]:
    """The trained attribute with any new labels added, and the column's values in its codes."""
    codes = {label: code for code, label in enumerate(trained.labels)}
    used = [
        typed.attribute.labels[code] for code in np.unique(typed.values[~np.isnan(typed.values)]).astype(int)
    ]
    new = [label for label in used if label not in codes]
    if new and look_alikes:
        alike = defaultdict(list)
        for label in trained.labels:
            alike[look_alike_key(label)].append(label)
        twins = {label: found[0] for label in new if len(found := alike[look_alike_key(label)]) == 1}
        if twins:
            note(f"{place}: {listed(twins)} taken as training's {listed(twins.values())}")
        codes |= {label: codes[twin] for label, twin in twins.items()}
        new = [label for label in new if label not in twins]
    if new:
        note(f"{place}: training has no {listed(new)}" + ", so nothing matches there" * look_alikes)
        codes |= {label: code for code, label in enumerate(new, len(trained.labels))}
    values = typed.recoded([codes.get(label, -1) for label in typed.attribute.labels])
    return trained._replace(labels=(*trained.labels, *new)), values
