"""Univariate time series as the UCR archive holds them: .ts files, and rows of numbers whose label comes first.

Each series is a row with the columns t1, t2, …; the shorter ones end in missing values.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Attribute, Schema
from ibk.errors import error_at, note
from ibk.formats.columns.numbers import plain_numbers
from ibk.formats.declared import declared_sheet
from ibk.formats.limits import check_columns
from ibk.formats.registry import suffix_of, uncompressed_name
from ibk.formats.sheet import Column, Sheet, number_text
from ibk.formats.source import Source
from ibk.options import DataOptions
from ibk.runtime.memory import require_memory

_LEAST_STEPS = 8  # of a series that only its content tells from a table
_MULTIVARIATE = (
    "these are multivariate series, which ibk does not read; save one channel, or all side by side as CSV"
)


def read_ts(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """The series of a .ts file, and then the class or number that each has."""
    tags: dict[str, list[str]] = {}
    series, labels, lines = [], [], []
    target = None
    for block in source.lines():
        for line, text in block:
            if (text := text.strip()).startswith(("#", "%")):
                continue
            if "@data" not in tags:
                tag, *words = text.split()
                tags[tag.lower()] = words
                target = _target(source.name, tags, line)
                continue
            values, colon, label = text.rpartition(":") if target else (text, ":", "")
            if ":" in values or not colon:
                raise error_at(
                    source.name, _MULTIVARIATE if colon else "the series lacks its colon and label", line
                )
            series.append(_numbers(source.name, values.split(","), line))
            labels.append([label.strip()])
            lines.append(line)
    if "@data" not in tags:
        raise error_at(source.name, "the file ends before its @data line, so it is probably cut short")
    columns = _steps(source.name, series, training)
    if target:
        columns += declared_sheet(source.name, [target], labels, lines, ["?", "", *options.missing]).columns
    yield Sheet(source.name, columns, len(lines), np.array(lines, np.intp), target=target and target.name)


def _target(source: str, tags: dict[str, list[str]], line: int) -> Attribute | None:
    """The target that the header has declared so far. Series that ibk does not read are an error."""
    flags = {tag: "".join(words[:1]).lower() for tag, words in tags.items()}
    if flags.get("@univariate") == "false":
        raise error_at(source, _MULTIVARIATE, line)
    if flags.get("@timestamps") == "true":
        raise error_at(
            source, "these series have time stamps, which ibk does not read; save their values alone", line
        )
    if flags.get("@classlabel") == "true":
        return Attribute("class", "nominal", tuple(dict.fromkeys(tags["@classlabel"][1:])))
    return Attribute("target") if flags.get("@targetlabel") == "true" else None


def is_label_first(name: str, head: str, training: Schema | None) -> bool:
    """Whether the rows are numbers that start with a whole one, and the name or the content shows them to be series."""
    lines = head.split("\n", 60)
    rows = [plain_numbers(_cells(line)) for line in lines[:-1] or lines if line.strip()]
    numbers = [row for row in rows if row is not None and len(row) > 2 and row[0].is_integer()]
    if not numbers or len(numbers) < len(rows):
        return False
    if training:
        steps = _trained_steps(training)
        unlabelled = all(len(row) == steps for row in numbers)
        return (
            steps > 0
            and not unlabelled
            and all(number_text(float(row[0])) in training.classes for row in numbers[:1])
        )
    suffix, shortest = suffix_of(name), min(map(len, numbers))
    has_fractions = np.count_nonzero(np.array([row[1:shortest] for row in numbers]) % 1 > 0, axis=0)
    if re.search(r"_(?:TRAIN|TEST)(?:\.tsv|\.txt)?$", uncompressed_name(name)):
        return suffix == "tsv" or bool(has_fractions[-1])
    repeats = 2 * len({row[0] for row in numbers}) <= len(numbers)
    return suffix == "tsv" and repeats and shortest > _LEAST_STEPS and bool(has_fractions.all())


def read_label_first(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """The class of each row, and then its series."""
    rows = {
        line: _numbers(source.name, _cells(text), line) for block in source.lines() for line, text in block
    }
    note(f"{source.name}: each row is read as a class and then a time series (--header-row 0 overrides)")
    labels = [[number_text(float(row[0]))] for row in rows.values()]
    sheet = declared_sheet(source.name, [Attribute("class", "nominal")], labels, list(rows), {""})
    steps = _steps(source.name, [row[1:] for row in rows.values()], training)
    yield sheet._replace(columns=sheet.columns + steps, target="class")


def _cells(line: str) -> list[str]:
    """The cells between a line's tabs, or else its commas, or else its white space."""
    return line.rstrip().split(next((mark for mark in "\t," if mark in line), None))


def _numbers(source: str, cells: Sequence[str], line: int) -> Floats:
    if (numbers := plain_numbers(list(map(str.strip, cells)))) is None:
        raise error_at(
            source, "a value of the series is not a number; correct it, or write NaN for a gap", line
        )
    return numbers


def _trained_steps(training: Schema | None) -> int:
    """The length of the series in training, or 0 if its columns are not those of series."""
    names = [name for name in training.columns if name not in ("class", "target")] if training else []
    return len(names) if names == [f"t{step}" for step in range(1, len(names) + 1)] else 0


def _steps(source: str, series: Sequence[Floats], training: Schema | None) -> list[Column]:
    """A column for each step of the longest series, here or in training."""
    trained = _trained_steps(training)
    length = max([trained, *map(len, series)])
    check_columns(source, length)
    require_memory(8 * length * len(series), source)
    matrix = np.full((length, len(series)), np.nan)
    for row, values in enumerate(series):
        matrix[: len(values), row] = values
    columns = [
        Column(f"t{step}", values, declared=Attribute(f"t{step}")) for step, values in enumerate(matrix, 1)
    ]
    for column in columns:
        column.series = "t"
    return columns
