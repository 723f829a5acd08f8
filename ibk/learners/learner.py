"""What every kind of model provides, and what it is built from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ibk.core.arrays import Array, Floats
from ibk.core.conventions import Conventions, conventions_for
from ibk.core.dataset import Dataset, weight_unit
from ibk.core.prediction import Estimate
from ibk.distance.space import FeatureSpace
from ibk.options import ModelOptions
from ibk.options.registry import imported
from ibk.search import NeighbourBatch, Search
from ibk.voting.decision import DecisionRule

if TYPE_CHECKING:
    from ibk.distance.warp import Warp

# learn(name, step) runs the step, or returns what it gave when the model was saved.
Learn = Callable[[str, Callable[[], Any]], Array]


class FitContext(NamedTuple):
    """What a model has prepared by the time that its learner is fitted."""

    train: Dataset  # labelled, preprocessed, and only the rows that are kept
    search: Search  # among those rows
    options: ModelOptions
    learn: Learn
    decision: DecisionRule  # of the most probable class, for explaining what the learner itself favours

    @property
    def space(self) -> FeatureSpace:
        return self.search.space

    @property
    def conventions(self) -> Conventions:
        return self.search.space.scaler.conventions


class Variants(NamedTuple):
    """A stack of estimates, one for each of some settings."""

    indices: Sequence[int]  # among the settings that were asked for
    estimate: Estimate
    fitted_params: Sequence[Mapping[str, Any]]


class Learner(ABC):
    """Constructing one fits it. Whatever it learns must pass through `context.learn`, so that it is saved."""

    def __init__(self, context: FitContext) -> None:
        self.context = context

    @abstractmethod
    def estimate(self, data: Dataset) -> Estimate:
        """Each row's number or class probabilities. The model, not the learner, chooses the class."""

    @abstractmethod
    def explain(self, query: Dataset) -> Any:
        """The details behind the estimate for one row, for the learner's report in `ibk.report.learners`."""

    def fitted_params(self) -> Mapping[str, Any]:
        """What fitting chose, under the name of each option that was left to it."""
        return {}

    def stored_count(self) -> int:
        """How many rows, or things that stand for rows, it predicts from."""
        return self.context.train.size

    def box_members(self) -> Sequence[Sequence[int]]:
        """For a learner that merges rows into boxes, the training rows of each, so that plots can draw them."""
        return ()

    def importances(self) -> Floats:
        """Each input's share of what moves the estimates. Only for a learner whose entry says `has_importances`."""
        raise NotImplementedError

    def warp(self) -> "Warp | None":
        """The learned scale of each input, if it has one."""
        return self.context.space.scaler.warp

    def estimate_variants(self, data: Dataset, variants: Sequence[ModelOptions]) -> Iterator[Variants]:
        """Estimates under options that differ from its own only in those that its entry lists as `query_options`."""
        estimate = Estimate.stack([self.estimate(data)] * len(variants))
        yield Variants(range(len(variants)), estimate, [self.fitted_params()] * len(variants))

    def voting(self) -> tuple[int, Callable[[NeighbourBatch], Estimate]] | None:
        """If its estimate needs only a query's k nearest rows: k, and the estimate from those.

        Other work can then share its search, and a training row can be predicted from the others without a new fit.
        """
        return None

    def estimate_left_out(self) -> Estimate:
        """Each training row as if it were absent. Only for a learner whose entry says `leaves_one_out`."""
        raise NotImplementedError


def fit_learner(context: FitContext) -> Learner:
    """The learner that `--model` names, fitted."""
    return imported(context.options.entry.learner)(context)


def decision_rule(train: Dataset, conventions: Conventions, options: ModelOptions) -> DecisionRule:
    """The rule by which a model with these options chooses a class."""
    if not options.is_cost_sensitive:
        return DecisionRule(train, conventions)
    from ibk.voting.cost_sensitive import CostSensitiveRule

    return CostSensitiveRule(train, conventions, options)


def learned_arrays(learn: Learn, prefix: str, step: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
    """`learn` for a step that gives many named arrays at once."""
    arrays = cache(step)
    names = learn(f"{prefix}/names", lambda: list(arrays())).tolist()
    return {name: learn(f"{prefix}/{name}", partial(lambda name: arrays()[name], name)) for name in names}


def learned_weight_unit(train: Dataset, options: ModelOptions, learn: Learn) -> float:
    """The weight that stands for one row. It is saved with the model, since a saved ridge is relative to it."""
    if conventions_for(options.weka).weights_are_counts:
        return 1.0
    return float(learn("weight_unit", lambda: weight_unit(train.weights)))
