"""All that looks wrong with a table: leaks, copies, outliers, doubtful labels, and rows that do more harm than good."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, Ints
from ibk.core.compounds import expanded
from ibk.core.dataset import Dataset
from ibk.distance.space import FeatureSpace, given_weights
from ibk.errors import DataError, UsageError, quoted
from ibk.inspection import copies
from ibk.inspection.cautions import leak_phrase, suspect_inputs
from ibk.inspection.leaks import Leak
from ibk.inspection.mislabelled import Suspects, find_suspects
from ibk.inspection.outlier_factor import OUTLYING, LocalDensities, column_shares
from ibk.inspection.shapley import shapley_values, validation_sample
from ibk.model.fit import trainable_rows
from ibk.model.neighbour_model import NeighbourModel
from ibk.options import ModelOptions
from ibk.options.neighbours import OUTLIER_K, TOLERANT_GAPS, VALUE_K
from ibk.search.graph import GraphSearch, NeighbourGraph

_MOST_BLAMED = 3
_LEAST_BLAME = 0.5  # of the share of the column that is most to blame


class Outliers(NamedTuple):
    """The rows whose local outlier factor is high, highest first."""

    rows: Dataset
    factors: Floats
    blamed: list[list[int]]  # for each row, the inputs that set it apart most from its neighbours
    k: int


class RowValues(NamedTuple):
    """The rows that have a target, each with its Shapley value, lowest first."""

    rows: Dataset
    values: Floats
    k: int
    validated: int  # how many rows they were to predict
    test: str | None  # the file of those, unless they are its own


class Audit(NamedTuple):
    """The findings on one table. Those that need a target, or classes, are None without."""

    data: Dataset
    options: ModelOptions
    leaks: list[tuple[Leak, str]]  # each with its `leak_phrase`
    copies: copies.Copies
    outliers: Outliers
    suspects: Suspects | None
    values: RowValues | None


def audit(data: Dataset, options: ModelOptions, k: int | None = None, test: Dataset | None = None) -> Audit:
    """Audits the rows under the options' distance. `k` replaces the usual one of both outliers and values."""
    if test is not None:
        _check_validates(test, data)
    model = NeighbourModel.fit(data, options)
    graph = NeighbourGraph(model.space, max(k or OUTLIER_K, copies.NEIGHBOURS))
    outliers = _outliers(model, graph, k or OUTLIER_K)
    repeated = copies.find_copies(data, graph if _is_plain(model) else _plain_graph(data, options))

    labelled = np.flatnonzero(trainable_rows(data, options))
    train, search = model.index.rows.take(labelled), GraphSearch(graph, model.space, labelled)
    suspects = find_suspects(train, search) if data.schema.classes else None
    values = None
    if train.size > (test is None):  # a row that is left out needs another
        values = _row_values(train, search.space, k or VALUE_K, test and model.preprocess(test.labelled()))
    leaks = [(leak, leak_phrase(leak, data)) for leak in suspect_inputs(data, options)]
    return Audit(data, options, leaks, repeated, outliers, suspects, values)


def _check_validates(test: Dataset, data: Dataset) -> None:
    if not data.schema.has_target:
        raise UsageError("--test values rows by how they predict a target; give one with --class")
    if not test.has_label.any():
        raise DataError(f"{test.name}: no row has a value for {quoted(data.schema.target.name)}")


def _is_plain(model: NeighbourModel) -> bool:
    """Whether the model's distance is the one that finds copies. Bins or learned weights would find false ones."""
    changed = {name: value for name, value in model.options.changed().items() if name != "weights"}
    return changed == {"gaps": TOLERANT_GAPS} and not any(each.binning for each in model.rows.schema.inputs)


def _plain_graph(data: Dataset, options: ModelOptions) -> NeighbourGraph:
    data = expanded(data, ["series"])
    space = FeatureSpace.fit(data, ModelOptions(gaps=TOLERANT_GAPS), given_weights(data.schema, options))
    return NeighbourGraph(space, copies.NEIGHBOURS)


def _outliers(model: NeighbourModel, graph: NeighbourGraph, k: int) -> Outliers:
    densities = LocalDensities.of(graph, k)
    factors = densities.own_factors(graph)
    rows = np.flatnonzero(factors > OUTLYING)
    rows = rows[np.argsort(-np.log(factors[rows]).round(9), kind="stable")]
    shares = column_shares(graph, model.index.rows, rows, k) if len(rows) else ()
    blamed = [_blamed(each, graph.search.space.scaler.columns) for each in shares]
    return Outliers(model.arranged(model.rows.take(rows)), factors[rows], blamed, densities.k)


def _blamed(shares: Floats, columns: Ints) -> list[int]:
    """The few inputs with the largest shares. `columns` has the input of each share."""
    largest = np.argsort(-shares.round(9), kind="stable")[:_MOST_BLAMED]
    return columns[largest[shares[largest] > _LEAST_BLAME * shares.max()]].tolist()


def _row_values(train: Dataset, space: FeatureSpace, k: int, test: Dataset | None) -> RowValues:
    own_rows, validation = None, test
    if validation is None:
        own_rows = validation_sample(train)
        validation = train.take(own_rows)
    values = shapley_values(train, space, k, validation, own_rows)
    order = np.argsort(values.round(14), kind="stable")
    return RowValues(train.take(order), values[order], k, validation.size, test.name if test else None)
