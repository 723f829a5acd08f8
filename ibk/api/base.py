"""What the estimators that predict a target share."""

import copy
import dataclasses
from functools import partialmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from ibk.api import inputs
from ibk.api.keywords import naming_keywords
from ibk.api.parameters import RENAMED, BaseEstimator
from ibk.core.arrays import Array, Floats
from ibk.core.dataset import Dataset
from ibk.core.prediction import Prediction
from ibk.errors import DataError, UsageError
from ibk.formats.classes import with_class_options
from ibk.model.fit import Model
from ibk.options import ClassOptions, DataOptions, ModelOptions
from ibk.options.spec import parse_groups

if TYPE_CHECKING:
    from ibk.api.results import ExplanationResult


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class Estimator(BaseEstimator):
    """The base of classifiers and regressors."""

    _model_name: ClassVar[str] = ModelOptions.model

    window: int | None = ModelOptions.window
    scoring: str | None = ModelOptions.score  # --score, since `score` is a method
    confidence: float | None = ModelOptions.confidence

    @naming_keywords(RENAMED)
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fits the model to X, of shape (rows, inputs), and y, and returns the estimator.

        X is an array or a DataFrame, or data from `ibk.load`, which brings its own y. X is not copied.
        """
        vars(self).pop("model_", None)  # frees its memory for the new one
        given = {name: value for name, value in self._changed_params().items() if name != "jobs"}
        given |= {"score": given.pop("scoring", None), "model": self._model_name}
        options, reading, class_options = parse_groups(given, ModelOptions, DataOptions, ClassOptions)
        y, sample_weight = inputs.target_and_weights(X, y, sample_weight)
        data, names = self._training_inputs(X, reading, options.weka)
        codes, classes = self._encode(*inputs.target_vector(y, data.size), None)
        data = inputs.with_target(data, inputs.target_name(y), codes, classes, sample_weight)
        self._train(with_class_options(data, class_options), options, classes)
        self._rows_seen: int = data.size
        self._record_features(names)
        return self

    @naming_keywords(RENAMED)
    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None) -> Self:
        """Adds rows. The result is that of one `fit` on all the rows so far, within the window."""
        y, sample_weight = inputs.target_and_weights(X, y, sample_weight)
        if self.__sklearn_is_fitted__():
            more = self._queries(X)
        else:
            self.fit(X, y, sample_weight)
            if classes is None:
                return self
            # No rows are left to add, only the classes that they lack.
            more, y, sample_weight = self.model_.train.take(slice(0)), np.asarray(classes)[:0], None
        train = self.model_.train
        known = getattr(self, "classes_", None)
        offered = known if known is None or classes is None else np.union1d(known, classes)
        codes, merged = self._encode(*inputs.target_vector(y, more.size), offered)
        more = inputs.with_target(more, train.schema.target.name, codes, merged, sample_weight)
        if known is not None and merged is not None:
            recoded = np.searchsorted(merged, self._model_classes)[train.codes]
            train = dataclasses.replace(train, target=recoded.astype(float))
        self._train(train.followed_by(more, self._rows_seen), self.model_.options, merged)
        self._rows_seen += more.size
        return self

    def predict(self, X: Any) -> Array:
        """The predicted number for each row of X."""
        return self._prediction(X).values

    @naming_keywords(RENAMED)
    def explain(self, row: Any) -> "ExplanationResult":
        """The reasons for one prediction. The row is a dict, a Series, a sequence, or a table of one row.

        If it names only some of the inputs, the prediction is that of a model fitted on those alone.
        """
        from ibk.api.results import ExplanationResult, one_row
        from ibk.formats.query import mentioned_only
        from ibk.inspection.explanation import explain
        from ibk.inspection.queries import on_inputs_of

        model, table = self._fitted(), inputs.as_table(one_row(row))
        schema = model.train.schema
        if inputs.has_names(table):
            schema = mentioned_only(schema, map(str, table.columns))
        query = inputs.query_inputs(table, schema, type(self).__name__)
        if query.size != 1:
            raise UsageError(f"explain takes one row, not {query.size}")
        if schema is not model.train.schema:
            model = on_inputs_of(query, model.train, model.options)
        return ExplanationResult(explain(model, query))

    def save(self, path: Any) -> None:
        """Writes a model file for `ibk predict` and `ibk explain`."""
        from ibk.model.store import save_model

        save_model(self._fitted(), path)

    def _encode(self, y: Array, known: Array, classes: Array | None) -> tuple[Floats, Array | None]:
        """y as floats, with NaN where it is not `known`, and the sorted classes, which include those given."""
        raise NotImplementedError

    def _train(self, data: Dataset, options: ModelOptions, classes: Array | None) -> None:
        with inputs.threads(self.jobs):
            self._adopt(Model(data, options), classes)

    def _adopt(self, model: Model, classes: Array | None) -> None:
        """Sets `model_` and any `classes_`. `classes` has the value of each class, in the model's own order."""
        self.model_ = model
        if classes is not None:
            self._model_classes, self._class_order = classes, np.argsort(classes, kind="stable")
            self.classes_ = classes[self._class_order]

    def _fitted(self) -> Model:
        self._check_fitted()
        return self.model_

    def _queries(self, X: Any) -> Dataset:
        """X as rows to predict, matched to the training columns."""
        schema = self._fitted().train.schema
        return inputs.query_inputs(inputs.as_table(X), schema, type(self).__name__)

    def _prediction(self, X: Any) -> Prediction:
        queries = self._queries(X)
        with inputs.threads(self.jobs):
            return self.model_.predict(queries)

    def _scored_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Array, Array, Array | None]:
        """Predicted values, actual values and weights, of the rows that have a y."""
        y, sample_weight = inputs.target_and_weights(X, y, sample_weight)
        predicted = self.predict(X)
        actual, known = inputs.target_vector(y, len(predicted))
        if not known.any():
            raise DataError("y has no values to score against")
        weights = None if sample_weight is None else inputs.weight_vector(sample_weight, len(known))[known]
        if weights is not None and not weights.any():
            raise DataError("every row with a y has a sample_weight of zero, so there is nothing to score")
        return predicted[known], actual[known], weights

    def _region(self, X: Any) -> Floats:
        """Each row's interval, or its set of classes as a row of 0 and 1."""
        if not self._fitted().options.confidence:
            raise UsageError("this needs a confidence; set one, such as confidence=0.9, and fit again")
        return cast(Floats, self._prediction(X).region)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def get_metadata_routing(self) -> Any:
        """Tells scikit-learn that `fit`, `partial_fit` and `score` take `sample_weight`, unless asked otherwise."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):  # the attribute that scikit-learn's `clone` copies
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.partial_fit, request.score):
            method.add_request(param="sample_weight", alias=True)
        return request

    def _set_request(self, method: str, **aliases: bool | str | None) -> Self:
        """Says which metadata a meta-estimator of scikit-learn should pass to a method, and under what name."""
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            getattr(request, method).add_request(param=name, alias=alias)
        vars(self)["_metadata_request"] = request
        return self

    set_fit_request = partialmethod(_set_request, "fit")
    set_partial_fit_request = partialmethod(_set_request, "partial_fit")
    set_score_request = partialmethod(_set_request, "score")
