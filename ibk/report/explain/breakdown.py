"""A distance worked out attribute by attribute, so that a reader can redo it by hand."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.core.dataset import Attribute, Dataset
from ibk.errors import counted
from ibk.evaluation.units import DAYS
from ibk.report.explain import compounds
from ibk.report.rows import input_values, value_text
from ibk.report.sections import Heading, Line, Section, Span, TableSection, format_value

if TYPE_CHECKING:
    from ibk.distance.breakdown import DistanceBreakdown

_MOST_ATTRIBUTES = 25
_LONGEST_CELL, _LONGEST_TEXT = 20, 400  # characters of a compound value, in a table and on its own


def attribute_records(breakdown: "DistanceBreakdown", place: int, train: Dataset) -> list[dict[str, Any]]:
    """For JSON, each attribute's part in the distance to the row at this place in the breakdown."""
    values, share = input_values(train, breakdown.rows[place]), breakdown.shares(place)
    names = [train.schema.inputs[column].name for column in breakdown.space.scaler.columns]
    figures = zip(
        names,
        breakdown.differences[:, place],
        breakdown.scale.weight,
        breakdown.terms[:, place],
        share,
        strict=True,
    )
    records = [
        {
            "name": name,
            "value": values[name],
            "difference": difference,
            "weight": weight,
            "term": term,
            "share": part,
        }
        for name, difference, weight, term, part in figures
    ]
    for column, details in breakdown.details(place).items():
        records[column] |= compounds.detail_fields(breakdown.space.scaler.attributes[column], details)
    return records


def formula(breakdown: "DistanceBreakdown") -> Line:
    """The sentences that say how numbers are scaled and terms become a distance."""
    scaler = breakdown.space.scaler
    space, transform = breakdown.space, scaler.transform
    weight = "weight × " if (breakdown.scale.weight != 1).any() else ""
    term, total = space.distance.term_formula, space.distance.total_formula
    scale = {
        "range": "Numbers are divided by their training range.",
        "zscore": "Numbers are divided by 4 training deviations.",
        "rank": "Numbers are replaced by their training quantiles.",
        "learned": "Numbers go through their learned curves, from 0 to 1.",
        "none": "Numbers are not scaled.",
    }[scaler.normalize]
    parts = [
        f"Each term is {weight}{term}, and the distance is {total} of the terms."
        * (not _is_lone_compound(breakdown)),
        scale if scaler.numeric.any() and not (transform and scaler.normalize == "none") else "",
        transform.formula if transform else "",
        *dict.fromkeys(measure.formula for measure in scaler.measures.values()),
        {
            "farthest": "",
            "expected": "A gap in the query is left out, and one in a row has the mean difference from its column.",
            "skip": "Gaps are left out"
            + ", and the other terms raised to make up for them" * scaler.averages
            + ".",
        }[scaler.gaps],
    ]
    return Line([Span(part, "quiet") for part in parts if part], " ")


def _is_lone_compound(breakdown: "DistanceBreakdown") -> bool:
    """Whether the distance is simply the difference in one compound input, with nothing to add up."""
    is_plain = (breakdown.scale.weight == 1).all() and breakdown.space.row_factors is None
    return len(breakdown.terms) == len(breakdown.compounds) == 1 and bool(is_plain)


def distance_unit(breakdown: "DistanceBreakdown") -> str:
    """What follows a distance: ' km' if a place is the only input, and otherwise nothing."""
    return " km" * (_is_lone_compound(breakdown) and breakdown.space.scaler.attributes[0].kind == "place")


def _arithmetic(breakdown: "DistanceBreakdown", column: int, row: int, attribute: Attribute) -> str:
    """How one attribute's difference is worked out, such as '(5.1 − 4.9) / 3.6'."""
    scaler = breakdown.space.scaler
    pair = [value for value in (breakdown.query[column], breakdown.space.rows[row, column]) if value == value]
    low, high, span, _, constant = (field[column] for field in breakdown.scale)
    if len(pair) < 2 and scaler.gaps != "farthest":
        return "expected" if scaler.gaps == "expected" else "nothing shared"
    if len(pair) < 2 and (attribute.kind == "nominal" or constant):
        return "missing"
    if attribute.kind == "nominal":
        if scaler.nominal[column]:
            return "differ"
        return "learned" if scaler.warp else "by class"
    if len(pair) < 2:  # as far away as possible
        pair = [high, low] if not pair else [pair[0], low if pair[0] - low > high - pair[0] else high]
    if attribute.kind == "date" and scaler.normalize in ("range", "zscore"):
        return f"{abs(pair[0] - pair[1]) / DAYS.size:.6g} / {span / DAYS.size:.6g} days"
    gap = f"{max(pair):.7g} − {min(pair):.7g}" if min(pair) >= 0 else f"{max(pair):.7g} + {-min(pair):.7g}"
    return gap if span == 1 else f"({gap}) / {span:.6g}"


