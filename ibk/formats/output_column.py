"""Columns to write: their values and, for a file that is written back, the cells as it had them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.dataset import Attribute
from ibk.formats.cells import cell_texts
from ibk.formats.columns.labels import clean_label
from ibk.formats.sheet import Texts


class OutputColumn(NamedTuple):
    """A column to write. A new one needs only the first two fields; the others describe the file that it came from."""

    attribute: Attribute
    values: Floats  # as in a Dataset; or integers, for a column that Parquet should type as such
    title: str | None = None  # its name in the file's header
    written: Texts | None = None  # None where the file holds no text, or the options replace it
    gap: str = ""  # for cells that the file declares missing
    origin: str = ""  # the file's format
    originals: Mapping[str, Any] = {}  # the Python value behind each text, where the file types its cells

    @property
    def heading(self) -> str:
        """Its name for a header: as its file wrote it, if it has one."""
        return self.attribute.name if self.title is None else self.title

    def take(self, rows: Ints) -> "OutputColumn":
        """The column with only the rows at these indices."""
        written = self.written and Texts(self.written.cells, self.written.codes[rows])
        return self._replace(values=self.values[rows], written=written)

    def with_values(self, rows: Ints, values: Floats) -> "OutputColumn":
        """The column with new values in the rows at these indices, spelled as its other cells are."""
        changed = np.array(self.values, float)
        changed[rows] = values
        if self.written is None:
            return self._replace(values=changed)
        cells, codes = list(self.written.cells), self.written.codes.astype(np.intp)
        spelled = {value: code for code, value in enumerate(self.cell_values().tolist()) if value == value}
        new = [value for value in np.unique(values).tolist() if value == value and value not in spelled]
        spelled |= {value: code for code, value in enumerate(new, len(cells))}
        codes[rows] = [spelled.get(value, -1) for value in changed[rows].tolist()]
        return self._replace(
            values=changed, written=Texts(cells + self._spelled(np.array(new, float)), codes)
        )

    def _spelled(self, values: Floats) -> list[str]:
        """The values in the notation of the column's file."""
        if self.attribute.kind == "date" and self.origin == "arff":
            from ibk.formats.columns.date_patterns import DatePattern

            return list(map(DatePattern(self.attribute.spelling).format, values.tolist()))
        texts = cell_texts(self.attribute, values)
        return [text.replace(".", ",") for text in texts] if self.attribute.spelling == "comma" else texts

    @classmethod
    def join(cls, parts: Sequence["OutputColumn"]) -> "OutputColumn":
        """One column from its parts in successive batches, which may have different labels."""
        first, attribute = parts[0], parts[0].attribute
        if attribute.has_labels:
            texts = Texts.join([part.standard_text() for part in parts])
            attribute = attribute._replace(labels=tuple(texts.cells))
            values = texts.spread(range(len(texts.cells)))
        else:
            values = np.concatenate([part.values for part in parts])
        written = first.written and Texts.join([part.written or part.standard_text() for part in parts])
        return first._replace(attribute=attribute, values=values, written=written)

    def standard_text(self, date_unit: str = "auto") -> Texts:
        """The values in ibk's own notation."""
        if self.attribute.has_labels:
            return Texts(self.attribute.labels, label_codes(self.values))
        distinct, codes = np.unique(self.values, return_inverse=True)
        cells = cell_texts(self.attribute, distinct, date_unit=date_unit)
        return Texts(cells, np.where(np.isnan(self.values), -1, codes))

    def portable_text(self) -> Texts:
        """The cells as the file had them, unless they need the date pattern of its ARFF header."""
        needs_pattern = self.origin == "arff" and self.attribute.kind == "date"
        return self.standard_text() if needs_pattern or self.written is None else self.written

    def cell_values(self, texts: Texts | None = None) -> Floats:
        """The value of each distinct cell of `texts`, or of the file's text. It is NaN for a cell that no row has."""
        texts = texts or self.written
        assert texts is not None
        values = np.full(len(texts.cells) + 1, np.nan)
        values[texts.codes] = self.values
        return values[:-1]

    def labels_as_written(self) -> tuple[str, ...]:
        """The attribute's labels, where one that the file always spells one way, such as +1, keeps that spelling."""
        # ARFF's labels are its text already, or were asked for.
        if self.written is None or self.origin == "arff":
            return self.attribute.labels
        spellings: list[set[str]] = [set() for _ in self.attribute.labels]
        for cell, code in zip(self.written.cells, label_codes(self.cell_values()).tolist(), strict=True):
            if code >= 0:
                spellings[code].add(clean_label(cell))
        labels = tuple(
            found.pop() if len(found) == 1 else label
            for label, found in zip(self.attribute.labels, spellings, strict=True)
        )
        return labels if len(set(labels)) == len(labels) else self.attribute.labels


class OutputTable(NamedTuple):
    """A batch of rows to write. The fields after `header` describe a file that is written back, in one batch."""

    columns: Sequence[OutputColumn]
    header: bool = True  # whether CSV and workbooks start with the names
    name: str = "data"  # of the ARFF relation
    weights: Floats | None = None
    row_numbers: Ints | None = None  # from 1; CSV and workbooks get an empty row for each number left out
    target: str | None = None  # given only if a reader would take another column for it

    @classmethod
    def of(
        cls, attributes: Iterable[Attribute], columns: Iterable[Floats], header: bool = True
    ) -> "OutputTable":
        """A table of new columns, each given by its attribute and its values."""
        return cls(list(map(OutputColumn, attributes, columns)), header)

    @classmethod
    def join(cls, batches: Iterable["OutputTable"]) -> "OutputTable":
        """The rows of all the batches."""
        first, *others = parts = list(batches)
        if not others:
            return first
        columns = zip(*(part.columns for part in parts), strict=True)
        return first._replace(columns=list(map(OutputColumn.join, columns)))

    @property
    def size(self) -> int:
        """The number of rows, with the empty ones."""
        numbers = self.row_numbers
        return int(numbers[-1]) if numbers is not None and len(numbers) else len(self.columns[0].values)

    def with_empty_rows(self, codes: Ints, empty: int) -> Ints:
        """A code for each row, from those of the rows that are not empty."""
        if self.row_numbers is None or self.size == len(codes):
            return codes
        spread = np.full(self.size, empty)
        spread[self.row_numbers - 1] = codes
        return spread
