"""Holding BLAS to one thread while ibk works. Its threads would compete with ours, and change the rounding."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any


class _SharedLimit:
    """The limit holds for the whole process, so the first thread to need it sets it and the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limits = ExitStack()
        self._limited: Any = None

    def acquire(self) -> None:
        with self._lock:
            libraries = _blas_libraries("scipy.linalg" in sys.modules)
            if libraries is not self._limited:
                self._limits.enter_context(libraries.limit(limits=1))
            self._limited, self._holders = libraries, self._holders + 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limits.close()
                self._limited = None


_limit = _SharedLimit()


@cache
def _blas_libraries(with_scipy: bool) -> Any:
    """Finding them is slow, so it is done once, and once more after SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Within this context, BLAS uses one thread. Contexts may overlap, also on several threads."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":  # as the command line sets it
        yield
        return
    _limit.acquire()
    try:
        yield
    finally:
        _limit.release()
