"""A prediction of `--model auto` explained: the training rows that matter most, and what each contributes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.errors import counted
from ibk.evaluation.units import error_unit
from ibk.report.explain.tables import (
    MOST_LISTED,
    class_table,
    fitted_subject,
    neighbour_records,
    neighbour_table,
)
from ibk.report.rows import figure_column, input_values, value_text
from ibk.report.sections import Heading, Line, Section, Span, format_value

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation
    from ibk.learners.auto.learner import ContributionDetails

_MOST_DIFFERENCES = 3
_LEAST_PROBABILITY = 5e-4


class ContributionsExplanation:
    """The `Report` of one prediction of `--model auto`."""

    def __init__(self, explanation: "Explanation", breakdowns: int) -> None:
        self._explanation, self._listed = explanation, max(breakdowns, MOST_LISTED)
        self._details: ContributionDetails = explanation.details
        self._rows = explanation.model.stored.take(self._details.rows)
        self._schema = explanation.model.train.schema
        unit = error_unit(self._schema).size
        self._contributions, self._base = self._details.contributions / unit, self._details.base / unit

    def sections(self) -> list[Section]:
        top, contributions = self._rows.take(slice(self._listed)), self._contributions
        figures = [
            figure_column("Vote", "percent", self._details.votes[: top.size]),
            figure_column("Adds", "number", contributions[: top.size]),
            (Heading("Differs from the query in"), [self._differences(row) for row in range(top.size)]),
        ]
        remark = "rows that are alike share their vote"
        sections: list[Section] = [
            neighbour_table("Rows that matter most", top, figures, [remark]),
            self._sum(),
        ]
        if self._schema.classes:
            shares, scores = self._explanation.prediction.probabilities[0], self._details.scores
            likely = [
                c for c in np.argsort(-shares, kind="stable")[:MOST_LISTED] if shares[c] >= _LEAST_PROBABILITY
            ]
            remark = "probabilities come from the scores, by a calibration on rows that were held out"
            sections.append(
                class_table(self._explanation, "Classes", Heading("Score", "decimal"), scores, likely, remark)
            )
        return sections

    def document(self) -> dict[str, Any]:
        return {
            "base": self._base,
            "total": self._base + self._contributions.sum(),
            "scores": dict(zip(self._schema.classes, self._details.scores, strict=True)),
            "neighbours": self.records(),
        }

    def records(self) -> list[dict[str, Any]]:
        return neighbour_records(self._rows, vote=self._details.votes, contribution=self._contributions)

    def _sum(self) -> Line:
        """How the base and all the contributions make the answer."""
        listed, rest = np.split(self._contributions, [self._listed])
        parts = [
            f"{format_value(self._base, 'number')} without the inputs",
            f"{_signed(listed.sum())} from these rows",
        ]
        parts += [f"{_signed(rest.sum())} from {counted(len(rest), 'other')}"] * bool(len(rest))
        total = format_value(self._base + self._contributions.sum(), "number")
        subject = (
            f"Score of {self._explanation.predicted}"
            if self._schema.classes
            else fitted_subject(self._explanation)
        )
        return Line([Span(f"{subject}:", "strong"), *parts, f"= {total}"], " ")

    def _differences(self, row: int) -> str:
        """The most important inputs in which a listed row differs from the query, with the row's values."""
        asked, values = input_values(self._explanation.query, 0), list(input_values(self._rows, row).items())
        ordered = (values[column] for column in self._details.differing_inputs(row))
        differing = [f"{name} = {value_text(value)}" for name, value in ordered if value != asked[name]]
        rest = len(differing) - _MOST_DIFFERENCES
        return (", ".join(differing[:_MOST_DIFFERENCES]) or "nothing") + (f" +{rest}" if rest > 0 else "")


def _signed(value: float) -> str:
    return f"{'−' if value < 0 else '+'} {format_value(abs(value), 'number')}"
