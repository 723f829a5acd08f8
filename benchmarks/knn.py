"""The races for plain kNN, for reading files, and for saved models."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measure import MODULES, in_process, whole_process
from benchmarks.race import Race, Races, Setup, Unavailable, fastest, percentage

IRIS = Path(__file__).parent.parent / "datasets" / "iris.arff"
_ACCURACY = percentage("Accuracy")
_BRUTE = [{"precision": precision, "algorithm": "brute"} for precision in ("float32", "float64")]
_TREES = [{"precision": "float32", "algorithm": "kd_tree"}]
_FLAT = [{"precision": "float32"}]
MANY_COLUMNS = {"FAISS": _FLAT, "intelex": _BRUTE[:1], "scikit-learn": _BRUTE}
FEW_COLUMNS = {
    "pykdtree": [{"precision": "float32", "leafsize": size} for size in (16, 32)],
    "intelex": _TREES,
    "scikit-learn": _TREES,
}


def crossval(
    setup: Setup,
    title: str,
    file: Callable[[Setup], Path],
    target: float | None,
    script_target: float | None = None,
) -> Iterator[Race]:
    """Ten folds at k = 3, with the full report. --weka must give WEKA's accuracy, and the default be near it."""
    path, work = file(setup), f"crossval, whole process: {title}"
    ours, as_weka = (setup.ibk("crossval", path, "-k", 3, *mode, read=_ACCURACY) for mode in ([], ["--weka"]))
    yield Race(
        work + ", with --weka", as_weka, "ibk's default", ours, 0.5, abs(as_weka.answer - ours.answer) < 0.05
    )
    if script_target:
        script = whole_process(
            [sys.executable, Path(__file__).with_name("sklearn_script.py"), path, 3], setup.repeats, float
        )
        yield Race(work, ours, "scikit-learn", script, script_target, abs(script.answer - ours.answer) < 0.02)
    weka = setup.java(
        "weka.classifiers.lazy.IBk", "-t", path, "-K", 3, "-v", "-o", read=percentage("Correctly Classified")
    )
    yield Race(work, ours, "WEKA", weka, target, abs(as_weka.answer - weka.answer) < 5.1e-5)


def _close(first: Any, second: Any) -> bool:
    """Peers round in float32 and cut ties, so a rare query may differ."""
    differing = sum(
        any(abs(a - b) > 1e-6 for a, b in zip(*rows, strict=True)) for rows in zip(first, second, strict=True)
    )
    return differing <= len(first) / 500


def fit_predict(
    setup: Setup,
    rows: int | None,
    columns: int,
    queries: int,
    peers: dict[str, Any],
    metric: str = "euclidean",
    target: float = 2,
    k: int = 5,
) -> Iterator[Race]:
    shape = {"queries": min(queries, setup.rows(queries))}
    if rows:
        shape = {
            "seed": setup.seed,
            "rows": setup.rows(rows),
            "columns": columns,
            "queries": setup.rows(queries),
        }
    elif not Path("/usr/share/datasets/fashion-mnist").exists():
        raise Unavailable("needs Debian's dataset-fashion-mnist")
    size = f"{shape['rows']:,} × {columns}" if rows else "Fashion-MNIST"
    work = f"fit + predict: {size}, {shape['queries']:,} queries" + (
        f", {metric.title()}" if metric != "euclidean" else ""
    )
    work += f", k = {k}" if k != 5 else ""

    def timed(library: str, **settings: Any) -> Any:
        arguments = {"library": library, "shape": shape, "k": k, "metric": metric, **settings}
        return in_process("contenders.fit_predict", arguments, setup.repeats)

    ours = timed("ibk", precision="float64")
    for peer, choices in peers.items():
        if importlib.util.find_spec(MODULES[peer][0].partition(".")[0]):
            theirs = fastest([timed(peer, **settings) for settings in choices])
            yield Race(work, ours, peer, theirs, target, _close(ours.answer, theirs.answer))


def reading(setup: Setup) -> Iterator[Race]:
    for kind, skip in (("csv", 0), ("arff", 22)):
        path = setup.made(f"large.{kind}", rows=setup.rows(1_000_000), numeric=19)
        ours, theirs = (
            in_process("contenders.read", {"library": name, "path": path, "skip": skip}, setup.repeats)
            for name in ("ibk", "pandas")
        )
        yield Race(
            f"read {setup.rows(1_000_000):,} × 20, {kind.upper()}",
            ours,
            "pandas",
            theirs,
            1,
            _close([ours.answer], [theirs.answer]),
        )


