"""Redraws docs/images by running ibk: python docs/tutorial_tools/pictures.py"""

import io
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME
from rich.text import Text

IMAGES = Path(__file__).parents[1] / "images"
PLOTS = {
    "voronoi": "plot voronoi iris -o",
    "regions": "plot regions iris -x sepallength -y sepalwidth -k 1,9,45 -o",
    "k": "plot k credit-g -o",
    "learning": "plot learning diabetes -k 1,15 -o",
    "fit": "plot fit cpu -x MMAX -k 1,25 -o",
    "curves": "plot curves diabetes -o",
    "ranks": "experiment iris glass diabetes labor vote soybean credit-g -k 1,5,15,45 --no-nested --plot",
}
COLUMNS, CELL_WIDTH, LINE_HEIGHT, PADDING = 80, 9, 20, 18
INK, FAINT_INK, GROUND = "#e4e6eb", "#989daa", "#1c1e26"


def ibk(*words: str) -> str:
    """What a command prints on a colour terminal."""
    terminal = {"FORCE_COLOR": "1", "COLUMNS": str(COLUMNS), "TERM": "xterm-256color", "NO_COLOR": ""}
    command = [sys.executable, "-m", "ibk", *words, "-q"]
    return subprocess.check_output(command, env=os.environ | terminal, encoding="utf-8")


def elements(line: Text, top: int) -> Iterator[str]:
    """The SVG of one line. Each character has its own place, so columns line up in any font; rich's SVG fetches one."""
    left = PADDING
    for text, style, _ in line.render(Console(file=io.StringIO())):
        ink, ground = (
            colour and colour.get_truecolor(DEFAULT_TERMINAL_THEME).hex
            for colour in ((style.color, style.bgcolor) if style else (None, None))
        )
        ink, width = ink or (FAINT_INK if style and style.dim else INK), len(text) * CELL_WIDTH
        if ground:
            yield f'<rect x="{left}" y="{top}" width="{width}" height="{LINE_HEIGHT}" fill="{ground}"/>'
        if set(text) == {"─"}:
            yield f'<rect x="{left}" y="{top + LINE_HEIGHT // 2}" width="{width}" height="1" fill="{ink}"/>'
        elif text.strip():
            places = " ".join(str(left + CELL_WIDTH * found.start()) for found in re.finditer(r"\S", text))
            weight = ' font-weight="bold"' if style and style.bold else ""
            yield f'<text x="{places}" y="{top + 15}" fill="{ink}"{weight}>{escape(text.replace(" ", ""))}</text>'
        left += width


def screenshot(command: str) -> str:
    """An SVG picture of a command and its output."""
    lines = Text.from_ansi(f"\x1b[2m$\x1b[0m \x1b[1mibk {command}\x1b[0m\n{ibk(*command.split()).rstrip()}")
    rows = lines.split("\n", allow_blank=True)
    width, height = COLUMNS * CELL_WIDTH + 2 * PADDING, len(rows) * LINE_HEIGHT + 2 * PADDING
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="15" '
            f'viewBox="0 0 {width} {height}" font-family="Menlo, DejaVu Sans Mono, Consolas, monospace">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{GROUND}"/>',
            *(each for i, row in enumerate(rows) for each in elements(row, PADDING + i * LINE_HEIGHT)),
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    (IMAGES / "report.svg").write_text(screenshot("classify iris -k 3"), encoding="utf-8")
    for name, command in PLOTS.items():
        ibk(*command.split(), str(IMAGES / f"{name}.png"))
