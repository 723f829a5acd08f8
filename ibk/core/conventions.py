"""The choices on which ibk's textbook rules and WEKA's IBk differ."""

from typing import NamedTuple

from ibk.core.ties import TOLERANCE


class Conventions(NamedTuple):
    tie_tolerance: float  # relative, for distances, votes and probabilities
    ties_before_root: bool  # the search compares sums of terms, not their roots
    running_ranges: bool  # each query widens the ranges, for itself and for later queries
    scale_before_subtracting: bool  # rounds differently, which decides WEKA's ties
    dates_differ: bool
    smooth_votes: bool  # 1/(d + 0.001) on a per-attribute distance, and a start of 1/N for each class
    first_class_wins_ties: bool
    unlabelled_rows_are_negatives: bool  # in the ROC and PRC areas
    weightless_rows_train: bool  # a row of weight 0 still sets ranges and takes a neighbour's place
    weights_are_counts: bool  # their scale matters, and -k auto ignores them


TEXTBOOK = Conventions(
    tie_tolerance=TOLERANCE,
    ties_before_root=False,
    running_ranges=False,
    scale_before_subtracting=False,
    dates_differ=True,
    smooth_votes=False,
    first_class_wins_ties=False,
    unlabelled_rows_are_negatives=False,
    weightless_rows_train=False,
    weights_are_counts=False,
)

WEKA = Conventions(
    tie_tolerance=0.0,
    ties_before_root=True,
    running_ranges=True,
    scale_before_subtracting=True,
    dates_differ=False,
    smooth_votes=True,
    first_class_wins_ties=True,
    unlabelled_rows_are_negatives=True,
    weightless_rows_train=True,
    weights_are_counts=True,
)


def conventions(weka: bool) -> Conventions:
    return WEKA if weka else TEXTBOOK
