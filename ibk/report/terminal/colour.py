"""Lines in colour, for a terminal or a notebook."""

import io
from collections.abc import Iterable
from typing import Any, TextIO

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from ibk.report.sections import Section
from ibk.report.terminal.layout import lines

# Mid-tones, which read on light and on dark backgrounds. Any other tone is a style in rich's own words.
_TONES = {
    "title": "bold color(32)",
    "accent": "color(32)",
    "good": "bold color(36)",
    "bad": "bold color(166)",
    "strong": "bold",
    "quiet": "dim",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would end the program itself, with status 1."""
        raise BrokenPipeError


def console_for(file: TextIO, **settings: Any) -> Console:
    """A rich console that reads nothing in its text as markup."""
    return _Console(file=file, markup=False, emoji=False, highlight=False, **settings)


def draw(console: Console, sections: Iterable[Section]) -> None:
    """Prints the sections in colour, at the console's width."""
    segments = []
    for line in lines(sections, console.width):
        segments += [
            Segment(text, Style.parse(_TONES.get(tone, tone)) if tone else None) for text, tone in line
        ]
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False)


def as_html(sections: Iterable[Section]) -> str:
    """The sections in colour, for a notebook."""
    console = console_for(io.StringIO(), width=110, record=True, force_jupyter=False)
    draw(console, sections)
    return console.export_html(code_format='<pre style="line-height: 1.25">{code}</pre>', inline_styles=True)
