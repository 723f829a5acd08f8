"""Writing a file's rows back as ARFF or CSV."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Attribute
from ibk.errors import UsageError, caution, listed, note, quoted
from ibk.formats.arff.reader import read_arff
from ibk.formats.arff.writer import write_arff
from ibk.formats.columns.choices import default_target
from ibk.formats.columns.labels import clean_label, defuse
from ibk.formats.columns.numbers import readings
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.columns.roles import named_columns, typed_table
from ibk.formats.delimited.quoting import NA
from ibk.formats.delimited.writer import write_cells
from ibk.formats.load import Path, file_format, whole_sheet
from ibk.formats.output import named_format
from ibk.formats.output_column import OutputColumn
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.source import Source
from ibk.options import DataOptions
from ibk.preprocessing.binning import bin_codes, learn_bins

FORMATS = ("arff", "csv")


def output_format(path: str, otherwise: str | None = None) -> str:
    """`arff` or `csv`, as the name of the output says; for a name that does not, `otherwise`."""
    kind = named_format(path) or otherwise or ("csv" if path == "-" else None)
    if kind not in FORMATS:
        raise UsageError(f"ibk writes ARFF and CSV; end the name {path} in .arff or .csv")
    return kind


class OriginalFile:
    """A file that is open for its rows to be written back, with every cell that no option changes as it was."""

    def __init__(self, source: Source, options: DataOptions) -> None:
        self._source, self._options = source, options
        self._sheet = whole_sheet(source, options)
        self.table = typed_table(self._sheet, options)
        self.format = file_format(source)
        self._target_was_named = options.target is not None or self._sheet.target is not None
        self._target = next(field.attribute.name for field in self.table.fields if field.role == "target")

    @classmethod
    @contextmanager
    def opened(cls, path: Path, options: DataOptions) -> Iterator["OriginalFile"]:
        """The file at the path, kept open because the text of its cells is read on demand."""
        with Source(path, options.encoding) as source:
            yield cls(source, options)

    def write_converted(self, file: TextIO, kind: str) -> None:
        """Writes every row, with the options applied. Ignored columns are left out, and bins are cut on all rows."""
        bins = {}
        if any(field.attribute.binning for field in self.table.fields):
            bins = {each.name: each for each in learn_bins(self.table.dataset().labelled()).values()}
            note("the bins were learned from every row, so cross-validating the new file can flatter them")
        outputs = []
        for (attribute, values, _), (column, written) in zip(
            self.table.fields, self._columns(kind), strict=True
        ):
            if values is None:
                continue
            if attribute.name in bins:
                attribute, values = bins[attribute.name], bin_codes(bins[attribute.name], values)
            if attribute.cuts is not None or self._is_respelled(attribute):
                written = None
            outputs.append(
                self._marks_replaced(
                    OutputColumn(attribute, column.title, values, written, column.gap or "?")
                )
            )
        self._write(file, kind, self._with_target_found(outputs), self.table.weights, self._sheet.row_numbers)

    def write_rows(self, file: TextIO, kind: str, numbers: Ints) -> None:
        """Writes the rows that have these numbers, with every column as it stands."""
        rows = np.searchsorted(self._sheet.numbered_rows(), numbers)
        parser, outputs = ColumnParser(self._sheet, self._options, ()), []
        for (attribute, values, _), (column, written) in zip(
            self.table.fields, self._columns(kind), strict=True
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
            outputs.append(
                OutputColumn(attribute, column.title, values, written, column.gap or "?").take(rows)
            )
        if self._target_was_named:
            outputs = self._with_target_found(outputs)
        self._write(file, kind, outputs, self.table.weights[rows], None)

    def _columns(self, kind: str) -> Iterator[tuple[Column, Texts | None]]:
        """Each column with its text, unless it holds typed values whose text would say no more."""
        columns = named_columns(self._sheet)[0]
        texts = (
            Sheet.join(list(read_arff(self._source, verbatim=True))).columns
            if self.format == "arff"
            else columns
        )
        for column, text in zip(columns, texts, strict=True):
            declared_date = (
                self.format == "arff" and column.declared is not None and column.declared.kind == "date"
            )
            # CSV has no place for the pattern of an ARFF date.
            if not text.was_text or (declared_date and kind == "csv"):
                yield column, None
            elif self.format == "xlsx":  # a workbook stores a date as its midnight
                cells = [re.sub(r"^([\d-]{10})T00:00:00$", r"\1", cell) for cell in text.texts.cells]
                yield column, Texts(cells, text.texts.codes)
            else:
                yield column, text.texts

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

    def _with_target_found(self, outputs: list[OutputColumn]) -> list[OutputColumn]:
        """The columns, with the target moved last if a reader would otherwise take another column for it."""
        if _found_target(outputs) == self._target or outputs[-1].attribute.name == self._target:
            return outputs
        note(f"the target {quoted(self._target)} is written as the last column")
        return sorted(outputs, key=lambda output: output.attribute.name == self._target)

    def _write(
        self, file: TextIO, kind: str, outputs: list[OutputColumn], weights: Floats, numbers: Ints | None
    ) -> None:
        """Writes the columns in the format `kind`. CSV gets an empty row for each gap in the row `numbers`."""
        hidden = self._target if self._target_was_named and _found_target(outputs) != self._target else None
        if kind == "arff":
            attributes, columns = zip(*(self._for_arff(output) for output in outputs), strict=True)
            relation = os.path.basename(self.table.name).partition(".")[0] or "data"
            write_arff(file, relation, attributes, columns, weights, hidden)
            return
        if hidden is not None:
            caution(
                f"the new file will open with {quoted(_found_target(outputs))} as its target, because of that name; "
                f"give it --class {quoted(hidden)}, or write ARFF"
            )
        _caution_about_csv(outputs, weights)
        names = [output.title if self._sheet.has_header else output.attribute.name for output in outputs]
        cells = [output.for_csv(self.format == "csv") for output in outputs]
        # Only R's way of quoting keeps a bare NA among labels missing.
        as_r = any(
            output.gap == NA and output.attribute.has_labels and (texts.codes < 0).any()
            for output, texts in zip(outputs, cells, strict=True)
        )
        if not as_r:
            cells = [texts.with_gaps_as(output.gap) for output, texts in zip(outputs, cells, strict=True)]
        delimiter = ";" if any(map(_needs_semicolons, outputs)) else ","
        write_cells(file, list(map(defuse, names)), cells, numbers, delimiter, as_r)

    def _for_arff(self, output: OutputColumn) -> tuple[Attribute, Texts]:
        if self.format == "arff" and output.attribute.has_labels:
            # its labels are the file's text already, or were asked for
            output = output._replace(written=None)
        return output.for_arff(self.format == "arff")


def _found_target(outputs: Sequence[OutputColumn]) -> str:
    """The name of the column that would be the default target of a file of these columns."""
    names = [output.attribute.name for output in outputs]
    return names[default_target(names, range(len(names)))]


def _needs_semicolons(output: OutputColumn) -> bool:
    """Whether the column has a decimal comma, as in 1,234, that would mean thousands between commas."""
    cells = output.written.cells if output.written and output.attribute.spelling == "comma" else ()
    return any(len(set(readings(cell).values())) > 1 for cell in cells)


def _caution_about_csv(outputs: Sequence[OutputColumn], weights: Floats) -> None:
    """Warns of what CSV cannot hold: weights, and labels that would read as missing."""
    if (weights != 1).any() or any(output.attribute.weight != 1 for output in outputs):
        caution("CSV has no place for weights, so they are left out; write ARFF to keep them")
    gaps = [
        attribute.name
        for attribute, _, values, *_ in outputs
        if any(
            label.strip() in ("", "?") and (values == code).any()
            for code, label in enumerate(attribute.labels)
        )
    ]
    if gaps:
        caution(
            f"in CSV the labels '?' and '' of {listed(gaps)} will read as missing; write ARFF to keep them"
        )
