"""A row typed on the command line."""

import csv

from ibk.core.columns import find_column
from ibk.core.dataset import Dataset, Schema
from ibk.errors import DataError, UsageError, listed, note, quoted
from ibk.formats.columns.matching import conform
from ibk.formats.delimited.layout import text_column
from ibk.formats.sheet import Sheet, Texts
from ibk.options import DataOptions


def parse_query(text: str, schema: Schema, options: DataOptions) -> Dataset:
    """'age=31,city=Rome', in which inputs left out are missing; or just the values, in the file's order."""
    pieces = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), None) or [""]
    named = "=" in pieces[0] and pieces[0] not in schema.inputs[0].labels
    cells = (
        _by_name(pieces, schema)
        if named
        else {f"column{place}": cell for place, cell in enumerate(pieces, 1)}
    )
    columns = [text_column(name, Texts.of([cell])) for name, cell in cells.items()]
    try:
        return conform(Sheet("--query", columns, 1, has_header=named), schema, options)
    except DataError as error:
        if named or len(cells) == len(schema.inputs):
            raise UsageError(str(error)) from None
        names = listed(attribute.name for attribute in schema.inputs)
        raise UsageError(f"--query takes COL=VALUE pairs, or a value for each of {names}") from None


def _by_name(pieces: list[str], schema: Schema) -> dict[str, str]:
    cells: dict[str, str] = {}
    for piece in pieces:
        if "=" in piece:
            word, _, value = piece.partition("=")
            name = schema.columns[find_column(word.strip(), schema.columns, "--query")]
            if name in cells:
                raise UsageError(f"--query gives {quoted(name)} twice")
            cells[name] = value
        elif piece:  # a comma within the value
            cells[name] += ("," if piece[0].isdigit() else ", ") + piece
    if absent := [attribute.name for attribute in schema.inputs if attribute.name not in cells]:
        note(f"--query leaves out {listed(absent)}, which count as missing")
    return dict.fromkeys(absent, "?") | {name: cell.strip().strip('"') for name, cell in cells.items()}
