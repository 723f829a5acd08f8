"""A data set, and how every setting is tested on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ibk.core.dataset import Dataset
from ibk.errors import DataError, UsageError, quoted
from ibk.evaluation.folds import Folds, ForwardFolds, count_times, draw_folds, leaves_rows_out
from ibk.evaluation.scores import Score, find_score
from ibk.evaluation.statistics import TargetScale
from ibk.model.sharing import leaves_out_cheaply
from ibk.options import FoldOptions, ModelOptions

# The folds that a model is fitted without: one to be scored, or two for the nested estimate.
HeldOut = tuple[int, ...]
ALL_FOLDS: HeldOut = ()  # one fit that tests them all: each row left out in turn, or the parts of a test file

# An inner cross-validation need test no more folds than this, nor more than it takes to reach so many rows.
_ENOUGH_INNER_FOLDS = 9
_ENOUGH_INNER_ROWS = 2000


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """A data set, and how to divide it for testing. All settings share it, and so meet the same folds."""

    data: Dataset
    sampling: FoldOptions
    nested: bool = False
    # For a learning curve, the size of the sample that a fold trains on. A larger sample contains a smaller one.
    training_rows: int | None = None
    # Rows to test in place of folds. They are scored in parts, which show how much a score varies.
    test: Dataset | None = None
    # Whether to work out ROC and PRC areas even if settings are not compared by them, which takes time.
    with_areas: bool = False

    def __post_init__(self) -> None:
        data = vars(self)["data"] = self.data.with_fixed_positive()
        if self.test is not None:
            vars(self)["test"] = self.test.judged_like(data)
            if not self.test.has_label.any():
                raise DataError(
                    f"{self.test.name}: no row has a value for {quoted(data.schema.target.name)} to score"
                )

    @property
    def tested(self) -> Dataset:
        """The data set whose rows are scored."""
        return self.data if self.test is None else self.test

    def draw(self, seed: int) -> Folds | ForwardFolds:
        """The folds of the repeat with this seed."""
        return draw_folds(self.data, None if self.sampling.loo else self.sampling.folds, seed)

    @cached_property
    def folds(self) -> int:
        """The number of folds in a repeat."""
        if self.test is not None:
            return min(self.sampling.folds, int(np.count_nonzero(self.test.has_label)))
        if not self.sampling.loo:
            return self.sampling.folds
        if self.data.times is not None:
            return max(1, count_times(self.data) - 1)
        return self.data.size if self.data.groups is None else int(self.data.groups.max()) + 1

    @cached_property
    def target_scale(self) -> TargetScale:
        return TargetScale.of(self.tested)

    def score(self, options: ModelOptions) -> Score:
        """What the setting is compared by: its `--score`, or else the average cost, or else accuracy or RMSE."""
        score = find_score(options.score or (None if self.data.costs is None else "average_cost"), self.data)
        if score.is_area and self.sampling.loo:
            raise UsageError(
                f"--score {score.name} needs several rows in each fold, so it cannot go with --loo"
            )
        return score

    @property
    def seeds(self) -> range:
        """The seed of each repeat."""
        return range(self.sampling.seed, self.sampling.seed + self.sampling.repeats)

    def fits_once(self, options: ModelOptions) -> bool:
        """Whether one fit of this setting serves all the folds of leave-one-out."""
        plain = leaves_rows_out(self.data, self.sampling) and self.training_rows is None
        return plain and leaves_out_cheaply(self.data.schema, options)

    def fits(self, options: ModelOptions) -> list[HeldOut]:
        """The folds that each fit of one repeat holds out.

        Fits that test the same rows come together, so that a worker can share their search.
        """
        if self.test is not None or self.fits_once(options):
            return [ALL_FOLDS]
        # Forward in time, a fold's inner folds are the earlier ones, so they need no further fits.
        if not self.nested or self.data.times is not None:
            return [(fold,) for fold in range(self.folds)]
        # Within a block, a model fitted without two folds tests each on behalf of the other.
        inner_folds = min(_ENOUGH_INNER_FOLDS, -(-_ENOUGH_INNER_ROWS * self.folds // self.data.size))
        blocks = np.array_split(range(self.folds), max(1, self.folds // (inner_folds + 1)))
        return [fit for block in blocks for size in (2, 1) for fit in combinations(block.tolist(), size)]
