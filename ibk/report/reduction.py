"""The report of `reduce`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.errors import counted
from ibk.report.describe import data_phrases, model_fields, step_phrases
from ibk.report.sections import Heading, Line, Section, Span, TableSection
from ibk.report.suspects import suspect_records, suspect_section

if TYPE_CHECKING:
    from ibk.inspection.mislabelled import Suspects
    from ibk.model.fit import Model


class ReductionReport:
    """How many rows of each class were kept, and which rows look mislabelled."""

    def __init__(self, model: "Model", path: str | None, suspects: "Suspects | None") -> None:
        """`path` is where the kept rows were written, if they were."""
        self._model, self._path, self._suspects = model, path, suspects
        self._kept = model.stored

    def sections(self) -> list[Section]:
        model = self._model
        sections: list[Section] = [Line([*data_phrases(model.train), *step_phrases(model.options)], " · ")]
        if self._path:
            sections += self._kept_sections()
        if self._suspects:
            sections.append(suspect_section(self._suspects))
        return sections

    def document(self) -> dict[str, Any]:
        model = self._model
        document = model_fields(model)
        if self._path:
            document |= {
                "stored": model.fitted_params()["stored"],
                "kept": self._kept.row_numbers,
                "classes": self._classes(),
            }
        if self._suspects:
            document["mislabelled"] = suspect_records(self._suspects)
        return document

    def records(self) -> Sequence[Mapping[str, Any]]:
        return suspect_records(self._suspects) if self._suspects else self._classes()

    def _kept_sections(self) -> list[Section]:
        kept, size = self._kept.size, self._model.train.size
        headline = Span(f"Kept {kept:,} of {counted(size, 'row')} ({kept / size:.1%})", "good")
        headings = [
            Heading("Class"),
            Heading("Rows", "count"),
            Heading("Kept", "count"),
            Heading("Share", "percent"),
            Heading("", "bar"),
        ]
        rows = [(*record.values(), record["share"]) for record in self._classes()]
        return [Line([headline, f"written to {self._path}"], "   "), TableSection("", headings, rows)]

    def _classes(self) -> list[dict[str, Any]]:
        labels = self._kept.schema.classes
        before = np.bincount(self._model.train.codes, minlength=len(labels)).tolist()
        after = np.bincount(self._kept.codes, minlength=len(labels)).tolist()
        return [
            {"class": label, "rows": rows, "kept": kept, "share": kept / rows}
            for label, rows, kept in zip(labels, before, after, strict=True)
            if rows
        ]
