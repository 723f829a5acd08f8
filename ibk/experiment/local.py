"""Running jobs on this machine: on threads, or in worker processes."""

import os
import signal
import threading
import warnings
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ibk.core import progress
from ibk.core.parallel import jobs
from ibk.errors import DataError, Note
from ibk.experiment.job import Answer, Answers, Job, attempt, attempt_alone, divided

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# Threads queue for the interpreter when the data is small, or when many variants share a search. Processes
# do not, but each takes time to start and holds a copy of the data.
_SMALL_CELLS = 100_000
_MANY_VARIANTS = 10
_MOST_COPIED_CELLS = 4_000_000
_SECONDS_WORTH_PROCESSES = 0.6


def run_locally(work: Sequence[Job], counter: progress.Task) -> Answers:
    suited = [job for job in work if _suits_a_process(job)]
    if jobs() > 1 and sum(map(_least_seconds, suited)) >= _SECONDS_WORTH_PROCESSES:
        yield from _in_processes(divided(suited, jobs()), counter)
        work = [job for job in work if not _suits_a_process(job)]

    def fitted() -> None:
        counter.done += 1

    for _, alike in groupby(work, lambda job: (job.data, job.task.variants[0].without_voting())):
        repeats = list(alike)
        pool = repeats[0].task.pool(repeats[0].data, len(repeats))
        for job in repeats:
            yield job, attempt(job, pool, fitted)


def _suits_a_process(job: Job) -> bool:
    many = len(job.task.variants) >= _MANY_VARIANTS
    return job.data.inputs.size < (_MOST_COPIED_CELLS if many else _SMALL_CELLS)


def _least_seconds(job: Job) -> float:
    """Roughly, for the cheapest of models."""
    per_variant = 1e-4 + 4e-7 * job.data.size / job.task.folds
    return len(job.fits) * (1.5e-3 + len(job.task.variants) * per_variant)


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
            futures = {executor.submit(_attempt_noting, job): job for job in work}
        finally:
            signal.signal(signal.SIGINT, before)
        for future in as_completed(futures):
            job, (answer, notes) = futures.pop(future), future.result()
            for message in notes:
                warnings.warn(message, stacklevel=1)
            counter.done += len(job.fits)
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


def _attempt_noting(job: Job) -> tuple[Answer, list[Warning]]:
    with warnings.catch_warnings(record=True, action="default", category=Note) as heard:
        answer = attempt_alone(job.task, job.fits, job.data)
    return answer, [each.message for each in heard if isinstance(each.message, Note)]
