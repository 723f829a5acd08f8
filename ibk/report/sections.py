"""What reports are made of. Values stay unrounded until a renderer draws them."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol

from ibk.core.arrays import Floats

# How a value is shown: text, count, percent, decimal (3 places), number (4 digits), value (as in the file), bar.
Style = str


class Span(NamedTuple):
    """A run of text in one tone, which a terminal shows as a colour."""

    text: str
    tone: str = ""  # title, strong, quiet, good, bad or accent


class Line(NamedTuple):
    """A paragraph. It wraps between its parts if it can."""

    parts: Sequence[Span | str]
    separator: str = ""


class Heading(NamedTuple):
    """The title of a table's column, and the style of its values."""

    title: str
    style: Style = "text"


Column = tuple[Heading, Sequence[Any]]


class TableSection(NamedTuple):
    """A table in a report. The remark follows its title, or stands below it if it has none."""

    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Any]]  # a Span stands as it is, whatever its column's style
    footer: Sequence[Any] = ()
    remark: str = ""

    @classmethod
    def of_columns(cls, title: str, columns: Sequence[Column], remark: str = "") -> "TableSection":
        """A table from its columns, each a heading with its values."""
        headings, values = zip(*columns, strict=True)
        return cls(title, headings, list(zip(*values, strict=True)), remark=remark)


class Figures(NamedTuple):
    """A paragraph of figures, each with its title and style."""

    items: Sequence[tuple[str, float | str, Style]]


class ConfusionMatrix(NamedTuple):
    """The weight of the rows of each actual class, down, and each predicted class, across."""

    labels: Sequence[str]
    counts: Floats


MATRIX_TITLE, MATRIX_REMARK = "Confusion matrix", "rows are actual classes, columns predicted"
MOST_MATRIX_CLASSES = 100  # that a report or a plot draws


Section = Line | TableSection | Figures | ConfusionMatrix


class Report(Protocol):
    """One result in the forms that `--format` chooses among.

    A report with plots also has `illustrated()`, which gives its sections with the plots among them, for HTML.
    """

    def sections(self) -> Sequence[Section]:
        """The result for people."""

    def document(self) -> Mapping[str, Any]:
        """The result for JSON."""

    def records(self) -> Sequence[Mapping[str, Any]]:
        """The result for CSV, as rows with the same keys."""


def format_value(value: Any, style: Style) -> str:
    """A value as text in this style. None is blank, NaN is a dash, and text stays as it is."""
    if isinstance(value, Span):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list | dict):
        return _vector_text(value)
    if value != value:
        return "–"
    if style == "percent":
        return f"{value:.2%}" if abs(value) < 1e4 else f"{100 * value:.3g}%"
    if style == "decimal":
        return f"{value:.3f}"
    if style == "count":
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    if style == "bar":
        eighths = round(8 * 20 * min(max(value, 0), 1))
        return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
    if style == "number":
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{value:.10g}"


def _vector_text(vector: list[Any] | dict[str, Any]) -> str:
    """A place, or the start of a series or of a sparse vector."""
    named = vector.items() if isinstance(vector, dict) else (("", number) for number in vector)
    shown = [
        f"{name}{'=' * bool(name)}{'?' if number is None else format(number, '.7g')}"
        for name, number in islice(named, 3)
    ]
    return ", ".join(shown) + f", … ({len(vector):,} values)" * (len(vector) > 3) or "zeros"


def visible(text: str) -> str:
    """Spells out control characters, so that users' text cannot steer the terminal."""
    if text.isprintable():
        return text
    joiners = "\xa0\u200c\u200d\u3000"
    return "".join(
        c if c.isprintable() or c in joiners else c.encode("unicode_escape").decode() for c in text
    )


def column_key(index: int) -> str:
    """The letters that stand for a class in a confusion matrix: a … z, aa, ab …"""
    return (column_key(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)
