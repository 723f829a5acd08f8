"""Timing a contender in a process of its own, so that its memory and its threads are its own too."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_LONG = 10  # seconds; a run this long is steady enough to be made once
_WARM_UP = 2  # seconds; within one process, a library may load or compile more as the work goes on
# What a user of each library imports.
MODULES = {
    "ibk": ["ibk.api.estimators", "ibk.api.neighbours"],
    "scikit-learn": ["sklearn.neighbors"],
    "intelex": ["sklearnex.neighbors"],
    "FAISS": ["faiss"],
    "pykdtree": ["pykdtree.kdtree"],
    "pandas": ["pandas"],
    "imbalanced-learn": ["imblearn.under_sampling"],
    "aeon": ["aeon.distances"],
    "dtaidistance": ["dtaidistance.dtw"],
    "sparse-dot-topn": ["sparse_dot_topn"],
}


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory
    answer: Any
    fresh: float | None = None  # for work within a process: the seconds of its imports and its first run


def _timed(work: Callable[[], Any], repeats: int, warm_up: float = 0) -> tuple[float, Any, float]:
    """The median after warming up, the answer, and the time of the first run."""
    warming: list[float] = []
    seconds: list[float] = []
    while not warming or (
        len(seconds) < repeats and warming[0] < 6 * _LONG and max(seconds, default=0) < _LONG
    ):
        start = time.perf_counter()
        answer = work()
        (seconds if sum(warming) > warm_up else warming).append(time.perf_counter() - start)
    return statistics.median(seconds or warming), answer, warming[0]


def _run(command: Sequence[Any]) -> tuple[str, float]:
    # Settings that would hold a BLAS back, or make Python compile on every start.
    unwanted = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed: {errors.read()[-2000:]}")
        return output.read(), usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def whole_process(command: Sequence[Any], repeats: int, read: Callable[[str], Any]) -> Timing:
    seconds, (output, megabytes), _ = _timed(lambda: _run(command), repeats)
    return Timing(seconds, megabytes, read(output))


def _call(function: str, arguments: dict[str, Any], repeats: int | None) -> list[Any]:
    return [
        sys.executable,
        "-m",
        "benchmarks.measure",
        json.dumps([function, arguments, repeats], default=str),
    ]


def in_process(function: str, arguments: dict[str, Any], repeats: int) -> Timing:
    """`function`, named as module.name within benchmarks, prepares the work and returns it."""
    output, megabytes = _run(_call(function, arguments, repeats))
    seconds, answer, fresh = json.loads(output.splitlines()[-1])
    return Timing(seconds, megabytes, answer, fresh)


def run_apart(function: str, **arguments: Any) -> None:
    """A child starts with its parent's peak memory, so the parent must never hold much itself."""
    _run(_call(function, arguments, None))


if __name__ == "__main__":
    import importlib
    import warnings

    warnings.simplefilter("ignore")
    name, keywords, times = json.loads(sys.argv[1])
    start = time.perf_counter()
    for needed in MODULES.get(keywords.get("library"), []):
        importlib.import_module(needed)
    importing = time.perf_counter() - start
    module, _, attribute = name.partition(".")
    prepared = getattr(importlib.import_module(f"benchmarks.{module}"), attribute)(**keywords)
    if times is not None:
        median, result, first = _timed(prepared, times, _WARM_UP)
        timing = median, result, importing + first
        print(json.dumps(timing, default=lambda array: array[:: 1 + len(array) // 5000].tolist()))
