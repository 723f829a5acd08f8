"""The report of `weights`, for a model that measures the importance of its inputs itself."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ibk.core.arrays import Floats
from ibk.report.describe import model_title
from ibk.report.sections import Heading, Line, Section, Span, TableSection
from ibk.report.weights import weight_fields

if TYPE_CHECKING:
    from ibk.model.fit import Model

_MEANING = "Importance is the mean squared change in predictions when an input takes another row's value, as a share."


class ImportanceReport:
    """Each input's importance, which sum to 1, and the same as weights, which average 1."""

    def __init__(self, model: "Model", importances: Floats, weights: Floats) -> None:
        self._model, self._importances, self._weights = model, importances, weights

    def sections(self) -> list[Section]:
        records = sorted(self.records(), key=lambda record: -record["score"])
        most = self._importances.max() or 1
        headings = [Heading("Attribute"), Heading("Importance", "percent"), Heading("", "bar")]
        rows = [(record["attribute"], record["score"], record["score"] / most) for record in records]
        return [model_title(self._model), TableSection("", headings, rows), Line([Span(_MEANING, "quiet")])]

    def document(self) -> dict[str, Any]:
        return weight_fields(self._model, self.records())

    def records(self) -> list[Mapping[str, Any]]:
        columns = zip(self._model.train.schema.inputs, self._importances, self._weights, strict=True)
        return [{"attribute": each.name, "score": share, "weight": weight} for each, share, weight in columns]
