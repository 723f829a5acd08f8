"""Typing a file as WEKA does: every column is used, and nothing is guessed."""

from collections.abc import Sequence

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.errors import UsageError, quoted
from ibk.formats.columns.numbers import is_missing_mark
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.columns.roles import named_columns
from ibk.formats.load import whole_sheet
from ibk.formats.source import Source
from ibk.formats.table import TypedColumn, TypedTable
from ibk.options import DataOptions

WEKA_READING = DataOptions(delimiter=",", header_row=1, footer_rows=0, decimal="point")


def read_as_weka(path: str, target: str) -> Dataset:
    """A file as a Dataset. `target` is the value of WEKA's -c: first, last or a number from 1."""
    with Source(path) as source:
        sheet = whole_sheet(source, WEKA_READING)
        columns, _ = named_columns(sheet)
        position = {"first": 1, "last": len(columns)}.get(target, int(target) if target.isdecimal() else 0)
        if not 1 <= position <= len(columns):
            raise UsageError(
                f"-c takes first, last or a number from 1 to {len(columns)}, not {quoted(target)}"
            )
        if len(columns) < 2:
            raise sheet.error("it is the only column, and a class needs inputs", columns[0])
        parser = ColumnParser(sheet, WEKA_READING, (), file_order=True)
        fields = []
        for place, column in enumerate(columns, 1):
            if column.declared and column.declared.kind == "text":
                raise sheet.error(
                    "IBk cannot use string or relational attributes; `ibk classify` sets them aside", column
                )
            if column.declared and column.declared.kind == "date" and place == position:
                raise sheet.error("IBk cannot predict dates; `ibk classify` can", column)
            if column.declared:
                attribute, values = parser.infer(column)
            elif column.numbers is not None and not _has_words(column.texts.cells, column.numbers):
                attribute, values = parser.values(column)
            else:
                column.numbers = None
                attribute, values = parser.labels(column)
            fields.append(
                TypedColumn(
                    attribute._replace(position=place), values, "target" if place == position else "input"
                )
            )
    return TypedTable(
        sheet.name, fields, np.ones(sheet.size) if sheet.weights is None else sheet.weights
    ).dataset()


def _has_words(cells: Sequence[str], numbers: Floats) -> bool:
    """Whether a column of numbers has marks such as NA or null, which to WEKA are labels."""
    return bool(np.isnan(numbers).any()) and any(
        is_missing_mark(cell) and cell not in ("", "?", "NaN") for cell in cells
    )
