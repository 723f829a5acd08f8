"""The rows of a table as cases. An empty cell is a fact that the case lacks."""

from dataclasses import replace

from ibk.cases.case import ASKED, Case, Path
from ibk.cases.units import amount
from ibk.core.columns import find_columns
from ibk.formats.cells import cell_texts
from ibk.formats.columns.parser import ColumnParser
from ibk.formats.columns.roles import named_columns
from ibk.formats.sheet import Column, Sheet
from ibk.options import DataOptions

_SAMPLE_CELLS = 200  # distinct cells that tell whether a column has units


def table_cases(sheet: Sheet, options: DataOptions) -> tuple[list[Case], list[Path], list[Path]]:
    """The cases, every column's name, and the columns whose numbers are only labels."""
    columns, _ = named_columns(sheet)
    paths: list[Path] = [(column.name,) for column in columns]
    names = [column.name for column in columns]
    nominal, numeric = (
        find_columns(options.nominal, names, "--nominal"),
        find_columns(options.numeric, names, "--numeric"),
    )
    parser = ColumnParser(sheet, replace(options, nominal=()), (*options.missing, ASKED))
    cells, symbols = [], []
    for index, column in enumerate(columns):
        attribute, values = (
            parser.labels(column)
            if index in nominal or _has_units(column)
            else parser.infer(column, codes=index not in numeric)
        )
        texts = cell_texts(attribute, values)
        if column.numbers is None and ASKED in (written := [cell.strip() for cell in column.texts.cells]):
            codes = column.texts.codes.tolist()
            texts = [
                ASKED if c >= 0 and written[c] == ASKED else t for c, t in zip(codes, texts, strict=True)
            ]
        cells.append(texts)
        if any(
            (found := amount(label)) and not found.dimension for label in attribute.labels[:_SAMPLE_CELLS]
        ):
            symbols.append(paths[index])
    lines = [None] * sheet.size if sheet.lines is None else sheet.lines.tolist()
    cases = [
        Case({path: cell for path, cell in zip(paths, row, strict=True) if cell}, line)
        for line, row in zip(lines, zip(*cells, strict=True), strict=True)
    ]
    return cases, paths, symbols


def _has_units(column: Column) -> bool:
    """Whether cells have units, as 48meg does. Typing them as numbers would drop the unit, which a query needs."""
    if column.declared or column.numbers is not None:
        return False
    return any(
        (found := amount(cell)) and found.unit[:1].isalpha() for cell in column.texts.cells[:_SAMPLE_CELLS]
    )
