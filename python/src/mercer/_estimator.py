"""The scikit-learn estimator."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeGuard, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from mercer import _columns, _notes, _options
from mercer._frames import Frame, Rows, is_frame
from mercer._model import Model
from mercer._native import Call
from mercer._notes import MercerError
from mercer._options import Device, Kernel, Method, Solver

Floats = NDArray[np.float64]


class _Estimates(NamedTuple):
    """Each has a row for each target, and is empty unless it was asked for."""

    value: Floats
    low: Floats
    high: Floats
    deviation: Floats


class MercerRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Kernel regression that tunes itself, and gives intervals.

    NaN in y marks an unlabelled row, and NaN in X a blank input. X may be a pandas, polars or Arrow frame,
    whose words are categories. None leaves a parameter to mercer.

    Parameters
    ----------
    method : "auto", "ridge" or "semi"
        "auto", or "ridge" if any parameter from `kernel` to `raw` is set.
    ordered : bool
        The rows are a log: in time order, or with a time that is found as `mercer.fit` finds it.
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
    feature_importances_ : array
        Each column's share of how far the predictions move when one column is shuffled.
    """

    def __init__(
        self,
        method: Method | None = None,
        *,
        ordered: bool = False,
        kernel: Kernel | None = None,
        lengthscale: float | Sequence[float] | Mapping[str, float] | None = None,
        lam: float | Sequence[float] | None = None,
        degree: int | None = None,
        period: float | None = None,
        raw: bool = False,
        limits: tuple[float | None, float | None] | None = None,
        validate: bool = True,
        folds: int | None = None,
        level: float | None = None,
        solver: Solver | None = None,
        centers: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        max_memory: int | None = None,
        device: Device | None = None,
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
        """scikit-learn's validation takes longer than a small fit, so it is spared where it has nothing to say."""
        if _is_plain(X) and X.ndim == 2 and not hasattr(self, "feature_names_in_") and not self.ordered:
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.n_features_in_:
                return X
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")

    def _inputs(self, X: Any, reset: bool) -> Rows:
        """X's columns under the names that the model gives them. A loaded model has none of its own to check."""
        frame = Frame.of(X) if is_frame(X) else None
        if frame is None:
            X = self._array(X, reset)
        elif len(frame) == 0 or X.shape[1] == 0:
            raise MercerError(f"X has no rows or no columns: its shape is {X.shape}")
        elif reset or self._names not in (None, frame.names):
            validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            numbered = (f"x{j + 1}" for j in range(self.n_features_in_))
            self._names: list[str] | None = _options.names(getattr(self, "feature_names_in_", numbered))
        if frame is None:
            return Rows([_columns.numbers(self._features(), X.T)], literal=not self.ordered)
        frame.names = self._names or frame.names
        if self.ordered or self._names is None:
            return _options.rows(frame, {"pivot": False}, fitting=reset)
        blocks = frame.columns()
        if any(block.storage in ("time", "instant") for block in blocks):
            raise MercerError("X has a column of times; set ordered=True, or turn it into numbers")
        literal = all(block.storage in ("float64", "rows", "float32") for block in blocks)
        return Rows(blocks, frame, literal=literal, reading=dict.fromkeys(("time", "pivot", "missing"), ("none",)))

    def _features(self) -> list[str]:
        return self._names or self.model_.summary["features"]

    def _add_labels(
        self, rows: Rows, labels: Floats, roles: Mapping[str, Any], sample_weight: ArrayLike | None
    ) -> None:
        _check_length(rows, labels, "y")
        columns = labels.reshape(len(labels), -1).T
        if len(columns) != len(roles["targets"]):
            raise MercerError(f"y has {len(columns)} columns, and the model was fitted on {len(roles['targets'])}")
        rows.blocks.append(_columns.numbers(roles["targets"], columns))
        if roles["weight"]:  # which must come last
            rows.blocks.append(_columns.numbers([roles["weight"]], _weights(sample_weight, len(labels))))
        elif sample_weight is not None:
            raise MercerError("the model was fitted without sample_weight, so later rows can have none")

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | str | None = None
    ) -> Self:
        """Learns y, which has one dimension or a column for each target.

        `groups` marks separate series, such as units or sites. It is the name of a column of X, or a value for
        each row. Values must then be given to the other methods too.
        """
        rows, labels = self._inputs(X, reset=True), _labels(y)
        *targets, weight, group = _distinct([*_target_names(y, labels), "weight", "group"], rows.names())
        roles = {
            "weight": weight if not self.ordered or sample_weight is not None else None,
            "group": groups if groups is None or isinstance(groups, str) else group,
        }
        _add_groups(rows, roles["group"], groups)
        self._add_labels(rows, labels, roles | {"targets": targets}, sample_weight)
        options = {name: getattr(self, name) for name in _PARAMETERS} | roles | {"independent": not self.ordered}
        go = _options.for_fit(targets, options) | {"allInputs": self._names, "byContent": not self.ordered}
        self.model_ = Model(Call("fit", None, rows, go, routine=_notes.ROUTINE_IN_A_FIT))
        self._flat = labels.ndim == 1
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | str | None = None
    ) -> Self:
        """Also learns from these rows, as `mercer update` does. The first call is `fit`, and settles the scaling."""
        if not hasattr(self, "model_"):
            return self.fit(X, y, sample_weight, groups)
        rows, roles = self._later_inputs(X, groups), self.model_._call.roles
        self._add_labels(rows, _labels(y), roles, sample_weight)
        go = _options.resources(vars(self)) | {"byContent": bool(roles["independent"] and roles["weight"])}
        self.model_ = Model(Call("update", self.model_._call, rows, go, routine=_notes.ROUTINE_IN_A_FIT))
        return self

    def _later_inputs(self, X: ArrayLike, groups: ArrayLike | str | None) -> Rows:
        check_is_fitted(self)
        rows = self._inputs(X, reset=False)
        _add_groups(rows, self.model_._call.roles["group"], groups)
        return rows

    def _estimate(self, X: ArrayLike, groups: ArrayLike | None, **options: Any) -> _Estimates:
        rows = self._later_inputs(X, groups)
        call = Call("estimate", self.model_._call, rows, options | _options.resources(vars(self)))
        targets = len(self.model_._call.roles["targets"])
        found = _Estimates(*(buffer.view(np.float64).reshape(targets, -1) for buffer in call.buffers()))
        if found.value.shape[1] < len(rows):
            raise MercerError("some rows of X have no time; drop them")
        if not options.get("valuesOnly") and found.low.size == 0:
            raise MercerError("the model was fitted with validate=False, and has no intervals or deviations")
        return found

    def _shaped(self, targets: Floats) -> Floats:
        return targets[0] if self._flat else targets.T

    @overload
    def predict(
        self,
        X: ArrayLike,
        return_std: Literal[False] = False,
        *,
        groups: ArrayLike | None = None,
        continues: bool = False,
    ) -> Floats: ...

    @overload
    def predict(
        self, X: ArrayLike, return_std: Literal[True], *, groups: ArrayLike | None = None, continues: bool = False
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self, X: ArrayLike, return_std: bool = False, *, groups: ArrayLike | None = None, continues: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """`return_std` adds the standard deviation of each prediction's error, the labels' noise included.

        `continues` says that ordered rows without times follow the training rows directly.
        """
        if not (return_std or continues) and groups is None and (values := self._predict_row(X)) is not None:
            return values if self._flat else values[np.newaxis]
        found = self._estimate(X, groups, continues=continues, valuesOnly=not return_std, deviations=bool(return_std))
        return (self._shaped(found.value), self._shaped(found.deviation)) if return_std else self._shaped(found.value)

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
        return self.model_._call.predict_row(X.astype(np.float64, copy=False))

    def predict_interval(
        self, X: ArrayLike, level: float | None = None, *, groups: ArrayLike | None = None, continues: bool = False
    ) -> tuple[Floats, Floats]:
        """Returns the low and the high ends, each shaped as `predict`'s result. The level defaults to the fit's."""
        found = self._estimate(X, groups, level=level, continues=continues)
        return self._shaped(found.low), self._shaped(found.high)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> float:
        """R² on the labelled rows, averaged over the targets."""
        predicted, labels = self.predict(X, groups=groups), _labels(y)
        check_consistent_length(predicted, labels)
        weights, scores = _weights(sample_weight, len(labels)), []
        for truth, guess in zip(labels.reshape(len(labels), -1).T, predicted.reshape(len(labels), -1).T, strict=True):
            known = ~np.isnan(truth)
            scores.append(r2_score(truth[known], guess[known], sample_weight=weights[known]))
        return float(np.mean(scores))

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        targets = self.model_.summary["targets"]
        shares = [{each["name"]: each["importance"] for each in target.get("inputs", [])} for target in targets]
        if not any(shares):
            raise AttributeError("the model has no feature_importances_; fit it with validate=True")
        return np.mean([[share.get(name, 0.0) for name in self._features()] for share in shares], axis=0)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that the command line reads."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a model file. The result matches columns by name, and has default parameters but for `ordered`."""
        model = Model.load(path)
        self = cls(ordered=not model._call.roles["independent"])
        self.model_ = model
        self.n_features_in_ = len(self.model_.summary["features"])
        self._flat, self._names = len(self.model_.targets) == 1, None
        return self


_PARAMETERS = MercerRegressor().get_params().keys() - {"ordered"}


def _is_plain(values: Any) -> TypeGuard[Floats]:
    return type(values) is np.ndarray and values.dtype == np.float64 and values.size > 0


def _labels(y: ArrayLike | None) -> Floats:
    if y is None:
        raise MercerError("MercerRegressor requires y to be passed, but the target y is None")
    if _is_plain(y) and y.ndim in (1, 2) and not np.isinf(y).any():
        return y
    return check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y")


def _check_length(rows: Rows, values: Any, name: str) -> None:
    if len(values) != len(rows):
        raise MercerError(f"inconsistent numbers of samples: X has {len(rows)} rows, and {name} has {len(values)}")


def _add_groups(rows: Rows, name: str | None, groups: Any) -> None:
    """The name is that of the model's column."""
    if groups is None or isinstance(groups, str):
        if name and name not in rows.names():
            raise MercerError(f"X has no column {name!r} of groups; pass `groups`, with a value for each row")
    elif not name:
        raise MercerError("the model was fitted without `groups`")
    elif name not in rows.names():
        _check_length(rows, groups, "groups")
        rows.blocks.append(_columns.encode(name, pd.Series(np.asarray(groups))))


def _target_names(y: Any, labels: Floats) -> list[str]:
    if is_frame(y):
        return Frame.of(y).names
    if labels.ndim == 1:
        name = getattr(y, "name", None)
        return [name if isinstance(name, str) and name else "y"]
    return [f"y{t + 1}" for t in range(labels.shape[1])]


def _distinct(wanted: list[str], taken: list[str]) -> list[str]:
    names, known = [], set(taken)
    for name in wanted:
        names.append(_columns.unused(name, known))
        known.add(names[-1])
    return names


def _weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights: Floats = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise MercerError(f"sample_weight has the shape {weights.shape}, and there are {rows} rows")
    if not weights.any():
        raise MercerError("every sample weight is zero")
    return weights
