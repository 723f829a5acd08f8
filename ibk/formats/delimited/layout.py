"""The shape of the table in a spreadsheet's rows, and fitting rows to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ibk.core.dataset import Schema
from ibk.errors import caution, counted, error_at, listed, note, quoted
from ibk.formats.columns.labels import clean_label
from ibk.formats.columns.numbers import is_too_long, plain_numbers, starts_whole
from ibk.formats.delimited.footer import Totals, footer_size, is_total_label
from ibk.formats.delimited.header import is_header, is_units_row, table_start
from ibk.formats.delimited.rows import (
    SAMPLE_ROWS,
    Row,
    column_cells,
    extent,
    filled_cells,
    holds_values,
    is_word,
)
from ibk.formats.limits import check_columns
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.options import DataOptions


class EarlierRows(NamedTuple):
    """What precedes a block, for judging its footer: the rows that a pipe last sent, and the totals before those."""

    rows: list[Row]
    lines: list[int]
    totals: Totals | None


_NO_EARLIER_ROWS = EarlierRows([], [], None)


class Layout(NamedTuple):
    """Where a table's header and data lie in a file, and how wide its rows are."""

    source: str
    names: list[str]  # blank where the header gives none
    header: Row | None
    least_cells: int
    first_line: int  # of the data
    footer_rows: int | None
    header_line: int = 0

    @classmethod
    def find(
        cls,
        source: str,
        rows: Sequence[Row],
        lines: Sequence[int],
        options: DataOptions,
        training: Schema | None,
    ) -> "Layout":
        """The layout that a file's first rows show. None of them is blank, and `lines` has the line of each."""
        if options.header_row is None:
            rows = rows[:SAMPLE_ROWS]
            start = table_start(rows, training)
            has_header = is_header(rows[start], rows[start + 1 :], training)
            if not has_header:  # only a header proves that the rows above it are titles
                start = next(
                    (index for index in range(start) if _could_be_data(rows[index], rows[start:])), start
                )
                has_header = is_header(rows[start], rows[start + 1 :], training)
            if has_header and training and not training.has_header:
                note(f"{source}: line {lines[start]} is taken as a header (--header-row 0 overrides)")
            if start:
                note(
                    f"{source}: skipped {counted(start, 'title row')} above line {lines[start]} "
                    f"(--header-row {lines[0] if has_header else 0} overrides)"
                )
            if not has_header:
                note(
                    f"{source} has no header, so its columns are column1, column2, … "
                    f"(--header-row {lines[start]} overrides)"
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
            first_line = lines[start] if start else 1  # without titles, empty rows at the top count too
            return cls(source, [""] * usual, None, least, first_line, options.footer_rows)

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
        last_line = lines[start]
        if (
            options.header_row is None
            and below[1:]
            and is_units_row(below[0], below[1:])
            and set(options.missing).isdisjoint(filled_cells(below[0]))
        ):
            last_line = lines[start + 1]
            note(
                f"{source}: skipped the units on line {last_line}, {listed(filled_cells(below[0]), 3)} "
                f"(--header-row {lines[start]} reads them as a row)"
            )
        return cls(source, names, first, extent(names), last_line + 1, options.footer_rows, lines[start])

    def _fit(self, rows: list[Row], lines: list[int], below: int | None) -> None:
        """Pads or trims every row, in place, to the table's width. Too few or too many cells are an error.

        `below` counts the skipped rows from these to the end of the file, and is None unless they are its last.
        """
        width = len(self.names)
        for index in [index for index, row in enumerate(rows) if len(row) != width]:
            row = rows[index]
            if len(row) < self.least_cells or extent(row) > width:
                remedy = "the row is cut short, or has another delimiter"
                if len(row) > width:
                    remedy = "quote the cells that hold the delimiter"
                if index == 0 and len(rows) > 1 and len(rows[1]) == len(row):
                    remedy += f"; if this line is the header, give --header-row {lines[0]}"
                elif below is not None and index >= max(1, len(rows) - 3):
                    remedy += f"; if the table ends above it, give --footer-rows {len(rows) - index + below}"
                problem = f"{counted(len(row), 'cell')} where the table has {width}; {remedy}"
                raise error_at(self.source, problem, lines[index])
            rows[index] = [*row, *[""] * (width - len(row))][:width]

    def footer_size(self, rows: list[Row], lines: list[int], above: EarlierRows) -> int:
        """How many of these rows would be the footer, if they were the last of the file."""
        if self.footer_rows is not None:
            return min(len(rows), self.footer_rows)
        size = footer_size(above.rows + rows, above.lines + lines, self.least_cells, above.totals)
        return min(len(rows), size)

    def _skipped_footer(self, rows: list[Row], lines: list[int], earlier: EarlierRows) -> int:
        """How many of the last rows to skip, with a note of them, and a warning of a total that is kept."""
        size = self.footer_size(rows, lines, earlier)
        if self.footer_rows is not None:
            return size
        rows, lines = earlier.rows + rows, earlier.lines + lines
        if size:
            note(
                f"{self.source}: skipped {counted(size, 'row')} of totals or remarks from line {lines[-size]}, "
                f"{quoted(filled_cells(rows[-size])[0])} (--footer-rows 0 overrides)"
            )
        above = rows[: len(rows) - size - 1]
        label = filled_cells(rows[len(above)])[0] if len(rows) > size + 1 else ""
        if is_total_label(label) and not any(label in row for row in above):
            caution(
                f"{self.source}, line {lines[len(above)]}: {quoted(label)} is kept as a row, since the rows "
                f"above are not seen to add up to it (--footer-rows {size + 1} skips it)"
            )
        return size

    def sheet(
        self,
        rows: list[Row],
        lines: list[int],
        numbers: list[int],
        last: bool,
        above: EarlierRows = _NO_EARLIER_ROWS,
    ) -> Sheet:
        """A Sheet of data rows that are not blank, given with their lines and their row numbers.

        Only the `last` rows of a file can hold its footer. Repeats of the header, as joining files leaves them, are
        dropped and not counted.
        """
        footer = self._skipped_footer(rows, lines, above) if last else 0
        end = len(rows) - footer
        rows, lines, places = rows[:end], lines[:end], np.array(numbers[:end], np.intp)
        if self.header is not None and _repeats_header(self.header, rows, above.rows[-SAMPLE_ROWS:]):
            note(f"{self.source}: skipped a repeat of the header on line {lines[rows.index(self.header)]}")
            repeats = np.array([row == self.header for row in rows])
            rows, lines = list(compress(rows, ~repeats)), list(compress(lines, ~repeats))
            places = (places - np.cumsum(repeats))[~repeats]
        self._fit(rows, lines, footer if last else None)
        columns = list(map(text_column, self.names, Texts.of_rows(rows, len(self.names))))
        return Sheet(
            self.source,
            columns,
            len(rows),
            np.array(lines, np.intp),
            has_header=self.header is not None,
            row_numbers=places,
            footer_rows=footer,
        )


def _repeats_header(header: Row, rows: list[Row], above: list[Row]) -> bool:
    """Whether a row is the header again. In a lone column of text, the name may just as well be a label."""
    if header not in rows or len(above + rows) < 2 or not any(map(is_word, header)):
        return False
    return len(header) > 1 or holds_values(column_cells(above + rows, 0))


def _could_be_data(row: Row, table: Sequence[Row]) -> bool:
    """Whether the row has the table's width, and no word where the table has numbers or dates."""
    return len(row) >= min(map(len, table)) and not any(
        is_word(cell) and holds_values(column_cells(table, index)) for index, cell in enumerate(row)
    )


def text_column(name: str, texts: Texts) -> Column:
    """A Column of the text, with its numbers too if every cell is a plain one."""
    numbers = plain_numbers(texts.cells)
    column = Column(name, None if numbers is None else texts.spread(numbers), lambda: texts)
    if numbers is not None and starts_whole(numbers):
        column.may_hold_codes = is_too_long(numbers) or bool(
            re.search(r" \+?0\d", " " + " ".join(texts.cells))
        )
    return column
