"""--discretize cuts where WEKA does, and learns its bins from training rows alone."""

import numpy as np
from samples import bundled

from ibk.preprocessing.binning import find_cuts


def test_mdl_cuts_of_iris_are_wekas():
    data = bundled("iris")
    cuts = [find_cuts("mdl", 0, column, data.weights, data.codes) for column in data.inputs.T]
    np.testing.assert_allclose(cuts, [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]])


def test_bins_close_on_the_right(ibk, write):
    path = write("x,y / 1,0 / 2,1 / 3,2 / 4,3 / 5,3.5 / 6,9")
    assert ibk("convert", path, "-", "--discretize", "y", "--bins", 3).column("y") == ["(-inf, 3]"] * 4 + [
        "(3, 6]",
        "(6, inf)",
    ]
    binned = ibk(
        "convert", path, "-", "--discretize", "x", "--bins", 2, "--binning", "frequency", "--task", "regress"
    )
    assert binned.column("x") == ["(-inf, 3.5]"] * 3 + ["(3.5, inf)"] * 3


def test_bins_of_inputs_are_learned_inside_each_fold(ibk, write):
    """Cuts that had seen the test rows' classes would score far above chance on this noise."""
    rng = np.random.default_rng(0)
    rows = [",".join([*map(str, rng.random(2000).round(4)), "ab"[row % 2]]) for row in range(24)]
    path, options = write(" / ".join(rows)), ["--discretize", "1-2000", "--binning", "mdl"]
    ibk("convert", path, "leaky.arff", *options)
    assert float(ibk("crossval", "leaky.arff", "--folds", 3, "--print", "accuracy").out) > 0.95
    assert float(ibk("crossval", path, *options, "--folds", 3, "--print", "accuracy").out) < 0.75
