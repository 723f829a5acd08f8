"""How the difference between two texts, sparse vectors, places or series comes about."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.arrays import Floats, Ints, divide, sum_by
from ibk.core.dataset import Attribute
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value

if TYPE_CHECKING:
    from ibk.distance.compound.series import Alignment
    from ibk.distance.compound.sparse import Components

_MOST_COMPONENTS = 12
_DRAWN_STEPS = 64


def working(attribute: Attribute, details: Any, span: float) -> str:
    """A few words on how the difference is worked out. `span` is the kilometres that make a difference of 1."""
    if details is None:
        return "missing"
    if attribute.kind == "place":
        return f"{format_value(details, 'number')} km" + f" / {format_value(span, 'number')}" * (span != 1)
    return "warped" if attribute.kind == "series" else "cosine" if details.are_shared else "sparse"


def detail_fields(attribute: Attribute, details: Any) -> dict[str, Any]:
    """The details for JSON."""
    if details is None:
        return {}
    if attribute.kind in ("place", "series"):
        return {"kilometres": details} if attribute.kind == "place" else {"path": details.path + 1}
    columns = "shared_columns" if details.are_shared else "differing_columns"
    key = "shared_words" if attribute.kind == "text" else columns
    return {key: dict(zip(details.names, details.terms, strict=True))}


def detail_sections(attribute: Attribute, details: Any, is_alone: bool) -> list[Section]:
    """The details for people. Unless the input `is_alone`, they are headed by its name."""
    if details is None or attribute.kind == "place":
        return []
    owner = "" if is_alone else f" in {attribute.name}"
    return [
        _alignment_table(details, owner)
        if attribute.kind == "series"
        else _components_line(attribute, details, owner)
    ]


def _components_line(attribute: Attribute, found: "Components", owner: str) -> Line:
    """The words or columns that matter most, each with its share."""
    noun = "words" if attribute.kind == "text" else "columns"
    title = f"{'Shared' if found.are_shared else 'Differing'} {noun}{owner}"
    shares = divide(found.terms, np.abs(found.terms).sum())
    parts: list[Span | str] = [
        f"{name} {share:.0%}" for name, share in zip(found.names[:_MOST_COMPONENTS], shares, strict=False)
    ]
    if (rest := len(found.names) - len(parts)) or not parts:
        parts.append(Span(f"and {rest:,} more" if rest else "none", "quiet"))
    return Line([Span(title, "accent"), *parts], "   ")


def _alignment_table(alignment: "Alignment", owner: str) -> TableSection:
    """Both series on one scale, which way the path leans between them, and the row as the path maps it to the query."""
    query, row, (asked, met) = alignment.query, alignment.row, alignment.path.T
    longest = max(len(query), len(row))
    ends = np.array([min(query.min(), row.min()), max(query.max(), row.max())])
    width = min(longest, _DRAWN_STEPS)

    def means(steps: Ints, values: Floats) -> Floats:
        places = steps * width // longest
        return sum_by(places, values) / np.bincount(places)

    def sparkline(steps: Ints, values: Floats) -> Span:
        heights = np.nan_to_num(divide(means(steps, values / 2) - ends[0] / 2, ends[1] / 2 - ends[0] / 2))
        return Span("".join("▁▂▃▄▅▆▇█"[height] for height in (heights * 8).astype(int).clip(0, 7)), "accent")

    shifts = means(asked, (met - asked) * 1.0) * width / longest
    links = "".join("\\" if shift >= 0.5 else "/" if shift <= -0.5 else "│" for shift in shifts)
    lines = [
        ["Query", sparkline(np.arange(len(query)), query)],
        ["", Span(links, "quiet")],
        ["Row", sparkline(np.arange(len(row)), row)],
        ["Warped", sparkline(asked, row[met])],
    ]
    title = f"{len(query):,} and {len(row):,} steps, shifted by up to {np.abs(met - asked).max():,}"
    return TableSection("", [Heading(f"Alignment{owner}"), Heading(title)], lines)
