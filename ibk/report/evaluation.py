"""The report of `classify` and `crossval`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.errors import counted
from ibk.evaluation.scores import Score
from ibk.options import DataOptions, Options
from ibk.report.describe import (
    baseline_text,
    data_fields,
    evaluation_title,
    figure_fields,
    option_fields,
    score_record,
    score_value,
)
from ibk.report.learners.summary import model_summary
from ibk.report.sections import (
    MOST_MATRIX_CLASSES,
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
    from ibk.report.plots.marks import Plot

_IN_HEADLINE = ("instances", "correct", "baseline", "total_cost", "average_cost")
# These get paragraphs of their own.
_FOR_UNEVEN_CLASSES = ("balanced_accuracy", "mcc", "log_loss", "brier")
_OF_POSITIVE = ("precision", "recall", "f_measure", "roc_area", "prc_area")
_OF_REGIONS = ("coverage", "width")
_CLASS_FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f_measure": "F1",
    "fp_rate": "FP rate",
    "mcc": "MCC",
    "roc_area": "ROC",
    "prc_area": "PRC",
}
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
        sections: list[Section] = [Line(evaluation_title(evaluation), " · ")]
        if self._performance.instances:
            sections += [*self._headlines(), *self._side_figures()]
            if not self._schema.is_regression:
                sections += [self._confusion(), self._class_table()]
        summary = model_summary(evaluation.options)
        if self._whole_model:
            sections += summary.model_sections(self._whole_model, brief=True)
        return [*sections, *summary.choice_sections(evaluation.fitted_params), *self._unlabelled()]

    def illustrated(self) -> "list[Section | Plot]":
        """The sections, and then the curves of the classes, or the predicted numbers against the actual."""
        from ibk.report.plots.classes import CurvePlots
        from ibk.report.plots.predicted import predicted_plot

        plots = {}
        if self._schema.is_regression and self._performance.instances > self._performance.unclassified:
            plots = {"Predicted against actual": predicted_plot(self.evaluation)}
        elif self._schema.classes and (each := CurvePlots(self.evaluation)).curves:
            plots = {"ROC curve": each.roc(), "Precision and recall": each.precision_recall()}
            plots["Calibration"] = each.calibration()
        return [*self.sections(), *(plot._replace(title=[title]) for title, plot in plots.items())]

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
        options = option_fields(evaluation.options, self._sampling)
        return [score_record(evaluation.data, options, self._reading, figure_fields(evaluation.summary))]

    def class_records(self) -> list[dict[str, Any]]:
        """The label and the figures of each class."""
        figures = self._performance.class_figures
        return [
            {"label": label, **{name: values[code] for name, values in figures.items()}}
            for code, label in enumerate(self._schema.classes)
        ]

    def _headlines(self) -> list[Line]:
        """The main score; then balanced accuracy where the classes are uneven, and the cost where there is one."""
        summary = self.evaluation.summary
        lines = [self._headline(summary.headline, self._rows_tested())]
        if summary.has_uneven_classes:
            lines.append(
                self._headline(summary.scores["balanced_accuracy"], "the mean recall of the classes")
            )
        if "total_cost" in summary:
            average = format_value(summary["average_cost"], "number")
            lines.append(self._headline(summary.scores["total_cost"], f"{average} a row"))
        return lines

    def _headline(self, score: Score, remark: str) -> Line:
        """A score beside its baseline, in a colour that says which is better."""
        summary = self.evaluation.summary
        text = score_value(summary[score.name], score, self._schema, summary.get(f"{score.name}_sd"))
        # A cost-sensitive model gives up accuracy on purpose.
        is_excused = score == summary.headline and self.evaluation.options.is_cost_sensitive
        tone = "good" if summary.beats_baseline(score) else "strong" if is_excused else "bad"
        baseline = Span(f"baseline {baseline_text(summary, score, self._schema)}", "quiet")
        return Line([Span(f"{score.title} {text}", tone), remark, baseline], "   ")

    def _rows_tested(self) -> str:
        """How many rows were tested, and how many of them were right or got no answer."""
        summary, unanswered = self.evaluation.summary, self._performance.unclassified
        rows = format_value(summary["instances"], "count")
        if self._schema.is_regression:
            text = f"over {rows} rows"
        else:
            text = f"{format_value(summary['correct'], 'count')} of {rows} correct"
        return f"{text}, {format_value(unanswered, 'count')} unanswered" if unanswered else text

    def _side_figures(self) -> list[Figures]:
        """Every score that the headlines have not shown, in paragraphs of those that belong together."""
        summary = self.evaluation.summary
        apart = (summary.headline.name, *_IN_HEADLINE, *_FOR_UNEVEN_CLASSES, *_OF_POSITIVE, *_OF_REGIONS)
        first = self._figures([name for name in summary.scores if name not in apart])
        paragraphs = [
            first + [("Rows stored", summary["stored"], "percent")] * (summary["stored"] != 1),
            self._figures(_FOR_UNEVEN_CLASSES[summary.has_uneven_classes :]),
        ]
        if self._schema.classes:
            labels = [self._schema.classes[code] for code in self.evaluation.data.positive_codes]
            subject = ("Positive", " and ".join(labels)) if labels else ("Mean of", "all classes")
            paragraphs.append([(*subject, "text"), *self._figures(_OF_POSITIVE)])
        return [Figures(items) for items in (*paragraphs, self._figures(_OF_REGIONS)) if items]

    def _figures(self, names: Sequence[str]) -> list[tuple[str, float | str, str]]:
        """The title, value and style of each of these scores that the summary has."""
        summary, items = self.evaluation.summary, list[tuple[str, float | str, str]]()
        for score in (summary.scores[name] for name in names if name in summary):
            title = "Classes per set" if score.name == "width" and self._schema.classes else score.title
            items.append((title, score_value(summary[score.name], score, self._schema), score.style))
        return items

    def _confusion(self) -> Section:
        """The confusion matrix; or its commonest errors, if there are too many classes to draw."""
        labels, counts = self._schema.classes, self._performance.confusion
        if len(labels) <= MOST_MATRIX_CLASSES:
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
