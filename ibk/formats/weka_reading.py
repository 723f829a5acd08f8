"""Reading a file as WEKA's loaders do: every column is used, and nothing is guessed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from ibk.core.dataset import Attribute, Dataset, Schema
from ibk.errors import UsageError, error_at, quoted
from ibk.formats.arff.values import BadValue, Converter
from ibk.formats.arguments import remedies_through_convert
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.columns.roles import named_columns
from ibk.formats.load import joined_sheet, whole_sheet
from ibk.formats.recognition import file_format
from ibk.formats.registry import suffix_of
from ibk.formats.sheet import Column, Sheet
from ibk.formats.source import Source
from ibk.formats.table import TypedColumn, TypedTable
from ibk.options import DataOptions

_PLAIN_TABLE = DataOptions(delimiter=",", header_row=1, footer_rows=0, decimal="point")
# Read as CSV, these would lose their first row to the header.
_REFUSED = {
    "data": "WEKA reads a .data file only with the C4.5 .names file that declares its columns",
    "m": "ibk weka does not read MATLAB's text",
}


def read_as_weka(path: str, target: str | None) -> Dataset:
    """A file as a Dataset. `target` is the value of WEKA's -c: first, last or a number from 1."""
    with _weka_sheet(path, None) as sheet:
        columns, _ = named_columns(sheet)
        sheet.require_cells(len(columns) * sheet.is_sparse)
        names = [column.name for column in columns]
        target = target or (str(names.index(sheet.target) + 1) if sheet.target in names else "last")
        position = {"first": 1, "last": len(columns)}.get(target, int(target) if target.isdecimal() else 0)
        if not 1 <= position <= len(columns):
            raise UsageError(
                f"-c takes first, last or a number from 1 to {len(columns)}, not {quoted(target)}"
            )
        if len(columns) < 2:
            remedy = "; WEKA needs commas, which `ibk convert` writes" * bool(re.search("[;\t|]", names[0]))
            raise sheet.error(f"it is the only column, and a class needs inputs{remedy}", columns[0])
        parser = ColumnParser(sheet, _PLAIN_TABLE, (), file_order=True)
        fields = []
        for place, column in enumerate(columns, 1):
            if column.declared and column.declared.kind == "text":
                raise sheet.error(
                    "IBk cannot use string or relational attributes; `ibk classify` sets them aside", column
                )
            if column.declared and column.declared.kind == "date" and place == position:
                raise sheet.error("IBk cannot predict dates; `ibk classify` can", column)
            attribute, values = parser.infer(column if column.declared else _declared(column, None))
            role = "target" if place == position else "input"
            fields.append(TypedColumn(attribute._replace(position=place), values, role))
    return TypedTable(sheet.name, fields, sheet.row_weights()).dataset()


def read_test_as_weka(path: str, schema: Schema) -> Dataset:
    """A file as rows to predict, matched to the training schema."""
    from ibk.formats.columns.matching import match_schema

    trained = {attribute.name: attribute for attribute in (*schema.inputs, schema.target)}
    with _weka_sheet(path, schema) as sheet:
        columns = [
            _declared(column, trained[column.name])
            if column.name in trained and not column.declared
            else column
            for column in sheet.columns
        ]
        return match_schema(sheet._replace(columns=columns), schema, _PLAIN_TABLE)


@contextmanager
def _weka_sheet(path: str, training: Schema | None) -> Iterator[Sheet]:
    """The file's columns as WEKA's loader lists them. As in Java, bytes that are not UTF-8 become U+FFFD."""
    with (
        remedies_through_convert(path, "[a-z]+", "since ibk weka has no such option"),
        Source(path, errors="replace") as source,
    ):
        if source.starts_with(b"\xff\xfe", b"\xfe\xff"):
            raise error_at(source.name, "this is not UTF-8 text; give --encoding utf-16")
        kind, suffix = file_format(source, None, training), suffix_of(source.inner_name)
        if kind == "csv" or (suffix == "csv" and kind == "orange"):
            from ibk.formats.delimited.reader import read_delimited

            if suffix in _REFUSED:
                raise error_at(source.name, f"{_REFUSED[suffix]}; write it as ARFF with `ibk convert`")
            yield joined_sheet(source, read_delimited(source, _PLAIN_TABLE, training, verbatim=True))
            return
        sheet = whole_sheet(source, _PLAIN_TABLE if kind == "xlsx" else DataOptions(), training)
        columns = [column for column in sheet.columns if column.name not in sheet.unused]
        if kind == "libsvm":
            columns = [*columns[1:], _sparse_class(columns[0], suffix, training)]
        yield sheet._replace(columns=columns, target=None if kind in ("arff", "weka-json") else sheet.target)


def _sparse_class(column: Column, suffix: str, training: Schema | None) -> Column:
    """The labels of sparse rows. WEKA takes them as numbers, except +1 and −1 in SVMlight's .dat files."""
    signs = column.numbers is not None and np.isin(column.numbers, (1, -1)).all()
    if not (signs and (training.classes == ("+1", "-1") if training else suffix == "dat")):
        return column
    texts = column.texts._replace(cells=("+1", "-1"), codes=(np.asarray(column.numbers) < 0).astype(np.intp))
    return Column(column.name, texts=lambda: texts, declared=Attribute(column.name, "nominal"))


def _declared(column: Column, trained: Attribute | None) -> Column:
    """An untyped column as numbers if every cell is one, and otherwise as labels, which are not even trimmed."""
    if trained and not trained.has_labels:
        return column
    if not trained and column.numbers is not None and not np.isnan(column.numbers).any():
        return Column(column.name, column.numbers, declared=Attribute(column.name))
    texts = column.texts.with_gaps_as(column.gap) if column.gap else column.texts
    texts = texts.recoded([cell for cell in texts.in_order() if cell.strip() and cell != "?"])
    if not trained:
        with suppress(BadValue):  # Java's numbers, as in ARFF; NA and null are labels
            numbers = Converter(Attribute(column.name)).values(texts.cells)
            return Column(column.name, texts.spread(numbers), declared=Attribute(column.name))
    return Column(column.name, texts=lambda: texts, declared=Attribute(column.name, "nominal"))
