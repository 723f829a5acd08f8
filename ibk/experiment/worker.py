"""What every way of running tasks shares."""

import pickle
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from ibk import __version__
from ibk.core import progress
from ibk.core.arrays import slices
from ibk.core.parallel import using_jobs
from ibk.errors import DataError, IbkError, Note
from ibk.experiment.bench import Bench
from ibk.experiment.task import Pieces, Task


class Answer(NamedTuple):
    pieces: Pieces | IbkError  # a failure is an answer too, so that it does not stop the other data sets
    notes: Sequence[Note] = ()


Answers = Generator[tuple[Task, Answer], None, None]  # in the order in which they finish
Runner = Callable[[Sequence[Task], progress.Task], Answers]

_one_at_a_time = threading.Lock()  # notes are recorded for a whole process, and Dask's workers have threads


@contextmanager
def recorded_notes() -> Iterator[list[Note]]:
    notes: list[Note] = []
    with warnings.catch_warnings(record=True, action="default", category=Note) as heard:
        yield notes
    notes += [each.message for each in heard if isinstance(each.message, Note)]


def divided(tasks: Sequence[Task], workers: int) -> list[Task]:
    """If there are too few tasks to go round, each is cut into several."""
    parts = -(-workers // len(tasks))
    return [
        task._replace(fits=task.fits[part])
        for task in tasks
        for part in slices(len(task.fits), -(-len(task.fits) // parts))
    ]


def attempt(task: Task, fitted: Callable[[], None] = lambda: None) -> Answer:
    pieces: Pieces | IbkError
    with recorded_notes() as notes:
        try:
            pieces = task.run(fitted)
        except IbkError as error:
            pieces = error
        except MemoryError:
            pieces = DataError("there is not enough memory for this; use fewer rows or columns")
    return Answer(pieces, notes)


def attempt_remotely(
    fields: Sequence[Any], bench: bytes, cores: int = 1, version: str = __version__
) -> Answer:
    """The task's bench comes pickled, apart from its other fields, since many tasks share it."""
    if version != __version__:
        return Answer(DataError(f"a worker has ibk {__version__}, not {version}; install the same on all"))
    with _one_at_a_time, using_jobs(cores):
        return attempt(Task(_unpickled(bench), *fields))


@lru_cache(1)
def _unpickled(bench: bytes) -> Bench:
    """The same object each time, so that tasks can share its search."""
    return pickle.loads(bench)
