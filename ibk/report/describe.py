"""A data set and a model in a few words, and as fields of JSON and CSV."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ibk.core.dataset import Attribute, Dataset
from ibk.errors import counted
from ibk.options import ModelOptions, Options
from ibk.report.sections import Heading, Span


def data_phrases(data: Dataset) -> list[Span | str]:
    schema = data.schema
    outcome = (
        f"target {schema.target.name}" if schema.is_regression else counted(len(schema.classes), "class")
    )
    return [
        Span(os.path.basename(data.name), "title"),
        f"{counted(data.size, 'row')}, {counted(len(schema.inputs), 'input')}, {outcome}",
    ]


def data_fields(data: Dataset) -> dict[str, Any]:
    schema = data.schema
    return {
        "name": data.name,
        "rows": data.size,
        "inputs": [attribute.name for attribute in schema.inputs],
        "target": schema.target.name,
        "task": "regress" if schema.is_regression else "classify",
    }


def model_phrase(options: ModelOptions, chosen_ks: Sequence[float] = ()) -> str:
    words = [f"k = {options.k}"]
    if chosen_ks:
        low, high, usual = min(chosen_ks), max(chosen_ks), Counter(chosen_ks).most_common(1)[0][0]
        words[0] += (
            f" (chose {low:g})" if low == high else f" (chose {low:g} to {high:g}, most often {usual:g})"
        )
    if options.weighting != "none":
        words.append(f"{options.weighting} weighting")
    if options.metric != "euclidean":
        words.append(
            options.metric.title() + (f" p = {options.p:g}" if options.metric == "minkowski" else "")
        )
    if options.normalize != "range":
        words.append({"zscore": "z-scores", "rank": "ranks", "none": "unscaled"}[options.normalize])
    if options.weights:
        words.append("given weights")
    if options.window:
        words.append(f"window of {options.window:,}")
    if options.weka:
        words.append("WEKA's conventions")
    return ", ".join(words)


def option_fields(*groups: Options) -> dict[str, Any]:
    """Every option under its own name, with lists as they would be typed."""
    return {
        name: (" ".join(group.specs()[name].kind.show(value)) or None) if isinstance(value, tuple) else value
        for group in groups
        for name, value in group.values().items()
    }


def row_columns(data: Dataset) -> list[tuple[Heading, Sequence[Any]]]:
    """What names a row: its number in the file, and its ID if it has one."""
    numbers = (Heading("Row", "value"), data.numbers.tolist())
    return (
        [numbers]
        if data.ids is None or not data.schema.id
        else [numbers, (Heading(data.schema.id.name), data.ids.tolist())]
    )


def value_style(attribute: Attribute) -> str:
    return "number" if attribute.kind == "numeric" else "text"
