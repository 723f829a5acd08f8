"""Where tasks run: in this process, or in others on this machine."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from ibk.core import progress
from ibk.core.dataset import Dataset
from ibk.core.parallel import jobs, using_jobs
from ibk.errors import DataError, IbkError, Note
from ibk.experiment.task import Outcome, Task
from ibk.search.pool import Pool

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# Threads on a small data set only queue for the interpreter. Processes do not, but take time to start.
_SMALL_CELLS = 100_000
_FITS_WORTH_PROCESSES = 400

Answer = list[Outcome] | IbkError


class Job(NamedTuple):
    task: Task
    data: Dataset

    @property
    def fits(self) -> int:
        return self.task.fits(self.data.size)


Answers = Generator[tuple[Job, Answer], None, None]  # in the order in which they finish


def attempt(task: Task, data: Dataset, pool: Pool | None, fitted: Callable[[], None]) -> Answer:
    """A failure is an answer too, so that it does not stop the other data sets."""
    try:
        return task.run(data, pool, fitted)
    except IbkError as error:
        return error
    except MemoryError:
        return DataError("there is not enough memory for this; use fewer rows or columns")


def attempt_alone(task: Task, data: Dataset) -> Answer:
    """On one core, and sharing nothing with other tasks."""
    with using_jobs(1):
        return attempt(task, data, task.pool(data), lambda: None)


def run_locally(work: Sequence[Job], counter: progress.Task) -> Answers:
    small = [job for job in work if job.data.inputs.size < _SMALL_CELLS]
    if min(jobs(), len(small)) > 1 and sum(job.fits for job in small) >= _FITS_WORTH_PROCESSES:
        yield from _in_processes(small, counter)
        work = [job for job in work if job.data.inputs.size >= _SMALL_CELLS]

    def fitted() -> None:
        counter.done += 1

    for _, alike in groupby(work, lambda job: (job.data, job.task.variants[0].without_voting())):
        repeats = list(alike)
        pool = repeats[0].task.pool(repeats[0].data, len(repeats))
        for job in repeats:
            yield job, attempt(*job, pool, fitted)


def _in_processes(work: Sequence[Job], counter: progress.Task) -> Answers:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    context = multiprocessing.get_context("spawn")
    watched, lifeline = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(min(jobs(), len(work)), context, _live_while_open, (watched,))
    try:
        # Workers start here and inherit this, so Ctrl-C reaches the parent alone.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            futures = {executor.submit(_attempt_noting, *job): job for job in work}
        finally:
            signal.signal(signal.SIGINT, before)
        for future in as_completed(futures):
            job, (answer, notes) = futures.pop(future), future.result()
            for message in notes:
                warnings.warn(message, stacklevel=1)
            counter.done += job.fits
            yield job, answer
    except BrokenExecutor:
        raise DataError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        lifeline.close()
        executor.shutdown(cancel_futures=True)
        watched.close()


def _live_while_open(lifeline: "Connection") -> None:
    """The pipe closes when the parent is done, interrupted or killed."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _attempt_noting(task: Task, data: Dataset) -> tuple[Answer, list[Warning]]:
    with warnings.catch_warnings(record=True, action="default", category=Note) as heard:
        answer = attempt_alone(task, data)
    return answer, [each.message for each in heard if isinstance(each.message, Note)]
