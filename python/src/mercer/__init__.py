"""Kernel regression for logs with few labels. The mathematics is in the Go library that this package carries."""

from typing import TYPE_CHECKING

from mercer._model import Model, Report, fill, fit
from mercer._native import MercerError
from mercer._parts import fit_summed

if TYPE_CHECKING:
    from mercer._estimator import MercerRegressor

__all__ = ["MercerError", "MercerRegressor", "Model", "Report", "fill", "fit", "fit_summed"]


def __getattr__(name: str) -> type:
    """Imports scikit-learn only when it is needed, which spares every Spark worker a second."""
    if name != "MercerRegressor":
        raise AttributeError(f"module 'mercer' has no attribute {name!r}")
    from mercer._estimator import MercerRegressor

    return MercerRegressor
