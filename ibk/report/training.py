"""The report of `train`."""

from collections.abc import Mapping
from typing import Any

from ibk.errors import counted
from ibk.model.fit import Model
from ibk.report.blend import view_sections
from ibk.report.describe import data_fields, model_title, option_fields
from ibk.report.rules import rule_sections, rules
from ibk.report.sections import Line, Section, Span


class ModelReport:
    def __init__(self, model: Model, path: str) -> None:
        self._model = model
        self._path = path

    def sections(self) -> list[Section]:
        model = self._model
        saved = [Span(f"Saved {counted(model.train.size, 'row')} to {self._path}", "good")]
        if model.options.keep:
            saved.append(
                Span(f"{model.learner.train.size:,} kept to predict from; the others only set the scale")
            )
        return [
            model_title(model),
            *rule_sections(model),
            *view_sections([model.facts()]),
            Line(saved, "   "),
        ]

    def document(self) -> dict[str, Any]:
        model = self._model
        return {
            "model": self._path,
            "data": data_fields(model.train),
            "options": option_fields(model.options),
            "learned": model.facts(),
            **({"rules": rules(model)} if model.options.model == "nnge" else {}),
        }

    def records(self) -> list[Mapping[str, Any]]:
        model = self._model
        learned = {f"learned_{name}": value for name, value in model.facts().items() if name != "views"}
        return [
            {
                "model": self._path,
                "data": model.train.name,
                "rows": model.train.size,
                **option_fields(model.options),
                **learned,
                "target": model.train.schema.target.name,
            }
        ]
