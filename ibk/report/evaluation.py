"""The report of `classify` and `crossval`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.errors import counted
from ibk.evaluation.summary import FIGURES
from ibk.options import DataOptions, Options
from ibk.report.describe import (
    data_fields,
    data_phrases,
    error_text,
    model_phrase,
    option_fields,
    target_fields,
    with_error_unit,
)
from ibk.report.learners.summary import model_summary
from ibk.report.sections import (
    ConfusionMatrix,
    Figures,
    Heading,
    Line,
    Section,
    Span,
    TableSection,
    format_value,
)

if TYPE_CHECKING:
    from ibk.model.evaluate import Evaluation
    from ibk.model.fit import Model

_IN_HEADLINE = ("instances", "correct", "baseline")
_CLASS_FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f_measure": "F1",
    "fp_rate": "FP rate",
    "mcc": "MCC",
    "roc_area": "ROC",
    "prc_area": "PRC",
}
_MOST_MATRIX_CLASSES = 100
_MOST_LISTED = 20


class EvaluationReport:
    """The scores of one evaluation, with its confusion matrix and figures by class."""

    def __init__(
        self,
        evaluation: "Evaluation",
        sampling: Options,
        reading: DataOptions,
        whole_model: "Model | None" = None,
    ) -> None:
        """`whole_model` was fitted on all rows, for a learner whose summary shows one."""
        self._whole_model = whole_model
        self.evaluation = evaluation
        self._sampling = sampling
        self._reading = reading
        self._performance = evaluation.performance
        self._schema = evaluation.performance.schema

    def sections(self) -> list[Section]:
        evaluation = self.evaluation
        model = model_phrase(evaluation.options, evaluation.fitted_params)
        sections: list[Section] = [Line([*data_phrases(evaluation.data), model, evaluation.method], " · ")]
        if self._performance.instances:
            sections += [self._headline(), self._side_figures()]
            if not self._schema.is_regression:
                sections += [self._confusion(), self._class_table()]
        summary = model_summary(evaluation.options)
        if self._whole_model:
            sections += summary.model_sections(self._whole_model, brief=True)
        return [*sections, *summary.choice_sections(evaluation.fitted_params), *self._unlabelled()]

    def document(self) -> dict[str, Any]:
        evaluation = self.evaluation
        document: dict[str, Any] = {
            "data": data_fields(evaluation.data),
            "options": {**option_fields(evaluation.options, self._sampling), **self._reading.changed()},
            "method": evaluation.method,
            "summary": dict(evaluation.summary),
            "confusion": None,
            "classes": [],
        }
        if not self._schema.is_regression:
            document["confusion"] = {"labels": self._schema.classes, "counts": self._performance.confusion}
            document["classes"] = self.class_records()
        return document | (
            {"models": evaluation.fitted_params}
            if any(len(fitted_params) > 1 for fitted_params in evaluation.fitted_params)
            else {}
        )

    def records(self) -> list[Mapping[str, Any]]:
        evaluation = self.evaluation
        figures = {name: evaluation.summary.get(name) for name in FIGURES}
        reading = {"data_options": " ".join(self._reading.arguments())}
        return [
            {
                "data": evaluation.data.name,
                **option_fields(evaluation.options, self._sampling),
                **reading,
                **figures,
                **target_fields(self._schema),
            }
        ]

    def class_records(self) -> list[dict[str, Any]]:
        """The label and the figures of each class."""
        figures = self._performance.class_figures
        return [
            {"label": label, **{name: values[code] for name, values in figures.items()}}
            for code, label in enumerate(self._schema.classes)
        ]

    def _headline(self) -> Line:
        summary = self.evaluation.summary
        name, title, style, *_ = summary.headline
        spread = f" ± {format_value(summary[f'{name}_sd'], style)}" if f"{name}_sd" in summary else ""
        score, baseline = (
            format_value(summary[name], style) + spread,
            format_value(summary["baseline"], style),
        )
        instances = format_value(summary["instances"], "count")
        if self._schema.is_regression:
            score, baseline = (with_error_unit(text, self._schema) for text in (score, baseline))
            parts = [f"{title} {score}", f"over {instances} rows", f"baseline {baseline} (always the mean)"]
        else:
            majority = self._schema.classes[summary.majority]
            correct = f"{format_value(summary['correct'], 'count')} of {instances} correct"
            parts = [f"{title} {score}", correct, f"baseline {baseline} (always {majority})"]
        if self._performance.unclassified:
            parts[1] += f", {format_value(self._performance.unclassified, 'count')} unanswered"
        return Line(
            [
                Span(parts[0], "good" if self.evaluation.summary.beats_baseline else "bad"),
                parts[1],
                Span(parts[2], "quiet"),
            ],
            "   ",
        )

    def _side_figures(self) -> Figures:
        """Every score that the headline has not shown."""
        summary, items = self.evaluation.summary, []
        for name, score in summary.scores.items():
            if name not in (summary.headline.name, *_IN_HEADLINE):
                has_unit = score.in_target_unit and self._schema.is_regression
                items.append(
                    (
                        score.title,
                        error_text(summary[name], self._schema) if has_unit else summary[name],
                        score.style,
                    )
                )
        return Figures(items + [("Rows stored", summary["stored"], "percent")] * (summary["stored"] != 1))

    def _confusion(self) -> Section:
        """The confusion matrix; or its commonest errors, if there are too many classes to draw."""
        labels, counts = self._schema.classes, self._performance.confusion
        if len(labels) <= _MOST_MATRIX_CLASSES:
            return ConfusionMatrix(labels, counts)
        errors = [(a, b) for a, b in np.argwhere(counts).tolist() if a != b]
        errors.sort(key=lambda cell: -counts[cell])
        return TableSection(
            "Commonest confusions",
            [Heading("Actual"), Heading("Predicted"), Heading("Rows", "count")],
            [(labels[a], labels[b], counts[a, b]) for a, b in errors[:_MOST_LISTED]],
            remark="--format json has the whole matrix",
        )

    def _class_table(self) -> TableSection:
        headings = [
            Heading("Class"),
            Heading("Rows", "count"),
            *(Heading(title, "decimal") for title in _CLASS_FIGURES.values()),
        ]
        rows = [
            [record[name] for name in ("label", "instances", *_CLASS_FIGURES)]
            for record in self.class_records()
        ]
        averages = [
            "Weighted mean",
            self._performance.instances,
            *map(self._performance.weighted_average, _CLASS_FIGURES),
        ]
        return TableSection("", headings, rows, averages)

    def _unlabelled(self) -> Sequence[Section]:
        """A table of the predictions for rows without a label, if there are any."""
        tested = self.evaluation.repeats[0]
        places = np.flatnonzero(~tested.data.has_label[tested.rows])
        if not len(places):
            return []
        listed = places[np.argsort(tested.rows[places])][:_MOST_LISTED]
        remark = (
            f"the first {len(listed)}; --predictions FILE writes them all"
            if len(listed) < len(places)
            else ""
        )
        from ibk.report.predictions import predictions_table

        table = predictions_table(tested.data.take(tested.rows[listed]), tested.prediction.take(listed))
        return [table._replace(title=f"{counted(len(places), 'row')} without a label", remark=remark)]
