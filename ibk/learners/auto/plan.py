"""What is fitted to a table, which depends only on its size and on the kind of its target."""

from typing import NamedTuple

import numpy as np

from ibk.core.arrays import Mask
from ibk.learners.auto.distances import LearnedDistance, RotatedDistance, WarpedDistance
from ibk.learners.auto.learning import Schedule
from ibk.learners.auto.solving import CellLayout
from ibk.learners.auto.targets import ClassTarget, Loss, NumberTarget

DISTANCES: dict[str, type[LearnedDistance]] = {"warped": WarpedDistance, "rotated": RotatedDistance}
_BATCH = 240
_FEW_ROWS = 1000  # up to here, least squares under distances that are not learned adds to accuracy
_MOST_CELLS = 1 << 19  # rows × outputs, beyond which one member for each view is enough


class View(NamedTuple):
    """One way to model the table: a distance, and how it is learned."""

    distance: str
    schedule: Schedule
    loss: Loss
    share: float  # its prior weight in the blend

    @property
    def is_fixed(self) -> bool:
        """Whether it learns only its overall scale. That cannot overfit, so it needs one member and no folds."""
        return bool(np.isinf(self.schedule.prior_strength))


class EnsemblePlan(NamedTuple):
    """Every view has one member for each fold. A member learns its distance without that fold's rows."""

    views: list[View]
    folds: list[Mask]
    layout: CellLayout


def plan_for(rows: int, target: NumberTarget | ClassTarget) -> EnsemblePlan:
    """The plan for so many distinct rows."""
    outputs = len(target.baseline)
    held = min(-(-rows // 3), max(600, min(rows // 8, _MOST_CELLS // outputs)))
    folds = [np.arange(rows) // held == fold for fold in range(3 if rows * outputs <= _MOST_CELLS else 1)]
    return EnsemblePlan(_views(rows, target), folds, CellLayout(600, 400))


def _views(rows: int, target: NumberTarget | ClassTarget) -> list[View]:
    """The views. Fewer rows get fewer steps and tighter priors; less so when rotated, as the blend can drop that."""
    losses: tuple[Loss, Loss]
    if isinstance(target, NumberTarget):
        losses, least_strength = ("squared", "log"), 0.5
    elif target.is_probit:
        losses, least_strength = ("log", "log"), 0.2
    else:
        losses, least_strength = ("squared", "squared"), 2.0
    steps = int(np.clip((rows / 125) ** 2, 16, 220) * np.clip(rows / 5000, 1, 30) ** 0.4)
    prior_strength = min((1500 / rows) ** 2, 6)
    cautious = Schedule(steps, _BATCH, max(prior_strength, least_strength), max(1, 25 / steps))
    bold = Schedule(steps, _BATCH, max(min(prior_strength, 0.7), least_strength), np.clip(50 / steps, 1, 2.5))
    views = [View("warped", cautious, losses[0], 0.5), View("rotated", bold, losses[1], 0.5)]
    if rows > _FEW_ROWS or isinstance(target, NumberTarget):
        return views
    fixed = [View(name, Schedule(12, _BATCH, np.inf, 1.7), "normal", 0.3) for name in DISTANCES]
    return [view._replace(share=0.2) for view in views] + fixed