def breakdown_sections(
    title: str, breakdown: "DistanceBreakdown", place: int, train: Dataset, query: Dataset
) -> list[Section]:
    """The working of one distance, and then the details of each compound input."""
    details = breakdown.details(place)
    attributes = breakdown.space.scaler.attributes
    is_lone = _is_lone_compound(breakdown)
    if is_lone:
        distance = format_value(breakdown.distances[place], "number") + distance_unit(breakdown)
        value = value_text(input_values(train, breakdown.rows[place])[attributes[0].name], _LONGEST_TEXT)
        shown = [value] * (attributes[0].kind in ("text", "place"))
        sections: list[Section] = [
            Line([Span(title, "strong"), Span(f"distance {distance}", "quiet"), *shown], "  ")
        ]
    else:
        sections = [_breakdown_table(title, breakdown, place, train, query, details)]
    for column, each in details.items():
        sections += compounds.detail_sections(attributes[column], each, is_lone)
    return sections


def _breakdown_table(
    title: str,
    breakdown: "DistanceBreakdown",
    place: int,
    train: Dataset,
    query: Dataset,
    details: dict[int, Any],
) -> TableSection | Line:
    """The terms of one distance. It lists only the attributes that differ, since the others add nothing."""
    records, asked = attribute_records(breakdown, place, train), input_values(query, 0)
    row, terms = breakdown.rows[place], breakdown.terms[:, place]
    differing = np.flatnonzero(terms)
    if not len(differing):
        return Line([Span(title, "strong"), Span("nothing differs, so the distance is 0", "quiet")], "  ")
    listed = np.sort(differing[np.argsort(-terms[differing], kind="stable")[:_MOST_ATTRIBUTES]])
    weighted = bool((breakdown.scale.weight != 1).any())
    rows: list[list[Any]] = []
    for column in listed.tolist():
        record, attribute = records[column], train.schema.inputs[breakdown.space.scaler.columns[column]]
        sides = (
            value_text(each, _LONGEST_CELL if attribute.is_compound else None)
            for each in (asked[attribute.name], record["value"])
        )
        steps = [
            compounds.working(attribute, details[column], breakdown.space.scaler.measures[column].span)
            if column in details
            else _arithmetic(breakdown, column, row, attribute),
            record["difference"],
            *[record["weight"]] * weighted,
        ]
        rows.append([attribute.name, *sides, *steps, record["term"], f"{record['share']:.0%}"])
    blanks = [None] * (4 + weighted)
    if len(rest := np.setdiff1d(differing, listed)):
        rest_share = f"{breakdown.shares(place)[rest].sum():.0%}"
        rows.append([Span(counted(len(rest), "other"), "quiet"), *blanks, terms[rest].sum(), rest_share])
    largest = breakdown.space.distance.is_maximum
    headings = [Heading(name) for name in ("Attribute", "Query", "Row", "Working")]
    headings += [Heading(name, "number") for name in ("Diff.", *["Weight"] * weighted, "Term", "Share")]
    footer = ["Largest" if largest else "Sum", *blanks, terms.max() if largest else terms.sum(), None]
    factor = 1 if breakdown.space.row_factors is None else breakdown.space.row_factors[row]
    same = len(terms) - len(differing)
    remark = f"distance {format_value(breakdown.distances[place], 'number')}"
    if factor != 1:
        remark += f", after multiplying by the row's success weight of {factor:.4g}"
    if same:
        or_gap = " or a gap" * (breakdown.space.scaler.gaps != "farthest")
        remark += f", no difference{or_gap} in {counted(same, 'other attribute')}"
    return TableSection(title, headings, rows, footer, remark)
