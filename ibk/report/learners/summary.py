"""What a report shows of a fitted model, beyond its settings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ibk.options import ModelOptions
from ibk.options.registry import imported
from ibk.report.sections import Section

if TYPE_CHECKING:
    from ibk.model.fit import Model


class ModelSummary:
    """The extra parts of a report on a model. This base class adds none, and a learner overrides those it has."""

    shows_whole_model = False  # whether `classify` should fit a model on all rows, for `model_sections`

    def model_sections(self, model: "Model", brief: bool = False) -> Sequence[Section]:
        """The fitted model, for people."""
        return []

    def model_document(self, model: "Model") -> Mapping[str, Any]:
        """The fitted model, for JSON."""
        return {}

    def choice_sections(self, fitted_params: Sequence[Mapping[str, Any]]) -> Sequence[Section]:
        """What fitting chose, in one model or in those of all folds."""
        return []


def model_summary(options: ModelOptions) -> ModelSummary:
    """The summary of the learner that `--model` names."""
    return imported(options.entry.summary)() if options.entry.summary else ModelSummary()
