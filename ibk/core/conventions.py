"""The choices on which ibk's textbook rules and WEKA differ. `--weka` picks one set, and the code reads its fields."""

from typing import NamedTuple

from ibk.core.ties import TOLERANCE


class Conventions(NamedTuple):
    """The defaults are the textbook's."""

    # Distances
    tie_tolerance: float = TOLERANCE  # relative, for distances, votes and probabilities
    ties_before_root: bool = False  # the search compares sums of terms, not their roots
    running_ranges: bool = False  # each query widens the ranges, for itself and for later queries
    scale_before_subtracting: bool = False  # rounds differently, which decides WEKA's ties
    dates_differ: bool = True
    # Votes
    smooth_votes: bool = False  # IBk's own weightings, and a start of 1/N for each class
    first_class_wins_ties: bool = False
    # local regression has LWL's kernels and fixed ridge, and extrapolates without limit
    lwl_fit: bool = False
    # Training
    weightless_rows_train: bool = False  # a row of weight 0 still sets ranges and takes a neighbour's place
    weights_are_counts: bool = False  # a weight of 1 is one row, so the scale of the weights matters
    plain_tuning: bool = False  # tuning ignores row weights and copies, and judges a number by absolute error
    # once more for each fold, which decides a window and the order of sums
    shuffles_training_rows: bool = False
    # Scores
    unlabelled_rows_are_negatives: bool = False  # in the ROC and PRC areas


TEXTBOOK = Conventions()
WEKA = Conventions(
    tie_tolerance=0.0,
    ties_before_root=True,
    running_ranges=True,
    scale_before_subtracting=True,
    dates_differ=False,
    smooth_votes=True,
    first_class_wins_ties=True,
    lwl_fit=True,
    weightless_rows_train=True,
    weights_are_counts=True,
    plain_tuning=True,
    shuffles_training_rows=True,
    unlabelled_rows_are_negatives=True,
)


def conventions_for(weka: bool) -> Conventions:
    """The conventions with or without `--weka`."""
    return WEKA if weka else TEXTBOOK
