"""Choosing the placement, the number of units, their width factor and the ridge, by leave-one-out."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, distinct_rows
from ibk.core.dataset import Dataset
from ibk.core.prediction import Estimate
from ibk.core.ties import first_least
from ibk.errors import DataError, note
from ibk.learners.learner import FitContext
from ibk.learners.rbf.output import left_out
from ibk.learners.rbf.placement import PLACEMENTS, starting_rows
from ibk.learners.rbf.units import Centres, Units, activations
from ibk.learners.tuning import LeaveOneOutTuner, tuning_score
from ibk.options import ModelOptions
from ibk.runtime.parallel import stop_if_abandoned
from ibk.runtime.progress import tracked
from ibk.voting.decision import DecisionRule

MOST_UNITS = 2000
_COUNTS = (4, 16, 64, 256, 1024)
_FEW_UNITS = 64  # up to here units are cheap, and the error is too erratic to stop on
_SAMPLE = 3000
_ROWS_PER_CLUSTER = 8  # with fewer, a row shapes its own unit so much that leaving it out is no test
_MOST_INDICATORS = 32
_WIDEST = 4.0  # wider units fit no better, and need huge weights that cancel
_NARROWEST = 1e-7
# Margins on the loss, which by default is the RMSE.
_AS_GOOD = 0.005  # a larger ridge is safer, and is taken if it loses no more than this share
_WORTH_WIDENING = 0.9995
_WORTH_GROWING = 0.985
_WORTH_CLUSTERING = 0.975  # each row helps to place its cluster, which flatters the clusters' score


class Design(NamedTuple):
    """One way to build the network, and how well it did. `centres` names the placement."""

    centres: str
    units: Units  # before the width factor
    width: float
    ridge: float
    loss: float  # under leave-one-out; infinite if the units cannot be told apart


def best_design(context: FitContext, unit: float) -> Design:
    """The design with the least loss. The training rows are in random order, so the first of them are a sample."""
    rows, options = context.train, context.options
    counts = _counts(rows, options)
    sample = rows.take(slice(max(_SAMPLE, 2 * counts[-1])))
    if len(distinct_rows(sample.inputs)[0]) < counts[-1]:  # duplicates crowd out rows that units need
        sample = rows.take(np.union1d(np.arange(sample.size), distinct_rows(rows.inputs)[0][: counts[-1]]))
    search = _DesignSearch(context._replace(train=sample), unit)
    clusters = [count for count in counts if count * _ROWS_PER_CLUSTER <= sample.size]
    if options.centres not in ("auto", "rows"):
        return search.grow(options.centres, clusters or counts[:1])
    on_rows = search.grow("rows", counts)
    # Clusters pay where few units are wanted; many rows cover the data as well as many clusters do.
    clusters = [count for count in clusters if options.units != "auto" or count <= _FEW_UNITS]
    wants_many = options.units == "auto" and len(on_rows.units.widths) > 4 * _FEW_UNITS
    if options.centres == "rows" or not clusters or wants_many:
        return on_rows
    clustered = _best([search.grow(placement, clusters) for placement in ("kmeans", "em")])
    return clustered if clustered.loss < _WORTH_CLUSTERING * on_rows.loss else on_rows


def _counts(rows: Dataset, options: ModelOptions) -> list[int]:
    """The numbers of units to try, ascending."""
    distinct = len(distinct_rows(rows.inputs)[0])
    if options.units == "auto":
        return sorted({min(count, distinct) for count in _COUNTS})
    count = distinct if options.units == "all" else int(options.units)
    if min(count, distinct) > MOST_UNITS:
        raise DataError(
            f"{min(count, distinct):,} units are past the limit of {MOST_UNITS:,}; give --units a smaller number"
        )
    if count > distinct:
        note(f"--units {count} is more than the number of distinct training rows, so each gets one unit")
    return [min(count, distinct)]


def _best(designs: list[Design]) -> Design:
    """The first design with the least loss."""
    return designs[first_least([design.loss for design in designs], 1e-6)]


class _DesignSearch:
    """Tries designs on a sample, which is the context's training rows."""

    def __init__(self, context: FitContext, unit: float) -> None:
        self._sample, self._space, self._options, self._unit = (
            context.train,
            context.space,
            context.options,
            unit,
        )
        self._starts = starting_rows(self._sample)
        judged = _with_few_classes(self._sample)
        self._targets = judged.outputs(unit)
        self._tuner = LeaveOneOutTuner(
            context._replace(train=judged, decision=DecisionRule(judged, context.conventions))
        )
        self._score = tuning_score(context, "rmse")
        self._ridge = None if self._options.ridge == "auto" else float(self._options.ridge)

    def grow(self, placement: str, counts: list[int]) -> Design:
        """The best design with this placement, trying more units for as long as they help."""
        designs: list[Design] = []
        for count in tracked(counts, "Placing units", len(counts)):
            units = PLACEMENTS[placement](self._sample, self._space, self._starts[:count])
            designs.append(self._widen(placement, units, designs[-1].width if designs else 2.0))
            losses = [design.loss for design in designs]
            if count >= _FEW_UNITS and len(losses) > 1 and losses[-1] > _WORTH_GROWING * min(losses[:-1]):
                break
        return _best(designs)

    def _widen(self, placement: str, units: Units, start: float) -> Design:
        """The best design with these units, found by doubling or halving the width factor while the loss falls."""
        sample, given = self._sample, self._options.width
        if (
            given != "auto"
            and self._ridge is not None
            and "auto" not in (self._options.units, self._options.centres)
        ):
            return Design(placement, units, float(given), self._ridge, 0.0)
        distances = Centres(self._space, units.centres).distances(sample.inputs)

        @cache
        def design(width: float) -> Design:
            stop_if_abandoned()
            return Design(
                placement,
                units,
                width,
                *self._best_ridge(activations(distances, units.widened(width).widths)),
            )

        if given != "auto":
            return design(float(given))
        width = start
        while self._ridge == 0 and design(width).loss == np.inf and width > _NARROWEST:
            width /= 2  # units this wide are too alike to be told apart without a ridge
        for step in (2.0, 0.5):
            while (
                _NARROWEST <= width * step <= _WIDEST
                and design(width * step).loss < _WORTH_WIDENING * design(width).loss
            ):
                width *= step
        return design(width)

    def _best_ridge(self, fired: Floats) -> tuple[float, float]:
        """The largest ridge that is about as good as any for units that fire so, and its loss."""
        if not (solved := left_out(fired, self._targets, self._sample.weights, self._ridge)):
            return self._ridge or 0.0, np.inf
        ridges, fitted = solved
        # An indicator that is fitted beyond 0 or 1, on the right side, is no error.
        with np.errstate(over="ignore"):
            estimate = Estimate(
                fitted * self._unit if self._sample.schema.is_regression else fitted.clip(0, 1)
            )
        return self._tuner.select(ridges.tolist(), estimate, self._score, _AS_GOOD)


def _with_few_classes(sample: Dataset) -> Dataset:
    """The rows with classes coded by first appearance. Among very many, all but the first few become one."""
    if sample.schema.is_regression:
        return sample
    codes = np.minimum(distinct_rows(sample.target[:, None])[1], _MOST_INDICATORS)
    target = sample.schema.target._replace(labels=tuple(map(str, range(codes.max() + 1))))
    return replace(sample, schema=sample.schema._replace(target=target), target=codes.astype(float))
