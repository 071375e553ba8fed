"""The scikit-learn estimator."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from mercer import _columns, _options
from mercer._model import Model, Prediction, predictions
from mercer._native import Call, Column, MercerError

Floats = NDArray[np.float64]


class MercerRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Kernel regression that tunes itself, and gives intervals.

    NaN in y marks an unlabelled row, and NaN in X a blank input. In a DataFrame, columns that are not
    numeric are categories. None leaves a parameter to mercer.

    Parameters
    ----------
    method : "auto", "ridge" or "semi"
        "auto", or "ridge" if any parameter from `kernel` to `raw` is set.
    ordered : bool
        The rows are a log: in time order, or timed by a DataFrame's DatetimeIndex or column of datetimes.
        Otherwise they are independent, and neither their order nor their repetition in place of weights matters.
    kernel : "gaussian", "laplacian", "matern32", "matern52", "linear", "polynomial" or "periodic"
    lengthscale : a number, a list to search, or a number for each of some columns by name
    lam : a number or a list to search
        The penalty λ on the mean loss. KernelRidge's alpha is nλ.
    degree, period : of the polynomial and the periodic kernel
    raw : bool
        Neither scale the inputs nor centre the target.
    limits : (low, high)
        The target's physical limits. Either may be None.
    validate, folds, level
        Whether to estimate errors and intervals, on how many folds, and the intervals' coverage (0.9).
    solver, centers
        "auto", "exact", "iterative" or "nystrom", and how many centres the last takes.
    seed, threads, max_memory, device
        For the solvers' random choices; then resources, with memory in bytes.

    Attributes
    ----------
    model_ : mercer.Model
        Print it for a summary of the fit.
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        ordered: bool = False,
        kernel: str | None = None,
        lengthscale: float | Sequence[float] | Mapping[str, float] | None = None,
        lam: float | Sequence[float] | None = None,
        degree: int | None = None,
        period: float | None = None,
        raw: bool = False,
        limits: tuple[float | None, float | None] | None = None,
        validate: bool = True,
        folds: int | None = None,
        level: float | None = None,
        solver: str | None = None,
        centers: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        max_memory: int | None = None,
        device: str | None = None,
    ) -> None:
        self.method, self.ordered = method, ordered
        self.kernel, self.lengthscale, self.lam, self.degree, self.period = kernel, lengthscale, lam, degree, period
        self.raw, self.limits, self.validate, self.folds, self.level = raw, limits, validate, folds, level
        self.solver, self.centers, self.seed = solver, centers, seed
        self.threads, self.max_memory, self.device = threads, max_memory, device

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _array(self, X: ArrayLike, reset: bool) -> Floats:
        array: Floats = validate_data(self, X, reset=reset, dtype=np.float64, order="F", ensure_all_finite="allow-nan")
        return array

    def _inputs(self, X: ArrayLike) -> list[Column]:
        """Also notes the names that the model gives X's columns."""
        if not isinstance(X, pd.DataFrame):
            X = self._array(X, reset=True)
        elif validate_data(self, X, skip_check_array=True).shape[1] == 0:
            raise MercerError("X has no columns")
        elif not self.ordered and any(dtype.kind == "M" for dtype in X.dtypes):
            raise MercerError("X has a column of times; set ordered=True, or turn it into numbers")
        numbered = [f"x{j + 1}" for j in range(self.n_features_in_)]
        self._names: list[str] | None = _options.names(getattr(self, "feature_names_in_", numbered))
        if isinstance(X, pd.DataFrame):
            return _columns.for_fit(_named(X, self._names), None if self.ordered else False)
        return list(map(_columns.numbers, self._names, X.T))

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learns y, which has one dimension or a column for each target."""
        if y is None:
            raise MercerError("MercerRegressor requires y to be passed, but the target y is None")
        inputs = self._inputs(X)
        labels = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y")
        check_consistent_length(inputs[0].arrays[0], labels)
        features = [column.header["name"] for column in inputs if column.header["type"] != "time"]
        *targets, weight = _distinct([*_target_names(y, labels), "weight"], [c.header["name"] for c in inputs])
        columns = [*inputs, *map(_columns.numbers, targets, labels.reshape(len(labels), -1).T)]
        options = self.get_params() | {"features": features, "independent": not self.ordered}
        if not options.pop("ordered") or sample_weight is not None:
            columns.append(_columns.numbers(weight, _weights(sample_weight, len(labels))))
            options["weight"] = weight
        go = _options.for_go(targets, options) | {"byContent": not self.ordered}
        self.model_, self._flat = Model(Call("fit", columns=columns, options=go)), labels.ndim == 1
        return self

    def _predict(self, X: ArrayLike, **options: Any) -> list[Prediction]:
        check_is_fitted(self)
        options |= _options.resources(vars(self))
        if isinstance(X, pd.DataFrame):
            frame = X
            if self._names is not None and X.columns.tolist() != self._names:
                frame = validate_data(self, X, reset=False, skip_check_array=True).set_axis(self._names, axis=1)
            columns = self.model_._columns(frame)
        else:
            names = self._names or self.model_.summary["features"]
            columns = list(map(_columns.numbers, names, self._array(X, reset=False).T))
        return predictions(Call("predict", self.model_._call, columns, options=options), len(self.model_.targets))

    def _shaped(self, targets: list[Floats]) -> Floats:
        return targets[0] if self._flat else np.array(targets).T

    def predict(self, X: ArrayLike, *, continues: bool = False) -> Floats:
        """`continues` says that ordered rows without times follow the training rows directly."""
        if not continues and (values := self._predict_row(X)) is not None:
            return values if self._flat else values[np.newaxis]
        return self._shaped([p.value for p in self._predict(X, continues=continues, valuesOnly=True)])

    def _predict_row(self, X: Any) -> Floats | None:
        """Answers a single row of numbers. scikit-learn's validation would take most of the time."""
        if not hasattr(self, "model_") or getattr(X, "shape", None) != (1, self.n_features_in_):
            return None
        if type(X) is pd.DataFrame and X.columns.tolist() == self._names:
            X = X.to_numpy()
        elif hasattr(self, "feature_names_in_"):
            return None
        if type(X) is not np.ndarray or X.dtype.kind not in "fiub":
            return None
        return self.model_._call.predict_row(X.astype(np.float64, copy=False), len(self.model_.targets))

    def predict_interval(
        self, X: ArrayLike, level: float | None = None, *, continues: bool = False
    ) -> tuple[Floats, Floats]:
        """Returns the low and the high ends, each shaped as `predict`'s result. The level defaults to the fit's."""
        results = self._predict(X, level=level, continues=continues)
        if results[0].low.size == 0:
            raise MercerError("the model was fitted with validate=False, and has no intervals")
        return self._shaped([p.low for p in results]), self._shaped([p.high for p in results])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² on the labelled rows, averaged over the targets."""
        predicted = self.predict(X)
        labels = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y")
        check_consistent_length(predicted, labels)
        weights, scores = _weights(sample_weight, len(labels)), []
        for truth, guess in zip(labels.reshape(len(labels), -1).T, predicted.reshape(len(labels), -1).T, strict=True):
            known = ~np.isnan(truth)
            scores.append(r2_score(truth[known], guess[known], sample_weight=weights[known]))
        return float(np.mean(scores))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that the command line reads."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a model file. The result matches a DataFrame's columns by name, and has default parameters."""
        self = cls()
        self.model_ = Model.load(path)
        self.n_features_in_ = len(self.model_.summary["features"])
        self._flat, self._names = len(self.model_.targets) == 1, None
        return self


def _named(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    return frame if frame.columns.tolist() == names else frame.set_axis(names, axis=1)


def _target_names(y: Any, labels: Floats) -> list[str]:
    if isinstance(y, pd.DataFrame):
        return _options.names(y.columns)
    if labels.ndim == 1:
        return [y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "y"]
    return [f"y{t + 1}" for t in range(labels.shape[1])]


def _distinct(wanted: list[str], taken: list[str]) -> list[str]:
    for name in wanted:
        taken = [*taken, _columns.unused(name, taken)]
    return taken[-len(wanted) :]


def _weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights: Floats = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise MercerError(f"sample_weight has the shape {weights.shape}, and there are {rows} rows")
    if not weights.any():
        raise MercerError("every sample weight is zero")
    return weights
