"""One prediction with its reasons."""

from typing import TYPE_CHECKING, Any, NamedTuple

from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.formats.cells import cell_values
from ibk.inspection.outliers import OutlierScore, outlier_score
from ibk.model.fit import Model

if TYPE_CHECKING:
    from ibk.model.decider import DecisionDetails


class Explanation(NamedTuple):
    """One prediction, and all that a report needs to show how it came about."""

    model: Model
    query: Dataset  # one row, as the learner sees it
    prediction: Prediction
    details: Any  # as the learner's `explain` gives them
    outlier_score: OutlierScore
    decision: "DecisionDetails | None" = None  # if the model does more than take the learner's answer

    @property
    def predicted(self) -> Any:
        """The prediction as a label, a number or a date."""
        return cell_values(self.model.train.schema.target, self.prediction.values)[0]

    @property
    def of_learner(self) -> "Explanation":
        """This explanation with the learner's own answer as its prediction, since that is what `details` explain."""
        if self.decision is None:
            return self
        learner = self.model.learner
        return self._replace(prediction=learner.context.decision.decide(learner.estimate(self.query)))


def explain(model: Model, query: Dataset) -> Explanation:
    """Predicts a query of one row, and gathers the reasons."""
    seen = model.preprocess(query)
    reasons = model.learner.explain(seen)
    return Explanation(
        model,
        seen,
        model.predict(query),
        reasons,
        outlier_score(model.stored, model.search, seen),
        model.decider.explain(seen) if model.decider else None,
    )
