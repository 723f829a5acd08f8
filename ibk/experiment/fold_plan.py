"""A data set, and how every setting is tested on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ibk.core.arrays import Floats
from ibk.core.dataset import Dataset
from ibk.evaluation.folds import Folds
from ibk.evaluation.scores import Score, find_score
from ibk.evaluation.statistics import TargetScale
from ibk.model.sharing import leaves_out_cheaply
from ibk.options import FoldOptions, ModelOptions

# The folds that a model is fitted without: one to be scored, or two for the nested estimate.
HeldOut = tuple[int, ...]
EACH_ROW_LEFT_OUT: HeldOut = ()  # one fit that stands for all those of leave-one-out

# An inner cross-validation need test no more folds than this, nor more than it takes to reach so many rows.
_ENOUGH_INNER_FOLDS = 9
_ENOUGH_INNER_ROWS = 2000


@dataclass(frozen=True, eq=False)
class FoldPlan:
    """A data set, and how to divide it for testing. All settings share it, and so meet the same folds."""

    data: Dataset
    sampling: FoldOptions
    nested: bool = False
    costs: Floats | None = None
    # A fold trains on a sample of this size, and a larger sample holds a smaller.
    training_rows: int | None = None

    def draw(self, seed: int) -> Folds:
        """The folds of the repeat with this seed."""
        return Folds(self.data, None if self.sampling.loo else self.sampling.folds, seed)

    @cached_property
    def folds(self) -> int:
        """The number of folds in a repeat."""
        if not self.sampling.loo:
            return self.sampling.folds
        return self.data.size if self.data.groups is None else int(self.data.groups.max()) + 1

    @cached_property
    def target_scale(self) -> TargetScale:
        return TargetScale.of(self.data)

    def score(self, options: ModelOptions) -> Score:
        """What the setting is compared by: its `--score`, or else the average cost, or else accuracy or RMSE."""
        return find_score(options.score or (None if self.costs is None else "average_cost"), self.data.schema)

    @property
    def seeds(self) -> range:
        """The seed of each repeat."""
        return range(self.sampling.seed, self.sampling.seed + self.sampling.repeats)

    def fits_once(self, options: ModelOptions) -> bool:
        """Whether one fit of this setting serves all the folds of leave-one-out."""
        plain = self.sampling.loo and self.data.groups is None and self.training_rows is None
        return plain and leaves_out_cheaply(self.data.schema, options)

    def fits(self, options: ModelOptions) -> list[HeldOut]:
        """The folds that each fit of one repeat holds out.

        Fits that test the same rows come together, so that a worker can share their search.
        """
        if self.fits_once(options):
            return [EACH_ROW_LEFT_OUT]
        if not self.nested:
            return [(fold,) for fold in range(self.folds)]
        # Within a block, a model fitted without two folds tests each on behalf of the other.
        inner_folds = min(_ENOUGH_INNER_FOLDS, -(-_ENOUGH_INNER_ROWS * self.folds // self.data.size))
        blocks = np.array_split(range(self.folds), max(1, self.folds // (inner_folds + 1)))
        return [fit for block in blocks for size in (2, 1) for fit in combinations(block.tolist(), size)]
