"""A distance worked out attribute by attribute, so that a reader can redo it by hand."""

from typing import Any

import numpy as np

from ibk.core.arrays import Floats, divide
from ibk.core.dataset import Attribute, Dataset
from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.learners.account import Working
from ibk.report.sections import Heading, Line, Span, Table, shown

_MOST_ATTRIBUTES = 25
_DAY = 86_400_000


def input_values(data: Dataset, row: int) -> dict[str, Any]:
    return {a.name: cell_values(a, data.inputs[row, [i]])[0] for i, a in enumerate(data.schema.inputs)}


def value_text(value: Any) -> str:
    return "?" if value is None else shown(value, "value")


def shares(working: Working, place: int) -> Floats:
    """Each column's share of one distance. Under Chebyshev the largest terms share all of it."""
    terms = working.terms[:, place]
    if working.metric.power == np.inf:
        terms = terms * (terms == terms.max(initial=0))
    return np.nan_to_num(divide(terms, terms.sum()))


def attribute_records(working: Working, place: int, train: Dataset) -> list[dict[str, Any]]:
    values, share = input_values(train, working.rows[place]), shares(working, place)
    names = [train.schema.inputs[column].name for column in working.metric.columns]
    figures = zip(
        names,
        working.differences[:, place],
        working.scale.weight,
        working.terms[:, place],
        share,
        strict=True,
    )
    return [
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


def formula(working: Working) -> Line:
    metric = working.metric
    weight = "weight × " if (working.scale.weight != 1).any() else ""
    term = {1: "difference", 2: "difference²", np.inf: "difference"}.get(
        metric.power, f"difference^{metric.power:g}"
    )
    total = {1: "the sum", 2: "the square root of the sum", np.inf: "the largest"}.get(
        metric.power, f"the {metric.power:g}-th root of the sum"
    )
    scale = {
        "range": "Numbers are divided by their training range.",
        "zscore": "Numbers are divided by 4 training deviations.",
        "rank": "Numbers are replaced by their training quantiles.",
        "none": "Numbers are not scaled.",
    }[metric.normalize]
    parts = [
        f"Each term is {weight}{term}, and the distance is {total} of the terms.",
        scale if metric.numeric.any() else "",
    ]
    return Line([Span(part, "quiet") for part in parts if part], " ")


def _arithmetic(working: Working, column: int, row: int, attribute: Attribute) -> str:
    pair = [value for value in (working.query[column], working.metric.rows[row, column]) if value == value]
    low, high, span, _, constant = (field[column] for field in working.scale)
    if len(pair) < 2 and (attribute.kind == "nominal" or constant):
        return "missing"
    if attribute.kind == "nominal":
        return "differ" if working.metric.nominal[column] else "by class"
    if len(pair) < 2:  # as far away as possible
        pair = [high, low] if not pair else [pair[0], low if pair[0] - low > high - pair[0] else high]
    if attribute.kind == "date" and working.metric.normalize in ("range", "zscore"):
        return f"{abs(pair[0] - pair[1]) / _DAY:.6g} / {span / _DAY:.6g} days"
    gap = f"{max(pair):.7g} − {min(pair):.7g}" if min(pair) >= 0 else f"{max(pair):.7g} + {-min(pair):.7g}"
    return gap if span == 1 else f"({gap}) / {span:.6g}"


def working_table(title: str, working: Working, place: int, train: Dataset, query: Dataset) -> Table | Line:
    """Lists the attributes that differ, since the others add nothing."""
    records, asked = attribute_records(working, place, train), input_values(query, 0)
    row, terms = working.rows[place], working.terms[:, place]
    differing = np.flatnonzero(terms)
    if not len(differing):
        return Line([Span(title, "strong"), Span("nothing differs, so the distance is 0", "quiet")], "  ")
    listed = np.sort(differing[np.argsort(-terms[differing], kind="stable")[:_MOST_ATTRIBUTES]])
    weighted = bool((working.scale.weight != 1).any())
    rows: list[list[Any]] = []
    for column in listed.tolist():
        record, attribute = records[column], train.schema.inputs[working.metric.columns[column]]
        sides = value_text(asked[attribute.name]), value_text(record["value"])
        steps = [
            _arithmetic(working, column, row, attribute),
            record["difference"],
            *[record["weight"]] * weighted,
        ]
        rows.append([attribute.name, *sides, *steps, record["term"], f"{record['share']:.0%}"])
    blanks = [None] * (4 + weighted)
    if len(rest := np.setdiff1d(differing, listed)):
        rest_share = f"{shares(working, place)[rest].sum():.0%}"
        rows.append([Span(counted(len(rest), "other"), "quiet"), *blanks, terms[rest].sum(), rest_share])
    largest = working.metric.power == np.inf
    headings = [Heading(name) for name in ("Attribute", "Query", "Row", "Working")]
    headings += [Heading(name, "number") for name in ("Diff.", *["Weight"] * weighted, "Term", "Share")]
    footer = ["Largest" if largest else "Sum", *blanks, terms.max() if largest else terms.sum(), None]
    factor = 1 if working.metric.row_factors is None else working.metric.row_factors[row]
    same = len(terms) - len(differing)
    remark = f"distance {shown(working.distances[place], 'number')}"
    if factor != 1:
        remark += f", after multiplying by the row's success weight of {factor:.4g}"
    if same:
        remark += f", no difference in {counted(same, 'other attribute')}"
    return Table(title, headings, rows, footer, remark)
