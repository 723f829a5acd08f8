"""Scores with their deviations, and tables of them that fit a page."""

import math
from collections.abc import Iterator, Sequence

from ibk.core.dataset import Schema
from ibk.experiment.outcome import Cell
from ibk.report.describe import error_text, with_error_unit
from ibk.report.sections import Heading, Span, Table, shown

TITLES = {"accuracy": "Accuracy, %", "average_cost": "Average cost", "rmse": "RMSE"}
_WITH_UNITS = {"accuracy": "{}%", "average_cost": "cost {}", "rmse": "RMSE {}"}


def score_text(cell: Cell, schema: Schema, with_deviation: bool, with_unit: bool = False) -> str:
    factor, style = 1, ".4g"
    if cell.figure == "accuracy":
        factor, style = 100, ".2f"
    elif 1e-3 <= abs(cell.score) < 1e9:  # four digits of the score, and the deviation to the same place
        style = f",.{max(0, 3 - math.floor(math.log10(abs(cell.score))))}f"
    score, deviation = (
        format(factor * each, style).replace("nan", "–") for each in (cell.score, cell.deviation)
    )
    score = _WITH_UNITS[cell.figure].format(score) if with_unit else score
    score = with_error_unit(score, schema)
    return f"{score} ± {deviation}" if with_deviation else score


def baseline_text(cell: Cell, schema: Schema) -> str:
    """The score of predicting without the inputs, as `crossval` reports it."""
    baseline = cell.summary["baseline"]
    if schema.is_regression:
        return f"RMSE {error_text(baseline, schema)} (always the mean)"
    return f"accuracy {shown(baseline, 'percent')} (always {schema.classes[cell.majority]})"


def aligned(cells: Sequence[Span]) -> list[Span]:
    """For a right-aligned column: pads after each ±, so that the scores line up."""
    parts = [cell.text.partition("± ") for cell in cells]
    width = max((len(rest) for _, _, rest in parts), default=0)
    return [
        Span(a + sign + b.rjust(width), cell.tone) for (a, sign, b), cell in zip(parts, cells, strict=True)
    ]


def in_parts(
    corner: str, rows: Sequence[str], titles: Sequence[str], columns: Sequence[Sequence[Span]], room: float
) -> Iterator[Table]:
    """A table that is wider than the room continues in another."""
    first = (Heading(corner), rows)
    part: list[tuple[Heading, Sequence[Span]]] = []
    used = margin = max(map(len, [corner, *rows]))
    for title, cells in zip(titles, map(aligned, columns), strict=True):
        width = 2 + max(len(title) + 2, *(len(cell.text) for cell in cells))
        if part and used + width > room:
            yield Table.of_columns("", [first, *part])
            part, used = [], margin
        part.append((Heading(f"{title}  ", "number"), cells))  # the spaces stand above the marks
        used += width
    yield Table.of_columns("", [first, *part])
