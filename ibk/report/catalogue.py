"""The report of `datasets`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ibk.core.dataset import Dataset
from ibk.report.sections import Heading, Line, Section, Span, Table


class CatalogueReport:
    def __init__(self, sets: Sequence[tuple[str, Dataset, str]]) -> None:
        """Each with its name and its description."""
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
        return [Table("", headings, rows), Line([Span("Open one by name: ibk crossval iris -k 3", "quiet")])]

    def document(self) -> dict[str, Any]:
        return {"datasets": self._records}

    def records(self) -> Sequence[Mapping[str, Any]]:
        return self._records
