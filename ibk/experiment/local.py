"""Running tasks on this machine: on threads, or in worker processes."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from ibk.errors import DataError
from ibk.experiment.task import FitTask
from ibk.experiment.worker import TaskResults, run_task, run_task_remotely, split_tasks
from ibk.model.sharing import leaves_out_cheaply
from ibk.runtime import progress
from ibk.runtime.parallel import jobs

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# Threads queue for the interpreter when the data is small, or when many variants share a search. Processes
# do not, but each takes time to start and holds a copy of the data.
_SMALL_CELLS = 100_000
_MANY_VARIANTS = 10
_MOST_COPIED_CELLS = 4_000_000
_SECONDS_WORTH_PROCESSES = 0.6


def run_locally(tasks: Sequence[FitTask], counter: progress.Progress) -> TaskResults:
    """A `Runner` for this machine. It starts processes only if they will repay their start-up."""
    suited = list(filter(_suits_a_process, tasks))
    if jobs() > 1 and sum(map(_seconds, suited)) >= _SECONDS_WORTH_PROCESSES:
        yield from _in_processes(split_tasks(suited, jobs()), counter)
        tasks = [task for task in tasks if not _suits_a_process(task)]

    def on_fit() -> None:
        counter.done += 1

    for task in tasks:
        yield task, run_task(task, on_fit)


def _suits_a_process(task: FitTask) -> bool:
    many = len(task.variants) >= _MANY_VARIANTS
    return task.fold_plan.data.inputs.size < (_MOST_COPIED_CELLS if many else _SMALL_CELLS)


def _seconds(task: FitTask) -> float:
    """A rough estimate of the time for a task. A model that learns anything is several times slower to fit."""
    data = task.fold_plan.data
    fitting = 1.5e-3 if leaves_out_cheaply(data.schema, task.variants[0]) else 1e-2
    voting = 1e-4 + 4e-7 * data.size / task.fold_plan.folds
    return len(task.fits) * (fitting + len(task.variants) * voting)


def _in_processes(tasks: Sequence[FitTask], counter: progress.Progress) -> TaskResults:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    # multiprocessing's helper process inherits this. It tidies up after a kill, and need not say so.
    sys.warnoptions.append("ignore:resource_tracker")
    context = multiprocessing.get_context("spawn")
    watched, lifeline = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(min(jobs(), len(tasks)), context, _live_while_open, (watched,))
    pickled = cache(pickle.dumps)
    try:
        # Workers start here and inherit this, so Ctrl-C reaches the parent alone.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            futures = {
                executor.submit(run_task_remotely, task[1:], pickled(task.fold_plan)): task for task in tasks
            }
        finally:
            signal.signal(signal.SIGINT, before)
        for future in as_completed(futures):
            task = futures.pop(future)
            counter.done += len(task.fits)
            yield task, future.result()
    except BrokenExecutor:
        raise DataError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        lifeline.close()
        executor.shutdown(cancel_futures=True)
        watched.close()


def _live_while_open(lifeline: "Connection") -> None:
    """Makes this worker exit when the pipe closes, as it does when the parent is done, interrupted or killed."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
