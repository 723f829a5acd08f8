"""What goes to standard error: notes, warnings, errors and progress.

Notes wait until there is a result or the work grows long, so that a failure prints its error alone.
"""

import os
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


def say(kind: str, message: str) -> None:
    colour = False if os.environ.get("NO_COLOR") else None
    lead = click.style(kind + ":", fg=_COLOURS[kind], bold=True)
    with suppress(OSError):  # a message that cannot be shown must not cost the result
        click.echo(f"{lead} {visible(message)}", err=True, color=colour)


class _Messages:
    def __init__(self) -> None:
        self.quiet = False
        self.heard: dict[str, str] = {}
        self._said = 0
        self._finished = threading.Event()
        self._display = threading.Thread(target=self._show_progress, daemon=True)
        if sys.stderr.isatty():
            self._display.start()

    def hear(self, message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, Note):
            self.heard.setdefault(str(message), "warning" if issubclass(category, Caution) else "note")

    def say_new(self) -> None:
        fresh = list(self.heard.items())[self._said :]
        self._said += len(fresh)
        for message, kind in [] if self.quiet else fresh:
            say(kind, message)

    def end_progress(self) -> None:
        self._finished.set()
        if self._display.is_alive():
            self._display.join()

    def _show_progress(self) -> None:
        if not self._finished.wait(_PATIENCE) and not self.quiet:
            from ibk.report.terminal.progress import show_progress

            self.say_new()
            show_progress(sys.stderr, self._finished.wait)


_current: list[_Messages] = []


@contextmanager
def messages() -> Iterator[None]:
    _current.append(state := _Messages())
    try:
        with warnings.catch_warnings(action="always", category=Note):
            warnings.showwarning = state.hear
            yield
        before_output()
    finally:
        _current.pop().end_progress()


def be_quiet() -> None:
    _current[-1].quiet = True


def is_quiet() -> bool:
    """Whether notes go unsaid, so that the checks behind them can be skipped."""
    return _current[-1].quiet


def heard() -> list[str]:
    return list(_current[-1].heard)


def before_output() -> None:
    """Clears the progress bar and says the notes so far."""
    _current[-1].end_progress()
    _current[-1].say_new()
