"""Choosing the placement, the number of units, their width factor and the ridge, by leave-one-out."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Floats, distinct_rows
from ibk.core.dataset import Dataset
from ibk.core.parallel import stop_if_abandoned
from ibk.core.progress import tracked
from ibk.core.ties import first_least
from ibk.distance.metric import Metric
from ibk.errors import DataError, note
from ibk.learners.rbf.output import Score, left_out
from ibk.learners.rbf.placement import PLACEMENTS
from ibk.learners.rbf.units import Centres, Units, activations
from ibk.options import ModelOptions

MOST_UNITS = 2000
_COUNTS = (4, 16, 64, 256, 1024)
_FEW_UNITS = 64  # up to here units are cheap, and the error is too erratic to stop on
_SAMPLE = 3000
_ROWS_PER_CLUSTER = 8  # with fewer, a row shapes its own unit so much that leaving it out is no test
_MOST_INDICATORS = 32
_WIDEST = 4.0  # wider units fit no better, and need huge weights that cancel
_NARROWEST = 1e-7
_WORTH_GROWING = 0.97
_WORTH_CLUSTERING = 0.95  # each row helps to place its cluster, which flatters the clusters' error


class Design(NamedTuple):
    centres: str
    units: Units  # before the width factor
    width: float
    score: Score


def choose(rows: Dataset, metric: Metric, options: ModelOptions, unit: float) -> Design:
    """`rows` are in random order, so the first of them are a sample."""
    counts = _counts(rows, options)
    sample = rows.take(slice(max(_SAMPLE, 2 * counts[-1])))
    if len(distinct_rows(sample.inputs)[0]) < counts[-1]:  # duplicates crowd out rows that units need
        sample = rows.take(np.union1d(np.arange(sample.size), distinct_rows(rows.inputs)[0][: counts[-1]]))
    judge = _Judge(sample, metric, options, unit)
    clusters = [count for count in counts if count * _ROWS_PER_CLUSTER <= sample.size]
    if options.centres not in ("auto", "rows"):
        return judge.grow(options.centres, clusters or counts[:1])
    on_rows = judge.grow("rows", counts)
    # Clusters pay where few units are wanted; many rows cover the data as well as many clusters do.
    clusters = [count for count in clusters if options.units != "auto" or count <= _FEW_UNITS]
    if (
        options.centres == "rows"
        or not clusters
        or (options.units == "auto" and len(on_rows.units.widths) > 4 * _FEW_UNITS)
    ):
        return on_rows
    clustered = _best([judge.grow(placement, clusters) for placement in ("kmeans", "em")])
    return clustered if clustered.score.loss < _WORTH_CLUSTERING * on_rows.score.loss else on_rows


def _counts(rows: Dataset, options: ModelOptions) -> list[int]:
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
    return designs[first_least([design.score.loss for design in designs], 1e-6)]


class _Judge:
    def __init__(self, sample: Dataset, metric: Metric, options: ModelOptions, unit: float) -> None:
        self._sample, self._metric, self._options = sample, metric, options
        self._targets = _targets(sample, unit)
        self._ridge = None if options.ridge == "auto" else float(options.ridge)

    def grow(self, placement: str, counts: list[int]) -> Design:
        """More units, for as long as they help."""
        designs: list[Design] = []
        for count in tracked(counts, "Placing units", len(counts)):
            units = PLACEMENTS[placement](self._sample, self._metric, count)
            designs.append(self._widen(placement, units, designs[-1].width if designs else 2.0))
            losses = [design.score.loss for design in designs]
            if count >= _FEW_UNITS and len(losses) > 1 and losses[-1] > _WORTH_GROWING * min(losses[:-1]):
                break
        return _best(designs)

    def _widen(self, placement: str, units: Units, start: float) -> Design:
        """Doubles or halves the width factor while the error falls."""
        sample, given = self._sample, self._options.width
        if (
            given != "auto"
            and self._ridge is not None
            and "auto" not in (self._options.units, self._options.centres)
        ):
            return Design(placement, units, float(given), Score(0.0, self._ridge))
        distances = Centres(self._metric, units.centres).distances(sample.inputs)

        @cache
        def design(width: float) -> Design:
            stop_if_abandoned()
            fired = activations(distances, units.widened(width).widths)
            score = left_out(
                fired, self._targets, sample.weights, self._ridge, not sample.schema.is_regression
            )
            return Design(placement, units, width, score)

        if given != "auto":
            return design(float(given))
        width = start
        while self._ridge == 0 and design(width).score.loss == np.inf and width > _NARROWEST:
            width /= 2  # units this wide are too alike to be told apart without a ridge
        for step in (2.0, 0.5):
            while (
                _NARROWEST <= width * step <= _WIDEST
                and design(width * step).score.loss < 0.999 * design(width).score.loss
            ):
                width *= step
        return design(width)


def _targets(sample: Dataset, unit: float) -> Floats:
    """Among very many classes, the first few to appear stand for all."""
    if sample.schema.is_regression:
        return sample.outputs(unit)
    classes = list(dict.fromkeys(sample.target.tolist()))[:_MOST_INDICATORS]
    return (sample.target[:, None] == classes).astype(float)
