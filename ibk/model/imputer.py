"""Filling gaps. A cell gets the vote or the mean of its donors: the k nearest rows that have a value in its column."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from ibk.core.arrays import Floats, Ints, Mask, distinct_rows
from ibk.core.conventions import TEXTBOOK
from ibk.core.dataset import Dataset
from ibk.core.neighbours import Neighbours
from ibk.distance.extents import missing_columns
from ibk.distance.space import Queries
from ibk.errors import caution, listed, note
from ibk.model.neighbour_model import NeighbourModel
from ibk.runtime.blocks import CACHE_CELLS, slices
from ibk.runtime.progress import tracked
from ibk.search import NeighbourBatch, Search
from ibk.voting.aggregation import VoteAggregator
from ibk.voting.decision import DecisionRule
from ibk.voting.weightings import NeighbourWeights

_ROUGH_DONORS, _ROUGH_K = 2000, 6
_MOSTLY_GAPS = 0.5  # for a column with more, a search of its own is quicker than longer lists


class Imputer:
    """Fills the gaps of any rows from those of a `NeighbourModel`. A column with no value there stays empty.

    Under `--gaps expected` a stored gap differs from every query by much, which hides rows that are alike in all
    else. So the stored numbers are first filled roughly, for the distance only: a filled cell is never a donor.
    A guessed label would be too often wrong to help.
    """

    def __init__(self, model: NeighbourModel, k: int, weighting: str, is_rough: bool = False) -> None:
        """One that `is_rough` takes the stored rows as they are, and fills only numbers and dates."""
        self.model, self.k, self.weighting, rows = model, k, weighting, model.rows
        is_plain = np.array([not each.is_compound for each in rows.schema.inputs])
        is_number = is_plain & [not each.has_labels for each in rows.schema.inputs]
        # inputs × rows. A text, a place or a series counts in the distance, but is not filled.
        self.can_donate: Mask = np.ascontiguousarray(
            ~np.isnan(rows.inputs.T) & (rows.weights > 0) & (is_number if is_rough else is_plain)[:, None]
        )
        if (
            model.options.gaps == "expected"
            and not is_rough
            and missing_columns(rows.inputs)[is_number].any()
        ):
            # A sample of donors serves as well here as all would. The target must not sway it.
            sample = replace(rows, target=np.zeros(rows.size)).sample(_ROUGH_DONORS)
            rough = Imputer(model.with_rows(rows.take(sample)), min(k, _ROUGH_K), weighting, is_rough=True)
            self.model = model.with_rows(replace(rows, inputs=rough.filled(rows)))

    def review_unfilled(self) -> None:
        """Warns of the inputs that cannot be filled."""
        inputs = self.model.rows.schema.inputs
        unfilled = [inputs[column] for column in np.flatnonzero(~self.can_donate.any(axis=1))]
        if empty := [attribute.name for attribute in unfilled if not attribute.is_compound]:
            caution(f"no row has a value for {listed(empty)}, so the gaps there stay")
        has_gaps = missing_columns(self.model.rows.inputs)
        if compounds := [each.name for each in compress(inputs, has_gaps.tolist()) if each.is_compound]:
            note(f"the gaps in {listed(compounds)} stay, since only numbers, dates and labels are filled")

    def filled(self, data: Dataset) -> Floats:
        """The inputs of `data`, rows × inputs, with their gaps filled."""
        inputs = data.inputs.copy()
        wanted = np.isnan(inputs) & self.can_donate.any(axis=1)
        if len(rows := np.flatnonzero(wanted.any(axis=1))):
            leaders, kinds = distinct_rows(inputs[rows])
            estimates = self.estimates(data.take(rows[leaders]), wanted[rows[leaders]])
            inputs[wanted] = estimates[kinds][wanted[rows]]
        return inputs

    def estimates(self, data: Dataset, wanted: Mask) -> Floats:
        """Rows × inputs: a value for each `wanted` cell, and NaN elsewhere.

        One search, for somewhat more than k rows, finds the donors of most cells. The rest get a longer one, and
        in the end a search among the rows that have their column.
        """
        queries = self.model.space.queries(self.model.preprocess(data))
        job, gap_shares = _Job(self, queries, wanted), 1 - self.can_donate.mean(axis=1)
        if len(columns := np.flatnonzero(wanted.any(axis=0) & (gap_shares <= _MOSTLY_GAPS))):
            share = np.average(gap_shares[columns], weights=wanted.sum(axis=0)[columns])
            count = math.ceil((self.k + 3 * math.sqrt(self.k * share)) / (1 - share))
            job.search_all_rows(columns, count)
            job.search_all_rows(columns, 4 * count)
        columns = np.flatnonzero(job.is_open.any(axis=0))
        for column in tracked(columns.tolist(), "Filling gaps", len(columns)):
            job.search_donors(column)
        return job.values


class _Job:
    """The filling of some cells. Batches of different queries may arrive on different threads."""

    def __init__(self, imputer: Imputer, queries: Queries, wanted: Mask) -> None:
        self._imputer, self._queries, rows = imputer, queries, imputer.model.rows
        self.values, self.is_open = np.full(wanted.shape, np.nan), wanted.copy()
        self._weights = NeighbourWeights(rows, TEXTBOOK, imputer.weighting)
        self._voting: dict[int, tuple[VoteAggregator, DecisionRule]] = {}
        for column in np.flatnonzero(wanted.any(axis=0)).tolist():
            schema = rows.schema._replace(target=rows.schema.inputs[column])
            as_target = replace(rows, schema=schema, target=rows.inputs[:, column])
            self._voting[column] = VoteAggregator(as_target, TEXTBOOK), DecisionRule(as_target, TEXTBOOK)

    def search_all_rows(self, columns: Ints, count: int) -> None:
        """Fills the open cells of these columns that have k donors among their `count` nearest rows."""
        imputer, is_open = self._imputer, self.is_open[:, columns]

        def fill(batch: NeighbourBatch) -> None:
            asked = is_open[batch.query_indices]
            for place in np.flatnonzero(asked.any(axis=0)).tolist():
                chosen = np.flatnonzero(asked[:, place])
                near = batch.neighbours.take(chosen)
                donors = near.where(imputer.can_donate[columns[place], near.rows])
                if len(enough := np.flatnonzero(donors.counts >= imputer.k)) < len(chosen):
                    chosen, donors = chosen[enough], donors.take(enough)
                if len(chosen):
                    self._vote(columns[place], batch, chosen, donors.truncate(imputer.k))

        imputer.model.index.search.run(self._queries, count, fill, np.flatnonzero(is_open.any(axis=1)))

    def search_donors(self, column: int) -> None:
        """Fills all the open cells of a column, by a search among the rows that have a value in it."""
        rows = np.flatnonzero(self._imputer.can_donate[column])

        def fill(batch: NeighbourBatch) -> None:
            self._vote(column, batch, np.arange(len(batch.neighbours)), batch.neighbours.renumbered(rows))

        search = Search(self._imputer.model.space.take(rows))
        search.run(self._queries, self._imputer.k, fill, np.flatnonzero(self.is_open[:, column]))

    def _vote(self, column: int, batch: NeighbourBatch, chosen: Ints, donors: Neighbours) -> None:
        """Fills the column for the chosen queries of the batch, from their donors."""
        aggregator, decision = self._voting[column]
        # The votes are added up for every label and query, and a column can have very many labels.
        for part in slices(len(chosen), 16 * CACHE_CELLS // max(1, aggregator.classes)):
            some = chosen[part]
            near = donors if len(some) == len(chosen) else donors.take(np.arange(part.start, part.stop))
            votes = self._weights.votes(batch._replace(neighbours=near, places=batch.places[some]))
            cells = batch.query_indices[some], column
            self.values[cells] = decision.decide(aggregator.estimate(near, votes)).values
            self.is_open[cells] = False
