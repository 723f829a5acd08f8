"""What ibk tells its user: errors, which stop the work, and notes, which do not."""

import sys
import warnings
from collections.abc import Iterable


class IbkError(ValueError):
    """A problem that the user can fix. Its message is complete without a traceback."""

    exit_status = 1


class UsageError(IbkError):
    """The options are wrong."""

    exit_status = 2


class DataError(IbkError):
    """The data is wrong, or past a limit."""


class Note(UserWarning):
    """A guess or an adjustment that the user should know of."""


class Caution(Note):
    """A reason to doubt a result."""


def note(message: str) -> None:
    """Tells the user of a guess or an adjustment, through `warnings`."""
    _warn(message, Note)


def caution(message: str) -> None:
    """Warns the user of a reason to doubt a result, through `warnings`."""
    _warn(message, Caution)


def _warn(message: str, category: type[Note]) -> None:
    """Issues the warning as coming from the line of the user's own code that called ibk."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("ibk."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def error_at(source: str, problem: str, line: int | None = None, column: str | None = None) -> DataError:
    """An error that leads with its place: file, line and column."""
    place = [source]
    if line is not None:
        place.append(f"line {line}")
    if column is not None:
        place.append(f"column {quoted(column)}")
    return DataError(f"{', '.join(place)}: {problem}")


def quoted(text: str, most: int = 40) -> str:
    """The user's text for a message: short, on one line, with control characters spelled out."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def listed(texts: Iterable[str], most: int = 6) -> str:
    """The texts for a message: quoted, separated by commas, and cut off after `most`."""
    every = list(texts)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + rest


def counted(count: float, noun: str) -> str:
    """A count with its noun, as in "1 row" or "1,200 rows"."""
    plural = noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{count:,.10g} {noun if count == 1 else plural}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, or all of them."""
    import difflib

    names = list(known)
    close = difflib.get_close_matches(word, names, n=1)
    return f"did you mean {quoted(close[0])}?" if close else f"choose from {listed(names, 12)}"
