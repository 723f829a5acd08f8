"""The race for a sweep of settings."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measure import in_process
from benchmarks.race import Race, Races, Setup, percentage

_THRICE = 0.334  # as a speed-up: at most three times as long
_KS = range(1, 31)
_WEIGHTINGS = ("none", "inverse", "similarity")


def _accuracies(text: str) -> dict[str, float]:
    return {
        f"{row['k']} {row['weighting']}": float(row["accuracy"]) for row in csv.DictReader(text.splitlines())
    }


def grid_search(path: str) -> Callable[[], dict[str, float]]:
    """The same sweep on every core. Its folds are others, and it cuts ties, so its scores differ a little."""
    import pandas as pd
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler

    rows = Path(path).read_text().lower().partition("@data")[2]
    frame = pd.read_csv(io.StringIO(rows), header=None, comment="%")
    inputs, classes = frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]
    widest = inputs.shape[1] ** 0.5
    votes = dict(zip(_WEIGHTINGS, ("uniform", "distance", lambda d: 1 - d / widest), strict=True))
    search = GridSearchCV(
        Pipeline([("scale", MinMaxScaler()), ("knn", KNeighborsClassifier(algorithm="brute"))]),
        {"knn__n_neighbors": list(_KS), "knn__weights": list(votes.values())},
        cv=StratifiedKFold(10, shuffle=True, random_state=1),
        refit=False,
        n_jobs=-1,
    )

    def work() -> dict[str, float]:
        scores = search.fit(inputs, classes).cv_results_["mean_test_score"].tolist()
        return dict(zip((f"{k} {name}" for k in _KS for name in votes), scores, strict=True))

    return work


def sweep(setup: Setup) -> Iterator[Race]:
    path, work = setup.uci("letter"), f"sweep of k = 1…{_KS[-1]} × {len(_WEIGHTINGS)} weightings: letter"
    words = ("experiment", path, "-k", f"1..{_KS[-1]}", "--weighting", ",".join(_WEIGHTINGS), "--repeats", 1)
    ours = setup.ibk(*words, "--format", "csv", read=_accuracies)
    single = setup.ibk("crossval", path, "-k", 3, read=percentage("Accuracy"))
    yield Race(
        work, ours, "one ibk crossval", single, _THRICE, abs(ours.answer["3 none"] - single.answer) < 5.1e-5
    )
    for title, flags in (("the report", ["--no-nested"]), ("the nested estimate", [])):
        report = setup.ibk(*words, *flags, read=str)
        agrees = f"{max(ours.answer.values()):.2%}" in report.answer
        yield Race(f"{work}, with {title}", report, "one ibk crossval", single, _THRICE, agrees)
    theirs = in_process("experiment.grid_search", {"path": path}, 0)  # too slow to need warming
    close = all(abs(score - theirs.answer[setting]) < 0.02 for setting, score in ours.answer.items())
    yield Race(work, ours, "GridSearchCV, fit alone", theirs, 50, close)


RACES: dict[str, Races] = {"sweep": sweep}
