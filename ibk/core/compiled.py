"""Compiling a loop with Numba. Importing this costs a large part of a second, so only large jobs do."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The loop must be free of NaN and infinity, and indifferent to the order of its additions."""
    try:
        loop = numba.njit(function, nogil=True, fastmath=True, cache=True)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        loop = numba.njit(function, nogil=True, fastmath=True)

    def run(*arguments: Any) -> Any:
        if not loop.signatures:
            _compile(loop, arguments)
        return loop(*arguments)

    return run


def _compile(loop: Any, arguments: tuple[Any, ...]) -> None:
    """On a thread, since Ctrl-C inside LLVM's bindings would be lost or leave them broken."""
    pool = ThreadPoolExecutor(1)
    compiling = pool.submit(loop.compile, tuple(map(numba.typeof, arguments)))
    pool.shutdown(wait=False)
    with suppress(OSError):  # the cache's disk is full, but the loop is compiled by then
        compiling.result()


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of compiled loops. It makes no array, and so need not count references to any."""
    return numba.njit(
        function, fastmath=True, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
    )
