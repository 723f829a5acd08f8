"""The races for locally weighted regression, against WEKA's LWL with linear regression."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import run_apart
from benchmarks.race import Race, Races, Setup

CPU = Path(__file__).parent.parent / "datasets" / "cpu.arff"
_LINE = ("-W", "weka.classifiers.functions.LinearRegression", "--", "-S", 1, "-C")


def surface(seed: int, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Friedman's (1991) smooth function of the first five columns, with noise of deviation 1."""
    rng = np.random.default_rng(seed)
    x = rng.random((rows, columns)).round(5)
    smooth = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return x, smooth + rng.normal(size=rows)


def write_surface(file_name: str, seed: int, rows: int, columns: int) -> None:
    names = [*(f"x{index}" for index in range(columns)), "y"]
    header = "\n".join(["@relation surface", *(f"@attribute {name} numeric" for name in names), "@data"])
    np.savetxt(
        file_name, np.column_stack(surface(seed, rows, columns)), "%.5f", ",", header=header, comments=""
    )


def _weka_rmse(report: str) -> float:
    return float(re.findall(r"Root mean squared error +([\d.]+)", report)[-1])


def crossval(
    setup: Setup, title: str, file: Callable[[Setup], Path], k: int | str, target: float
) -> Iterator[Race]:
    """--weka must give WEKA's error. The default also chooses a ridge in each fold, and must be about as good."""
    path, work = file(setup), f"LWR crossval, whole process: {title}, k = {k}"
    size = [] if k == "all" else ["-K", k]
    weka = setup.java("weka.classifiers.lazy.LWL", "-t", path, *size, "-v", "-o", *_LINE, read=_weka_rmse)
    command = ("crossval", path, "--model", "lwr", "-k", k, "--print", "rmse")
    same, default = setup.ibk(*command, "--weka", "--weighting", "linear"), setup.ibk(*command)
    yield Race(work + ", with --weka", same, "WEKA", weka, target, abs(same.answer - weka.answer) < 5.1e-5)
    yield Race(work, default, "WEKA", weka, target, default.answer < 1.15 * weka.answer)


def large(setup: Setup) -> Iterator[Race]:
    path, rows = setup.scratch / "surface.arff", setup.rows(20_000)
    run_apart("local.write_surface", file_name=path, seed=setup.seed, rows=rows, columns=8)
    return crossval(setup, f"{rows:,} × 8", lambda _: path, 100, 10)


_abalone = partial(crossval, title="abalone", file=lambda setup: setup.uci("abalone"), target=10)
RACES: dict[str, Races] = {
    "lwr-cpu": partial(crossval, title="cpu", file=lambda _: CPU, k=30, target=2),
    "lwr-abalone": partial(_abalone, k=30),
    "lwr-abalone-all": partial(_abalone, k="all"),
    "lwr-large": large,
}
