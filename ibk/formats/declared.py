"""Sheets for the formats whose header declares each column's type: KEEL, Orange, C4.5, XRFF and WEKA's JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute
from ibk.errors import caution, counted, error_at, listed, quoted, shell_word
from ibk.formats.columns.date_patterns import DEFAULT_PATTERN, DatePattern
from ibk.formats.columns.labels import natural_key
from ibk.formats.columns.numbers import plain_numbers
from ibk.formats.limits import check_columns
from ibk.formats.sheet import Column, Sheet, Texts

Cell = Any  # text, or None where the format has no text for a gap


def declared_sheet(
    source: str,
    attributes: Sequence[Attribute],
    rows: Sequence[Sequence[Cell]],
    lines: Sequence[int] | None,
    gaps: Iterable[Cell],
) -> Sheet:
    """A Sheet of rows of cells, of which those in `gaps` are missing.

    A nominal attribute without labels takes those of its cells. A date without a pattern is typed as in CSV.
    """
    check_columns(source, len(attributes))
    gaps = set(gaps)
    for index, row in enumerate(rows):
        if len(row) != len(attributes):
            problem = (
                f"{counted(len(row), 'value')} where the header declares {len(attributes)}; correct the row"
            )
            raise (
                error_at(source, problem, lines[index])
                if lines
                else error_at(f"{source}, row {index + 1}", problem)
            )
    columns = [
        _column(source, attribute, texts.recoded([cell for cell in texts.cells if cell not in gaps]))
        for attribute, texts in zip(attributes, Texts.of_rows(rows, len(attributes)), strict=True)
    ]
    return Sheet(source, columns, len(rows), None if lines is None else np.array(lines, np.intp))


def _column(source: str, attribute: Attribute, texts: Texts) -> Column:
    name = attribute.name
    if attribute.has_labels:
        known = set(attribute.labels)
        new = sorted((cell for cell in texts.cells if cell not in known), key=natural_key)
        if new and known:
            caution(
                f"{source}, column {quoted(name)}: the header does not declare {listed(new)}, taken as further labels "
                f"(--missing {shell_word(new[0])} if it marks a gap)"
            )
        labelled = texts.recoded([*attribute.labels, *new])
        return Column(name, texts=lambda: labelled, declared=attribute)
    if attribute.kind == "numeric":
        numbers = plain_numbers(texts.cells)
        return Column(name, None if numbers is None else texts.spread(numbers), lambda: texts, attribute)
    if not attribute.spelling:
        return Column(name, texts=lambda: texts)
    try:
        return Column(
            name, texts.spread(list(map(DatePattern(attribute.spelling).parse, texts.cells))), None, attribute
        )
    except ValueError as text:
        problem = f"{quoted(str(text))} does not fit the date pattern {attribute.spelling}"
        raise error_at(source, problem, column=name) from None


def weka_sheet(
    source: str,
    attributes: Sequence[Attribute],
    rows: Sequence[Sequence[Cell]],
    weights: Sequence[Any],
    target: str | None,
    missing: Sequence[str],
) -> Sheet:
    """A Sheet of the weighted rows of XRFF or WEKA's JSON, in which None is a gap."""
    if not attributes:
        raise error_at(source, "the file declares no attributes")
    sheet = declared_sheet(source, attributes, rows, None, [None, *missing])
    return sheet._replace(weights=row_weights(source, weights), target=target)


def sparse_row(attributes: Sequence[Attribute], given: dict[int, Cell]) -> list[Cell]:
    """A whole row from the cells that WEKA's sparse row gives. The others are 0, the first label or the year 1970."""

    def zero(attribute: Attribute) -> Cell:
        if attribute.has_labels:
            return attribute.labels[0] if attribute.labels else None
        return DatePattern(attribute.spelling).format(0) if attribute.kind == "date" else "0"

    if not all(0 <= index < len(attributes) for index in given):
        raise ValueError("a sparse row has an index past the attributes")
    return [given[index] if index in given else zero(attribute) for index, attribute in enumerate(attributes)]


def weka_attribute(
    name: str, kind: str, labels: Sequence[str], pattern: str | None, weight: float
) -> Attribute:
    """The attribute for one of WEKA's types. Raises KeyError for any other, and ValueError for a bad weight."""
    if not 0 <= weight < np.inf:
        raise ValueError(f"the weight of {quoted(name)} must be a number, 0 or more")
    kinds: dict[str, Any] = {"numeric": "numeric", "nominal": "nominal", "date": "date"}
    kinds |= {"string": "text", "relational": "text"}
    spelling = (pattern or DEFAULT_PATTERN) if kind == "date" else ""
    return Attribute(name, kinds[kind], tuple(labels), weight=weight, spelling=spelling)


def row_weights(source: str, given: Sequence[Any]) -> Floats:
    """The weights of rows, from numbers or their text."""
    try:
        weights = np.array(given, float)
        if (np.isfinite(weights) & (weights >= 0)).all():
            return weights
    except (ValueError, TypeError):
        pass
    raise error_at(source, "the weight of each row must be a number, 0 or more")
