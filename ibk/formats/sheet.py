"""Columns as a reader found them, before they have types."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain, count, cycle
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Attribute
from ibk.errors import DataError, error_at, quoted, shell_word
from ibk.formats.arguments import column_name
from ibk.runtime.memory import require_memory


class Texts(NamedTuple):
    """A column of text as its distinct cells and a code for each row, as from `pandas.factorize`.

    Parsing then runs once for each distinct cell, not once for each row.
    """

    cells: Sequence[str]
    codes: Ints  # for each row; −1 where the file itself says that the value is missing

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Texts":
        """The Texts of a cell for each row."""
        return cls.of_rows([cells], 1)[0]

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], width: int) -> list["Texts"]:
        """The Texts of each column. The cells are visited row by row, as they lie in memory, which is twice as fast."""
        seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
        codes = np.fromiter(
            map(getitem, cycle(seen), chain.from_iterable(rows)), np.int32, sum(map(len, rows))
        )
        return list(map(cls, map(list, seen), codes.reshape(-1, width).T.copy()))

    @classmethod
    def of_numbers(cls, values: Floats) -> "Texts":
        """The Texts of numbers, where NaN is missing."""
        distinct, codes = np.unique(values, return_inverse=True)
        return cls([number_text(value) for value in distinct.tolist()], np.where(np.isnan(values), -1, codes))

    @classmethod
    def join(cls, parts: Sequence["Texts"]) -> "Texts":
        """The rows of all the parts, one after another."""
        if len(parts) == 1:
            return parts[0]
        merged = cls.of([cell for part in parts for cell in part.cells])
        recodings = np.split(merged.codes, np.cumsum([len(part.cells) for part in parts]))
        return cls(
            merged.cells,
            np.concatenate([np.append(r, -1)[p.codes] for r, p in zip(recodings, parts, strict=False)]),
        )

    def spread(self, per_cell: Sequence[float] | Floats) -> Floats:
        """A value for each row, from a value for each distinct cell. Missing rows get NaN."""
        return np.append(np.asarray(per_cell, float), np.nan).take(self.codes)

    def recoded(self, cells: Sequence[str]) -> "Texts":
        """The same rows with these distinct cells. A row whose cell is not among them is missing."""
        codes = {cell: code for code, cell in enumerate(cells)}
        return Texts(cells, np.array([*(codes.get(cell, -1) for cell in self.cells), -1])[self.codes])

    def with_gaps_as(self, text: str) -> "Texts":
        """The same rows, with this text in place of the missing ones."""
        if not (gaps := self.codes < 0).any():
            return self
        return Texts([*self.cells, text], np.where(gaps, len(self.cells), self.codes))

    def counts(self) -> Ints:
        """How many rows hold each distinct cell."""
        return np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]

    def in_order(self) -> list[str]:
        """The distinct cells that rows hold, as they first appear."""
        codes, firsts = np.unique(self.codes, return_index=True)
        return [self.cells[code] for code in codes[np.argsort(firsts)].tolist() if code >= 0]

    def first_row(self, cell: int) -> int:
        """The index of the first row that holds the distinct cell of this index."""
        return int(np.argmax(self.codes == cell))


def number_text(value: float) -> str:
    """The shortest text that reads back as this number."""
    return "" if value != value else repr(value + 0.0).removesuffix(".0")


class Column:
    """One untyped column, as numbers, as text, or as both.

    `numbers` are given if every cell is a plain number or missing. `texts` is given if the cells were text,
    as a function, since the text of most numeric columns is never needed. `declared` is the type that the file
    itself gives the column.
    """

    # Most columns keep these defaults, and a sparse file has very many columns.
    was_text = False
    may_hold_codes = False  # whether its text must be searched for codes such as 00501
    position = 0  # from 1, once the columns are named
    typed: Mapping[str, float] = {}  # the value of each cell that a workbook or DataFrame types
    originals: Callable[[], Mapping[str, Any]] = dict  # gives those cells' Python values, by text
    gap = ""  # how the file writes the cells that it declares missing
    fault: tuple[str, int] | None = None  # why the column cannot be used, and the row that shows it
    series = ""  # the name of the series that it is a step of, where series may differ in length
    _texts: Callable[[], Texts] | None = None

    def __init__(
        self,
        name: str,
        numbers: Floats | None = None,
        texts: Callable[[], Texts] | None = None,
        declared: Attribute | None = None,
    ) -> None:
        self.name = name
        self.numbers = numbers
        self.was_text = texts is not None
        self.declared = declared
        self._texts = texts
        self.title = name  # as the header has it, where `name` may be made distinct
        self.may_hold_codes = numbers is None

    @property
    def word(self) -> str:
        """The column's name or number, quoted for pasting after an option."""
        return shell_word(column_name(self.name, self.position))

    @cached_property
    def texts(self) -> Texts:
        """The cells as text, read on first use."""
        if self._texts is not None:
            return self._texts()
        assert self.numbers is not None
        return Texts.of_numbers(self.numbers)

    @classmethod
    def join(cls, parts: Sequence["Column"]) -> "Column":
        """One column from its parts in successive blocks of a file."""
        numbers = [part.numbers for part in parts if part.numbers is not None]
        readers = [part._texts for part in parts if part._texts is not None]
        joined = cls(
            parts[0].name,
            np.concatenate(numbers) if len(numbers) == len(parts) else None,
            (lambda: Texts.join([read() for read in readers])) if readers else None,
            parts[0].declared,
        )
        joined.title = parts[0].title
        joined.may_hold_codes, joined.gap = any(part.may_hold_codes for part in parts), parts[0].gap
        return joined


