"""A file's own rows as a table to write, for `write_table`."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import compress, islice

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes, nearest_places
from ibk.core.dataset import Attribute
from ibk.errors import Note, note, quoted
from ibk.formats.columns.labels import clean_label
from ibk.formats.columns.numbers import starts_whole
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.columns.roles import named_columns, typed_table
from ibk.formats.load import Path, whole_sheet
from ibk.formats.optional_target import table_with_optional_target
from ibk.formats.output_column import OutputColumn, OutputTable
from ibk.formats.recognition import file_format
from ibk.formats.registry import FORMATS
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.source import Source
from ibk.formats.write import found_target
from ibk.options import DataOptions
from ibk.preprocessing.binning import bin_codes, learn_bins


class OriginalFile:
    """A file that is open for its rows to be written back, with every cell that no option changes as it was."""

    def __init__(self, source: Source, options: DataOptions, needs_target: bool = True) -> None:
        """Unless it `needs_target`, a column is the target only where something says so."""
        self._source, self._options = source, options
        self._sheet = whole_sheet(source, options)
        self.format = file_format(source, options)
        if needs_target:
            self.table = typed_table(self._sheet, options)
        else:
            self.table = table_with_optional_target(self._sheet, options, self.format)
        self._target = next((f.attribute.name for f in self.table.fields if f.role == "target"), None)
        self._target_was_named = needs_target and (
            options.target is not None or self._sheet.target is not None
        )

    @classmethod
    @contextmanager
    def opened(cls, path: Path, options: DataOptions, needs_target: bool = True) -> Iterator["OriginalFile"]:
        """The file at the path, kept open because the text of its cells is read on demand."""
        with Source(path, options.encoding) as source:
            yield cls(source, options, needs_target)

    def converted(self, kind: str = "csv") -> OutputTable:
        """Every row, with the options applied. Ignored columns are left out, and bins are cut on all rows.

        `kind` is the format that will be written, if known, since some need less of the file's text.
        """
        bins = {}
        if any(field.attribute.binning for field in self.table.fields):
            bins = {each.name: each for each in learn_bins(self.table.dataset().labelled()).values()}
            note("the bins were learned from every row, so cross-validating the new file can flatter them")
        outputs = []
        for (attribute, values, role), (column, verbatim) in zip(
            self.table.fields, self._columns(), strict=True
        ):
            if (values := column.numbers if values is None and role == "input" else values) is None:
                continue
            if attribute.name in bins:
                attribute, values = bins[attribute.name], bin_codes(bins[attribute.name], values)
            output = self._output(attribute, values, column, verbatim, FORMATS[kind].is_text)
            if attribute.cuts is not None or self._is_respelled(attribute):
                output = output._replace(written=None, originals={})
            outputs.append(self._marks_replaced(output))
        return self._table(outputs, moves_target=True)

    def rows(self, numbers: Ints | None = None) -> OutputTable:
        """The rows that have these numbers, or all, with a column for each of `table.fields` as the file has it."""
        parser, outputs = ColumnParser(self._sheet, self._options, ()), []
        for (attribute, values, _), (column, verbatim) in zip(
            self.table.fields, self._columns(), strict=True
        ):
            if values is None or attribute.cuts is not None or (column.declared and self._options.missing):
                column.fault = None  # a column that is only copied need not be usable
                as_text = (
                    values is None
                    and not column.declared
                    and (column.numbers is None or column.may_hold_codes)
                )
                attribute, values = (
                    parser.labels(column, verbatim=True) if as_text else parser.infer(column, codes=False)
                )
            outputs.append(self._output(attribute, values, column, verbatim))
        table = self._table(outputs, moves_target=self._target_was_named)
        if numbers is None:
            return table
        rows = np.searchsorted(self._sheet.numbered_rows(), numbers)
        columns = [column.take(rows) for column in table.columns]
        return table._replace(columns=columns, weights=self.table.weights[rows], row_numbers=None)

    def with_cells(self, cells: Iterable[tuple[Attribute, Ints, Floats]]) -> OutputTable:
        """All the rows, with new values in some cells. Those are given by input, as positions of rows and values.

        Where numbers are written with units, as in 12%, $4.99 or 10:30:00, a new one is the nearest that is there.
        """
        table = self.rows()
        columns = list(table.columns)
        for attribute, rows, values in cells:
            column = columns[attribute.position - 1]
            if attribute.has_labels:  # a mark of --missing is one more label here
                codes = {label: code for code, label in enumerate(column.attribute.labels)}
                values = np.array([codes.get(label, np.nan) for label in attribute.labels])[
                    label_codes(values)
                ]
            elif _has_units(column):
                known = np.unique(np.delete(column.values, rows))
                values = known[nearest_places(known, values)]
            columns[attribute.position - 1] = column.with_values(rows, values)
        return table._replace(columns=columns, header=self._sheet.has_header)

    def _columns(self) -> Iterator[tuple[Column, Column]]:
        """Each column, paired with one that has its exact text. For that, some files must be read again."""
        exact = self._sheet
        exact.require_cells(len(exact.columns) * exact.is_sparse)
        if self.format == "arff" or (self.format == "csv" and self._has_padded_cells()):
            entry = FORMATS[self.format]
            read = entry.load(entry.reader)
            # The first reading gave the notes.
            with warnings.catch_warnings(action="ignore", category=Note):
                exact = Sheet.join(list(read(self._source, self._options, None, verbatim=True)))
                named_columns(exact)
        return zip(named_columns(self._sheet)[0], named_columns(exact)[0], strict=True)

    def _has_padded_cells(self) -> bool:
        """Whether a cell of the CSV file may start with a space, or a name end with one."""
        delimiter = self._sheet.delimiter
        for block in self._source.blocks():
            if any(edge in "\n" + block.text for edge in (f"{delimiter} ", "\n ", f" {delimiter}", " \n")):
                return True
        return False

    def _output(
        self, attribute: Attribute, values: Floats, column: Column, verbatim: Column, for_text: bool = True
    ) -> OutputColumn:
        """A column to write, with its text unless it holds typed values whose text would say no more."""
        title = verbatim.title if self._sheet.has_header else None
        are_fractions = (
            attribute.kind == "numeric" and column.numbers is not None and not starts_whole(values)
        )
        needs_text = for_text or self.format != "csv" or not are_fractions
        written = verbatim.texts if verbatim.was_text and needs_text else None
        return OutputColumn(
            attribute, values, title, written, column.gap or "?", self.format, column.originals()
        )

    def _is_respelled(self, attribute: Attribute) -> bool:
        """Whether an option says how to read the column, which the new file must not need."""
        if self.format == "arff":
            return False
        return attribute.spelling in (self._options.decimal, self._options.dates)

    def _marks_replaced(self, output: OutputColumn) -> OutputColumn:
        """The column with ? in place of the marks that --missing names."""
        if not (output.written and self._options.missing):
            return output
        cells, codes = output.written
        is_blank = np.array([*(not clean_label(cell) for cell in cells), False])[codes]
        return output._replace(written=Texts(cells, np.where(np.isnan(output.values) & ~is_blank, -1, codes)))

    def _table(self, outputs: list[OutputColumn], moves_target: bool) -> OutputTable:
        """A table of the columns. `moves_target` puts that last if a reader would take another column for it."""
        relation = os.path.basename(self.table.name).partition(".")[0] or "data"
        table = OutputTable(outputs, True, relation, self.table.weights, self._sheet.row_numbers)
        if self._target is None:
            return table
        if moves_target and self._target not in (found_target(table), outputs[-1].attribute.name):
            note(f"the target {quoted(self._target)} is written as the last column")
            table = table._replace(
                columns=sorted(outputs, key=lambda each: each.attribute.name == self._target)
            )
        is_hidden = self._target_was_named and found_target(table) != self._target
        return table._replace(target=self._target) if is_hidden else table


def _has_units(column: OutputColumn) -> bool:
    """Whether the first of the column's numbers are written with more than digits, signs and separators."""
    cells = compress(column.written.cells, ~np.isnan(column.cell_values())) if column.written else ()
    return any(re.search(r"[^-+−\d\s.,'eE]", cell) for cell in islice(cells, 100))
