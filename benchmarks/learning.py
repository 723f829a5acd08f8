"""The races for learned weights and kept rows."""

import importlib.util
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import in_process, whole_process
from benchmarks.race import Race, Races, Setup, Unavailable

_ANCHORS = 2000  # as many as ibk samples
_STEPS = [
    *(["--learn-weights", name] for name in ("wrapper", "crossval", "relief", "information", "nca")),
    *(["--keep", name] for name in ("ib2", "ib3", "enn", "drop3")),
    ["--success-weights"],
    ["--model", "nnge"],
    ["--model", "auto"],
]


def keep_rows(library: str, path: str, method: str, rows: int) -> Callable[[], Any]:
    """The answer is the share of rows kept."""
    import ibk

    data = ibk.load(path).take(slice(rows))
    X, y = data.inputs, data.codes
    if library == "ibk":
        return lambda: len(ibk.KNNClassifier(keep=method, normalize="none").fit(X, y).kept_) / len(y)
    from imblearn.under_sampling import CondensedNearestNeighbour, EditedNearestNeighbours

    if method == "enn":
        peer = EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode", n_jobs=-1)
    else:
        peer = CondensedNearestNeighbour(sampling_strategy="all", random_state=0)
    return lambda: len(peer.fit_resample(X, y)[1]) / len(y)


def reduction(setup: Setup) -> Iterator[Race]:
    if not importlib.util.find_spec("imblearn"):
        raise Unavailable("needs imbalanced-learn")
    for method, rows in (("enn", 20_000), ("ib2", 3000)):
        given = {"path": setup.uci("letter"), "method": method, "rows": rows}
        ours, theirs = (
            in_process("learning.keep_rows", {"library": name, **given}, setup.repeats)
            for name in ("ibk", "imbalanced-learn")
        )
        # Condensing there is against the smallest class alone, so only editing should keep as many rows.
        agrees = (
            abs(ours.answer - theirs.answer) < 0.02
            if method == "enn"
            else max(ours.answer, theirs.answer) < 0.5
        )
        yield Race(
            f"{method.upper()} on {rows:,} rows of letter", ours, "imbalanced-learn", theirs, 5, agrees
        )


def relief(setup: Setup) -> Iterator[Race]:
    path = setup.uci("letter")

    def our_best(text: str) -> set[int]:
        weights = [float(pair.rpartition("=")[2]) for pair in text.split(",")]
        return set(sorted(range(1, len(weights) + 1), key=lambda place: -weights[place - 1])[:5])

    def their_best(text: str) -> set[int]:
        return set(map(int, re.findall(r"Selected attributes: ([\d,]+)", text)[0].split(",")[:5]))

    ours = setup.ibk("weights", path, "--print", "weights", read=our_best)
    evaluator = "weka.attributeSelection.ReliefFAttributeEval"
    for title, flags, target in (("all rows", [], 5), (f"{_ANCHORS:,} anchors too", ["-M", _ANCHORS], None)):
        theirs = setup.java(evaluator, "-i", path, *flags, read=their_best)
        agrees = len(ours.answer & theirs.answer) >= 4
        yield Race("ReliefF, whole process: letter", ours, f"WEKA, {title}", theirs, target, agrees)


def auto(setup: Setup) -> Iterator[Race]:
    path = Path(__file__).parent.parent / "datasets" / "credit-g.arff"
    ours = setup.ibk("crossval", path, "--model", "auto", "--print", "accuracy")
    theirs = whole_process(
        [sys.executable, Path(__file__).with_name("sklearn_script.py"), path, "forest"], setup.repeats, float
    )
    yield Race(
        "crossval --model auto, whole process: credit-g",
        ours,
        "scikit-learn's forest",
        theirs,
        1,
        abs(ours.answer - theirs.answer) < 0.05,
    )


def training(setup: Setup) -> Iterator[Race]:
    path, model = setup.uci("letter"), setup.scratch / "model.ibk"
    plain = setup.ibk("train", path, "-o", model, read=str)
    for words in _STEPS:
        ours = setup.ibk("train", path, "-o", model, *words, read=str)
        yield Race(
            f"train on letter, whole process: {' '.join(words)}",
            ours,
            "ibk's default",
            plain,
            None,
            "Saved" in ours.answer,
        )


RACES: dict[str, Races] = {"reduction": reduction, "relief": relief, "training": training, "auto": auto}
