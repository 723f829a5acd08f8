"""The races for RBF networks, against Gaussian features and a ridge fit in scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.local import surface
from benchmarks.measure import in_process
from benchmarks.race import Race, Races, Setup

_RIDGES = np.geomspace(1e-7, 1e3, 21)
_WIDTHS = (0.5, 1, 2, 4)


def _by_scikit_learn(
    x: np.ndarray, y: np.ndarray, queries: np.ndarray, units: int, centres: str
) -> np.ndarray:
    """As ibk does, it places the units and chooses width and ridge on 3,000 rows, then fits them all."""
    from sklearn.cluster import KMeans
    from sklearn.linear_model import Ridge, RidgeCV
    from sklearn.metrics.pairwise import rbf_kernel

    sample, answers = x[:3000], y[:3000]
    points = x[:units] if centres == "rows" else KMeans(units, random_state=0).fit(sample).cluster_centers_
    gammas = [1 / (2 * width**2 * sample.var(axis=0).sum()) for width in _WIDTHS]
    tried = {gamma: RidgeCV(_RIDGES).fit(rbf_kernel(sample, points, gamma), answers) for gamma in gammas}
    gamma = max(tried, key=lambda gamma: tried[gamma].best_score_)
    output = Ridge(tried[gamma].alpha_).fit(rbf_kernel(x, points, gamma), y)
    return output.predict(rbf_kernel(queries, points, gamma))


def fit_predict(
    library: str, seed: int, rows: int, columns: int, units: int, centres: str
) -> Callable[[], Any]:
    """The answer is the RMSE on a tenth as many new rows."""
    (x, y), (queries, actual) = surface(seed, rows, columns), surface(seed + 1, rows // 10, columns)

    def predict() -> np.ndarray:
        if library != "ibk":
            return _by_scikit_learn(x, y, queries, units, centres)
        import ibk

        return ibk.RBFRegressor(units, centres=centres).fit(x, y).predict(queries)

    return lambda: float(np.sqrt(np.mean((predict() - actual) ** 2)))


def race(setup: Setup, rows: int, columns: int, units: int) -> Iterator[Race]:
    for centres in ("rows", "kmeans"):
        given = {
            "seed": setup.seed,
            "rows": setup.rows(rows),
            "columns": columns,
            "units": units,
            "centres": centres,
        }
        ours, theirs = (
            in_process("rbf.fit_predict", {"library": name, **given}, setup.repeats)
            for name in ("ibk", "scikit-learn")
        )
        work = f"RBF fit + predict: {setup.rows(rows):,} × {columns}, {units} units, centres {centres}"
        yield Race(work, ours, "scikit-learn", theirs, 2, ours.answer < 1.15 * theirs.answer)


RACES: dict[str, Races] = {
    "rbf-small": partial(race, rows=1000, columns=8, units=64),
    "rbf-large": partial(race, rows=100_000, columns=16, units=256),
}
