"""The lines below @data: dense and sparse rows, with their weights."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, stable_order
from ibk.errors import caution, counted, error_at, quoted
from ibk.formats import bulk
from ibk.formats.arff.header import weight
from ibk.formats.arff.tokens import lone_token, runs_on, tokens
from ibk.formats.arff.values import BadValue, Converter
from ibk.formats.sheet import Texts
from ibk.formats.source import Source
from ibk.runtime.memory import require_memory

if TYPE_CHECKING:
    from ibk.core.vectors import Vectors

_IDLE_LINES = re.compile(r"(?:[ \t]*+(?:%[^\n]*+)?\n)*+")
_PLAIN_SPARSE_ROWS = re.compile(r"(?:\{(?:[0-9]{1,9} [\w.+?-]++(?:, ?+(?!\})|(?=\})))*+\}\n)*+")
_PUNCTUATION = str.maketrans("{,}", "   ")


class Rows(NamedTuple):
    """The values of a block by column, with each row's line and weight."""

    columns: list[Floats]
    lines: Ints
    weights: Floats


class SparseRows(NamedTuple):
    """The values of a block by row, without the zeros, with each row's line and weight."""

    rows: "Vectors"
    lines: Ints
    weights: Floats


class _Entries(NamedTuple):
    """The tokens of a block, each with its column; and for each row, how many it has, its line and its weight."""

    tokens: list[str]
    columns: Ints
    counts: Sequence[int]
    lines: Sequence[int]
    weights: Sequence[float]


class RowReader:
    """Parses the data lines of a file, with a converter for each attribute."""

    def __init__(self, source: Source, converters: Sequence[Converter]) -> None:
        self._source = source
        self._converters = converters
        self._width = len(converters)
        self._is_numeric = np.array([converter.attribute.kind == "numeric" for converter in converters])
        self._surplus_seen = False

    def read(self, text: str, line: int) -> Rows:
        """The rows in a block of text that starts on the given line."""
        text, line = _trimmed(text, line)
        columns = self._read_regular(text) if text and "{" not in text[:1] else None
        if columns is not None:
            return Rows(columns, line + np.arange(len(columns[0])), np.ones(len(columns[0])))
        require_memory(
            8 * self._width * text.count("\n"), f"{self._source.name}, with its {self._width:,} columns,"
        )
        rows, lines, weights = self.read_sparse(text, line)
        return Rows(list(np.ascontiguousarray(rows.matrix(self._width).T)), lines, weights)

    def read_sparse(self, text: str, line: int) -> SparseRows:
        """The rows in a block of text, as sparse vectors. This reads any block, and can name the line of a fault."""
        from ibk.core.vectors import Vectors

        text, line = _trimmed(text, line)
        entries = self._plain_sparse_entries(text, line) or self._entries(text, line)
        owners = np.repeat(np.arange(len(entries.lines)), entries.counts)
        tokens = np.array(entries.tokens, object)
        values = np.empty(len(tokens))
        # All numeric attributes convert alike, so they go together.
        kinds = np.where(self._is_numeric[entries.columns], np.argmax(self._is_numeric), entries.columns)
        order = stable_order(kinds)
        for places in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1) if len(order) else ():
            texts = Texts.of(tokens[places].tolist())
            try:
                values[places] = texts.spread(self._converters[kinds[places[0]]].values(texts.cells))
            except BadValue as bad:
                place = places[texts.first_row(bad.place)]
                name = self._converters[entries.columns[place]].attribute.name
                raise error_at(self._source.name, bad.problem, entries.lines[owners[place]], name) from None
        rows = Vectors.of_entries(owners, entries.columns, values, len(entries.lines))
        return SparseRows(rows, np.array(entries.lines, np.intp), np.array(entries.weights))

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

    def _plain_sparse_entries(self, text: str, first: int) -> _Entries | None:
        """The block's entries; or None unless every line is a sparse row as WEKA writes it, with nothing quoted."""
        if not (text.isascii() and _PLAIN_SPARSE_ROWS.fullmatch(text)):
            return None
        counts = [line.count(",") + (len(line) > 2) for line in text.split("\n")[:-1]]
        words = text.translate(_PUNCTUATION).split()
        columns = np.fromiter(map(int, words[::2]), np.intp)
        places = (np.repeat(np.arange(len(counts)), counts) << 32) + columns
        if (np.diff(places) <= 0).any() or columns.max(initial=0) >= self._width:
            return None
        return _Entries(words[1::2], columns, counts, range(first, first + len(counts)), [1.0] * len(counts))

    def _entries(self, text: str, first: int) -> _Entries:
        """The entries of any block, token by token."""
        found: list[str] = []
        columns: list[int] = []
        counts, lines, weights = [], [], []
        for number, words in self._token_lines(text, first):
            try:
                while words:
                    if words[0] == "{":
                        indices, row, words = self._sparse_row(words)
                    else:
                        indices, row, words = range(self._width), self._dense_row(words), words[self._width :]
                    row_weight, words = self._row_end(words, number)
                    found += row
                    columns += indices
                    counts.append(len(row))
                    lines.append(number)
                    weights.append(row_weight)
            except ValueError as problem:
                raise error_at(self._source.name, str(problem), number) from None
        return _Entries(found, np.array(columns, np.intp), counts, lines, weights)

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

    def _sparse_row(self, words: list[str]) -> tuple[Sequence[int], list[str], list[str]]:
        """A sparse row's columns and their tokens, and the tokens after it."""
        end = words.index("}") if "}" in words else 0
        if end % 2 == 0 or "{" in words[1:end]:
            raise ValueError("a sparse row is pairs of index and value between braces, as in {0 1.5, 3 b}")
        columns, previous = [], -1
        for index in words[1:end:2]:
            column = int(index) if index.isascii() and index.isdigit() and len(index) < 10 else -1
            if not previous < column < self._width:
                raise ValueError(
                    f"sparse indices must rise from 0 to at most {self._width - 1}, and {quoted(index)} does not"
                )
            columns.append(previous := column)
        return columns, words[2:end:2], words[end + 1 :]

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


def starts_sparse(text: str) -> bool | None:
    """Whether the first row in a block of text is sparse; None if it has no row."""
    rows = _trimmed(text, 0)[0]
    return rows[:80].lstrip().startswith("{") if rows else None


def _trimmed(text: str, line: int) -> tuple[str, int]:
    """The text without the blank lines and comments at its ends, and the line that it then starts on."""
    start = _IDLE_LINES.match(text).end()  # type: ignore[union-attr]
    end = len(text)
    while end > start and _IDLE_LINES.fullmatch(text, before := text.rfind("\n", 0, end - 1) + 1, end):
        end = before
    return text[start:end], line + text.count("\n", 0, start)
