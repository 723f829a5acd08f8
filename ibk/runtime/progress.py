"""Long work counts its steps here. A display, if there is one, reads the counts from its own thread."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Progress:
    """How far one piece of work has come. The work adds to `done`."""

    def __init__(self, title: str, total: float) -> None:
        self.title = title
        self.total = total
        self.done = 0.0
        self.started = time.monotonic()


running: list[Progress] = []


@contextmanager
def in_progress(title: str, total: float) -> Iterator[Progress]:
    """Shows a piece of work as running, for as long as the context lasts."""
    started = Progress(title, total)
    running.append(started)
    try:
        yield started
    finally:
        running.remove(started)


def tracked(items: Iterable[T], title: str, total: float) -> Iterator[T]:
    """The items, counted as progress while they are consumed."""
    with in_progress(title, total) as counter:
        for item in items:
            yield item
            counter.done += 1
