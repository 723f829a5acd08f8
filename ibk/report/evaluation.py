"""The report of `classify` and `crossval`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ibk.errors import counted
from ibk.model.evaluate import Evaluation
from ibk.model.fit import Model
from ibk.options import DataOptions, HoldoutOptions, Options
from ibk.report.blend import view_sections
from ibk.report.describe import (
    data_fields,
    data_phrases,
    error_text,
    model_phrase,
    option_fields,
    target_fields,
    with_error_unit,
)
from ibk.report.predictions import predictions_table
from ibk.report.sections import Figures, Heading, Line, Matrix, Section, Span, Table, shown

# Every summary figure, in the order of the CSV columns.
FIGURES = (
    *("instances", "correct", "accuracy", "kappa", "mae", "rmse", "rae", "rrse", "correlation", "baseline"),
    *("stored", "total_cost", "average_cost", "accuracy_sd", "rmse_sd"),
)
_SIDE_FIGURES = {
    "kappa": ("Kappa", "number"),
    "correlation": ("Correlation", "number"),
    "mae": ("MAE", "number"),
    "rmse": ("RMSE", "number"),
    "rae": ("RAE", "percent"),
    "rrse": ("RRSE", "percent"),
    "total_cost": ("Total cost", "count"),
    "average_cost": ("Average cost", "number"),
    "stored": ("Rows stored", "percent"),
}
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
    def __init__(self, evaluation: Evaluation, sampling: Options, reading: DataOptions) -> None:
        self.evaluation = evaluation
        self._sampling = sampling
        self._reading = reading
        self._scores = evaluation.scores
        self._schema = evaluation.scores.schema

    def sections(self) -> list[Section]:
        evaluation = self.evaluation
        model = model_phrase(evaluation.options, evaluation.facts)
        sections: list[Section] = [Line([*data_phrases(evaluation.data), model, evaluation.method], " · ")]
        if self._scores.instances:
            sections += [self._headline(), self._side_figures()]
            if not self._schema.is_regression:
                sections += [self._confusion(), self._class_table()]
        if evaluation.options.model == "nnge" and isinstance(self._sampling, HoldoutOptions):
            from ibk.report.rules import rule_sections

            sections += rule_sections(Model(evaluation.data, evaluation.options), most=_MOST_LISTED // 2)
        return [*sections, *view_sections(evaluation.facts), *self._unlabelled()]

    def document(self) -> dict[str, Any]:
        evaluation = self.evaluation
        document: dict[str, Any] = {
            "data": data_fields(evaluation.data),
            "options": {**option_fields(evaluation.options, self._sampling), **self._reading.changed()},
            "method": evaluation.method,
            "summary": evaluation.summary,
            "confusion": None,
            "classes": [],
        }
        if not self._schema.is_regression:
            document["confusion"] = {"labels": self._schema.classes, "counts": self._scores.confusion}
            document["classes"] = self.class_records()
        return document | (
            {"models": evaluation.facts} if any(len(facts) > 1 for facts in evaluation.facts) else {}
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
        figures = self._scores.classes
        return [
            {"label": label, **{name: values[code] for name, values in figures.items()}}
            for code, label in enumerate(self._schema.classes)
        ]

    def _headline(self) -> Line:
        summary, name = self.evaluation.summary, self.evaluation.headline
        style = "number" if self._schema.is_regression else "percent"
        spread = f" ± {shown(summary[f'{name}_sd'], style)}" if f"{name}_sd" in summary else ""
        score, baseline = shown(summary[name], style) + spread, shown(summary["baseline"], style)
        instances = shown(summary["instances"], "count")
        if self._schema.is_regression:
            score, baseline = (with_error_unit(text, self._schema) for text in (score, baseline))
            parts = [f"RMSE {score}", f"over {instances} rows", f"baseline {baseline} (always the mean)"]
        else:
            majority = self._schema.classes[self._scores.majority]
            correct = f"{shown(summary['correct'], 'count')} of {instances} correct"
            parts = [f"Accuracy {score}", correct, f"baseline {baseline} (always {majority})"]
        if self._scores.unclassified:
            parts[1] += f", {shown(self._scores.unclassified, 'count')} unanswered"
        return Line(
            [Span(parts[0], "good" if self.evaluation.gains else "bad"), parts[1], Span(parts[2], "quiet")],
            "   ",
        )

    def _side_figures(self) -> Figures:
        summary = self.evaluation.summary
        hidden = {self.evaluation.headline, "stored" if summary["stored"] == 1 else ""}
        return Figures(
            [
                (title, error_text(summary[name], self._schema) if name == "mae" else summary[name], style)
                for name, (title, style) in _SIDE_FIGURES.items()
                if name in summary.keys() - hidden
            ]
        )

    def _confusion(self) -> Section:
        labels, counts = self._schema.classes, self._scores.confusion
        if len(labels) <= _MOST_MATRIX_CLASSES:
            return Matrix(labels, counts)
        errors = [(a, b) for a, b in np.argwhere(counts).tolist() if a != b]
        errors.sort(key=lambda cell: -counts[cell])
        return Table(
            "Commonest confusions",
            [Heading("Actual"), Heading("Predicted"), Heading("Rows", "count")],
            [(labels[a], labels[b], counts[a, b]) for a, b in errors[:_MOST_LISTED]],
            remark="--format json has the whole matrix",
        )

    def _class_table(self) -> Table:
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
            self._scores.instances,
            *map(self._scores.weighted_average, _CLASS_FIGURES),
        ]
        return Table("", headings, rows, averages)

    def _unlabelled(self) -> Sequence[Section]:
        trial = self.evaluation.trials[0]
        places = np.flatnonzero(~trial.data.has_label[trial.rows])
        if not len(places):
            return []
        listed = places[np.argsort(trial.rows[places])][:_MOST_LISTED]
        remark = (
            f"the first {len(listed)}; --predictions FILE writes them all"
            if len(listed) < len(places)
            else ""
        )
        table = predictions_table(trial.data.take(trial.rows[listed]), trial.prediction.take(listed))
        return [table._replace(title=f"{counted(len(places), 'row')} without a label", remark=remark)]
