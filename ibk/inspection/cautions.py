"""Warnings that a score could mislead, worded from what the other modules find."""

import re
from collections.abc import Sequence

import numpy as np

from ibk.core.dataset import Dataset
from ibk.distance.space import given_weights
from ibk.errors import caution, counted, listed, note, quoted
from ibk.evaluation.units import error_unit
from ibk.formats.columns.cautions import has_own_classes, ignore_option
from ibk.inspection.copy_effect import find_copy_effect
from ibk.inspection.leaks import Leak, find_leaks
from ibk.inspection.numbering import row_counters, sample_numbers
from ibk.model.evaluate import Evaluation
from ibk.model.sharing import learns_from_labels
from ibk.options import ModelOptions

_MOST_LEAKS = 3  # that each get a warning of their own
_LEAST_ROWS_FOR_GAPS = 30
_LEAST_SHARE_WITH_GAPS = 0.1  # of the rows
_HARM_OF_NUMBERING = {
    "counter": "so it can leak the file's order into the score",
    "id": "yet counts in the distance",
}
# The last words of the names of numeric columns that may hold times.
_MOMENT_NAMES = ("date", "datetime", "timestamp", "epoch")
_PERIOD_NAMES = ("time", "year", "quarter", "month", "week", "day", "period")


def suspect_inputs(data: Dataset, options: ModelOptions | None = None) -> list[Leak]:
    """The inputs that no model should learn from, worst first, except those that have a weight of 0."""
    weights = given_weights(data.schema, options or ModelOptions())
    return [leak for leak in (*find_leaks(data), *_numbering(data)) if weights[leak.column]]


def _numbering(data: Dataset) -> list[Leak]:
    counters = row_counters(data)
    ids = [column for column in sample_numbers(data) if column not in counters]
    return [Leak(column, "id" if column in ids else "counter", np.nan) for column in counters + ids]


def review_numbering(data: Dataset, options: ModelOptions) -> None:
    """Warns of inputs that only number the rows, for work that predicts nothing."""
    weights = given_weights(data.schema, options)
    for leak in _numbering(data):
        if weights[leak.column]:
            _caution_of(leak, data, "yet counts in the distance")


def review_inputs(data: Dataset, options: ModelOptions | None = None) -> None:
    """Warns of the `suspect_inputs`."""
    inputs, suspects = data.schema.inputs, suspect_inputs(data, options)
    for leak in suspects:
        if leak.kind in _HARM_OF_NUMBERING:
            _caution_of(leak, data, _HARM_OF_NUMBERING[leak.kind])
    leaks = [leak for leak in suspects if leak.kind not in _HARM_OF_NUMBERING]
    for leak in leaks[:_MOST_LEAKS]:
        _caution_of(leak, data, "so it may leak the answer")
    if rest := [leak.column for leak in leaks[_MOST_LEAKS:]]:
        caution(f"{listed(inputs[column].name for column in rest)} may leak it too{_leave_out(data, rest)}")


def review_evaluation(evaluation: Evaluation) -> None:
    """Warns of all that could make this score mislead."""
    data, options, tested = evaluation.data, evaluation.options, evaluation.repeats[0].data
    review_testing(data, None if tested is data else tested, options, evaluation.folds)
    review_gain(evaluation)
    if tested is data:
        _review_gaps(evaluation)


def review_testing(data: Dataset, test: Dataset | None, options: ModelOptions, folds: int | None) -> None:
    """Warns of the inputs, and of how the rows are tested: on folds, or else on `test`."""
    review_inputs(data, options)
    if test is None:
        review_folds(data, options, folds)
    elif test.size == data.size and _have_equal_inputs(data, test):
        caution("the test rows are the training rows, so each is its own neighbour and the score is too good")
    else:
        _review_copies(data, options, test)


def _have_equal_inputs(data: Dataset, test: Dataset) -> bool:
    if data.schema.has_compounds:
        from ibk.core.compounds import on_common_codes

        data, test = on_common_codes([data, test])
    return np.array_equal(data.inputs, test.inputs, equal_nan=True)


def review_folds(data: Dataset, options: ModelOptions, folds: int | None) -> None:
    """Warns where testing on rows drawn at random misleads. `folds` is None for a split or leave-one-out."""
    if data.times is None:
        _review_copies(data, options, None)
        _review_time(data)
    if folds and data.schema.classes and not has_own_classes(data):
        sizes = np.bincount(data.codes + 1, minlength=len(data.schema.classes) + 1)[1:]
        if rare := [
            label for label, size in zip(data.schema.classes, sizes, strict=True) if 0 < size < folds
        ]:
            subject = "class {} has" if len(rare) == 1 else "classes {} have"
            caution(
                f"{subject.format(listed(rare))} fewer rows than the {folds} folds, too few for firm figures"
            )


