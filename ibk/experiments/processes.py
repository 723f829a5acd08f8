"""Running calls in worker processes that can be stopped at any moment.

Each worker has its own pipe, which closes when it dies. The pools of the standard library share one pipe for all
results, and wait for ever if a worker is stopped halfway through writing to it.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from ibk.errors import DataError

_MOST_WORKERS = 61 if os.name == "nt" else sys.maxsize  # Windows waits on few handles at once


def results_as_completed(
    function: Callable[..., Any], calls: Sequence[tuple[Any, ...]], count: int
) -> Generator[tuple[int, Any], None, None]:
    """The index and the result of each call, from up to `count` workers. Closing the generator ends them."""
    # multiprocessing's helper process inherits this. It tidies up after a kill, and need not say so.
    sys.warnoptions.append("ignore:resource_tracker")
    context, workers, idle = multiprocessing.get_context("spawn"), [], []
    waiting = list(enumerate(calls))[::-1]
    busy: dict[Connection, int] = {}  # the index of the call that each is answering
    try:
        with _ignoring_interrupts():
            for _ in range(min(count, len(calls), _MOST_WORKERS)):
                ours, theirs = context.Pipe()
                with theirs:
                    (worker := context.Process(target=_serve, args=(function, theirs))).start()
                workers.append(worker)
                idle.append(ours)
        while waiting or busy:
            while waiting and idle:
                pipe = idle.pop()
                busy[pipe], arguments = waiting.pop()
                pipe.send(arguments)
            pipe = next(iter(busy.keys() & wait(list(busy))))
            result = pipe.recv()
            idle.append(pipe)
            yield busy.pop(pipe), result
    except (EOFError, OSError):
        raise DataError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
        for pipe in (*idle, *busy):
            pipe.close()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Workers that start in this context ignore Ctrl-C from their first moment, so it reaches the parent alone."""
    with ExitStack() as restore:
        if sys.platform == "win32":  # where a child inherits the console's setting, and no signal's handler
            import ctypes

            set_handler = ctypes.windll.kernel32.SetConsoleCtrlHandler
            set_handler(None, True)
            restore.callback(set_handler, None, False)
        else:
            restore.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _serve(function: Callable[..., Any], pipe: Connection) -> None:
    """Answers calls in a worker process, until that process or its parent is killed."""

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(function(*pipe.recv()))
