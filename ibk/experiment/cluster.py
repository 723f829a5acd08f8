"""Running tasks on Dask distributed, which schedules them and reruns those of a worker that dies."""

import logging
import operator
import pickle
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from ibk.core import progress
from ibk.errors import DataError, UsageError, note, quoted
from ibk.experiment.job import Answers, Job, attempt_alone, divided

_PATIENCE = 10  # seconds to reach the scheduler


def run_on_cluster(address: str, work: Sequence[Job], counter: progress.Task) -> Answers:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise UsageError("--cluster needs Dask; install it with: pip install 'ibk[dask]'") from None

    # It logs what it recovers from, and tracebacks of what it raises.
    logging.getLogger("distributed.client").disabled = True
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError):
        raise DataError(
            f"no Dask scheduler answers at {quoted(address, 200)}; give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786"
        ) from None

    def send(value: Any) -> Any:
        # As a task, not by `scatter`: the scheduler then keeps a copy that outlives any worker. As bytes, so
        # that only workers need ibk.
        return client.submit(pickle.loads, pickle.dumps(value), pure=False)

    try:
        if not (threads := sum(client.nthreads().values())):
            note(f"the scheduler at {address} has no workers yet; waiting for `dask worker {address}`")
        data = {rows: send(rows) for rows in dict.fromkeys(job.data for job in work)}
        futures = {
            client.submit(
                operator.call, send(partial(attempt_alone, job.task, job.fits)), data[job.data], pure=False
            ): job
            for job in divided(work, threads or 1)
        }
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            counter.done += len(job.fits)
            try:
                yield job, future.result()
            except KilledWorker:
                yield job, DataError("every worker that tried it died, perhaps for lack of memory")
    except (ImportError, AttributeError) as error:
        raise DataError(
            f"a worker cannot run the task ({error}); install this version of ibk on all"
        ) from None
    except (CancelledError, OSError):
        raise DataError(f"lost the scheduler at {address}; with -o, running again resumes") from None
    finally:
        client.close()
