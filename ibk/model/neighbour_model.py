"""Rows and the distance between them, for work in which the neighbours are the answer. No target is needed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ibk.core.arrays import Ints
from ibk.core.dataset import Attribute, Dataset
from ibk.core.neighbours import Neighbours
from ibk.distance.breakdown import DistanceBreakdown
from ibk.distance.pairwise import PairwiseDistances
from ibk.distance.space import FeatureSpace
from ibk.errors import UsageError
from ibk.model.fit import Model
from ibk.model.sharing import learns_from_labels
from ibk.model.steps import rows_and_space
from ibk.options import ModelOptions
from ibk.options.registry import DISTANCE
from ibk.search import Search
from ibk.search.neighbours import NeighbourIndex


class NeighbourModel:
    """A search among all of some rows, with a label or without, under the distance that a `Model` has learned."""

    def __init__(self, rows: Dataset, model: Model) -> None:
        """The model's bins and learned values apply to these rows, which need not be those it was trained on."""
        self.rows, self._model = rows, model
        self.options = distance_options(model.options)
        prepared = model.preprocess(rows)
        if self.options == model.options and model.train.inputs is rows.inputs:
            search = model.search
        elif not model.options.takes("normalize") and (warp := model.learner.warp()):
            search = Search(FeatureSpace.fit(prepared, self.options, warp=warp))
        else:
            search = Search(rows_and_space(prepared, self.options, lambda name, _: model.learned[name])[1])
        self.index = NeighbourIndex(prepared, search)

    @classmethod
    def fit(cls, rows: Dataset, options: ModelOptions) -> "NeighbourModel":
        """Under the distance of these options. Whatever that learns from labels comes from the rows that have one."""
        options, train = distance_options(options), rows
        if not learns_from_labels(rows.schema, options):
            # A model takes only rows that have a target, so all get the same.
            train = replace(
                rows, schema=rows.schema._replace(target=Attribute("")), target=np.zeros(rows.size)
            )
        elif not rows.schema.has_target:
            raise UsageError(
                "--learn-weights, --normalize learned, --nominal-distance vdm, --binning mdl and --warp auto "
                "learn from a target; give one with --class"
            )
        return cls(rows, Model(train, options, decides=False))

    def with_rows(self, rows: Dataset) -> "NeighbourModel":
        """A search among some of its rows, or among them with their gaps filled. No weight or bin is learned again."""
        return NeighbourModel(rows, self._model)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no index, which is only a cache."""
        return NeighbourModel, (self.rows, self._model)

    @property
    def space(self) -> FeatureSpace:
        return self.index.search.space

    def arranged(self, data: Dataset) -> Dataset:
        """The rows with the inputs that the distance compares, such as one series in place of its columns."""
        return self._model.arranged(data)

    def preprocess(self, data: Dataset) -> Dataset:
        """The rows as the index takes them, with any `--discretize` inputs cut into bins."""
        return self._model.preprocess(data)

    def blocks(
        self, queries: Dataset, k: int | None, radius: float | None, own_rows: Ints | None
    ) -> Iterator[tuple[slice, Neighbours]]:
        """Successive blocks of the queries with their neighbours, as in `NeighbourIndex.blocks`."""
        return self.index.blocks(self.preprocess(queries), k, radius, own_rows)

    def breakdown(self, query: Dataset, rows: Ints) -> DistanceBreakdown:
        """The distances from a query of one row to the rows at these positions, attribute by attribute."""
        queries = self.space.queries(self.preprocess(query))
        return DistanceBreakdown.of(PairwiseDistances(self.space, queries, np.zeros(1, np.intp)), rows)


def distance_options(options: ModelOptions) -> ModelOptions:
    """Only the options that define the distance. `--model auto` has that of `--normalize learned`."""
    if options.model == "auto":
        return ModelOptions.parse({"normalize": "learned"})
    return ModelOptions(**{name: getattr(options, name) for name in DISTANCE})