def review_gain(evaluation: Evaluation) -> None:
    """Warns if the model does no better than the baseline."""
    if evaluation.performance.instances > 1:
        summary = evaluation.summary
        score = summary.main_score(evaluation.options.is_cost_sensitive)
        if not summary.beats_baseline(score):
            summary.baseline(score).warn_of_no_gain("the model does")


def _review_copies(data: Dataset, options: ModelOptions, test: Dataset | None) -> None:
    """Warns if copies of rows flatter the score: among the rows of `data`, or between those and `test`."""
    if not (effect := find_copy_effect(data, options, test)):
        return
    change = _score_change(effect.without_copies, effect.with_copies, data)
    if test is None:
        rows = "rows have a duplicate or near-copy"
        remedy = "remove them, or keep them in one fold with `ibk crossval --group COL`"
    else:
        rows, remedy = "test rows have a duplicate or near-copy in training", "remove them from one file"
    caution(f"about {effect.share:.0%} of the {rows}, which takes the {change} at k = {effect.k}; {remedy}")


def _review_gaps(evaluation: Evaluation) -> None:
    """Says so if plain kNN would score clearly better under another rule for gaps. Few gaps cannot matter so much."""
    data, options = evaluation.data, evaluation.options
    is_plain = options.entry.leaves_one_out and options.k != "all" and not (options.weka or options.window)
    is_plain &= not (learns_from_labels(data.schema, options) or options.is_cost_sensitive)
    if (
        not is_plain
        or data.groups is not None
        or data.times is not None
        or data.has_label.sum() < _LEAST_ROWS_FOR_GAPS
    ):
        return
    gaps = np.isnan(data.inputs[:: 1 + data.size // 5000])
    if gaps[:, ~gaps.all(axis=0)].any(axis=1).mean() < _LEAST_SHARE_WITH_GAPS:
        return

    from ibk.inspection.gap_rules import find_better_rule

    ks = sorted(params.get("k", options.k) for params in evaluation.fitted_params)
    if better := find_better_rule(evaluation.repeats[0], options.updated({"k": ks[len(ks) // 2]})):
        change = _score_change(better.own_score, better.score, data)
        note(
            f"--gaps {better.gaps} would take the {change}, by leave-one-out on {counted(better.rows, 'row')}"
        )


def _score_change(before: float, after: float, data: Dataset) -> str:
    """A change in accuracy, or in the RMSE of a numeric target, in words."""
    if not data.schema.is_regression:
        return f"accuracy from about {before:.0%} to {after:.0%}"
    name, size = error_unit(data.schema)
    return f"RMSE from about {before / size:.3g} to {after / size:.3g}" + (f" {name}" if name else "")


def _review_time(data: Dataset) -> None:
    """Warns if the rows form a time series. Most tables have no column of times, and need not load the check."""
    moments: list[int] = []
    periods: list[int] = []
    for column, attribute in enumerate(data.schema.inputs):
        name = attribute.name.lower()
        if attribute.kind == "date" and "birth" not in name and name not in ("dob", "born"):
            moments.append(column)
        elif attribute.kind == "numeric" and name.endswith(_MOMENT_NAMES + _PERIOD_NAMES):
            last_word = re.split(r"[\W_]", name)[-1]
            if last_word in _MOMENT_NAMES + _PERIOD_NAMES:
                (moments if last_word in _MOMENT_NAMES else periods).append(column)
    if not moments and not periods:
        return

    from ibk.inspection.time_order import find_time_series

    if (time := find_time_series(data, moments, periods)) is not None:
        attribute = data.schema.inputs[time]
        caution(
            f"the rows form a time series by {quoted(attribute.name)}, and those near in "
            "time have like targets, so a shuffled test sees the future and scores better than a forecast; "
            f"add {ignore_option([attribute]).replace('--ignore', '--time', 1)}"
        )


def _caution_of(leak: Leak, data: Dataset, harm: str) -> None:
    name = quoted(data.schema.inputs[leak.column].name)
    caution(f"column {name} {leak_phrase(leak, data)}, {harm}{_leave_out(data, [leak.column])}")


def leak_phrase(leak: Leak, data: Dataset) -> str:
    """What is wrong with the input, as the words that follow its name."""
    if leak.kind in ("counter", "id"):
        return "counts the rows" if leak.kind == "counter" else "looks like sample numbers or IDs"
    target, nearly = quoted(data.schema.target.name), "" if leak.strength > 1 - 1e-9 else "nearly "
    if leak.label is not None:
        return f"is {leak.kind} {nearly}exactly where {target} is {quoted(leak.label)}"
    return (
        f"{nearly}copies the target {target}"
        if leak.kind == "copy"
        else f"{nearly}decides {target} by itself"
    )


def _leave_out(data: Dataset, columns: Sequence[int]) -> str:
    """The end of a warning, which suggests --ignore for these columns unless that would leave no input."""
    if len(columns) == len(data.schema.inputs):
        return ""
    return f"; consider {ignore_option([data.schema.inputs[column] for column in columns])}"
