"""Kernel regression for logs with few labels. The mathematics is in the Go library that this package carries."""

from typing import TYPE_CHECKING

from mercer._diagnose import Diagnosis, diagnose
from mercer._gains import Gains
from mercer._model import Backtest, Model, Report, fill, fit
from mercer._notes import MercerError, MercerWarning
from mercer._options import Options
from mercer._parts import fit_summed
from mercer._results import Scores, Summary, TargetSummary, Tracking
from mercer._stream import Stream
from mercer._totals import totals

if TYPE_CHECKING:
    from mercer._estimator import MercerRegressor

__version__ = "0.1.0"

__all__ = [
    "Backtest",
    "Diagnosis",
    "Gains",
    "MercerError",
    "MercerRegressor",
    "MercerWarning",
    "Model",
    "Options",
    "Report",
    "Scores",
    "Stream",
    "Summary",
    "TargetSummary",
    "Tracking",
    "diagnose",
    "fill",
    "fit",
    "fit_summed",
    "totals",
]


def __getattr__(name: str) -> type:
    """Imports scikit-learn only when it is needed, which spares every Spark worker a second."""
    if name != "MercerRegressor":
        raise AttributeError(f"module 'mercer' has no attribute {name!r}")
    from mercer._estimator import MercerRegressor

    return MercerRegressor
