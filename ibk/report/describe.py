"""A data set and a model in a few words, and as fields of JSON and CSV."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.dataset import Dataset, Schema
from ibk.errors import counted
from ibk.evaluation.scores import Score
from ibk.evaluation.summary import FIGURES
from ibk.evaluation.units import error_unit
from ibk.options import DataOptions, ModelOptions, Options
from ibk.options.registry import DISTANCE
from ibk.report.sections import Line, Span, format_value

if TYPE_CHECKING:
    from ibk.evaluation.summary import Summary
    from ibk.model.evaluate import Evaluation
    from ibk.model.fit import Model

# Options that a title words in their own way, or leaves out. A learner's other options appear as name = value.
_WORDED_APART = (*DISTANCE, "max_k", "weighting", "keep", "success_weights", "weka", "mean_squared")


def input_count(schema: Schema) -> int:
    """How many inputs the user sees: a place is one, but a series or a sparse vector has one for each column."""
    return sum(1 if each.kind == "place" else len(each.column_names) for each in schema.inputs)


def data_phrases(data: Dataset) -> list[Span | str]:
    """The start of a title: the file's name, its size and any target."""
    schema = data.schema
    classes = "" if schema.is_regression else f" ({counted(len(schema.classes), 'class')})"
    target = f", target {schema.target.name}{classes}" if schema.has_target else ""
    return [
        Span(os.path.basename(data.name), "title"),
        f"{counted(data.size, 'row')}, {counted(input_count(schema), 'input')}{target}",
    ]


def error_text(error: float, schema: Schema) -> str:
    """An error of a numeric target, with its unit if that is not the target's own."""
    return with_error_unit(format_value(error, "number"), schema)


def with_error_unit(text: str, schema: Schema, joint: str = " ") -> str:
    """The text, followed by the unit of the errors if that is not the target's own."""
    unit = error_unit(schema).name
    return text + joint + unit if unit else text


def score_value(value: float, score: Score, schema: Schema, deviation: float | None = None) -> str:
    """A value of a score in its style, with any deviation, and with its unit if that is not the target's own."""
    text = " ± ".join(format_value(each, score.style) for each in (value, deviation) if each is not None)
    return with_error_unit(text, schema) if score.in_target_unit else text


def baseline_text(summary: "Summary", score: Score, schema: Schema) -> str:
    """The baseline of a score and what it predicts, such as '70.00% (always good)'."""
    baseline = summary.baseline(score)
    return f"{score_value(baseline.value, score, schema)} (always {baseline.prediction})"


def title_in_sentence(score: Score) -> str:
    """A score's title in lower case, unless it is an abbreviation such as RMSE."""
    return score.title if score.title.split()[0].isupper() or score.name == "brier" else score.title.lower()


def target_fields(data: Dataset) -> dict[str, Any]:
    """What a score is about, for JSON and CSV."""
    schema = data.schema
    positive = "|".join(schema.classes[code] for code in data.positive_codes) or None
    return {"target": schema.target.name or None, "error_unit": error_unit(schema).name, "positive": positive}


def data_fields(data: Dataset) -> dict[str, Any]:
    """The name, size, inputs and target of a data set, for JSON."""
    schema = data.schema
    return {
        "name": data.name,
        "rows": data.size,
        "inputs": [attribute.name for attribute in schema.inputs],
        **target_fields(data),
        "task": ("regress" if schema.is_regression else "classify") if schema.has_target else None,
    }


def chosen_text(values: Sequence[Any]) -> str:
    """What the models of the folds chose for one option, such as '3', '1 to 7' or 'mostly inverse'."""
    (usual, count), *_ = Counter(values).most_common()
    if count == len(values):
        return format_value(usual, "number")
    if isinstance(usual, str):
        return f"mostly {usual}"
    return f"{format_value(min(values), 'number')} to {format_value(max(values), 'number')}"


def model_phrase(options: ModelOptions, fitted_params: Sequence[Mapping[str, Any]] = ()) -> str:
    """The settings of a model in words. `fitted_params` has what was chosen in each fit, if anything."""
    words = [options.entry.title] if options.entry.title else []
    own = [name for name in options.entry.options if name not in _WORDED_APART]
    for name in sorted(own, key=lambda name: name == "ridge"):  # a ridge qualifies all the rest
        if chosen := [each[name] for each in fitted_params if name in each]:
            words.append(f"{name} = {chosen_text(chosen)} (chosen)")
        elif name in options.changed() or (name == "k" and options.takes("k")):
            words.append(f"{name} = {format_value(getattr(options, name), 'value')}")
    if options.takes("weighting") and options.weighting != "none":
        words.append(f"{options.weighting} weighting")
    if options.score and any(len(each) > 1 for each in fitted_params):
        words.append(f"tuned for {options.score}")
    return ", ".join(words + step_phrases(options, fitted_params) + _decision_phrases(options, fitted_params))


