"""C4.5's pairs of files: a .names file declares the classes and attributes of the rows in a .data or .test file."""

import re
from collections.abc import Iterator
from contextlib import nullcontext

from ibk.core.dataset import Attribute, Schema
from ibk.errors import DataError, error_at, note
from ibk.formats.columns.numbers import plain_numbers
from ibk.formats.declared import declared_sheet
from ibk.formats.registry import c45_companion, suffix_of
from ibk.formats.sheet import Sheet
from ibk.formats.source import Source
from ibk.formats.text import whole_text
from ibk.options import DataOptions

_GAPS = {"?", "N/A", ""}
_COMMENT = re.compile(r"(?<!\\)\|.*")
# An entry ends at a full stop before white space, or with a line that does not end in a comma or a colon.
_ENTRY_END = re.compile(r"(?<!\\)\.\s|(?<=[^,:\s])[ \t]*\n")


def is_c45(source: Source, head: str) -> bool:
    """Whether the file is a .names file, or has one beside it that fits its first row. Many are only prose."""
    if suffix_of(source.name).endswith("names"):
        return True
    try:
        attributes, target, _ = _declarations(str(c45_companion(source.name)), source.encoding)
    except DataError:
        return False
    row = next(filter(None, map(_row, head.split("\n"))), [])
    if len(row) != len(attributes):
        return False
    given = [(attribute, cell) for attribute, cell in zip(attributes, row, strict=True) if cell not in _GAPS]
    numbers = [cell for attribute, cell in given if attribute.kind == "numeric"]
    has_class = all(cell in (each.labels or [cell]) for each, cell in given if each.name == target)
    return has_class and plain_numbers(numbers) is not None


def read_c45(source: Source, options: DataOptions, training: Schema | None) -> Iterator[Sheet]:
    """A Sheet for each block of the rows, whichever file of the pair is given."""
    companion, is_names = c45_companion(source.name), suffix_of(source.name).endswith("names")
    if companion is None:
        raise error_at(source.name, "a .names file only describes rows, and no .data file lies beside it")
    attributes, target, unused = _declarations(source.name if is_names else companion, source.encoding)
    if not is_names:
        note(f"{source.name}: its columns are those that {companion} declares (--header-row 0 overrides)")
    with Source(companion, source.encoding) if is_names else nullcontext(source) as data:
        for block in data.lines():
            rows = {line: row for line, text in block if (row := _row(text))}
            sheet = declared_sheet(
                data.name, attributes, list(rows.values()), list(rows), [*_GAPS, *options.missing]
            )
            yield sheet._replace(target=target, unused=unused)


def _names(text: str) -> list[str]:
    """The names between the commas, with single spaces and without their escapes."""
    text = " ".join(text.split())
    if "\\" not in text:
        return list(map(str.strip, text.split(",")))
    return [re.sub(r"\\(.)", r"\1", name.strip()) for name in re.split(r"(?<!\\),", text)]


def _row(line: str) -> list[str]:
    """A line's values, without its comment and its full stop."""
    text = (_COMMENT.sub("", line) if "|" in line else line).rstrip()
    return _names(text if text.endswith("\\.") else text.removesuffix(".")) if text else []


def _declarations(path: str, encoding: str) -> tuple[list[Attribute], str, tuple[str, ...]]:
    """The attributes in a .names file, the name of the target, and the names of those to ignore."""
    with Source(path, encoding, "replace") as source:  # its comments are often in another encoding
        text = _COMMENT.sub("", whole_text(source))
    classes, *entries = [entry for entry in _ENTRY_END.split(text) if entry.strip()] or [""]
    pairs = [re.split(r"(?<!\\):", entry) for entry in entries]
    if not pairs or any(len(pair) != 2 or pair[1].startswith("=") for pair in pairs):
        raise error_at(
            path, "it does not declare classes and attributes as C4.5 does; name the .data file instead"
        )
    attributes = [_attribute(",".join(_names(name)), kind.strip()) for name, kind in pairs]
    unused = tuple(
        each.name for each, (_, kind) in zip(attributes, pairs, strict=True) if kind.strip() == "ignore"
    )
    target = ",".join(_names(classes))
    # C5.0 names an attribute in place of classes.
    if target not in (attribute.name for attribute in attributes):
        attributes.append(_attribute(target := "Class", classes.strip()))
    return attributes, target, unused


def _attribute(name: str, kind: str) -> Attribute:
    if kind == "continuous":
        return Attribute(name)
    if kind == "label":
        return Attribute(name, "text")
    if kind in ("ignore", "date", "time", "timestamp"):
        return Attribute(name, "date")  # without a pattern, it is typed by its cells
    if re.fullmatch(r"discrete(?:\s+\d+)?", kind):
        return Attribute(name, "nominal")
    labels = dict.fromkeys(
        label for label in _names(kind.removeprefix("[ordered]")) if label not in ("", "?")
    )
    return Attribute(name, "ordinal" if kind.startswith("[ordered]") else "nominal", tuple(labels))
