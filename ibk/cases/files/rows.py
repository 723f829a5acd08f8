"""Putting a case into a CSV file as a row, and leaving the rest of the file as it is."""

import csv
import io
import os
import tempfile
from collections.abc import Sequence
from itertools import accumulate

from ibk.cases.case import Case, Facts, dotted, fact_key, written
from ibk.cases.files.table import table_cases
from ibk.errors import DataError, error_at, quoted, suggestion
from ibk.formats.columns.labels import defuse
from ibk.formats.load import whole_sheet
from ibk.formats.sheet import Sheet
from ibk.formats.source import Source
from ibk.options import DataOptions


def row_spans(text: str, cases: Sequence[Case]) -> list[Case]:
    """The cases with their spans in the text: from a row's own line to the first line end outside quotes."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def span(line: int) -> tuple[int, int]:
        last = line
        while text.count('"', starts[line - 1], starts[last]) % 2 and starts[last] < len(text):
            last += 1
        return starts[line - 1], starts[last]

    return [case._replace(span=span(case.line)) if case.line else case for case in cases]


def with_row(
    path: str, text: str, facts: Facts, cases: Sequence[Case], old: Case | None, options: DataOptions
) -> str:
    """The CSV text, with the facts as a row in the place of `old` or else after the last case."""
    sheet = _sheet(path, text, options)
    names = [column.name for column in sheet.columns]
    keys = [fact_key((name,)) for name in names]
    cells = [""] * len(names)
    for fact, value in facts.items():
        if fact_key(fact) not in keys:
            raise error_at(
                path, f"there is no column {quoted(dotted(fact))}; {suggestion(dotted(fact), names)}"
            )
        cells[keys.index(fact_key(fact))] = defuse(written(value))
    row = io.StringIO()
    csv.writer(row, delimiter=sheet.delimiter or ",", lineterminator="\n").writerow(cells)
    start, end = (old or cases[-1]).span or (len(text), len(text))
    edited = text[: start if old else end] + row.getvalue() + text[end:]

    # A spreadsheet can be laid out in many ways, so the proof of the edit is that it reads back.
    place = cases.index(old) if old else len(cases)
    before = [len(case.facts) for case in cases if case is not old]
    after = [len(case.facts) for case in table_cases(_sheet(path, edited, options), options)[0]]
    if len(after) != len(before) + 1 or after[:place] + after[place + 1 :] != before:
        raise error_at(path, "the new row would change how the others are read; add it in a spreadsheet")
    return edited


def _sheet(name: str, text: str, options: DataOptions) -> Sheet:
    """CSV text, read as the file of that name would be."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with open(draft := os.path.join(folder, "draft.csv"), "w", encoding="utf-8") as file:
                file.write(text)
        except UnicodeError as fault:
            raise DataError(f"the case cannot be written: {fault}") from None
        with Source(draft) as source:
            source.name = name
            sheet = whole_sheet(source, options)
            for column in sheet.columns:
                _ = column.texts  # read on demand, so while the draft still exists
            return sheet
