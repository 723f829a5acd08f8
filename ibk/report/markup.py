"""A report's sections as Markdown and as LaTeX. Nothing in their text is left to act as markup."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ibk.errors import note
from ibk.report.sections import (
    MATRIX_REMARK,
    MATRIX_TITLE,
    ConfusionMatrix,
    Figures,
    Heading,
    Line,
    Section,
    TableSection,
    format_value,
    visible,
)
from ibk.runtime.blocks import slices

# An underscore inside a word is inert, and a colon, an at sign or "www." could start a link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|@|(?<=www)\.")
_LIST_START = re.compile(r"^(\d*)((?<=\d)[.)]|^[-+=])(?=\s|$)")  # at the start of a paragraph
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ or a rule they would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "·": r"$\cdot$",
        "▲": r"$\uparrow$",
        "▼": r"$\downarrow$",
        "…": r"\dots{}",
    }
)

_PAGE_ROWS = 36
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


class _Grid(NamedTuple):
    """A table whose text is escaped."""

    title: str
    remark: str
    head: list[str]
    body: list[list[str]]
    left: list[bool]  # for each column, whether it is aligned on the left


def markdown(sections: Iterable[Section]) -> str:
    """The sections as GitHub-flavoured Markdown."""
    blocks = _escaped(sections, lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
    return (
        "\n\n".join(
            _LIST_START.sub(r"\1\\\2", each) if isinstance(each, str) else _markdown_table(each)
            for each in blocks
        )
        + "\n"
    )


def latex(sections: Iterable[Section]) -> str:
    """The sections as a LaTeX fragment that a document can input."""
    blocks: list[str] = []
    for each in _escaped(sections, lambda text: re.sub("-(?=-)", "-{}", text.translate(_LATEX))):
        blocks += [each] if isinstance(each, str) else _latex_tables(each)
    text = "".join(f"\n\\noindent {block}\n\\par\\medskip\n" for block in blocks)
    if max(text) > "ž":
        note("pdfLaTeX lacks some characters of the names; use XeLaTeX or LuaLaTeX, and a font that has them")
    return "% Needs \\usepackage{booktabs,graphicx}\n" + text


def _escaped(sections: Iterable[Section], escape: Callable[[str], str]) -> Iterator[str | _Grid]:
    """Each line as escaped text, and each table as a grid of it."""

    def text(value: object, style: str = "text") -> str:
        return escape(" ".join(visible(format_value(value, style)).split()))

    for section in map(_as_line_or_table, sections):
        if isinstance(section, Line):
            yield escape(section.separator.replace("   ", "; ")).join(map(text, section.parts))
        else:
            titles, styles = zip(*section.headings, strict=True)
            yield _Grid(
                text(section.title),
                section.remark and f" ({text(section.remark)})",
                list(map(text, titles)),
                [list(map(text, row, styles)) for row in (*section.rows, section.footer) if row],
                [style in ("text", "bar") for style in styles],
            )


def _as_line_or_table(section: Section) -> Line | TableSection:
    if isinstance(section, Figures):
        return TableSection.of_columns(
            "", [(Heading(title, style), [value]) for title, value, style in section.items]
        )
    if isinstance(section, ConfusionMatrix):
        columns = [
            (Heading(label, "count"), counts)
            for label, counts in zip(section.labels, section.counts.T, strict=True)
        ]
        return TableSection.of_columns(MATRIX_TITLE, [(Heading(""), section.labels), *columns], MATRIX_REMARK)
    return section


def _markdown_table(grid: _Grid) -> str:
    rule = ["---" if left else "--:" for left in grid.left]
    heading = (f"**{grid.title}**" * bool(grid.title) + grid.remark).strip()
    title = [heading, ""] if heading else []
    return "\n".join([*title, *(f"| {' | '.join(row)} |" for row in (grid.head, rule, *grid.body))])


def _latex_tables(grid: _Grid) -> Iterator[str]:
    """A tabular for each page of the table, since one cannot break. A minipage keeps it with its title."""
    head, *body = (" & ".join(row) + r" \\" for row in (grid.head, *grid.body))
    # Scores line up on the left, since only some of them end in a mark.
    scores = [r"$\pm$" in cell for cell in grid.body[0]]
    columns = "".join("l" if left or score else "r" for left, score in zip(grid.left, scores, strict=True))
    for part in slices(len(body), _PAGE_ROWS):
        title = (
            [rf"\textbf{{{grid.title}}}{grid.remark}\par\smallskip"] if grid.title and not part.start else []
        )
        tabular = [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body[part],
            r"\bottomrule",
        ]
        yield "\n".join(
            [
                r"\begin{minipage}{\linewidth}",
                *title,
                _SHRUNK_TO_FIT,
                *tabular,
                r"\end{tabular}}",
                r"\end{minipage}",
            ]
        )
