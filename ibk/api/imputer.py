"""`KNNImputer`."""

import dataclasses
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ibk.api import inputs
from ibk.api.keywords import naming_keywords
from ibk.api.neighbours import NeighbourEstimator
from ibk.api.parameters import RENAMED
from ibk.core.arrays import Array, Floats, Ints, nearest_places
from ibk.core.dataset import Dataset
from ibk.errors import UsageError, quoted
from ibk.model.imputer import Imputer
from ibk.options.neighbours import TOLERANT_GAPS, ImputeOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(eq=False, repr=False)
class KNNImputer(NeighbourEstimator):
    """Fills each gap with the mean or the vote of the k nearest training rows that have a value in its column.

    A DataFrame comes back as a DataFrame, and anything else as an array. Columns that are no inputs stay as they are.
    """

    k: int = ImputeOptions.k
    _: dataclasses.KW_ONLY
    weighting: str = ImputeOptions.weighting
    gaps: str = TOLERANT_GAPS

    @naming_keywords(RENAMED)
    def fit(self, X: Any, y: Any = None) -> Self:
        """Stores the rows of X, which is not copied, and returns the estimator."""
        filling = ImputeOptions.parse({"k": self.k, "weighting": self.weighting})
        rows, table = self._fit_model(X, y), inputs.as_table(X)
        self._imputer = Imputer(self.model_, filling.k, filling.weighting)
        self._imputer.review_unfilled()
        # For each input that is not plain numbers: its distinct values, ascending, and a cell that holds each.
        self._cells: dict[int, tuple[Floats, Array]] = {}
        if not _is_plain(table, rows):
            frame = inputs.named_frame(table)
            for column, place in _places(table, rows).items():
                attribute = rows.schema.inputs[column]
                if attribute.kind in ("nominal", "ordinal") or frame.dtypes.iloc[place].kind not in "fiu":
                    values, firsts = np.unique(rows.inputs[:, column], return_index=True)
                    known = ~np.isnan(values)
                    self._cells[column] = values[known], frame.iloc[firsts[known], place].to_numpy(object)
        return self

    def transform(self, X: Any) -> Any:
        """A copy of X with its gaps filled."""
        self._check_fitted()
        table = inputs.as_table(X)
        queries = self._queries(table)
        with inputs.threads(self.jobs):
            filled = self._imputer.filled(queries)
        as_frame = inputs.is_frame(table) or self._output_kind() == "pandas"
        if _is_plain(table, queries) and not as_frame:
            return filled
        frame = inputs.named_frame(table).copy()
        is_new = np.isnan(queries.inputs) & ~np.isnan(filled)
        for column, place in _places(table, queries).items():
            if len(rows := np.flatnonzero(is_new[:, column])):
                values: Array = filled[rows, column]
                if column in self._cells:
                    known, cells = self._cells[column]
                    values = cells[nearest_places(known, values)]
                frame.isetitem(place, _with_values(frame.iloc[:, place], rows, values))
        if not as_frame:
            return frame.to_numpy()
        return frame.set_axis(
            table.columns if inputs.is_frame(table) else self.get_feature_names_out(), axis=1
        )

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """A copy of X with its gaps filled from its own rows."""
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns, which are those that came in."""
        self._check_fitted()
        numbered = [f"x{place}" for place in range(self.n_features_in_)]
        return np.array(
            getattr(self, "feature_names_in_", numbered) if input_features is None else input_features, object
        )

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", an array comes back as a DataFrame too. Pipelines of scikit-learn call this."""
        if transform not in (None, "default", "pandas"):
            raise UsageError(f"transform takes default or pandas, not {quoted(str(transform))}")
        if transform:
            self._sklearn_output_config = {"transform": transform}  # the attribute that `clone` copies
        return self

    def _output_kind(self) -> str:
        return getattr(self, "_sklearn_output_config", {}).get("transform", "default")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        return dataclasses.replace(super().__sklearn_tags__(), transformer_tags=TransformerTags())


def _is_plain(table: Any, rows: Dataset) -> bool:
    """Whether the table is an array of just the numbers that the rows hold."""
    is_numbers = not inputs.is_frame(table) and table.dtype.kind in "fiu" and table.shape == rows.inputs.shape
    return is_numbers and all(attribute.kind == "numeric" for attribute in rows.schema.inputs)


def _places(table: Any, rows: Dataset) -> dict[int, int]:
    """For each input's index, its position among the table's columns. The parts of a column of lists have none."""
    from ibk.formats.columns.matching import match_columns

    sheet, titles = inputs.as_sheet(table), list(map(str, inputs.named_frame(table[:1]).columns))
    shared = set(titles).intersection(column.title for column in sheet.columns)
    whole = [column for column in sheet.columns if column.title in shared]
    places = dict(zip(whole, (place for place, title in enumerate(titles) if title in shared), strict=True))
    found = match_columns(sheet, rows.schema)
    columns = (found[attribute.column_names[0]] for attribute in rows.schema.inputs)
    return {index: places[column] for index, column in enumerate(columns) if column in places}


def _with_values(series: "pd.Series[Any]", rows: Ints, values: Array) -> Any:
    """The series' cells with these values at these positions, in its own type if that can hold them."""
    import pandas as pd

    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.cat.add_categories(pd.Index(values).unique().difference(series.cat.categories))
    elif values.dtype.kind == "f" and series.dtype.kind in "iu":
        series = series.astype("Float64")
    elif values.dtype.kind == "f" and series.dtype.kind == "f":
        values = pd.Series(values).astype(series.dtype).to_numpy()
    cells = series.array.copy()
    try:
        cells[rows] = values
    except (TypeError, ValueError):  # as when new rows have no value at all in a column of text
        cells = series.astype(object).array.copy()
        cells[rows] = values
    return cells
