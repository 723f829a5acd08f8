"""Numbers as people write them: 1.5, 1,5, 1 234,50, 12%, $4.99, (3.20), and times such as 10:30:00."""

import re
from collections.abc import Sequence, Set
from functools import cache
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats

NA = "NA"  # how R writes a gap
MISSING_MARKS = ["", "?", NA, "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "NaT"]
MISSING_MARKS += ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
_MISSING = frozenset(mark.casefold() for mark in MISSING_MARKS)
_EXACT_MISSING = frozenset(MISSING_MARKS)
_NOT_PLAIN = re.compile(r"[^0-9.eE+\- ]")
SECONDS = "seconds"  # the unit of a time or a duration
CURRENCY = "[$€£¥₹₩₽₺₪]|R\\$"


class ParsedNumber(NamedTuple):
    """A cell's possible values, and its unit."""

    readings: dict[str, float]  # by decimal mark; 1,234 has two
    unit: str = ""  # a currency, or a word after the number


def is_missing_mark(cell: str) -> bool:
    """Whether the cell is empty, or a usual mark of a gap such as ? or NA."""
    return cell.strip().casefold() in _MISSING


def is_infinity(cell: str) -> bool:
    """Whether the cell spells infinity, of either sign."""
    return cell.strip().lstrip("+-−").casefold() in ("inf", "infinity", "∞")


def plain_numbers(cells: Sequence[str], gaps: Set[str] = _EXACT_MISSING) -> Floats | None:
    """The cells' values if each is one of the `gaps` or written as a program would write it, and otherwise None."""
    if cells and cells[0] not in gaps and _NOT_PLAIN.search(cells[0]):
        return None
    present = cells if gaps.isdisjoint(cells) else [cell for cell in cells if cell not in gaps]
    if _NOT_PLAIN.search("".join(present)):
        return None
    try:
        if present is cells:
            return np.fromiter(map(float, cells), float, len(cells))
        return np.array([np.nan if cell in gaps else float(cell) for cell in cells])
    except ValueError:
        return None


def is_code(cell: str) -> bool:
    """Whether the cell is digits that a float would not keep: with a leading zero, or too many."""
    digits = cell.strip().removeprefix("+")
    return (
        len(digits) > 1
        and digits.isascii()
        and digits.isdigit()
        and (digits[0] == "0" or float(digits) >= 2**53)
    )


def starts_whole(numbers: Floats) -> bool:
    """Whether the first values are whole or missing, which is a cheap way to rule out a column of codes."""
    start = numbers[:32]
    return not (start > np.floor(start)).any()


def is_too_long(numbers: Floats) -> bool:
    """Whether a value is past the range in which floats hold every whole number."""
    return bool(np.fmax.reduce(numbers, initial=0) >= 2**53)


@cache
def _patterns() -> tuple[re.Pattern[str], dict[str, re.Pattern[str]]]:
    """The pattern of a number with its sign and unit, and for each decimal mark the pattern of its digits."""
    outer = re.compile(
        rf"(?P<open>\()?(?P<sign>[-+−–])? ?(?P<before>{CURRENCY})? ?(?P<inner_sign>[-−])?"
        r"(?P<digits>[.,]?\d(?:[\d.,' ’]*[\d.,])?)(?P<exponent>[eE][-+−]?\d+)?"
        rf"(?: ?(?P<after>%|{CURRENCY})| (?P<word>[^\W\d_]{{1,4}}|°[CF]))?(?P<last_sign>-)?(?(open)\))"
    )

    def digits(decimal: str, other: str) -> re.Pattern[str]:
        groups = rf"[1-9]\d{{0,2}}(?P<gap>[{other}' ’])(?:\d{{3}}(?P=gap))*\d{{3}}"
        indian = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
        return re.compile(rf"(?P<whole>\d*|{groups}|{indian})(?:[{decimal}](?P<fraction>\d*))?")

    return outer, {"point": digits(".", ","), "comma": digits(",", ".")}


def parse_number(cell: str) -> ParsedNumber | None:
    """A number with any grouping, sign, percent sign, currency or unit; None if the cell is no number."""
    outer, by_mark = _patterns()
    text = cell.strip()
    if not text.isascii():
        text = re.sub("[\xa0\u202f\u2009]", " ", text).translate(str.maketrans("٫٬．，％", ".,.,%"))
    if ":" in text and (clock := re.fullmatch(r"(-?)(\d{1,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)", text)):
        seconds = (3600 * int(clock[2]) + 60 * int(clock[3]) + float(clock[4])) * (-1 if clock[1] else 1)
        return ParsedNumber(dict.fromkeys(by_mark, seconds), SECONDS)
    match = outer.fullmatch(text.removeprefix("'"))
    if not match or (match["word"] and not match["digits"][-1].isdigit()):  # 1. Male is a numbered label
        return None
    negative = match["open"] or match["inner_sign"] or match["last_sign"] or (match["sign"] or "+") != "+"
    exponent = int((match["exponent"] or "e0")[1:8].replace("−", "-")) - 2 * (match["after"] == "%")
    found = {}
    for mark, pattern in by_mark.items():
        if parts := pattern.fullmatch(match["digits"]):
            whole = re.sub(r"\D", "", parts["whole"])
            found[mark] = float(f"{'-' if negative else ''}{whole or 0}.{parts['fraction'] or 0}e{exponent}")
    unit = match["before"] or match["word"] or (match["after"] or "").strip("%")
    return ParsedNumber(found, unit) if found else None


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it."""
    if cell[:1].isalpha() and not cell.startswith("R$"):
        return {}
    if not _NOT_PLAIN.search(cell) and not re.search(r"\.\d{3}\b", cell):
        try:
            return dict.fromkeys(["point"] if "." in cell else ["point", "comma"], float(cell))
        except ValueError:
            pass
    found = parse_number(cell) if re.search(r"\d", cell) else None
    return found.readings if found else {}
