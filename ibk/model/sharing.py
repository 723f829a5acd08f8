"""What the fits of one cross-validation can share: a single model, a search, or the cores."""

import numpy as np

from ibk.core.dataset import Dataset, Schema
from ibk.model.steps import plain_metric
from ibk.options import ModelOptions
from ibk.options.model import KERNELS
from ibk.search.pool import Pool

# A larger fit uses every core by itself, with no second copy of the rows.
_MOST_CELLS_SIDE_BY_SIDE = 4_000_000


def leaves_out_cheaply(schema: Schema, options: ModelOptions) -> bool:
    """Whether one fit can stand for the fits that each lack one row."""
    binned = any(attribute.binning for attribute in schema.inputs)
    chooses = options.k == "auto" or (
        options.k == "all" and options.weighting in KERNELS and options.bandwidth == "auto"
    )
    return options.model == "knn" and not (binned or chooses or _learns_distance(options))


def _learns_distance(options: ModelOptions) -> bool:
    """Whether more than the ranges depends on which rows train."""
    learned = options.learn_weights or options.keep or options.success_weights or options.window
    return bool(learned) or options.normalize == "rank" or options.nominal_distance == "vdm"


def pool_for(data: Dataset, options: ModelOptions, repeats: int) -> Pool | None:
    """A search for the models of all folds to share."""
    alike = not _learns_distance(options) and 2 * data.has_label.sum() >= data.size
    if not alike or (np.diff(data.numbers) <= 0).any():
        return None
    return Pool(
        data.numbers, lambda: plain_metric(data, options), remember=repeats > 1 or options.k == "auto"
    )


def fits_side_by_side(data: Dataset, options: ModelOptions) -> bool:
    """Whether folds should run on threads. Light fits, and loops over rows, would only queue for the interpreter."""
    if options.model == "nnge" or options.keep in ("ib3", "drop3"):
        return False
    light = options.model == "knn" and options.k != "all"
    return (120_000 if light else 20_000) <= data.inputs.size < _MOST_CELLS_SIDE_BY_SIDE
