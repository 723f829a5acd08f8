"""A delimited file as sheets, one for each block of its text."""

import csv
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from ibk.core.dataset import Schema
from ibk.errors import error_at
from ibk.formats import bulk
from ibk.formats.columns.numbers import MISSING_MARKS, plain_numbers
from ibk.formats.delimited.dialect import Dialect, declared_delimiter, find_dialect
from ibk.formats.delimited.footer import footer_size
from ibk.formats.delimited.layout import Layout, text_column
from ibk.formats.delimited.rows import Row
from ibk.formats.limits import LONGEST_CELL
from ibk.formats.sheet import Column, Sheet, Texts
from ibk.formats.source import Block, Source
from ibk.options import DataOptions

_HEAD_LINES = 300
_FEW_VALUES = 30


def read_delimited(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    blocks = source.blocks()
    block = next(blocks)
    source.check_decoded(block.text, 1)
    declared = declared_delimiter(block.text)
    skipped = block.text.index("\n") + 1 if declared else 0
    dialect = find_dialect(block.text[skipped:], options.delimiter or declared)
    head = [line + "\n" for line in block.text[skipped:].split("\n", _HEAD_LINES + (options.header_row or 0))]
    rows, lines = _tokenize(source, dialect, head[:-1], 1 + bool(declared), lambda: _lines(head[-1]))
    if not rows:
        raise error_at(source.name, "the file holds no rows")
    layout = Layout.find(source.name, rows, lines, options, training)
    data = [(row, line) for row, line in zip(rows, lines, strict=True) if line >= layout.first_line]
    reader = _BlockReader(source, dialect, layout, [row for row, _ in data])
    yield reader.read(block, data[0][1] - 1 if data else layout.first_line - 1)
    for block in blocks:
        source.check_decoded(block.text, block.line)
        yield reader.read(block, 0)


def _lines(text: str) -> list[str]:
    return [line + "\n" for line in text.removesuffix("\n").split("\n")]


def _tokenize(
    source: Source, dialect: Dialect, text: list[str], first: int, more: Callable[[], Iterable[str]]
) -> tuple[list[Row], list[int]]:
    """The rows that are not blank, and their lines. `more` continues a quoted cell past the end of the text."""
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
        if any(row) and not "".join(row).isspace():
            rows.append(row)
            lines.append(first + start)
    return rows, lines


class _BlockReader:
    def __init__(self, source: Source, dialect: Dialect, layout: Layout, sample: list[Row]) -> None:
        self._source, self._dialect, self._layout, self._sample = source, dialect, layout, sample
        self._numeric: list[bool] | None = None

    def read(self, block: Block, skip: int) -> Sheet:
        text = _after_lines(block.text, skip)
        sheet = self._read_regular(block, text, skip) if len(block.text) > bulk.WORTH_LOADING else None
        if sheet is None:
            more = partial(iter, self._source.next_line, "")
            rows, lines = _tokenize(self._source, self._dialect, _lines(text), block.line + skip, more)
            sheet = self._layout.sheet(rows, lines, block.last)
        return sheet._replace(delimiter=self._dialect.delimiter)

    def _read_regular(self, block: Block, text: str, skip: int) -> Sheet | None:
        """The usual block, in which every line is a row of the right width."""
        if (
            self._dialect.escape
            or self._dialect.delimiter == " "
            or (block.last and self._may_have_footer(text))
        ):
            return None
        if self._numeric is None:
            # Columns of few values may turn out to be classes, whose text will be needed.
            sampled = [list(set(cells)) for cells in zip(*self._sample, strict=False)]
            few = min(_FEW_VALUES, len(self._sample) // 4)
            self._numeric = [len(cells) > few and plain_numbers(cells) is not None for cells in sampled]
        parts = self._split(text, self._numeric) if len(self._numeric) == len(self._layout.names) else None
        if parts is None:
            return None

        def texts(index: int, reread: Callable[[], str]) -> Texts:
            numeric = [is_number and other != index for other, is_number in enumerate(self._numeric or ())]
            return self._split(_after_lines(reread(), skip), numeric)[index]  # type: ignore[index, return-value]

        blank = None
        for name, part in zip(self._layout.names, parts, strict=True):
            if isinstance(part, Texts):
                odd = (self._dialect.quote, "\n")
                if any(
                    cell == name != "" or cell.lstrip().startswith(odd) or "\n" in cell for cell in part.cells
                ):
                    return None
            if blank is None or blank.any():
                empty = (
                    part.spread([not cell.strip() for cell in part.cells]) > 0
                    if isinstance(part, Texts)
                    else np.isnan(part)
                )
                blank = empty if blank is None else blank & empty
        if blank is None or blank.any():
            return None
        columns = [
            text_column(name, part)
            if isinstance(part, Texts)
            else Column(name, part, partial(texts, index, block.reread))
            for index, (name, part) in enumerate(zip(self._layout.names, parts, strict=True))
        ]
        lines = block.line + skip + np.arange(len(blank))
        return Sheet(
            self._source.name, columns, len(blank), lines, has_header=self._layout.header is not None
        )

    def _split(self, text: str, numeric: list[bool]) -> list[np.ndarray | Texts] | None:
        return bulk.split_block(text, numeric, self._dialect.delimiter, self._dialect.quote, MISSING_MARKS)

    def _may_have_footer(self, text: str) -> bool:
        if self._layout.footer_rows is not None:
            return self._layout.footer_rows > 0
        tail = text.rsplit("\n", 60)[1:-1]
        rows = [row for row in csv.reader(tail, delimiter=self._dialect.delimiter) if "".join(row).strip()]
        return footer_size(rows, range(len(rows))) > 0


def _after_lines(text: str, count: int) -> str:
    start = 0
    for _ in range(count):
        start = text.find("\n", start) + 1 or len(text)
    return text[start:]
