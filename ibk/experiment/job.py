"""A task with its data, as any kind of worker takes it."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from ibk.core.dataset import Dataset
from ibk.core.parallel import using_jobs
from ibk.errors import DataError, IbkError
from ibk.experiment.task import Pieces, Task
from ibk.search.pool import Pool


class Job(NamedTuple):
    task: Task
    data: Dataset
    fits: range


Answer = Pieces | IbkError
Answers = Generator[tuple[Job, Answer], None, None]  # in the order in which they finish


def divided(work: Sequence[Job], workers: int) -> list[Job]:
    """If there are too few jobs to go round, each is dealt out among several workers."""
    parts = -(-workers // len(work))
    return [
        job._replace(fits=job.fits[part::parts]) for job in work for part in range(min(parts, len(job.fits)))
    ]


def attempt(job: Job, pool: Pool | None, fitted: Callable[[], None]) -> Answer:
    """A failure is an answer too, so that it does not stop the other data sets."""
    try:
        return job.task.run(job.data, job.fits, pool, fitted)
    except IbkError as error:
        return error
    except MemoryError:
        return DataError("there is not enough memory for this; use fewer rows or columns")


def attempt_alone(task: Task, fits: range, data: Dataset) -> Answer:
    """On one core, and sharing nothing with other jobs."""
    with using_jobs(1):
        return attempt(Job(task, data, fits), task.pool(data), lambda: None)
