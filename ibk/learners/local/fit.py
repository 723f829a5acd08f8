"""From a block of neighbours to each one's effective vote, and from those to predictions."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ibk.core.arrays import CACHE_CELLS, Floats, Ints, divide, slices
from ibk.core.conventions import TEXTBOOK
from ibk.core.dataset import Dataset
from ibk.core.memory import require_memory
from ibk.core.neighbours import Neighbours
from ibk.core.parallel import stop_if_abandoned
from ibk.core.prediction import Prediction
from ibk.distance.metric import Metric
from ibk.errors import DataError
from ibk.learners.copies import copy_kinds
from ibk.learners.local.neighbourhood import Neighbourhoods
from ibk.learners.local.solvers import SOLVERS
from ibk.learners.local.terms import Terms
from ibk.learners.voting import Voters
from ibk.search import Found

_MOST_SQUARED = 60
_LARGEST = np.finfo(float).max
# LWL's kernels of u. It writes 1.0001 for 1, so that the farthest neighbour still counts a little.
_WEKA_KERNELS = {
    "none": lambda u: np.ones_like(u),
    "inverse": lambda u: 1 / (1 + u),
    "linear": lambda u: 1.0001 - u,
    "epanechnikov": lambda u: 1.0001 - u * u,
    "tricube": lambda u: (1.0001 - u**3) ** 3,
    "gaussian": lambda u: np.exp(-u * u),
}


class LocalFit:
    """`weights`, then `votes`, then `decide`; or `predict` for all three."""

    def __init__(self, train: Dataset, metric: Metric, degree: int = 1, solver: str = "direct") -> None:
        self.train, self.terms, self.solver = train, Terms(train, metric), SOLVERS[solver]
        self.as_weka = metric.conventions.smooth_votes
        self.voters = Voters(train, TEXTBOOK)
        self.squared = self.terms.numbers if degree == 2 else 0
        if self.squared > _MOST_SQUARED:
            raise DataError(
                f"a quadratic takes at most {_MOST_SQUARED} numeric inputs, and {train.name} has "
                f"{self.squared:,}; use --degree 1, or choose inputs with --use"
            )
        self.coefficients = 1 + len(self.terms) + self.squared * (self.squared + 1) // 2

    def predict(
        self, found: Found, inputs: Floats, weighting: str, ridge: float, bandwidth: float | None = None
    ) -> Prediction:
        """`inputs` are those of the queries `found.which`."""
        weights = self.weights(found, weighting, bandwidth)
        (votes,) = self.votes(found.neighbours, weights, inputs, np.array([ridge]))
        return self.decide(found.neighbours, votes)

    def weights(self, found: Found, weighting: str, bandwidth: float | None = None) -> Floats:
        """How much each neighbour's error counts: its kernel value, times its row's weight."""
        neighbours = found.neighbours
        if not self.as_weka:
            return self.voters.votes(found, weighting, bandwidth)
        reach = neighbours.spread(self.voters.reach(found, "linear"))
        own = self.train.weights[neighbours.rows]
        weights = own * _WEKA_KERNELS[weighting](np.fmin(divide(neighbours.distances, reach), 1))
        rescaled = weights * neighbours.spread(divide(neighbours.total(own), neighbours.total(weights)))
        return np.nan_to_num(rescaled, nan=1.0)

    def without_copies(self, found: Found, weights: Floats) -> Floats:
        """For training rows as queries. A copy would give the answer away, so it counts only if nothing else does."""
        if self._kinds is None:
            return weights
        neighbours = found.neighbours
        others = weights * (self._kinds[neighbours.rows] != neighbours.spread(self._kinds[found.which]))
        return np.where(neighbours.spread(neighbours.total(others) > 0), others, weights)

    @cached_property
    def _kinds(self) -> Ints | None:
        leaders, kinds = copy_kinds(self.train)
        return None if len(leaders) == len(kinds) else kinds

    def votes(self, neighbours: Neighbours, weights: Floats, inputs: Floats, ridges: Floats) -> Floats:
        """Ridges × neighbours. A ridge of 0 must come alone."""
        votes = np.zeros((len(ridges), len(weights) + 1))
        for entries, stack in self.stacks(neighbours, weights, inputs, ridges[0]):
            votes[:, entries] = stack.votes(ridges, self.solver)
        return votes[:, :-1]

    def stacks(
        self, neighbours: Neighbours, weights: Floats, inputs: Floats, ridge: float
    ) -> Iterator[tuple[Ints, Neighbourhoods]]:
        """Queries with lists of about one length, and their entries in `neighbours`; padding is entry −1."""
        restrained = self.restrains(ridge)
        queries, starts = self.terms.of(inputs, restrained), neighbours.offsets[:-1]
        counts = np.maximum.reduceat(np.arange(len(weights)) * (weights > 0), starts) - starts + 1
        widths, weights = _padded(counts), np.append(weights, 0)
        for width in sorted(set(widths.tolist())):
            require_memory(8 * width * self.coefficients, f"a fit to {width:,} neighbours")
            alike, places = np.flatnonzero(widths == width), np.arange(width)
            for part in slices(len(alike), 2 * CACHE_CELLS // (width * self.coefficients)):
                stop_if_abandoned()
                which = alike[part]
                entries = np.where(places < counts[which, None], starts[which, None] + places, -1)
                # Padding repeats the query's own nearest row, so that no other query leaves a trace.
                terms = self.terms.of_rows(neighbours.rows[np.maximum(entries, starts[which, None])])
                yield (
                    entries,
                    Neighbourhoods(terms, weights[entries], queries[which], self.squared, not restrained),
                )

    def restrains(self, ridge: float) -> bool:
        """Plain least squares and WEKA's extrapolate without limit, and scale terms within each neighbourhood."""
        return bool(ridge) and not self.as_weka

    def decide(self, neighbours: Neighbours, votes: Floats) -> Prediction:
        """A fitted indicator may fall below 0; the probabilities are the shares of those above."""
        if self.train.schema.is_regression:
            totals = np.add.reduceat(votes * self._targets[neighbours.rows], neighbours.offsets[:-1])
            with np.errstate(over="ignore"):
                return Prediction.of_numbers((totals * self.voters.target_unit).clip(-_LARGEST, _LARGEST))
        winners, fitted = self.voters.decide(neighbours, votes)
        fitted = np.ascontiguousarray(fitted).clip(0)
        return Prediction(winners, fitted / fitted.sum(axis=1, keepdims=True))

    @cached_property
    def _targets(self) -> Floats:
        return self.train.target / self.voters.target_unit


def _padded(counts: Ints) -> Ints:
    """Rounded up to few lengths. Padding can change rounding, so it depends on the query's own count alone."""
    steps = 1 << np.maximum(np.frexp(counts)[1] - 3, 3)
    return -(-counts // steps) * steps
