"""The report of `weights`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ibk.core.arrays import Floats, Mask
from ibk.core.dataset import Attribute
from ibk.evaluation.scores import find_score
from ibk.report.describe import (
    data_phrases,
    model_fields,
    model_phrase,
    score_value,
)
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value

if TYPE_CHECKING:
    from ibk.model.evaluate import Evaluation
    from ibk.model.fit import Model

_CHANCE = "chance: a shuffled copy of a column could score as well"


def weight_fields(model: "Model", records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What the JSON of `weights` has for every model."""
    return {
        **model_fields(model),
        "weights": {record["attribute"]: record["weight"] for record in records},
        "scores": {record["attribute"]: record["score"] for record in records},
    }


def weights_argument(model: "Model", weights: Floats) -> str:
    """A weight for each of the model's inputs, written as --weights takes them."""
    pairs = zip(model.train.schema.inputs, weights.tolist(), strict=True)
    return ",".join(f"{_name_or_number(attribute)}={weight!r}" for attribute, weight in pairs)


def _name_or_number(attribute: Attribute) -> str | int:
    name = attribute.column_names[0]
    can_be_typed = "=" not in name and name == name.strip() and name.isprintable()
    return name if can_be_typed else attribute.position


class WeightsReport:
    """The learned weight of each input, and the cross-validated score without the weights and with them."""

    def __init__(self, model: "Model", before: "Evaluation", after: "Evaluation", chance: Mask) -> None:
        """`chance` marks the inputs whose scores a column of noise could have earned."""
        self._model, self._before, self._after, self._chance = model, before, after, chance

    def sections(self) -> list[Section]:
        model, score = self._model, find_score(self._model.options.score, self._model.train)
        records = sorted(self.records(), key=lambda record: -record["weight"])
        rows = [
            (
                r["attribute"],
                r["score"],
                r["weight"],
                "chance" * r["chance"],
                r["weight"] / (records[0]["weight"] or 1),
            )
            for r in records
        ]
        headings = [
            Heading("Attribute"),
            Heading("Score", "number"),
            Heading("Weight", "decimal"),
            Heading(""),
            Heading("", "bar"),
        ]
        before, after = (each.summary[score.name] for each in (self._before, self._after))
        better = after >= before if score.direction == "higher" else after <= before
        change = f"{score.title} {format_value(before, score.style)} → {score_value(after, score, model.train.schema)}"
        return [
            Line([*data_phrases(model.train), model_phrase(model.options)], " · "),
            TableSection("", headings, rows),
            *([Line([Span(_CHANCE, "quiet")])] if self._chance.any() else []),
            Line(
                [
                    Span(change, "good" if better else "bad"),
                    Span(f"{self._after.method}, weights learned in each fold", "quiet"),
                ],
                "   ",
            ),
        ]

    def document(self) -> dict[str, Any]:
        return {
            **weight_fields(self._model, self.records()),
            "chance": [record["attribute"] for record in self.records() if record["chance"]],
            "before": dict(self._before.summary),
            "after": dict(self._after.summary),
        }

    def records(self) -> list[Mapping[str, Any]]:
        model = self._model
        columns = zip(
            model.train.schema.inputs,
            model.learned["weights"],
            model.attribute_weights,
            self._chance.tolist(),
            strict=True,
        )
        return [
            {"attribute": attribute.name, "score": score, "weight": weight, "chance": chance}
            for attribute, score, weight, chance in columns
        ]
