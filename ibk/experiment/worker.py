"""What every way of running tasks shares."""

import pickle
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from ibk import __version__
from ibk.errors import DataError, IbkError, Note
from ibk.experiment.fold_plan import FoldPlan
from ibk.experiment.task import FitTask, Pieces
from ibk.runtime import progress
from ibk.runtime.blocks import slices
from ibk.runtime.parallel import using_jobs


class Answer(NamedTuple):
    pieces: Pieces | IbkError  # a failure is an answer too, so that it does not stop the other data sets
    notes: Sequence[Note] = ()


Answers = Generator[tuple[FitTask, Answer], None, None]  # in the order in which they finish
Runner = Callable[[Sequence[FitTask], progress.Progress], Answers]

_one_at_a_time = threading.Lock()  # notes are recorded for a whole process, and Dask's workers have threads


@contextmanager
def recorded_notes() -> Iterator[list[Note]]:
    notes: list[Note] = []
    with warnings.catch_warnings(record=True, action="default", category=Note) as heard:
        yield notes
    notes += [each.message for each in heard if isinstance(each.message, Note)]


def divided(tasks: Sequence[FitTask], workers: int) -> list[FitTask]:
    """If there are too few tasks to go round, each is cut into several."""
    parts = -(-workers // len(tasks))
    return [
        task._replace(fits=task.fits[part])
        for task in tasks
        for part in slices(len(task.fits), -(-len(task.fits) // parts))
    ]


def attempt(task: FitTask, fitted: Callable[[], None] = lambda: None) -> Answer:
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
    fields: Sequence[Any], fold_plan: bytes, cores: int = 1, version: str = __version__
) -> Answer:
    """The task's bench comes pickled, apart from its other fields, since many tasks share it."""
    if version != __version__:
        return Answer(DataError(f"a worker has ibk {__version__}, not {version}; install the same on all"))
    with _one_at_a_time, using_jobs(cores):
        return attempt(FitTask(_unpickled(fold_plan), *fields))


@lru_cache(1)
def _unpickled(fold_plan: bytes) -> FoldPlan:
    """The same object each time, so that tasks can share its search."""
    return pickle.loads(fold_plan)
