"""The shape of the table in a spreadsheet's rows, and fitting rows to it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.dataset import Schema
from ibk.errors import counted, error_at, note, quoted
from ibk.formats.columns.labels import clean_label
from ibk.formats.columns.numbers import plain_numbers
from ibk.formats.delimited.footer import footer_size
from ibk.formats.delimited.header import is_header, table_start
from ibk.formats.delimited.rows import SAMPLE_ROWS, Row, column_cells, extent, filled_cells, is_word
from ibk.formats.limits import check_columns
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.options import DataOptions


class Layout(NamedTuple):
    source: str
    names: list[str]  # blank where the header gives none
    header: Row | None
    least_cells: int
    first_line: int  # of the data
    footer_rows: int | None

    @classmethod
    def find(
        cls,
        source: str,
        rows: Sequence[Row],
        lines: Sequence[int],
        options: DataOptions,
        training: Schema | None,
    ) -> "Layout":
        """From the first rows of a file, none of them blank."""
        if options.header_row is None:
            rows = rows[:SAMPLE_ROWS]
            start = table_start(rows, training)
            has_header = is_header(rows[start], rows[start + 1 :], training)
            if start:
                note(
                    f"{source}: skipped {counted(start, 'title row')} above line {lines[start]} "
                    "(--header-row N overrides)"
                )
            if not has_header:
                note(
                    f"{source} has no header, so its columns are column1, column2, … (--header-row N overrides)"
                )
        else:
            has_header = options.header_row > 0
            if has_header and options.header_row not in lines:
                raise error_at(
                    source, "--header-row names a line that is empty or absent", options.header_row
                )
            start = lines.index(options.header_row) if has_header else 0
        first, below = rows[start], rows[start + 1 : start + SAMPLE_ROWS]
        check_columns(source, len(first), lines[start])
        if not has_header:
            usual = Counter(map(len, [first, *below])).most_common(1)[0][0]
            least = min(usual, max(map(extent, [first, *below])))
            return cls(source, [""] * usual, None, least, lines[start], options.footer_rows)

        names = [" ".join(clean_label(name).split("\n")) for name in first]
        if (
            len(names) > 1
            and all(extent(row) == len(names) + 1 for row in below)
            and len(set(column_cells(below, 0))) == len(below) > 1
        ):
            note(
                f"{source}: the header is one name short, so the first column is taken as row names, as R writes them"
            )
            names.insert(0, "")
        return cls(source, names, first, extent(names), lines[start] + 1, options.footer_rows)

    def _fit(self, rows: list[Row], lines: list[int]) -> tuple[list[Row], list[int]]:
        """Gives every row the table's width. Drops repeats of the header, as joining files leaves them."""
        width = len(self.names)
        if self.header in rows and len(rows) > 1 and any(map(is_word, self.header or ())):
            kept = [index for index, row in enumerate(rows) if row != self.header]
            note(f"{self.source}: skipped a repeat of the header on line {lines[rows.index(self.header)]}")
            rows, lines = [rows[index] for index in kept], [lines[index] for index in kept]
        for index in [index for index, row in enumerate(rows) if len(row) != width]:
            row = rows[index]
            if len(row) < self.least_cells or extent(row) > width:
                remedy = "the row is cut short" if len(row) < width else "quote cells that hold the delimiter"
                problem = (
                    f"{counted(len(row), 'cell')} where the table has {width}; {remedy}, or give --delimiter"
                )
                raise error_at(self.source, problem, lines[index])
            rows[index] = [*row, *[""] * (width - len(row))][:width]
        return rows, lines

    def sheet(self, rows: list[Row], lines: list[int], last: bool) -> Sheet:
        """From rows that are not blank. Only the last rows of a file can hold its footer."""
        start = bisect_left(lines, self.first_line)
        rows, lines = rows[start:], lines[start:]
        if last:
            size = min(len(rows), footer_size(rows, lines) if self.footer_rows is None else self.footer_rows)
            if size and self.footer_rows is None:
                note(
                    f"{self.source}: skipped {counted(size, 'row')} of totals or remarks from line {lines[-size]}, "
                    f"{quoted(filled_cells(rows[-size])[0])} (--footer-rows N overrides)"
                )
            rows, lines = rows[: len(rows) - size], lines[: len(rows) - size]
        rows, lines = self._fit(rows, lines)
        cells = zip(*rows, strict=True) if rows else [()] * len(self.names)
        columns = [
            text_column(name, Texts.of(column)) for name, column in zip(self.names, cells, strict=True)
        ]
        return Sheet(
            self.source, columns, len(rows), np.array(lines, np.intp), has_header=self.header is not None
        )


def text_column(name: str, texts: Texts) -> Column:
    numbers = plain_numbers(texts.cells)
    return Column(name, None if numbers is None else texts.spread(numbers), lambda: texts)
