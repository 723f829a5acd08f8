"""The report of `train`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ibk.errors import counted
from ibk.report.describe import model_fields, model_title, option_fields
from ibk.report.learners.summary import model_summary
from ibk.report.sections import Line, Section, Span

if TYPE_CHECKING:
    from ibk.model.fit import Model


def learned_sections(model: "Model", brief: bool = False) -> list[Section]:
    """What a learner shows of its fitted model and of its choices, if anything."""
    summary = model_summary(model.options)
    return [*summary.model_sections(model, brief), *summary.choice_sections([model.fitted_params()])]


def saved_model_fields(model: "Model", path: str) -> dict[str, Any]:
    """A saved model for JSON: its file, data and options, and what it learned."""
    own = model_summary(model.options).model_document(model)
    return {"model": path, **model_fields(model), "learned": model.fitted_params(), **own}


class TrainingReport:
    """What was fitted and chosen, and where the model was saved."""

    def __init__(self, model: "Model", path: str) -> None:
        self._model = model
        self._path = path

    def sections(self) -> list[Section]:
        model = self._model
        saved = [Span(f"Saved {counted(model.train.size, 'row')} to {self._path}", "good")]
        if model.options.keep:
            saved.append(Span(f"{model.stored.size:,} kept to predict from; the others only set the scale"))
        return [model_title(model), *learned_sections(model), Line(saved, "   ")]

    def document(self) -> dict[str, Any]:
        return saved_model_fields(self._model, self._path)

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
