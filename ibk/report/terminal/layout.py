"""Sections as lines that fit a width. rich measures the text, and later colours it.

rich's own tables would take a third of a small job's time to load, and a millisecond for every few rows.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len, set_cell_size

from ibk.report.sections import (
    MATRIX_REMARK,
    MATRIX_TITLE,
    ConfusionMatrix,
    Figures,
    Line,
    Section,
    Span,
    TableSection,
    format_value,
    visible,
)
from ibk.report.terminal.matrix import matrix_lines

Spans = Sequence[Span]

UNLIMITED = 1 << 30
_NARROWEST_TEXT = 10


def lines(sections: Iterable[Section], width: int = UNLIMITED) -> Iterator[Spans]:
    """The lines of the sections, with a blank one between each two."""
    for index, section in enumerate(sections):
        if index:
            yield []
        if isinstance(section, Line):
            yield from _flow([[_span(part)] for part in section.parts], section.separator, width)
        elif isinstance(section, Figures):
            items = [[Span(name + " ", "quiet"), _span(value, style)] for name, value, style in section.items]
            yield from _flow(items, "   ", width)
        elif isinstance(section, ConfusionMatrix):
            yield from _title(MATRIX_TITLE, MATRIX_REMARK, width)
            yield from matrix_lines(section, width)
        elif section.title:
            yield from _title(section.title, section.remark, width)
            yield from _table(section, width)
        else:
            yield from _table(section, width)
            yield from _title("", section.remark, width)


def plain_lines(sections: Iterable[Section]) -> Iterator[str]:
    """The lines with no colour and no limit on width, as a pipe or a file gets them."""
    return ("".join(span.text for span in line).rstrip(" ") + "\n" for line in lines(sections))


def _span(value: Any, style: str = "text", tone: str = "") -> Span:
    own_tone = value.tone if isinstance(value, Span) else "accent" if style == "bar" else tone
    return Span(visible(format_value(value, style)), own_tone)


def _title(title: str, remark: str, width: int) -> Iterator[Spans]:
    parts = [_span(title, tone="strong"), _span(remark, tone="quiet")]
    return _flow([[part] for part in parts if part.text], "  ", width)


def _flow(groups: Sequence[Spans], separator: str, width: int) -> Iterator[Spans]:
    """The groups as lines. They break between groups, and within one only if it is wider than a line."""
    line: list[Span] = []
    for group in groups:
        if line and sum(cell_len(span.text) for span in (*line, *group)) + len(separator) > width:
            yield line
            line = []
        if len(group) == 1 and cell_len(group[0].text) > width:
            pieces = textwrap.wrap(group[0].text, width, break_on_hyphens=False) or [""]
            *full, rest = ([Span(piece, group[0].tone)] for piece in pieces)
            yield from full
            group = rest
        line += [Span(separator, "quiet"), *group] if line else group
    if line:
        yield line


def _table(table: TableSection, width: int) -> Iterator[Spans]:
    styles = [heading.style for heading in table.headings]
    head = [_span(heading.title, tone="quiet") for heading in table.headings]
    body = [list(map(_span, row, styles)) for row in table.rows]
    foot = [_span(value, style, "strong") for value, style in zip(table.footer, styles, strict=False)]
    widths = [
        max(cell_len(cell.text) for cell in cells) for cells in zip(head, *body, foot or head, strict=True)
    ]
    gap = "  " if sum(widths) + 2 * (len(widths) - 1) <= width else " "
    # Numbers are never cut. The widest column of text gives way first.
    flexible = [index for index, style in enumerate(styles) if style in ("text", "bar")]
    for _ in range(sum(widths) + len(widths) - 1 - width if flexible else 0):
        widest = max(flexible, key=widths.__getitem__)
        widths[widest] -= widths[widest] > _NARROWEST_TEXT

    def draw(row: Spans) -> Iterator[Spans]:
        for pieces in zip_longest(*map(_pieces, row, widths), fillvalue=""):
            line = []
            for piece, cell, size, style in zip(pieces, row, widths, styles, strict=True):
                padding = " " * (size - cell_len(piece))
                line += [
                    Span(gap),
                    Span(piece + padding if style in ("text", "bar") else padding + piece, cell.tone),
                ]
            yield line[1:]

    rule = [Span("─" * (sum(widths) + len(gap) * (len(widths) - 1)), "quiet")]
    yield from draw(head)
    yield rule
    for row in body:
        yield from draw(row)
    if foot:
        yield rule
        yield from draw(foot)


def _pieces(cell: Span, width: int) -> list[str]:
    """The lines of a cell. It wraps at spaces, and a word that is too long ends in an ellipsis."""
    if cell_len(cell.text) <= width:
        return [cell.text]
    # A condition such as 1 ≤ x ≤ 2 stays on one line. Visible text holds no NUL.
    joined = re.sub(" ([≤=]) ", "\0\\1\0", cell.text) if width > 3 * _NARROWEST_TEXT else cell.text
    wrapped = textwrap.wrap(joined, width, break_long_words=False, break_on_hyphens=False)
    pieces = [piece.replace("\0", " ") for piece in wrapped]
    return [piece if cell_len(piece) <= width else set_cell_size(piece, width - 1) + "…" for piece in pieces]
