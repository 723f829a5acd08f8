"""What every explanation starts with. The rest comes from the learner's own report in `ibk.report.learners`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ibk.formats.cells import cell_values
from ibk.options.registry import imported
from ibk.report.describe import model_fields, model_title
from ibk.report.explain.decision import DecisionReport
from ibk.report.explain.tables import is_wide
from ibk.report.rows import input_values, value_style, value_text
from ibk.report.sections import Line, Report, Section, Span, format_value

if TYPE_CHECKING:
    from ibk.inspection.explanation import Explanation
    from ibk.report.plots.marks import Plot

USUAL_BREAKDOWNS = 5
_VALUES_IF_WIDE = 4


class ExplanationReport:
    """The query and its prediction, followed by the learner's reasons."""

    def __init__(self, explanation: "Explanation", subject: str, breakdowns: int | None = None) -> None:
        """`subject` says what the query is, and `breakdowns` how many distances to work out, if not the usual."""
        if breakdowns is None:
            breakdowns = 0 if is_wide(explanation.query) else USUAL_BREAKDOWNS
        self._explanation = explanation
        self._subject = subject
        self._model, self._query = explanation.model, explanation.query
        self._target = self._model.train.schema.target
        self._predicted = explanation.predicted
        self._actual = cell_values(self._query.schema.target, self._query.target)[0]
        self._learner_report: Report = imported(self._model.options.entry.explanation)(
            explanation.of_learner, breakdowns
        )
        self._decision = DecisionReport(explanation) if explanation.decision else None

    def sections(self) -> list[Section]:
        values = [f"{name} = {value_text(value)}" for name, value in input_values(self._query, 0).items()]
        if is_wide(self._query):
            values[_VALUES_IF_WIDE:] = [f"and {len(values) - _VALUES_IF_WIDE:,} more"]
        return [
            model_title(self._model),
            Line([Span(self._subject, "strong"), *values], "   "),
            self._verdict(),
            *self._far_warning(),
            *(self._decision.sections() if self._decision else ()),
            *self._learner_report.sections(),
        ]

    def illustrated(self) -> "list[Section | Plot]":
        """The sections, with a plot of the rows behind the answer ahead of the learner's reasons."""
        from ibk.report.plots.neighbours import neighbours_plot

        sections: list[Section | Plot] = list(self.sections())
        if plot := neighbours_plot(self._explanation, self.records()):
            sections.insert(len(sections) - len(self._learner_report.sections()), plot)
        return sections

    def document(self) -> dict[str, Any]:
        explanation = self._explanation
        return {
            **model_fields(self._model),
            "query": input_values(self._query, 0),
            "actual": self._actual,
            "predicted": self._predicted,
            "probabilities": dict(
                zip(self._target.labels, explanation.prediction.probabilities[0], strict=True)
            ),
            **(self._decision.document() if self._decision else {}),
            **self._learner_report.document(),
            "far": explanation.outlier_score.is_far,
            "usual_distance": explanation.outlier_score.usual,
        }

    def records(self) -> Sequence[Mapping[str, Any]]:
        return self._learner_report.records()

    def _verdict(self) -> Line:
        style = value_style(self._target)
        wrong = self._target.has_labels and self._actual not in (None, self._predicted)
        parts: list[Span | str] = [
            Span(f"Predicted {format_value(self._predicted, style)}", "bad" if wrong else "good")
        ]
        if self._target.has_labels:
            prediction = self._explanation.prediction
            parts.append(f"probability {prediction.probabilities[0, int(prediction.values[0])]:.3f}")
        parts += self._decision.region_phrases() if self._decision else []
        return Line(
            parts + ([] if self._actual is None else [f"actual {format_value(self._actual, style)}"]), "   "
        )

    def _far_warning(self) -> list[Section]:
        outlier_score = self._explanation.outlier_score
        if not outlier_score.is_far:
            return []
        nearest, usual = (format_value(value, "number") for value in outlier_score)
        reason = f"Its nearest row is at {nearest}, and 95% of training rows have one within {usual}."
        return [Line([Span("This query is unusually far from all training rows.", "bad"), reason], " ")]
