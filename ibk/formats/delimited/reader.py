"""A delimited file as sheets, one for each block of its text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from ibk.core.dataset import Schema
from ibk.errors import error_at, note
from ibk.formats import bulk
from ibk.formats.columns.labels import undefused
from ibk.formats.columns.numbers import MISSING_MARKS, is_too_long, plain_numbers, starts_whole
from ibk.formats.delimited.dialect import Dialect, declared_delimiter, find_dialect, phrase_words
from ibk.formats.delimited.footer import Totals, may_end_in_footer
from ibk.formats.delimited.layout import EarlierRows, Layout, text_column
from ibk.formats.delimited.quoting import (
    mark_quoted_na,
    quotes_all_text,
    quotes_numbers_as_names,
    with_bare_na_missing,
)
from ibk.formats.delimited.repair import standard_quoting
from ibk.formats.delimited.rows import Row, is_value
from ibk.formats.limits import LONGEST_CELL
from ibk.formats.registry import suffix_of
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.source import Block, Source
from ibk.options import DataOptions

_HEAD_LINES = 300
_LEAST_HEAD_LINES = 8
_HEAD_CHARACTERS = 1 << 19
_FEW_VALUES = 30
_CELLS_ABOVE, _LEAST_ROWS_ABOVE = 1 << 17, 1000  # how much of what a pipe has sent is kept


def read_delimited(
    source: Source, options: DataOptions, training: Schema | None, verbatim: bool = False
) -> Iterator[Sheet]:
    """A Sheet for each block of the file. The dialect and layout are found from its first lines.

    With `verbatim`, names and cells keep the spaces that they start with.
    """
    blocks = source.blocks()
    block = next(blocks)
    source.check_decoded(block.text, 1)
    declared = declared_delimiter(block.text)
    skipped = block.text.index("\n") + 1 if declared else 0
    dialect = _dialect(source, block.text[skipped:], options.delimiter or declared, training)
    dialect = dialect._replace(keeps_spaces=verbatim and dialect.delimiter != " ")
    end = _head_end(block.text, options.header_row or 0)
    head = _lines(standard_quoting(block.text[skipped:end], dialect))
    rows, lines, _, _ = _tokenize(source, dialect, head, 1 + bool(declared), lambda: _lines(block.text[end:]))
    if not rows:
        raise error_at(source.name, "the file holds no rows")
    if options.header_row is None and quotes_numbers_as_names(head, dialect):
        options = replace(options, header_row=lines[0])
    layout = Layout.find(source.name, rows, lines, options, training)
    data = [(row, line) for row, line in zip(rows, lines, strict=True) if line >= layout.first_line]
    header_end = layout.header_line + "".join(layout.header or ()).count("\n")
    skip = max(layout.first_line - 1, header_end, bool(declared))
    table = head[max(0, (layout.header_line or layout.first_line) - 1 - bool(declared)) :]
    reader = _BlockReader(source, dialect, layout, [row for row, _ in data], table)
    yield reader.read(block, skip)
    for block in blocks:
        source.check_decoded(block.text, block.line)
        yield reader.read(block, 0)


def _dialect(source: Source, text: str, given: str | None, training: Schema | None) -> Dialect:
    """The text's dialect. Where its spaces could lie within phrases, training or the file's name decides."""
    if given or (training and len(training.inputs) != 1):
        return find_dialect(text, given)
    only = training.inputs[0] if training else None
    if only and only.has_labels and text.startswith(only.name + "\n"):
        return find_dialect(text, ",")
    dialect = find_dialect(text, None)
    if dialect.delimiter != " " or not (rows := phrase_words(text)):
        return dialect
    has_values = any(all(map(is_value, column)) for column in zip(*rows, strict=False))
    if (only and only.kind == "text") or (suffix_of(source.inner_name) in ("csv", "tsv") and not has_values):
        note(f"{source.name}: each line is read as one cell (--delimiter space overrides)")
        return Dialect()
    note(f"{source.name}: spaces are taken to separate the cells (--delimiter , overrides)")
    return dialect


def _head_end(text: str, header_row: int) -> int:
    """Where the lines end that show the layout. Of very long ones, a few are enough."""
    start = end = _line_start(text, header_row)
    for count in range(_HEAD_LINES):
        if count >= _LEAST_HEAD_LINES and end - start > _HEAD_CHARACTERS:
            break
        end = text.find("\n", end) + 1 or len(text)
    return end


def _lines(text: str) -> list[str]:
    return [line + "\n" for line in text.removesuffix("\n").split("\n")]


def _tokenize(
    source: Source,
    dialect: Dialect,
    text: list[str],
    first: int,
    more: Callable[[], Iterable[str]],
    double_spaced: bool = False,
) -> tuple[list[Row], list[int], list[int], int]:
    """The rows that are not blank, their lines, their places from 1 among all rows, and the count of all rows.

    `more` continues a quoted cell past the end of the text. In `double_spaced` text, a bare line is no row.
    """
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    split = partial(
        csv.reader,
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=True,
    )
    reader = split(chain(text, chain.from_iterable(get() for get in [more])), strict=True)
    rows: list[Row] = []
    lines: list[int] = []
    places: list[int] = []
    count = 0
    while (start := reader.line_num) < len(text):
        try:
            row = next(reader)
        except csv.Error as error:
            if "field limit" in str(error) and reader.line_num == start + 1:
                raise error_at(
                    source.name, f"a cell is longer than {LONGEST_CELL:,} characters", first + start
                ) from None
            if reader.line_num > start + 1 or "expected after" not in str(error):
                problem = (
                    f"a cell opens with {dialect.quote} and is never closed; close it, or remove the quote"
                )
                raise error_at(source.name, problem, first + start) from None
            row = next(split([text[start].rstrip("\n")]))  # text after a closing quote, usually a space
        if dialect.keeps_spaces and " " in text[start]:
            spaced = next(split(text[start : reader.line_num], skipinitialspace=False), [])
            if len(spaced) == len(row):  # spaces before an opening quote are no part of the cell
                row = [
                    raw if raw.lstrip(" ") == cell else cell for raw, cell in zip(spaced, row, strict=True)
                ]
        count += bool(row) or not double_spaced
        if any(row) and not "".join(row).isspace():
            rows.append(row)
            lines.append(first + start)
            places.append(count)
    return rows, lines, places, count


class _BlockReader:
    """Reads successive blocks, and carries the row count and the column totals from one to the next."""

    def __init__(
        self, source: Source, dialect: Dialect, layout: Layout, sample: list[Row], head: list[str]
    ) -> None:
        """`sample` is the first rows of data, and `head` the table's first lines, from its header on."""
        self._source, self._dialect, self._layout, self._sample = source, dialect, layout, sample
        self._numeric: list[bool] | None = None
        # Python's csv module writes a bare line after every row on Windows.
        self._double_spaced = len(head) > 3 and set(head[1::2]) == {"\n"} and "\n" not in head[:-1:2]
        self._quotes_text = quotes_all_text("".join(head), dialect)
        self._counted = 0
        self._totals: Totals | None = None
        self._above = EarlierRows([], [], None)
        # How many of the rows above to forget next, and the totals up to there.
        self._halfway: tuple[int, Totals] | None = None
        self._held: tuple[list[Row], list[int], list[int]] = [], [], []  # rows, their lines and their numbers

    def read(self, block: Block, skip: int) -> Sheet:
        """The block's rows, after its first `skip` lines."""
        text = self._data_text(block.text, skip)
        # Once pyarrow is loaded, it pays for a block of any size.
        in_bulk = len(block.text) > bulk.WORTH_LOADING or self._numeric is not None
        # Around a pause, rows are needed one by one to tell a footer.
        in_bulk = in_bulk and not (block.paused or self._held[0] or (block.last and self._above.rows))
        sheet = self._read_regular(block, text, skip) if in_bulk else None
        if sheet is None:
            sheet = self._read_rows(block, text, skip)
        else:
            self._counted += sheet.size
        if not block.last:
            self._add_to_totals(sheet, block.paused)
        if self._quotes_text:
            sheet = sheet._replace(columns=list(map(with_bare_na_missing, sheet.columns)))
        if self._dialect.keeps_spaces and self._layout.header:
            for column, title in zip(sheet.columns[::-1], self._layout.header[::-1], strict=False):
                column.title = undefused(title)
        return sheet._replace(delimiter=self._dialect.delimiter)

    def _read_rows(self, block: Block, text: str, skip: int) -> Sheet:
        """The block's rows, one by one. Where a pipe has paused, those that could be its footer wait for the next."""
        more = partial(iter, self._source.next_line, "")
        rows, lines, places, count = _tokenize(
            self._source,
            self._dialect,
            _lines(text) if text else [],
            block.line + skip,
            more,
            self._double_spaced,
        )
        numbers = [self._counted + place for place in places]
        rows, lines, numbers = self._held[0] + rows, self._held[1] + lines, self._held[2] + numbers
        end = len(rows) - (self._layout.footer_size(rows, lines, self._above) if block.paused else 0)
        sheet = self._layout.sheet(rows[:end], lines[:end], numbers[:end], block.last, self._above)
        uncounted = end - sheet.size
        self._counted += count - uncounted
        self._held = rows[end:], lines[end:], [number - uncounted for number in numbers[end:]]
        if block.paused:
            self._above.rows.extend(rows[:end])
            self._above.lines.extend(lines[:end])
        return sheet

    def _add_to_totals(self, sheet: Sheet, is_paused: bool) -> None:
        """Adds the sheet to the totals, and forgets the rows above that are not needed to judge a footer."""
        self._totals = Totals.of(sheet, self._totals)
        rows, lines, _ = self._above
        if not is_paused:
            self._above, self._halfway = EarlierRows([], [], self._totals), None
        elif self._halfway and len(rows) > 2 * self._halfway[0]:
            (count, totals), self._halfway = self._halfway, None
            self._above = EarlierRows(rows[count:], lines[count:], totals)
        elif not self._halfway and len(rows) > max(_LEAST_ROWS_ABOVE, _CELLS_ABOVE // len(sheet.columns)):
            self._halfway = len(rows), self._totals

    def _data_text(self, text: str, skip: int) -> str:
        text = standard_quoting(text[_line_start(text, skip) :], self._dialect)
        return mark_quoted_na(text) if self._quotes_text else text

    def _read_regular(self, block: Block, text: str, skip: int) -> Sheet | None:
        """The block's rows, parsed by pyarrow; or None unless every line is a plain row of the right width."""
        if (
            self._dialect.escape
            or self._dialect.delimiter == " "
            or (block.last and self._may_have_footer(text))
        ):
            return None
        if self._numeric is None:
            # Columns of few values may turn out to be classes, whose text will be needed.
            sampled = [list(set(cells)) for cells in zip(*self._sample, strict=False)]
            few = min(_FEW_VALUES, len(self._sample) // 4) if len(sampled) < bulk.WIDE else 0
            self._numeric = [len(cells) > few and plain_numbers(cells) is not None for cells in sampled]
        parts = self._split(text, self._numeric) if len(self._numeric) == len(self._layout.names) else None
        if parts is None:
            return None

        numeric, reread = self._numeric, block.reread
        whole = [isinstance(part, np.ndarray) and starts_whole(part) for part in parts]
        if any(whole) and self._hides_leading_zeros(text, parts):
            numeric = [is_number and not is_whole for is_number, is_whole in zip(numeric, whole, strict=True)]
            parts = self._split(text, numeric) or parts

        requested: list[int] = []

        @cache
        def all_texts() -> Any:
            return self._split(self._data_text(reread(), skip), [False] * len(numeric))

        def texts(index: int) -> Texts:
            """A numeric column's text. If more than two are needed, then usually all are."""
            requested.append(index)
            if len(requested) > 2:
                return all_texts()[index]
            others = [is_number and other != index for other, is_number in enumerate(numeric)]
            return self._split(self._data_text(reread(), skip), others)[index]  # type: ignore[index, return-value]

        if self._may_repeat_header(parts) or self._has_odd_cells(parts) or _has_empty_row(parts):
            return None
        columns = [
            text_column(name, part) if isinstance(part, Texts) else Column(name, part, partial(texts, index))
            for index, (name, part) in enumerate(zip(self._layout.names, parts, strict=True))
        ]
        for column, part, is_whole in zip(columns, parts, whole, strict=True):
            if is_whole and isinstance(part, np.ndarray):
                column.may_hold_codes = is_too_long(part)
        places = np.arange(len(parts[0].codes if isinstance(parts[0], Texts) else parts[0]))
        return Sheet(
            self._source.name,
            columns,
            len(places),
            block.line + skip + places,
            has_header=self._layout.header is not None,
            row_numbers=self._counted + 1 + places,
            footer_rows=0,
        )

    def _may_repeat_header(self, parts: list[np.ndarray | Texts]) -> bool:
        """Whether every named column of text has its own name among its cells."""
        named = zip(self._layout.names, parts, strict=True)
        found = [name in part.cells for name, part in named if name and isinstance(part, Texts)]
        return bool(found) and all(found)

    def _has_odd_cells(self, parts: list[np.ndarray | Texts]) -> bool:
        """Whether a cell spans lines, or has a quote after spaces, which pyarrow and `csv` read differently."""
        cells = chain.from_iterable(part.cells for part in parts if isinstance(part, Texts))
        return any(cell.lstrip().startswith(self._dialect.quote) or "\n" in cell for cell in cells)

    def _hides_leading_zeros(self, text: str, parts: list[np.ndarray | Texts]) -> bool:
        """Whether a cell such as 00501 may be among those that were read as numbers."""
        found = bulk.count_zero_padded(text, self._dialect.delimiter + self._dialect.quote)
        for part in parts:
            if found and isinstance(part, Texts):
                found -= int(
                    part.counts()[[bool(re.fullmatch("0[0-9]+", cell)) for cell in part.cells]].sum()
                )
        return found > 0

    def _split(self, text: str, numeric: list[bool]) -> list[np.ndarray | Texts] | None:
        return bulk.split_block(text, numeric, self._dialect.delimiter, self._dialect.quote, MISSING_MARKS)

    def _may_have_footer(self, text: str) -> bool:
        if self._layout.footer_rows is not None:
            return self._layout.footer_rows > 0
        tail = text.rsplit("\n", 60)[1:-1]
        rows = [row for row in csv.reader(tail, delimiter=self._dialect.delimiter) if "".join(row).strip()]
        return may_end_in_footer(rows)


def _has_empty_row(parts: list[np.ndarray | Texts]) -> bool:
    """Whether some row may be empty: its text is blank, and its numbers are missing."""
    empty = np.array(True)
    for part in parts:
        if isinstance(part, Texts):
            empty = empty & (part.spread([not cell.strip() for cell in part.cells]) > 0)
        else:
            empty = empty & np.isnan(part)
        if not empty.any():
            return False
    return True


def _line_start(text: str, count: int) -> int:
    """The index in the text after so many lines."""
    start = 0
    for _ in range(count):
        start = text.find("\n", start) + 1 or len(text)
    return start
