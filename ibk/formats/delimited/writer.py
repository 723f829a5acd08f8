"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from ibk.core.arrays import Floats, slices
from ibk.core.dataset import Attribute
from ibk.formats.cells import cell_texts
from ibk.formats.columns.labels import defuse

_MISLEADING = re.compile("['\r;\t|]")


def write_rows(file: TextIO, rows: Iterable[Sequence[str]]) -> None:
    """The cells must be defused already."""
    plain = csv.writer(file, lineterminator="\n")
    # Quoting every cell of a row tells a reader that its apostrophes and other delimiters are only text.
    guarded = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        (guarded if _MISLEADING.search("".join(row)) else plain).writerow(row)


def write_csv(
    file: TextIO,
    attributes: Sequence[Attribute],
    columns: Sequence[Floats],
    header: bool = True,
    missing: str = "",
) -> None:
    if header:
        write_rows(file, [[defuse(attribute.name) for attribute in attributes]])
    for block in slices(len(columns[0]), 1_000_000 // len(columns)):
        cells = [
            cell_texts(attribute, values[block], missing, defuse)
            for attribute, values in zip(attributes, columns, strict=True)
        ]
        write_rows(file, zip(*cells, strict=True))
