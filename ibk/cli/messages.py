"""What goes to standard error: notes, warnings, errors and progress.

Notes wait until there is a result or the work grows long, so that a failure prints its error alone.
"""

import os
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from ibk.errors import Caution, Note
from ibk.report.sections import visible

_PATIENCE = 1.0  # seconds before progress shows
_COLOURS = {"note": 32, "warning": 172, "error": 167}
# What is to be pasted stays on one line: a command in backticks, text in quotes, a flag with its value.
_WORD = r"""(?:`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|(?<![\w-])--?[a-z][a-z-]* (?!-)|[^ ])+"""


def say(kind: str, message: str) -> None:
    """Prints a note, a warning or an error on standard error."""
    colour = False if os.environ.get("NO_COLOR") else None
    lead = click.style(kind + ":", fg=_COLOURS[kind], bold=True)
    message = visible(message)
    with suppress(OSError):  # where there is no terminal, a message is one line
        message = _wrapped(message, os.get_terminal_size(sys.stderr.fileno()).columns, len(kind) + 2)
    with suppress(OSError):  # a message that cannot be shown must not cost the result
        click.echo(f"{lead} {message}", err=True, color=colour)


def _wrapped(message: str, width: int, indent: int) -> str:
    """The message in lines that break between words, for a terminal that would break them anywhere."""
    from ibk.report.terminal.plot_text import text_width

    lines: list[str] = []
    for word in re.findall(_WORD, message):
        if lines and (not width or indent + text_width(f"{lines[-1]} {word}") <= width):  # 0 is unknown
            lines[-1] += " " + word
        else:
            lines.append(word)
    return ("\n" + " " * indent).join(lines)


class _Messages:
    """The notes of one command, and the thread that shows its progress."""

    def __init__(self) -> None:
        self.quiet = False
        self.recorded: dict[str, str] = {}
        self._said = 0
        self._finished = threading.Event()
        self._display = threading.Thread(target=self._show_progress, daemon=True)
        if sys.stderr.isatty():
            self._display.start()

    def record(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        """Stands in for `warnings.showwarning`, and keeps each distinct note once."""
        if issubclass(category, Note):
            self.recorded.setdefault(str(message), "warning" if issubclass(category, Caution) else "note")

    def say_new(self) -> None:
        """Prints the notes that have not been printed yet."""
        fresh = list(self.recorded.items())[self._said :]
        self._said += len(fresh)
        for message, kind in [] if self.quiet else fresh:
            say(kind, message)

    def end_progress(self) -> None:
        self._finished.set()
        if self._display.is_alive():
            self._display.join()

    def _show_progress(self) -> None:
        if not self._finished.wait(_PATIENCE) and not self.quiet:
            # Each of the import's many file calls would wait a whole interval for a busy main thread to yield.
            interval = sys.getswitchinterval()
            sys.setswitchinterval(1e-4)
            from ibk.report.terminal.progress import show_progress

            sys.setswitchinterval(interval)
            self.say_new()
            show_progress(sys.stderr, self._finished.wait)


_current: list[_Messages] = []


@contextmanager
def messages() -> Iterator[None]:
    """Collects the notes raised while a command runs, and prints them unless it fails."""
    _current.append(state := _Messages())
    try:
        with warnings.catch_warnings(action="always", category=Note):
            warnings.showwarning = state.record
            yield
        before_output()
    finally:
        _current.pop().end_progress()


def be_quiet() -> None:
    """Silences notes and progress for the rest of the command."""
    _current[-1].quiet = True


def is_quiet() -> bool:
    """Whether notes go unsaid, so that the checks behind them can be skipped."""
    return _current[-1].quiet


def recorded_messages() -> list[str]:
    """The text of every note and warning so far."""
    return list(_current[-1].recorded)


def before_output() -> None:
    """Clears the progress bar and says the notes so far."""
    _current[-1].end_progress()
    _current[-1].say_new()
