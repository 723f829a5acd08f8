"""What each library is timed on. A function prepares the input that suits it best, and returns the work."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import shapes

Work = Callable[[], Any]


def _vote(classes: np.ndarray) -> np.ndarray:
    """For libraries that only find neighbours."""
    kinds = classes.max() + 1
    cells = (np.arange(len(classes))[:, None] * kinds + classes).ravel()
    return np.bincount(cells, minlength=len(classes) * kinds).reshape(-1, kinds) / classes.shape[1]


def fit_predict(
    library: str, shape: dict[str, int], k: int, metric: str, precision: str, **settings: Any
) -> Work:
    """Fit, then class probabilities for every query."""
    train, classes, queries = shapes.points(**shape) if "rows" in shape else shapes.fashion(**shape)
    train, queries = train.astype(precision), queries.astype(precision)

    if library == "ibk":
        import ibk

        model = ibk.KNNClassifier(k, metric=metric, normalize="none")
        return lambda: model.fit(train, classes).predict_proba(queries)
    if library == "FAISS":
        import faiss

        def search() -> np.ndarray:
            index = faiss.IndexFlat(
                train.shape[1],
                faiss.METRIC_L2
                if metric == "euclidean"
                else {"manhattan": faiss.METRIC_L1, "chebyshev": faiss.METRIC_Linf}[metric],
            )
            index.add(train)
            return _vote(classes[index.search(queries, k)[1]])

        return search
    if library == "pykdtree":
        from pykdtree.kdtree import KDTree

        return lambda: _vote(classes[KDTree(train, **settings).query(queries, k)[1]])
    if library == "intelex":
        from sklearnex.neighbors import KNeighborsClassifier
    else:
        from sklearn.neighbors import KNeighborsClassifier
    peer = KNeighborsClassifier(k, metric=metric, n_jobs=len(os.sched_getaffinity(0)), **settings)
    return lambda: peer.fit(train, classes).predict_proba(queries)


def one_row_at_a_time(library: str, shape: dict[str, int], k: int, **settings: Any) -> Work:
    train, classes, queries = (part.astype(float) for part in shapes.points(**shape))
    if library == "ibk":
        import ibk

        model = ibk.KNNClassifier(k, normalize="none")
    else:
        from sklearn.neighbors import KNeighborsClassifier

        model = KNeighborsClassifier(k, **settings)
    model.fit(train, classes)
    return lambda: np.vstack([model.predict_proba(query[None]) for query in queries])


def read(library: str, path: str, skip: int) -> Work:
    """The answer is the mean of each of the first columns."""
    if library == "ibk":
        import ibk

        return lambda: ibk.load(path).inputs[::1000, :3].mean(axis=0)
    import pandas as pd

    header = None if skip else 0
    return lambda: pd.read_csv(path, skiprows=skip, header=header).iloc[::1000, :3].mean().to_numpy()
