"""What a learned distance makes of each input."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute
from ibk.distance.warp import NumberWarp
from ibk.errors import DataError, UsageError, quoted
from ibk.inspection.plots.view import input_named
from ibk.model.fit import Model


class LearnedCurve(NamedTuple):
    """For a number, a rising curve. For labels, how far each lies from the commonest, nearest first."""

    attribute: Attribute
    values: Floats  # numbers, or label codes
    heights: Floats  # in units of the distance


def learned_curves(model: Model, only: str | None = None) -> list[LearnedCurve]:
    """A curve for each input that the distance uses, those that differ most between two training rows first.

    `only` names the one input that is wanted.
    """
    warp, rows, curves = model.learner.warp(), model.stored, []
    if warp is None:
        raise UsageError("only --model auto and --normalize learned have curves")
    if only is not None:
        warp = {column: each for column, each in warp.items() if column == input_named(rows, only, "-x")}
    if not warp:
        raise DataError(
            f"{rows.name}: {'no input' if only is None else f'{quoted(only)} never'} varies, so there is no curve"
        )
    for column, each in warp.items():
        attribute, values = rows.schema.inputs[column], rows.inputs[:, column]
        if isinstance(each, NumberWarp):
            curve = LearnedCurve(attribute, each.values, each.heights)
            placed = each.heights_at(values) * each.extent
        else:
            codes = np.nan_to_num(values, nan=len(attribute.labels)).astype(np.intp)
            counts = np.bincount(codes, minlength=len(each.radii))
            usual = max(range(len(attribute.labels)), key=lambda code: (counts[code], attribute.labels[code]))
            heights = each.between(np.arange(len(counts)), usual)
            seen = np.flatnonzero(counts[: len(attribute.labels)])
            seen = seen[np.argsort(heights[seen], kind="stable")]
            curve, placed = LearnedCurve(attribute, seen.astype(float), heights[seen]), heights[codes]
        curves.append((-np.abs(placed - np.median(placed)).mean(), attribute.name, curve))
    return [curve for *_, curve in sorted(curves, key=lambda item: item[:2])]
