"""The reports of `weights` and `reduce`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.model.evaluate import Evaluation
from ibk.model.fit import Model
from ibk.report.describe import (
    data_fields,
    data_phrases,
    model_phrase,
    option_fields,
    row_columns,
    step_phrases,
)
from ibk.report.sections import Heading, Line, Section, Span, Table, shown


def weights_argument(model: Model) -> str:
    """As --weights takes them."""
    pairs = zip(model.train.schema.inputs, model.attribute_weights.tolist(), strict=True)
    return ",".join(
        f"{a.position if '=' in a.name or a.name != a.name.strip() or not a.name.isprintable() else a.name}={w!r}"
        for a, w in pairs
    )


class WeightsReport:
    def __init__(self, model: Model, before: Evaluation, after: Evaluation) -> None:
        self._model, self._before, self._after = model, before, after

    def sections(self) -> list[Section]:
        model, name = self._model, self._after.headline
        records = sorted(self.records(), key=lambda record: -record["weight"])
        rows = [
            (r["attribute"], r["score"], r["weight"], r["weight"] / (records[0]["weight"] or 1))
            for r in records
        ]
        headings = [
            Heading("Attribute"),
            Heading("Score", "number"),
            Heading("Weight", "decimal"),
            Heading("", "bar"),
        ]
        before, after = (each.summary[name] for each in (self._before, self._after))
        style, better = ("percent", after >= before) if name == "accuracy" else ("number", after <= before)
        change = (
            f"{'Accuracy' if name == 'accuracy' else 'RMSE'} {shown(before, style)} → {shown(after, style)}"
        )
        return [
            Line([*data_phrases(model.train), model_phrase(model.options)], " · "),
            Table("", headings, rows),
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
            "data": data_fields(self._model.train),
            "options": option_fields(self._model.options),
            "weights": {record["attribute"]: record["weight"] for record in self.records()},
            "scores": {record["attribute"]: record["score"] for record in self.records()},
            "before": self._before.summary,
            "after": self._after.summary,
        }

    def records(self) -> list[Mapping[str, Any]]:
        model = self._model
        columns = zip(
            model.train.schema.inputs, model.learned["weights"], model.attribute_weights, strict=True
        )
        return [
            {"attribute": attribute.name, "score": score, "weight": weight}
            for attribute, score, weight in columns
        ]


class ReductionReport:
    def __init__(self, model: Model, path: str | None, suspects: tuple[Dataset, Prediction] | None) -> None:
        """`suspects` are rows that look mislabelled, with what their neighbours say."""
        self._model, self._path, self._suspects = model, path, suspects
        self._kept = model.learner.train

    def sections(self) -> list[Section]:
        model = self._model
        sections: list[Section] = [Line([*data_phrases(model.train), *step_phrases(model.options)], " · ")]
        if self._path is not None:
            rows_kept, size = self._kept.size, model.train.size
            kept = f"Kept {rows_kept:,} of {counted(size, 'row')} ({rows_kept / size:.1%})"
            headings = [
                Heading("Class"),
                Heading("Rows", "count"),
                Heading("Kept", "count"),
                Heading("Share", "percent"),
                Heading("", "bar"),
            ]
            rows = [(*record.values(), record["share"]) for record in self._classes()]
            sections += [
                Line([Span(kept, "good"), f"written to {self._path}"], "   "),
                Table("", headings, rows),
            ]
        if self._suspects:
            data, records = self._suspects[0], self._suspect_records()
            columns = [
                (Heading(title, style), [record[key] for record in records])
                for key, title, style in _SUSPECT_COLUMNS
            ]
            title = f"{counted(data.size, 'row')} may be mislabelled"
            remark = "their 3 nearest rows favour another class"
            sections.append(
                Table.of_columns(title, [*row_columns(data), *columns], remark) if records else Line([title])
            )
        return sections

    def document(self) -> dict[str, Any]:
        model = self._model
        document = {"data": data_fields(model.train), "options": option_fields(model.options)}
        kept = {"stored": model.facts()["stored"], "kept": self._kept.numbers, "classes": self._classes()}
        return (
            document
            | (kept if self._path else {})
            | ({"mislabelled": self._suspect_records()} if self._suspects else {})
        )

    def records(self) -> Sequence[Mapping[str, Any]]:
        return self._suspect_records() if self._suspects else self._classes()

    def _classes(self) -> list[dict[str, Any]]:
        labels = self._kept.schema.classes
        before, after = (
            np.bincount(data.codes, minlength=len(labels)).tolist()
            for data in (self._model.train, self._kept)
        )
        return [
            {"class": label, "rows": rows, "kept": kept, "share": kept / rows}
            for label, rows, kept in zip(labels, before, after, strict=True)
            if rows
        ]

    def _suspect_records(self) -> list[dict[str, Any]]:
        assert self._suspects
        data, verdicts = self._suspects
        ids = [None] * data.size if data.ids is None else data.ids.tolist()
        labels = (cell_values(data.schema.target, values) for values in (data.target, verdicts.values))
        columns = zip(
            data.numbers.tolist(), ids, *labels, verdicts.probabilities.max(axis=1).tolist(), strict=True
        )
        return [
            dict(zip(("row", "id", "actual", "suggested", "agreement"), row, strict=True)) for row in columns
        ]


_SUSPECT_COLUMNS = (
    ("actual", "Label", "text"),
    ("suggested", "Neighbours say", "text"),
    ("agreement", "Agreement", "percent"),
)