def _decision_phrases(options: ModelOptions, fitted_params: Sequence[Mapping[str, Any]]) -> list[str]:
    """What the model does with its learner's answer."""
    chosen = [
        round(each["threshold"], 3) or each["threshold"] for each in fitted_params if "threshold" in each
    ]
    threshold = f"{chosen_text(chosen)} (chosen)" if chosen else format_value(options.threshold, "value")
    phrases = {
        "calibrated": options.calibrate,
        "balanced classes" if options.class_weights == "balanced" else "class weights": options.class_weights,
        f"threshold {threshold}": options.threshold,
        "least cost": options.least_cost,
        f"{100 * (options.confidence or 0):.10g}% confidence": options.confidence,
    }
    return [phrase for phrase, applies in phrases.items() if applies]


def step_phrases(options: ModelOptions, fitted_params: Sequence[Mapping[str, Any]] = ()) -> list[str]:
    """How the distance and the stored rows depart from the defaults."""
    words = []
    if "metric" in options.changed():
        name = {"cosine": "cosine", "dtw": "time warping"}.get(options.metric, options.metric.title())
        words.append(name + (f" p = {options.p:g}" if options.metric == "minkowski" else ""))
    if options.metric == "dtw":
        chosen = [each["warp"] for each in fitted_params if "warp" in each]
        words.append(
            f"warp = {chosen_text(chosen)} (chosen)"
            if chosen
            else f"warp = {format_value(options.warp, 'value')}"
        )
    if "normalize" in options.changed():
        words.append(
            {
                "range": "ranges",
                "zscore": "z-scores",
                "rank": "ranks",
                "learned": "learned scale",
                "none": "unscaled",
            }[options.normalize]
        )
    if options.nominal_distance == "vdm":
        words.append("value differences")
    if options.gaps != "farthest":
        words.append({"expected": "gaps as expected", "skip": "gaps skipped"}[options.gaps])
    if "learn_weights" in options.changed():
        words.append(f"{options.learn_weights} weights")
    if options.keep:
        words.append(f"rows kept by {options.keep.upper()}")
    if options.success_weights:
        words.append("success weights")
    if options.weights:
        words.append("given weights")
    if options.window:
        words.append(f"window of {options.window:,}")
    if options.weka:
        words.append("WEKA's conventions")
    return words


def distance_phrases(data: Dataset, options: ModelOptions) -> list[str]:
    """How the distance departs from the defaults. The rule for gaps is left out where there are none."""
    return step_phrases(options if np.isnan(data.inputs).any() else replace(options, gaps=ModelOptions.gaps))


def distance_fields(options: ModelOptions) -> dict[str, Any]:
    """The options that define the distance, for JSON."""
    return {name: value for name, value in option_fields(options).items() if name in DISTANCE}


def model_fields(model: "Model") -> dict[str, Any]:
    """The training data and the options of a fitted model, for JSON."""
    return {"data": data_fields(model.train), "options": option_fields(model.options)}


def model_title(model: "Model") -> Line:
    """The first line of a report on one fitted model."""
    return Line([*data_phrases(model.train), model_phrase(model.options, [model.fitted_params()])], " · ")


def evaluation_title(evaluation: "Evaluation") -> list[Span | str]:
    """The parts of the title of a report or a plot on one test of a model."""
    model = model_phrase(evaluation.options, evaluation.fitted_params)
    return [*data_phrases(evaluation.data), model, evaluation.method]


def figure_fields(summary: Mapping[str, float]) -> dict[str, float | None]:
    """Every figure for CSV, blank where a summary lacks it. There `width` is already the name of an option."""
    return {"mean_width" if name == "width" else name: summary.get(name) for name in FIGURES}


def score_record(
    data: Dataset, options: Mapping[str, Any], reading: DataOptions, figures: Mapping[str, Any]
) -> dict[str, Any]:
    """A CSV row of scores, with the same columns for `crossval` and `experiment`."""
    typed = " ".join(reading.arguments())
    return {"data": data.name, **options, "data_options": typed, **figures, **target_fields(data)}


def option_fields(*groups: Options) -> dict[str, Any]:
    """Every option under its own name, with lists as they would be typed."""
    fields: dict[str, Any] = {}
    for group in groups:
        for name, value in group.values().items():
            if value == () or (isinstance(group, ModelOptions) and not group.takes(name)):
                value = None
            elif isinstance(value, tuple):
                value = " ".join(group.specs()[name].kind.show(value))
            fields[name] = value
    return fields