class Sheet(NamedTuple):
    """The untyped columns of a file, or of one block of it."""

    name: str
    columns: list[Column]
    size: int
    lines: Ints | None = None  # where each row starts in the file
    weights: Floats | None = None
    has_header: bool = True
    delimiter: str | None = None  # hints at the decimal mark
    row_numbers: Ints | None = None  # each row's place in the table, from 1, where empty rows leave gaps
    target: str | None = None  # the column that the file itself names as its target
    footer_rows: int | None = None  # how many were skipped below these; None unless it is a spreadsheet
    unused: tuple[str, ...] = ()  # the columns that the file itself says are no inputs
    is_sparse: bool = False  # whether some of its columns are `SparseColumn`s

    @property
    def is_spreadsheet(self) -> bool:
        """Whether it is CSV or a workbook, which people lay out, and write numbers in, as they like."""
        return self.footer_rows is not None

    def require_cells(self, columns: int) -> None:
        """Refuses to give so many columns a cell in every row, if memory is short."""
        require_memory(
            8 * self.size * columns, f"{self.name}, with a cell for each of its {columns:,} columns,"
        )

    def row_weights(self) -> Floats:
        """Each row's weight: as the file has it, or else 1."""
        return np.ones(self.size) if self.weights is None else self.weights

    def numbered_rows(self, first: int = 1) -> Ints:
        """Each row's number: as the file has it, or else counting from `first`."""
        return np.arange(first, first + self.size) if self.row_numbers is None else self.row_numbers

    @classmethod
    def join(cls, parts: Sequence["Sheet"]) -> "Sheet":
        """One sheet from successive blocks. It empties the parts, so that the rows are never in memory twice."""
        if len(parts) == 1:
            return parts[0]
        columns = [Column.join([part.columns.pop() for part in parts]) for _ in range(len(parts[0].columns))]
        lines, weights, numbers = (
            None if arrays[0] is None else np.concatenate(arrays)
            for arrays in zip(*((part.lines, part.weights, part.row_numbers) for part in parts), strict=True)
        )
        return parts[0]._replace(
            columns=columns[::-1],
            size=sum(p.size for p in parts),
            lines=lines,
            weights=weights,
            row_numbers=numbers,
            footer_rows=parts[-1].footer_rows,
        )

    def cell_error(self, column: Column, cell: int, problem: str) -> DataError:
        """An error that quotes one of the column's distinct cells, placed at the first row that holds it."""
        texts = column.texts
        return self.error(f"{quoted(texts.cells[cell].strip())} {problem}", column, texts.first_row(cell))

    def error(self, problem: str, column: Column, row: int | None = None) -> DataError:
        """An error placed at the column and, if given, at the row of this index."""
        if row is not None and self.lines is None and self.size > 1:
            return error_at(f"{self.name}, row {row + 1}", problem, column=column.name)
        return error_at(
            self.name,
            problem,
            None if self.lines is None or row is None else int(self.lines[row]),
            column.name,
        )