def latency(setup: Setup) -> Iterator[Race]:
    for rows, columns in ((150, 4), (100_000, 4), (100_000, 16)):
        given = {
            "shape": {"seed": setup.seed, "rows": setup.rows(rows), "columns": columns, "queries": 500},
            "k": 5,
        }
        ours = in_process("contenders.one_row_at_a_time", {"library": "ibk", **given}, setup.repeats)
        settings = [{"library": "scikit-learn", "algorithm": name, **given} for name in ("brute", "kd_tree")]
        theirs = fastest(
            [in_process("contenders.one_row_at_a_time", each, setup.repeats) for each in settings]
        )
        yield Race(
            f"500 single rows: {setup.rows(rows):,} × {columns}",
            ours,
            "scikit-learn",
            theirs,
            2,
            _close(ours.answer, theirs.answer),
        )


def saved_model(setup: Setup) -> Iterator[Race]:
    data = setup.made("train.csv", rows=setup.rows(100_000), numeric=16)
    query, model = setup.scratch / "one.csv", setup.scratch / "model.ibk"
    with data.open() as file:
        query.write_text(file.readline() + file.readline())
    setup._replace(repeats=0).ibk("train", data, "-o", model, read=str)
    ours = setup.ibk("predict", model, query, read=lambda text: text.split()[1].split(","))
    small = setup.ibk("crossval", IRIS, "-k", 3, read=str)
    yield Race(
        f"predict one row, whole process: {setup.rows(100_000):,} × 16",
        ours,
        "ibk on iris",
        small,
        0.5,
        ours.answer[2] == ours.answer[3],
    )


def _uci(name: str, target: float, script_target: float | None = None) -> Races:
    return partial(
        crossval, title=name, file=lambda setup: setup.uci(name), target=target, script_target=script_target
    )


def _made(name: str, title: str, rows: int, target: float, **shape: Any) -> Races:
    return lambda setup: crossval(
        setup,
        f"{setup.rows(rows):,} {title}",
        lambda _: setup.made(name, rows=setup.rows(rows), **shape),
        target,
    )


RACES: dict[str, Races] = {
    "iris": partial(crossval, title="iris", file=lambda _: IRIS, target=2, script_target=2),
    "credit": _uci("credit.a", 2),
    "csv": _made("small.csv", "rows of CSV", 300, 2, numeric=4, nominal=2, missing=0.03),
    "letter": _uci("letter", 100, 6),
    "hypothyroid": _uci("hypothyroid", 8),
    "mushroom": _uci("mushroom", 12),
    "mixed": _made("mixed.arff", "mixed rows with gaps", 50_000, 70, numeric=8, nominal=6, missing=0.05),
    "labels": _made(
        "labels.arff", "rows with 2,000 labels a column", 20_000, 2, numeric=4, nominal=3, labels=2000
    ),
    "ties": _made("ties.arff", "nominal rows with heavy ties", 20_000, 2, numeric=0, nominal=5, labels=3),
    "16": partial(fit_predict, rows=100_000, columns=16, queries=10_000, peers=MANY_COLUMNS),
    "64": partial(fit_predict, rows=100_000, columns=64, queries=10_000, peers=MANY_COLUMNS),
    "k200": partial(fit_predict, rows=100_000, columns=16, queries=10_000, peers=MANY_COLUMNS, k=200),
    "manhattan": partial(
        fit_predict,
        rows=100_000,
        columns=16,
        queries=10_000,
        peers=MANY_COLUMNS,
        metric="manhattan",
        target=5,
    ),
    # FAISS and intelex take three to five times as long here as scikit-learn.
    "chebyshev": partial(
        fit_predict,
        rows=100_000,
        columns=16,
        queries=10_000,
        peers={"scikit-learn": _BRUTE[:1]},
        metric="chebyshev",
    ),
    "fashion": partial(fit_predict, rows=None, columns=784, queries=10_000, peers=MANY_COLUMNS),
    "4": partial(fit_predict, rows=1_000_000, columns=4, queries=100_000, peers=FEW_COLUMNS),
    "reading": reading,
    "latency": latency,
    "saved": saved_model,
}
