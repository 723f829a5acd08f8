"""Sections as rich renderables."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from ibk.report.sections import Figures, Line, Matrix, Section, Span, Table, shown, visible
from ibk.report.terminal.matrix import matrix_lines

# Mid-tones, which read on light and on dark backgrounds.
_TONES = {"title": "bold color(32)", "strong": "bold", "quiet": "dim", "accent": "color(32)", "": ""}
_TONES |= {"good": "bold color(35)", "bad": "bold color(167)"}
_RULES = box.Box("    \n    \n ── \n    \n    \n ── \n    \n    \n")
_UNLIMITED = 1_000_000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would end the program itself, with status 1."""
        raise BrokenPipeError


def console_for(file: TextIO, **settings: Any) -> Console:
    """Only a real terminal has a width to fit."""
    width = None if file.isatty() else _UNLIMITED
    return _Console(file=file, markup=False, emoji=False, highlight=False, **{"width": width, **settings})


def draw(console: Console, sections: Iterable[Section]) -> None:
    for index, section in enumerate(sections):
        if index:
            console.line()
        for renderable in _renderables(section, console.width):
            console.print(renderable, crop=False)


def _renderables(section: Section, width: int) -> Iterator[RenderableType]:
    if isinstance(section, Line):
        yield from _wrapped([_text(part) for part in section.parts], Text(section.separator, "dim"), width)
    elif isinstance(section, Figures):
        items = [
            Text.assemble((name + " ", "dim"), shown(value, style)) for name, value, style in section.items
        ]
        yield from _wrapped(items, Text("   "), width)
    elif isinstance(section, Matrix):
        yield _title("Confusion matrix", "rows are actual classes, columns predicted")
        yield from matrix_lines(section, width)
    else:
        if section.title:
            yield _title(section.title, section.remark)
        yield _table(section, width)
        if section.remark and not section.title:
            yield Text(visible(section.remark), "dim")


def _text(value: Any, style: str = "text") -> Text:
    text = visible(shown(value, style))
    return Text.assemble(
        (text, _TONES[value.tone if isinstance(value, Span) else "accent" if style == "bar" else ""])
    )


def _title(title: str, remark: str) -> Text:
    return Text.assemble((visible(title), "bold"), ("  " + visible(remark) if remark else "", "dim"))


def _wrapped(parts: Sequence[Text], separator: Text, width: int) -> Iterator[Text]:
    line = Text()
    for part in parts:
        if line and separator and line.cell_len + separator.cell_len + part.cell_len > width:
            yield line
            line = Text()
        line = Text.assemble(line, separator if line else "", part)
    yield line


def _table(section: Table, width: int) -> rich.table.Table:
    styles = [heading.style for heading in section.headings]
    head = [_text(heading.title) for heading in section.headings]
    body = [list(map(_text, row, styles)) for row in section.rows]
    foot = list(map(_text, section.footer, styles))
    widths = [
        max(cell_len(cell.plain) for cell in column) for column in zip(head, *body, foot or head, strict=True)
    ]
    roomy = sum(widths) + 2 * (len(widths) - 1) <= width
    # The widest text column gives way first. rich would otherwise measure every cell again.
    excess = sum(widths) + len(widths) - 1 - width
    flexible = [index for index, style in enumerate(styles) if style == "text"]
    while excess > 0 and flexible and widths[widest := max(flexible, key=widths.__getitem__)] > 10:
        widths[widest] -= 1
        excess -= 1
    table = rich.table.Table(
        box=_RULES,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, int(roomy)),
        show_footer=bool(foot),
        header_style="dim",
        border_style="dim",
    )
    for index, style in enumerate(styles):
        justify: Any = "left" if style in ("text", "bar") else "right"
        table.add_column(
            head[index],
            foot[index] if foot else "",
            justify=justify,
            width=widths[index],
            overflow="ellipsis",
        )
    for row in body:
        table.add_row(*row)
    return table


def as_text(sections: Iterable[Section]) -> str:
    draw(console_for(text := io.StringIO(), color_system=None, force_jupyter=False), sections)
    return text.getvalue().rstrip()


def as_html(sections: Iterable[Section]) -> str:
    """For notebooks: the same picture, with rich doing the escaping."""
    console = console_for(io.StringIO(), width=110, record=True, force_jupyter=False)
    draw(console, sections)
    return console.export_html(code_format='<pre style="line-height: 1.25">{code}</pre>', inline_styles=True)
