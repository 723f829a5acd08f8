"""Which characters separate and quote the cells."""

import re
from typing import NamedTuple

from ibk.errors import DataError
from ibk.formats.arguments import delimiter_word
from ibk.formats.delimited.rows import is_word

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 20_000


class Dialect(NamedTuple):
    """The characters that separate, quote and escape cells."""

    delimiter: str = ","
    quote: str = '"'
    escape: str | None = None
    tabs: int = 0  # how many a line usually has, if they are the delimiter
    keeps_spaces: bool = False  # those at the start of a cell, which are otherwise skipped


def declared_delimiter(text: str) -> str | None:
    """The delimiter that Excel's first line `sep=;` names, or None."""
    match = re.match(r'"?sep=([^\n"])"?[,;\t]*\n', text, re.IGNORECASE)
    return match[1] if match else None


def find_dialect(text: str, delimiter: str | None) -> Dialect:
    """The dialect of the text, judged by its first lines. A given `delimiter` is kept."""
    dialect = _characters(text, delimiter)
    if dialect.delimiter != "\t":
        return dialect
    counts = [line.count("\t") for line in text.split("\n", _SAMPLE_LINES)[:-1] if "\t" in line]
    return dialect._replace(tabs=max(counts, key=counts.count, default=0))


def _first_lines(text: str) -> list[str]:
    """The first whole lines that are not blank, or else the start of a very long one."""
    start = text[:_SAMPLE_CHARACTERS]
    return [line for line in start.split("\n")[:-1][:_SAMPLE_LINES] if line.strip()] or [start]


def phrase_words(text: str) -> list[list[str]]:
    """The words of the first lines, if those could be one column of phrases as well as columns between spaces.

    Otherwise it is empty: quotes, aligned cells, or more numbers than words show a table.
    """
    lines = [line.strip() for line in _first_lines(text)]
    if any(re.search(r'"|\t|  ', line) for line in lines):
        return []
    rows = [line.split() for line in lines[len(lines) // 3 :]]
    return rows if all(2 * sum(map(is_word, row)) >= len(row) for row in rows) else []


def _characters(text: str, delimiter: str | None) -> Dialect:
    """The dialect's delimiter, quote and escape."""
    lines = _first_lines(text)
    sample = "\n".join(lines) + "\n"
    # A delimiter is on nearly every line of the table, and the lower half is past any title.
    body = lines[len(lines) // 3 :]

    def common(characters: str) -> list[str]:
        return [mark for mark in characters if 2 * sum(mark in line.strip(" ") for line in body) > len(body)]

    candidates = (
        [delimiter] if delimiter else common(_DELIMITERS) or [m for m in _DELIMITERS if m in lines[0]]
    )
    if (not candidates and _is_spaced(body)) or (
        not delimiter and candidates == ["\t"] and _only_aligns(lines)
    ):
        candidates = [" "]
    if not candidates:
        return Dialect()
    if (
        not delimiter
        and len(lines) > 1
        and "," not in lines[0]
        and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:])
    ):
        return Dialect(";")  # one named column of numbers with decimal commas

    edge = f"[\n{re.escape(''.join(candidates))}]"
    single_quotes = re.search(rf"{edge} *'[^\n]*' *{edge}", "\n" + sample) and not re.search(
        f'{edge} *"', "\n" + sample
    )
    escapes = re.search(rf"""\\["'](?!{edge})""", sample)
    if len(candidates) == 1 and not single_quotes and not escapes:
        return Dialect(candidates[0])  # nothing to decide, and the sniffer is slow to load

    try:
        from clevercsv import Detector
    except ImportError:  # it has no build for Windows on ARM
        if len(candidates) > 1:
            choices = " or ".join(f"--delimiter {delimiter_word(mark)}" for mark in candidates)
            raise DataError(f"more than one character could separate the cells; give {choices}") from None
        return (
            Dialect(candidates[0], "'", "\\" if escapes else None)
            if single_quotes
            else Dialect(candidates[0])
        )

    found = Detector().detect(sample, delimiters=candidates)
    if found is None or found.delimiter not in candidates:
        return Dialect(max(candidates, key=lambda mark: (sum(mark in line for line in lines), mark != ",")))
    quote = "'" if single_quotes and found.quotechar == "'" else '"'
    return Dialect(found.delimiter, quote, "\\" if escapes and found.escapechar == "\\" else None)


def _is_spaced(lines: list[str]) -> bool:
    """Whether the lines are columns separated by spaces, rather than one column of phrases."""
    rows = [re.sub('"[^"]*"', "quoted", line).split() for line in lines]
    numbers = any(re.fullmatch(r"[-+.\d]+", word) for word in rows[-1])
    return len({len(row) for row in rows}) == 1 and len(rows[0]) > (1 if numbers else 2)


def _only_aligns(lines: list[str]) -> bool:
    """Whether tabs are just white space, like the runs of spaces between numbers, or come in runs themselves."""
    unquoted = [re.sub('"[^"]*"', "quoted", line) for line in lines]
    if len({len(line.split()) for line in unquoted}) > 1 or not _is_spaced(lines):
        return False
    if (
        len({line.strip("\t").count("\t") for line in unquoted}) > 1
        and len({line.count("\t") for line in unquoted}) > 1
    ):
        return True
    number = r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|\?|NA)"
    spaced = re.compile(
        rf"(?:^|\t) *{number}(?: {{2,}}{number}|(?: +{number}){{3}})(?: +{number})* *(?:\t|$)"
    )
    return 2 * sum(bool(spaced.search(line)) for line in unquoted) > len(unquoted)
