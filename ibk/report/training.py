"""The report of `train`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ibk.errors import counted
from ibk.report.describe import data_fields, model_title, option_fields
from ibk.report.learners.summary import model_summary
from ibk.report.sections import Line, Section, Span

if TYPE_CHECKING:
    from ibk.model.fit import Model


class ModelReport:
    """What was fitted and chosen, and where the model was saved."""

    def __init__(self, model: "Model", path: str) -> None:
        self._model = model
        self._path = path
        self._summary = model_summary(model.options)

    def sections(self) -> list[Section]:
        model = self._model
        saved = [Span(f"Saved {counted(model.train.size, 'row')} to {self._path}", "good")]
        if model.options.keep:
            saved.append(Span(f"{model.stored.size:,} kept to predict from; the others only set the scale"))
        return [
            model_title(model),
            *self._summary.model_sections(model),
            *self._summary.choice_sections([model.fitted_params()]),
            Line(saved, "   "),
        ]

    def document(self) -> dict[str, Any]:
        model = self._model
        return {
            "model": self._path,
            "data": data_fields(model.train),
            "options": option_fields(model.options),
            "learned": model.fitted_params(),
            **self._summary.model_document(model),
        }

    def records(self) -> list[Mapping[str, Any]]:
        model = self._model
        learned = {
            f"learned_{name}": value
            for name, value in model.fitted_params().items()
            if not isinstance(value, list)
        }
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
