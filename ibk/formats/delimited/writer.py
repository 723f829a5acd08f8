"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.dataset import Attribute
from ibk.formats.cells import cell_texts
from ibk.formats.columns.labels import defuse
from ibk.formats.sheet import Texts
from ibk.runtime.blocks import slices

_MISLEADING = re.compile("['\r;\t|]")


def write_rows(file: TextIO, rows: Iterable[Sequence[str]], delimiter: str = ",") -> None:
    """Writes rows of text, whose formulas `defuse` has escaped already."""
    plain = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    # Quoting every cell of a row tells a reader that its apostrophes and other delimiters are only text.
    guarded = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        (guarded if _MISLEADING.search("".join(row)) else plain).writerow(row)


def write_cells(
    file: TextIO,
    names: Sequence[str],
    columns: Sequence[Texts],
    numbers: Ints | None,
    delimiter: str,
    as_r: bool,
) -> None:
    """Writes a header and columns of escaped text, with an empty row for each gap in the row `numbers`.

    `as_r` quotes all text, and writes missing cells as NA.
    """

    def write(rows: Iterable[Sequence[str]]) -> None:
        if as_r:
            file.writelines(delimiter.join(row) + "\n" for row in rows)
        else:
            write_rows(file, rows, delimiter)

    spell = _quoted_unless_number if as_r else str
    write([list(map(spell, names))])
    spelled = [np.array([*map(spell, texts.cells), "", "NA"], object) for texts in columns]
    codes = [texts.codes for texts in columns]
    if numbers is not None and numbers[-1] > len(numbers):
        codes = [np.full(numbers[-1], -2) for _ in columns]
        for spread, texts in zip(codes, columns, strict=True):
            spread[numbers - 1] = texts.codes
    for block in slices(len(codes[0]), 1_000_000 // len(columns)):
        write(
            zip(
                *(cells[each[block]].tolist() for cells, each in zip(spelled, codes, strict=True)),
                strict=True,
            )
        )


def _quoted_unless_number(cell: str) -> str:
    return (
        cell if re.fullmatch(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?", cell) else '"' + cell.replace('"', '""') + '"'
    )


def write_csv(
    file: TextIO,
    attributes: Sequence[Attribute],
    columns: Sequence[Floats],
    header: bool = True,
) -> None:
    """Writes typed columns, with an empty cell for each missing value."""
    if header:
        write_rows(file, [[defuse(attribute.name) for attribute in attributes]])
    for block in slices(len(columns[0]), 1_000_000 // len(columns)):
        cells = [
            cell_texts(attribute, values[block], "", defuse)
            for attribute, values in zip(attributes, columns, strict=True)
        ]
        write_rows(file, zip(*cells, strict=True))
