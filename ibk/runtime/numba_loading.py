"""When to load Numba for work that can also do without it. Loading takes longer than most jobs."""

import sys
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from ibk.errors import note, quoted
from ibk.runtime.parallel import jobs

T = TypeVar("T")

# Rough nanoseconds, during which every other core waits.
_LOADING_NUMBA, _LOADING_LOOP = 2.5e8, 2e7


class _History:
    """Work that has been repeated is likely to go on, so what a module could have saved so far counts too."""

    def __init__(self) -> None:
        self.forgone: dict[str, float] = defaultdict(float)  # nanoseconds, for each module
        self.has_failed = False


history = _History()


def is_worth_loading(module: str, saving: float) -> bool:
    """Whether to use this module of compiled loops now, for a job that they would speed up by so many nanoseconds."""
    if history.has_failed or module in sys.modules:
        return not history.has_failed
    cost = _LOADING_LOOP if "ibk.runtime.compiled" in sys.modules else _LOADING_NUMBA
    history.forgone[module] += saving
    return history.forgone[module] > cost * jobs()


def with_numba(work: Callable[[], T]) -> T | None:
    """What `work` gives; or None, with a note, if Numba cannot be loaded, is turned off or fails to compile."""
    if history.has_failed:
        return None
    try:
        from ibk.runtime.compiled import is_enabled

        if not is_enabled():
            raise ImportError("NUMBA_DISABLE_JIT is set")
        return work()
    except MemoryError:
        raise
    except Exception as error:
        history.has_failed = True
        cause = error.__cause__ or error
        note(f"searching more slowly, without Numba: {type(cause).__name__}: {quoted(str(cause), 80)}")
        return None
