"""A column's cells as they are written back: as the file had them, wherever the format can hold that."""

import re
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints, label_codes
from ibk.core.dataset import Attribute
from ibk.formats.arff.dates import DEFAULT_PATTERN
from ibk.formats.cells import cell_texts
from ibk.formats.columns.labels import clean_label, defuse
from ibk.formats.columns.numbers import plain_numbers
from ibk.formats.sheet import Texts

# What a spreadsheet would work out or call. A phone number or a negative amount is neither.
_RUNS = re.compile(r"\s*(?:=|[-+@].*[^\W\d].*[(|!])", re.DOTALL)


class OutputColumn(NamedTuple):
    """A column to write, with its typed values and, where there is one, the text that the file had."""

    attribute: Attribute
    title: str  # its name in the file's header
    values: Floats
    written: Texts | None = None  # None where the file holds no text, or the options replace it
    gap: str = "?"  # for cells that the file declares missing

    def take(self, rows: Ints) -> "OutputColumn":
        """The column with only the rows at these indices."""
        written = self.written and Texts(self.written.cells, self.written.codes[rows])
        return self._replace(values=self.values[rows], written=written)

    def _standard_text(self, date_unit: str = "auto") -> Texts:
        """The values in ibk's own notation."""
        if self.attribute.has_labels:
            return Texts(self.attribute.labels, label_codes(self.values))
        distinct, codes = np.unique(self.values, return_inverse=True)
        cells = cell_texts(self.attribute, distinct, date_unit=date_unit)
        return Texts(cells, np.where(np.isnan(self.values), -1, codes))

    def for_csv(self, from_csv: bool) -> Texts:
        """The cells for a CSV file, with formulas escaped.

        Text that came from CSV is escaped only if it is a formula, since a spreadsheet showed the rest already.
        """
        cells, codes = self.written or self._standard_text()
        if from_csv and self.written:
            return Texts([defuse(cell) if _RUNS.match(cell) else cell for cell in cells], codes)
        return Texts(list(map(defuse, cells)), codes)

    def for_arff(self, from_arff: bool) -> tuple[Attribute, Texts]:
        """The declaration and cells for ARFF, which takes only plain numbers, one date pattern and one spelling."""
        attribute, written = self.attribute, self.written
        if written:
            written = Texts(written.cells, np.where(np.isnan(self.values), -1, written.codes))
        if written and from_arff:
            return attribute, written
        if attribute.kind == "date":
            exact = bool(np.nansum(self.values % 1000))
            return attribute._replace(spelling=DEFAULT_PATTERN + ".SSS" * exact), self._standard_text(
                "ms" if exact else "s"
            )
        if written is None:
            return attribute, self._standard_text()
        values = np.full(len(written.cells) + 1, np.nan)
        values[written.codes] = self.values
        if attribute.has_labels:
            labels = self._labels_as_written(written, values[:-1])
            return attribute._replace(labels=labels), Texts(labels, label_codes(self.values))
        plain = plain_numbers(written.cells)
        if plain is not None and ((plain == values[:-1]) | np.isnan(values[:-1])).all():
            return attribute, Texts([cell.strip() for cell in written.cells], written.codes)
        return attribute, self._standard_text()

    def _labels_as_written(self, written: Texts, codes: Floats) -> tuple[str, ...]:
        """The attribute's labels, where one that the file always spells one way, such as +1, keeps that spelling."""
        spellings: list[set[str]] = [set() for _ in self.attribute.labels]
        for cell, code in zip(written.cells, label_codes(codes).tolist(), strict=True):
            if code >= 0:
                spellings[code].add(clean_label(cell))
        return tuple(
            found.pop() if len(found) == 1 else label
            for label, found in zip(self.attribute.labels, spellings, strict=True)
        )
