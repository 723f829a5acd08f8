"""The report of `info` on a saved model."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ibk.errors import shell_word
from ibk.formats.table import TypedColumn
from ibk.report.describe import model_title
from ibk.report.info import InfoReport
from ibk.report.rows import text_field
from ibk.report.sections import Heading, Line, Section, Span, TableSection
from ibk.report.training import learned_sections, saved_model_fields

if TYPE_CHECKING:
    from ibk.model.fit import Model

_MOST_WEIGHTS = 20


class ModelInfoReport:
    """A model's settings and what it has learned, and then its training rows as `info` shows a file's."""

    def __init__(self, model: "Model", path: str) -> None:
        self._model, self._path = model, path
        self._data_report = InfoReport(_fields(model), model.train, [])
        names = [attribute.name for attribute in model.stored.schema.inputs]
        self._weights = dict(zip(names, model.attribute_weights.tolist(), strict=True))

    def sections(self) -> list[Section]:
        model = self._model
        settings = " ".join(map(shell_word, model.options.arguments())) or "the defaults"
        parts: list[Span | str] = [
            Span(f"{self._path} is a saved model", "strong"),
            f"trained with {settings}",
        ]
        if model.options.keep:
            parts.append(f"{model.stored.size:,} rows kept to predict from")
        return [
            model_title(model),
            Line(parts, "   "),
            *learned_sections(model, brief=True),
            *self._weight_sections(),
            *self._data_report.sections()[1:],
        ]

    def document(self) -> dict[str, Any]:
        fields = saved_model_fields(self._model, self._path)
        return {**fields, "weights": self._weights, **self._data_report.document()}

    def records(self) -> Sequence[Mapping[str, Any]]:
        return [
            {**record, "weight": self._weights.get(record["name"])} for record in self._data_report.records()
        ]

    def _weight_sections(self) -> list[Section]:
        """The largest attribute weights, unless all are alike."""
        if len(set(self._weights.values())) == 1:
            return []
        ranked = sorted(self._weights.items(), key=lambda item: -item[1])[:_MOST_WEIGHTS]
        rows = [(name, weight, weight / ranked[0][1]) for name, weight in ranked]
        remark = (
            f"the largest {len(rows)} of {len(self._weights):,}" if len(rows) < len(self._weights) else ""
        )
        headings = [Heading("Input"), Heading("Weight", "number"), Heading("", "bar")]
        return [TableSection("", headings, rows, remark=remark)]


def _fields(model: "Model") -> list[TypedColumn]:
    """The columns that the model holds, in the order of its training file."""
    train, schema = model.train, model.train.schema
    fields = [
        TypedColumn(each, values, "input") for each, values in zip(schema.inputs, train.inputs.T, strict=True)
    ]
    target = schema.target._replace(position=schema.target.position or len(schema.columns) + 1)
    fields.append(TypedColumn(target, train.target, "target"))
    if schema.id and train.ids is not None:
        attribute, codes = text_field(schema.id.name, train.ids)
        fields.append(TypedColumn(attribute._replace(position=schema.id.position), codes, "id"))
    return sorted(fields, key=lambda field: field.attribute.position)
