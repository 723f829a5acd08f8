"""A data set cut down to the one or two inputs that a picture can show."""

from collections.abc import Iterable, Mapping

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.columns import find_column, find_columns
from ibk.core.compounds import expanded
from ibk.core.dataset import Attribute, Dataset
from ibk.distance.space import FeatureSpace
from ibk.errors import DataError, UsageError, counted, listed, note, quoted
from ibk.feature_weights.information import information_weights
from ibk.inspection.leaks import rank_r_squared
from ibk.model.fit import Model
from ibk.options import ModelOptions

_REDUNDANT = 0.95  # the r² of ranks from which two inputs would draw the rows along one curve


def plotted_rows(data: Dataset, wanted: Mapping[str, str | None], numbers_only: bool = False) -> Dataset:
    """The labelled rows with only the plotted inputs, and no gaps in them.

    `wanted` maps a flag such as -x to the name of a column, or to None for the most informative one.
    """
    data = expanded(data.labelled())
    data = data.with_inputs(
        [column for column, each in enumerate(data.schema.inputs) if not each.is_compound]
    )
    inputs = data.schema.inputs
    if not data.size:
        raise DataError(f"{data.name}: no row has a value for {quoted(data.schema.target.name)}")
    named = {flag: input_named(data, name, flag) for flag, name in wanted.items() if name is not None}
    if len(set(named.values())) < len(named):
        raise UsageError("-x and -y name the same column")
    for flag, column in named.items():
        if numbers_only and not _is_number(inputs[column]):
            raise UsageError(
                f"{flag}: {quoted(inputs[column].name)} has labels; `ibk plot regions` draws those"
            )
    if open_flags := [flag for flag in wanted if flag not in named]:
        named |= _best_inputs(data, open_flags, set(named.values()), numbers_only)

    columns = [named[flag] for flag in wanted]
    data = data.with_inputs(columns)
    complete, names = np.flatnonzero(~np.isnan(data.inputs).any(axis=1)), [a.name for a in data.schema.inputs]
    if not len(complete):
        raise DataError(f"{data.name}: no labelled row has a value for {' and '.join(map(quoted, names))}")
    if len(complete) < data.size:
        note(f"leaving out {counted(data.size - len(complete), 'row')} with a gap in {listed(names)}")
    return data.take(complete)


def plotted_query(query: Dataset, plotted: Dataset) -> Dataset:
    """The query with only the plotted inputs. It must have a place on the axis of each."""
    query = expanded(query)
    own = {attribute.name: column for column, attribute in enumerate(query.schema.inputs)}
    for attribute in plotted.schema.inputs:
        value = query.inputs[0, own[attribute.name]] if attribute.name in own else np.nan
        if np.isnan(value) or (attribute.has_labels and value >= len(attribute.labels)):
            raise UsageError(
                f"the query has no known value for {quoted(attribute.name)}, so it cannot be drawn"
            )
    return query.with_inputs([own[attribute.name] for attribute in plotted.schema.inputs])


def check_weights(plotted: Dataset, settings: Iterable[ModelOptions]) -> None:
    """Refuses `--weights` for a column that is not plotted."""
    columns, positions = plotted.schema.columns, [attribute.position for attribute in plotted.schema.inputs]
    for column in find_columns(
        [names for each in settings for names, _ in each.weights], columns, "--weights"
    ):
        if column + 1 not in positions:
            raise UsageError(f"--weights: {quoted(columns[column])} is not plotted, so the model lacks it")


def predict_at(model: Model, points: Floats) -> Floats:
    """The predicted number or class code at each point. The last axis of `points` is the model's inputs.

    On an axis of labels, a point takes the label that is nearest.
    """
    schema, inputs = model.train.schema, points.reshape(-1, points.shape[-1]).copy()
    if not len(inputs):
        return np.empty(points.shape[:-1])
    for values, attribute in zip(inputs.T, schema.inputs, strict=True):
        if attribute.has_labels:
            values[:] = values.round().clip(0, len(attribute.labels) - 1)
    return model.predict(Dataset.of(model.train.name, schema, inputs)).values.reshape(points.shape[:-1])


def _is_number(attribute: Attribute) -> bool:
    return not attribute.has_labels and not attribute.binning


def input_named(data: Dataset, name: str, flag: str) -> int:
    """The position among the inputs of the column that a flag names."""
    position = find_column(name, data.schema.columns, flag)
    for column, attribute in enumerate(data.schema.inputs):
        if attribute.position == position + 1:
            return column
    raise UsageError(f"{flag}: {quoted(data.schema.columns[position])} is not an input")


def _best_inputs(data: Dataset, flags: list[str], taken: set[int], numbers_only: bool) -> dict[str, int]:
    """For each flag, the free input that tells most about the target. Labels come last, as they make a coarse grid."""
    inputs = data.schema.inputs
    free = [c for c, a in enumerate(inputs) if c not in taken and (_is_number(a) or not numbers_only)]
    if len(free) < len(flags):
        needed = counted(len(flags) + len(taken), "numeric input" if numbers_only else "input")
        remedy = "; `ibk plot regions` draws labels too" if numbers_only and len(inputs) > 1 else ""
        raise DataError(f"{data.name}: this plot needs {needed}, and there are not so many{remedy}")
    space = FeatureSpace.fit(data, ModelOptions(), np.ones(len(inputs)))
    bits = information_weights(data, space).round(9)
    # A constant or mostly empty column would make an empty picture.
    poor = (space.scaler.extent.low >= space.scaler.extent.high) | (np.isnan(data.inputs).mean(axis=0) > 0.5)
    ranked = sorted(free, key=lambda c: (poor[c], inputs[c].has_labels, -bits[c], inputs[c].name))
    chosen: list[int] = []
    for _ in flags:
        apart = (c for c in ranked if not any(_are_redundant(data, c, other) for other in (*taken, *chosen)))
        chosen.append(next((c for c in apart if not poor[c]), ranked[0]))
        ranked.remove(chosen[-1])
    if len(free) > len(flags):
        among_numbers = not any(inputs[c].has_labels for c in chosen) and any(a.has_labels for a in inputs)
        noun = ("numeric input" if among_numbers else "input") + "s" * (len(flags) > 1)
        names = " and ".join(quoted(inputs[column].name) for column in chosen)
        note(f"drawing {names}, the most informative {noun}; choose with {' and '.join(flags)}")
    return dict(zip(flags, chosen, strict=True))


def _are_redundant(data: Dataset, first: int, second: int) -> bool:
    pairs = data.inputs[:, [first, second]]
    pairs = pairs[~np.isnan(pairs).any(axis=1)]
    return len(pairs) > 2 and rank_r_squared(*pairs.T) >= _REDUNDANT
