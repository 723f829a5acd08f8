"""The report of `datasets`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ibk.core.dataset import Dataset
from ibk.report.sections import Heading, Line, Section, Span, TableSection


class CatalogueReport:
    """A line for each bundled data set."""

    def __init__(self, sets: Sequence[tuple[str, Dataset, str]]) -> None:
        """`sets` has each data set's name, rows and description."""
        self._records = [
            {
                "name": name,
                "rows": data.size,
                "inputs": len(data.schema.inputs),
                "classes": len(data.schema.classes) or None,
                "description": description,
            }
            for name, data, description in sets
        ]

    def sections(self) -> list[Section]:
        headings = [
            Heading("Name"),
            *(Heading(t, "count") for t in ("Rows", "Inputs", "Classes")),
            Heading("What it is"),
        ]
        rows = [
            [Span(str(name), "title"), *rest] for name, *rest in (record.values() for record in self._records)
        ]
        return [
            TableSection("", headings, rows),
            Line([Span("Open one by name: ibk crossval iris -k 3", "quiet")]),
        ]

    def document(self) -> dict[str, Any]:
        return {"datasets": self._records}

    def records(self) -> Sequence[Mapping[str, Any]]:
        return self._records
