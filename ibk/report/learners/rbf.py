"""An RBF network's prediction explained: the units that fired, and what each adds."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import counted
from ibk.evaluation.units import error_unit
from ibk.report.explain.breakdown import breakdown_sections, formula
from ibk.report.explain.tables import MOST_LISTED, fitted_subject, fitted_table
from ibk.report.rows import input_values, value_text
from ibk.report.sections import Heading, Line, Section, Span, TableSection

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation
    from ibk.learners.rbf.learner import Activations

_FIGURES = {
    "distance": "Distance",
    "width": "σ",
    "activation": "Fires",
    "weight": "Weight",
    "contribution": "Adds",
}


class RBFExplanation:
    """The `Report` of one prediction of `--model rbf`."""

    @np.errstate(over="ignore")
    def __init__(self, explanation: "Explanation", breakdowns: int) -> None:
        self._explanation = explanation
        self._breakdowns = breakdowns
        self._activations: Activations = explanation.details
        schema = explanation.model.stored.schema
        self._target = schema.target
        self._unit = error_unit(schema).size  # a date's sums are shown in days
        self._bias, *self._weights = (self._activations.weights / self._unit).tolist()
        self._centres = Dataset.of("centres", schema, self._activations.units.centres)
        self._breakdown = self._activations.breakdown
        self._order = self._breakdown.rows

    def sections(self) -> list[Section]:
        activations, sections = self._activations, [self._unit_table(), *self._limits()]
        if self._target.has_labels:
            sections.append(fitted_table(self._explanation, activations.fitted))
        if self._breakdowns:
            sections.append(formula(self._breakdown))
        for place, unit in enumerate(self._order[: self._breakdowns]):
            sections += breakdown_sections(
                f"Unit {unit + 1}", self._breakdown, place, self._centres, activations.query
            )
        return sections

    def document(self) -> dict[str, Any]:
        activations = self._activations
        return {
            "query_used": input_values(activations.query, 0),
            "bias": self._bias,
            "units": [
                {**record, "centre": input_values(self._centres, unit)}
                for record, unit in zip(self.records(), self._order, strict=True)
            ],
            "fitted": dict(
                zip(self._target.labels or [self._target.name], activations.fitted / self._unit, strict=True)
            ),
        }

    def records(self) -> list[Mapping[str, Any]]:
        """A record for each unit, with the most active first."""
        activations, weights = self._activations, self._weights
        return [
            {
                "unit": unit + 1,
                "row": int(activations.units.numbers[unit]) or None,
                "distance": distance,
                "width": activations.units.widths[unit],
                "activation": activations.activations[unit],
                "weight": weights[unit],
                "contribution": weights[unit] * float(activations.activations[unit]),
            }
            for unit, distance in zip(self._order.tolist(), self._breakdown.distances, strict=True)
        ]

    def _unit_table(self) -> Section:
        records = self.records()
        most = max(MOST_LISTED, self._breakdowns)
        bias = self._bias
        names = {"unit": "Unit"} | ({"row": "On row"} if self._activations.units.numbers.any() else {})
        rows: list[Sequence[Any]] = [[record[key] for key in names | _FIGURES] for record in records[:most]]
        adds, blanks = [record["contribution"] for record in records], [None] * (len(names | _FIGURES) - 2)
        if rest := adds[most:]:
            rows.append([Span(counted(len(rest), "other"), "quiet"), *blanks, sum(rest)])
        return TableSection(
            f"{counted(len(records), 'unit')} for {fitted_subject(self._explanation)}",
            [
                *(Heading(name, "value") for name in names.values()),
                *(Heading(name, "number") for name in _FIGURES.values()),
            ],
            [*rows, ["Bias", *blanks, bias]],
            ["Sum", *blanks, bias + sum(adds)],
            "fires = exp(−distance² / 2σ²); adds = fires × weight",
        )

    def _limits(self) -> list[Section]:
        """Remarks on any input or output that was held within the training range."""
        asked, used = input_values(self._explanation.query, 0), input_values(self._activations.query, 0)
        moved = [f"{name} = {value_text(value)}" for name, value in used.items() if value != asked[name]]
        remarks = [f"Held to what training saw: {', '.join(moved)}."] if moved else []
        if (
            not self._target.has_labels
            and self._activations.fitted[0] != self._explanation.prediction.values[0]
        ):
            remarks.append("The sum lies outside the training targets, so the nearest of them is predicted.")
        return [Line([Span(remark, "quiet")]) for remark in remarks]
