"""Numba's cache only saves time: whatever state it is in, results are right."""

import os
import subprocess
import sys

import numpy as np
import pytest
from samples import dataset
from scipy.spatial.distance import cdist

from ibk.errors import Note
from ibk.model.fit import Model
from ibk.options import ModelOptions
from ibk.runtime import numba_loading
from ibk.search import back_ends

LOOP = """
from ibk.runtime import numba_loading
from ibk.runtime.compiled import compiled
from constants import FACTOR

@compiled
def scaled(x):
    return FACTOR * x

print(scaled(7))
"""


def test_a_stale_or_damaged_cache_is_renewed(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(factor):
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        return int(subprocess.check_output([sys.executable, tmp_path / "loop.py"], env=environment))

    assert (run(2), run(3)) == (14, 21)
    for pattern, length in (("*.nbi", 0), ("*.nbc", 100)):
        damaged = list(tmp_path.rglob(pattern))
        for path in damaged:
            path.write_bytes(path.read_bytes()[:length])
        assert run(3) == 21
        assert max(path.stat().st_size for path in damaged) > length


@pytest.mark.parametrize("fault", ["turned off", "missing"])
def test_the_search_goes_on_without_numba(monkeypatch, fault):
    import numba

    if fault == "turned off":
        monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    else:
        monkeypatch.setitem(sys.modules, "ibk.search.scan", None)
    monkeypatch.setattr(back_ends, "is_worth_loading", lambda *_: True)
    monkeypatch.setattr("ibk.runtime.numba_loading.history.has_failed", False)
    points = np.random.default_rng(0).random((2500, 12))
    train = dataset(points[500:], np.arange(2000))
    with pytest.warns(Note, match="without Numba"):
        found = Model(train, ModelOptions(metric="manhattan", normalize="none")).predict(
            dataset(points[:500], points[:500, 0])
        )
    assert found.values.tolist() == cdist(points[:500], points[500:], "cityblock").argmin(axis=1).tolist()


def test_only_a_modules_own_savings_add_up_to_loading_it(monkeypatch):
    monkeypatch.setattr(numba_loading, "history", numba_loading._History())
    monkeypatch.setattr(numba_loading, "_LOADING_LOOP", numba_loading._LOADING_NUMBA)
    saving = 0.4 * numba_loading._LOADING_NUMBA * numba_loading.jobs()
    asked = ["first", "first", "second", "first", "second"]
    assert [numba_loading.is_worth_loading(name, saving) for name in asked] == [False] * 3 + [True, False]
