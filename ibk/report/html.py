"""A report as one web page, with its plots inline. It has no script, loads nothing, and escapes all text."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby
from typing import Any

from ibk import __version__
from ibk.report.plots.marks import Plot
from ibk.report.plots.palette import colours
from ibk.report.plots.svg import DASHES, panel_svg
from ibk.report.sections import (
    MATRIX_REMARK,
    MATRIX_TITLE,
    ConfusionMatrix,
    Figures,
    Line,
    Report,
    Section,
    Span,
    TableSection,
    column_key,
    format_value,
    visible,
)

_TONES = ("title", "strong", "quiet", "good", "bad", "accent")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LETTERS_ACROSS = 40  # labels above a confusion matrix give way to letters beyond so many characters


def html_page(report: Report, notes: Sequence[str] = ()) -> str:
    """The page of a report: its `illustrated` sections if it has plots, and then the notes that the work raised."""
    sections: list[Section | Plot] = list(getattr(report, "illustrated", report.sections)())
    title = sections.pop(0).parts if sections and isinstance(sections[0], Line) else ["ibk"]  # type: ignore[union-attr]
    subtitle = " · ".join(f"<span>{_text(part)}</span>" for part in title[1:])
    body = [f"<header><h1>{_text(title[0])}</h1><p>{subtitle}</p></header>"]
    for are_plots, run in groupby(sections, lambda section: isinstance(section, Plot)):
        blocks = "\n".join(map(_block, run))
        body.append(f'<div class="plots">{blocks}</div>' if are_plots else blocks)
    if notes:
        body.append(
            f"<section><h2>Notes</h2><ul>{''.join(f'<li>{_text(note)}</li>' for note in notes)}</ul></section>"
        )
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{_text(title[0])}</title>",
        f"<style>\n{files(__package__).joinpath('page.css').read_text('utf-8')}</style>\n</head>\n<body>",
        *body,
        f"<footer>ibk {__version__}</footer>\n</body>\n</html>\n",
    ]
    return "\n".join(lines)


def _text(value: Any, style: str = "text") -> str:
    return escape(visible(format_value(value, style)))


def _toned(value: Any, style: str = "text") -> str:
    """A value as text, in its tone if it has one; or as a bar."""
    if style == "bar" and value is not None:
        share = min(max(value, 0), 1) if value == value else 0
        return f'<span class="bar"><span style="width:{share:.1%}"></span></span>'
    tone = value.tone if isinstance(value, Span) else ""
    return f'<span class="{tone}">{_text(value)}</span>' if tone in _TONES else _text(value, style)


def _block(section: Section | Plot) -> str:
    if isinstance(section, Plot):
        return _figure(section)
    if isinstance(section, Figures):
        items = (
            f"<div><dt>{_text(name)}</dt><dd>{_toned(value, style)}</dd></div>"
            for name, value, style in section.items
        )
        return f"<dl>{''.join(items)}</dl>"
    if isinstance(section, ConfusionMatrix):
        return _titled(MATRIX_TITLE, MATRIX_REMARK, "".join(_matrix(section)))
    if isinstance(section, TableSection):
        return _titled(section.title, section.remark, "".join(_table(section)))
    if section.separator.startswith("  "):  # its parts stand apart, and wrap as wholes
        parts = (
            part if part.startswith("<span") else f"<span>{part}</span>"
            for part in map(_toned, section.parts)
        )
        return f'<p class="apart">{" ".join(parts)}</p>'
    return f"<p>{escape(section.separator).join(map(_toned, section.parts))}</p>"


def _titled(title: str, remark: str, table: str) -> str:
    heading = f"<h2>{_text(title)}</h2>" * bool(title) + f'<p class="quiet">{_text(remark)}</p>' * bool(
        remark
    )
    return f'<section>{heading}<div class="scroll">{table}</div></section>'


def _table(table: TableSection) -> Iterator[str]:
    titles, styles = zip(*table.headings, strict=True)

    def row(tag: str, cells: Sequence[str]) -> str:
        starts = (f'<{tag} class="text">' if style == "text" else f"<{tag}>" for style in styles)
        return f"<tr>{''.join(f'{start}{cell}</{tag}>' for start, cell in zip(starts, cells, strict=True))}</tr>\n"

    yield f"<table><thead>{row('th', list(map(_text, titles)))}</thead><tbody>"
    yield from (row("td", list(map(_toned, values, styles))) for values in table.rows)
    footer = f"<tfoot>{row('td', list(map(_toned, table.footer, styles)))}</tfoot>" if table.footer else ""
    yield f"</tbody>{footer}</table>"


def _matrix(matrix: ConfusionMatrix) -> Iterator[str]:
    """Correct counts are blue and errors orange, deeper for a larger share of their row."""
    heads = names = list(map(_text, matrix.labels))
    if sum(map(len, matrix.labels)) > _LETTERS_ACROSS and max(map(len, matrix.labels)) > 2:
        heads = list(map(column_key, range(len(names))))
        names = [f'<span class="quiet">{head}</span> {name}' for head, name in zip(heads, names, strict=True)]
    yield f'<table class="matrix{" large" * (len(names) > 8)}"><thead><tr><th></th>'
    yield "".join(f"<th>{head}</th>" for head in heads) + "</tr></thead><tbody>"
    for actual, (name, counts) in enumerate(zip(names, matrix.counts.tolist(), strict=True)):
        yield f'<tr><th class="text">{name}</th>'
        for predicted, count in enumerate(counts):
            hue = "0,114,178" if predicted == actual else "230,140,0"
            depth = 0.5 * (count / (sum(counts) or 1)) ** 0.5
            shaded = f'<td style="background:rgba({hue},{depth:.2f})">{_text(count, "count")}</td>'
            yield shaded if count else '<td class="quiet">·</td>'
        yield "</tr>\n"
    yield "</tbody></table>"


def _figure(plot: Plot) -> str:
    """A plot under the first part of its title, with its legend and caption as text."""
    inks = colours(plot)
    keys = (
        f'<li><svg width="26" height="10"><path class="curve" stroke="{colour.ink}" '
        f'stroke-dasharray="{DASHES[index % len(DASHES)]}" d="M0 5H26"/></svg>{_text(series.name)}</li>'
        for index, (series, colour) in enumerate(zip(plot.legend, inks, strict=True))
    )
    panels = "".join(panel_svg(panel, inks, visible(plot.caption)) for panel in plot.panels)
    legend = f'<ul class="legend">{"".join(keys)}</ul>' * bool(plot.legend)
    caption = f"<figcaption>{legend}<p>{_text(plot.caption)}</p></figcaption>"
    return f"<figure><h2>{_text(plot.title[0])}</h2>{panels}{caption}</figure>"
