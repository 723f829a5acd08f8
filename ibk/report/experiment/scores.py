"""Scores with their deviations, and tables of them that fit a page."""

import math
from collections.abc import Iterator, Sequence

from ibk.core.dataset import Schema
from ibk.evaluation.scores import Score
from ibk.experiments.fold_results import FoldResults
from ibk.report.describe import with_error_unit
from ibk.report.sections import Heading, Span, TableSection


def score_title(score: Score) -> str:
    """The heading of a table of this score."""
    return score.title + ", %" * (score.style == "percent")


def score_text(results: FoldResults, schema: Schema, with_deviation: bool, with_unit: bool = False) -> str:
    """A setting's score, such as '95.33 ± 0.42'. `with_unit` says which score it is, for a table that mixes them."""
    score, factor, style = results.score, 1, ".4g"
    if score.style == "percent":
        factor, style = 100, ".2f"
    elif 1e-3 <= abs(results.value) < 1e9:  # four digits of the score, and the deviation to the same place
        style = f",.{max(0, 3 - math.floor(math.log10(abs(results.value))))}f"
    text, deviation = (
        format(factor * each, style).replace("nan", "–") for each in (results.value, results.deviation)
    )
    if with_unit:
        text = f"{text}%" if score.style == "percent" else f"{score.title.removeprefix('Average ')} {text}"
    text = with_error_unit(text, schema) if score.in_target_unit else text
    return f"{text} ± {deviation}" if with_deviation else text


def aligned(cells: Sequence[Span]) -> list[Span]:
    """The cells of a right-aligned column, padded after each ± so that the scores line up."""
    parts = [cell.text.partition("± ") for cell in cells]
    width = max((len(rest) for _, _, rest in parts), default=0)
    return [
        Span(a + sign + b.rjust(width), cell.tone) for (a, sign, b), cell in zip(parts, cells, strict=True)
    ]


def in_parts(
    corner: str, rows: Sequence[str], titles: Sequence[str], columns: Sequence[Sequence[Span]], room: float
) -> Iterator[TableSection]:
    """The columns as one table, or as several if they are wider than the room. Each repeats the names of the rows."""
    first = (Heading(corner), rows)
    part: list[tuple[Heading, Sequence[Span]]] = []
    used = margin = max(map(len, [corner, *rows]))
    for title, cells in zip(titles, map(aligned, columns), strict=True):
        width = 2 + max(len(title) + 2, *(len(cell.text) for cell in cells))
        if part and used + width > room:
            yield TableSection.of_columns("", [first, *part])
            part, used = [], margin
        part.append((Heading(f"{title}  ", "number"), cells))  # the spaces stand above the marks
        used += width
    yield TableSection.of_columns("", [first, *part])
