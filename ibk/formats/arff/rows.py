"""The lines below @data: dense and sparse rows, with their weights."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.errors import caution, counted, error_at, quoted
from ibk.formats import bulk
from ibk.formats.arff.header import weight
from ibk.formats.arff.tokens import lone_token, runs_on, tokens
from ibk.formats.arff.values import BadValue, Converter
from ibk.formats.sheet import Texts
from ibk.formats.source import Source
from ibk.runtime.memory import require_memory

_IDLE_LINES = re.compile(r"(?:[ \t]*+(?:%[^\n]*+)?\n)*+")


class Rows(NamedTuple):
    """The values of a block by column, with each row's line and weight."""

    columns: list[Floats]
    lines: Ints
    weights: Floats


class RowReader:
    """Parses the data lines of a file, with a converter for each attribute."""

    def __init__(self, source: Source, converters: Sequence[Converter]) -> None:
        self._source = source
        self._converters = converters
        self._width = len(converters)
        self._surplus_seen = False

    def read(self, text: str, line: int) -> Rows:
        """The rows in a block of text that starts on the given line."""
        start = _IDLE_LINES.match(text).end()  # type: ignore[union-attr]
        end = len(text)
        while end > start and _IDLE_LINES.fullmatch(text, before := text.rfind("\n", 0, end - 1) + 1, end):
            end = before
        text, line = text[start:end], line + text.count("\n", 0, start)
        columns = self._read_regular(text) if text and "{" not in text[:1] else None
        if columns is None:
            return self._read_tokens(text, line)
        return Rows(columns, line + np.arange(len(columns[0])), np.ones(len(columns[0])))

    def _read_regular(self, text: str) -> list[Floats] | None:
        """The block's columns; or None unless every line is a row whose values commas alone separate."""
        parts: Sequence[Floats | Texts] | None
        if len(text) > bulk.WORTH_LOADING:
            numeric = [converter.attribute.kind == "numeric" for converter in self._converters]
            parts = bulk.split_block(text, numeric, ",", None, ["?"])
        else:
            cells = text.replace("\n", ",\n,").split(",")[:-1]
            step = self._width + 1
            regular = len(cells) == step * text.count("\n") and set(cells[self._width :: step]) == {"\n"}
            parts = [Texts.of(cells[column::step]) for column in range(self._width)] if regular else None
        if parts is None:
            return None
        columns: list[Floats | None] = []
        pending = []
        for converter, part in zip(self._converters, parts, strict=True):
            if not isinstance(part, Texts):
                columns.append(part)
            elif (numbers := converter.plain_numbers(part.cells)) is not None:
                columns.append(part.spread(numbers))
            else:
                words = [word for cell in part.cells if (word := lone_token(cell))]
                if len(words) < len(part.cells) or re.search("[\0\udc80-\udcff]", "".join(words)):
                    return None
                pending.append((len(columns), part, words))
                columns.append(None)
        try:  # only now, since converting a string records it
            for column, part, words in pending:
                columns[column] = part.spread(self._converters[column].values(words))
        except BadValue:
            return None
        return [column for column in columns if column is not None]

    def _read_tokens(self, text: str, line: int) -> Rows:
        """The rows of any block, token by token. This is slower, but can name the line of a fault."""
        require_memory(
            8 * self._width * text.count("\n"), f"{self._source.name}, with its {self._width:,} columns,"
        )
        lines: list[int] = []
        weights: list[float] = []
        dense: list[list[str]] = []
        dense_rows: list[int] = []
        sparse: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for number, words in self._token_lines(text, line):
            try:
                while words:
                    if words[0] == "{":
                        entries, words = self._sparse_row(words)
                        for column, token in entries:
                            sparse[column].append((len(lines), token))
                    else:
                        dense.append(self._dense_row(words))
                        dense_rows.append(len(lines))
                        words = words[self._width :]
                    row_weight, words = self._row_end(words, number)
                    lines.append(number)
                    weights.append(row_weight)
            except ValueError as problem:
                raise error_at(self._source.name, str(problem), number) from None

        values = np.zeros((self._width, len(lines)))
        dense_columns = list(zip(*dense, strict=True))
        for column in range(self._width) if dense else sparse:
            rows: Sequence[int] = dense_rows
            cells: Sequence[str] = dense_columns[column] if dense else ()
            if column in sparse:
                rows, cells = zip(*sorted([*zip(rows, cells, strict=True), *sparse[column]]), strict=True)
            texts, converter = Texts.of(cells), self._converters[column]
            try:
                values[column, rows] = texts.spread(converter.values(texts.cells))
            except BadValue as bad:
                number = lines[rows[texts.first_row(bad.place)]]
                raise error_at(self._source.name, bad.problem, number, converter.attribute.name) from None
        return Rows(list(values), np.array(lines, np.intp), np.array(weights))

    def _token_lines(self, text: str, first: int) -> Iterator[tuple[int, list[str]]]:
        numbered = enumerate(text.split("\n")[:-1], first)
        for number, line in numbered:
            while runs_on(line) and (more := next(numbered, None)):
                line += "\n" + more[1]
            words = tokens(line)
            if not line.isascii() or "\0" in line:
                self._source.check_decoded(" ".join(words), number)
            yield number, words

    def _dense_row(self, words: list[str]) -> list[str]:
        row = words[: self._width]
        if "}" in row and "{" not in row:
            raise ValueError("a stray }; quote a value that holds braces")
        count = row.index("{") if "{" in row else len(row)
        if count < self._width:
            raise ValueError(
                f"{counted(count, 'value')} where the header declares {self._width}; "
                "the row is cut short, or a missing value is not written as ?"
            )
        return row

    def _sparse_row(self, words: list[str]) -> tuple[list[tuple[int, str]], list[str]]:
        """A sparse row's pairs of column and token, and the tokens after it."""
        end = words.index("}") if "}" in words else 0
        if end % 2 == 0 or "{" in words[1:end]:
            raise ValueError("a sparse row is pairs of index and value between braces, as in {0 1.5, 3 b}")
        entries, previous = [], -1
        for index, token in zip(words[1:end:2], words[2:end:2], strict=True):
            column = int(index) if index.isascii() and index.isdigit() and len(index) < 10 else -1
            if not previous < column < self._width:
                raise ValueError(
                    f"sparse indices must rise from 0 to at most {self._width - 1}, and {quoted(index)} does not"
                )
            entries.append((previous := column, token))
        return entries, words[end + 1 :]

    def _row_end(self, words: list[str], line: int) -> tuple[float, list[str]]:
        """The row's weight, and any tokens that begin another row."""
        if not words:
            return 1.0, words
        if words[0] == "{":
            return weight(words), []
        if 1 < len(words) <= self._width:
            count = self._width + len(words)
            raise ValueError(
                f"{count} values where the header declares {self._width}; quote values with spaces or commas"
            )
        if not self._surplus_seen:
            self._surplus_seen = True
            caution(
                f"{self._source.name}, line {line}: the surplus value {quoted(words[0])} is dropped, "
                "as are any later ones"
            )
        return 1.0, words[1:]
