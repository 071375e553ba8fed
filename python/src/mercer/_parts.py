"""The rules of a fit by parts, which Spark and its twin on one machine share."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from mercer import _columns, _options
from mercer._model import Model, fit
from mercer._native import Call, MercerError
from mercer._options import Options

SAMPLE_ROWS = 48_000
CENTERS = 512
RUNS = 16


def run_length(sample_rows: int) -> int:
    """The log is counted off, in time order, into runs of this many rows. A sample is some of those."""
    if sample_rows < RUNS:
        raise MercerError(f"the sample needs at least {RUNS} rows")
    return sample_rows // RUNS


def choose_runs(labelled: Sequence[int]) -> list[int]:
    """Spreads the sample evenly over the runs that have a label, from the first to the last."""
    if len(labelled) == 0:
        raise MercerError("no row has a label")
    places = np.linspace(0, len(labelled) - 1, min(RUNS, len(labelled))).round().astype(int)
    return [int(run) for run in np.sort(labelled)[places]]


def fit_template(sample: pd.DataFrame, target: str, options: Mapping[str, Any]) -> Model:
    """The model that fixes the scaling, kernels, centres and view weights, and states the errors."""
    if options.get("solver") not in (None, "nystrom"):
        raise MercerError("a fit by parts always uses the solver nystrom")
    centers = CENTERS if options.get("centers") is None else options["centers"]
    complete: dict[str, Any] = {**options, "solver": "nystrom", "centers": centers}
    return fit(sample, target, **complete)


def solve(part: bytes, options: Mapping[str, Any]) -> Model:
    return Model(Call("solve", files=[part], options=_options.resources(options)))


def fit_summed(
    frame: pd.DataFrame, target: str, *, sample_rows: int = SAMPLE_ROWS, **options: Unpack[Options]
) -> Model:
    """Fits on one machine the model that `mercer.spark` fits on many.

    It tunes on a sample of the log, sums the normal equations over every row and solves them once.
    """
    clock = _columns.for_fit(frame, options.get("time"))[0]
    timed = clock.header["type"] == "time"
    order = np.argsort(clock.arrays[0], kind="stable") if timed else np.arange(len(frame))
    if target not in frame:
        raise MercerError(f"`target`: there is no column {target!r}")
    runs = np.arange(len(frame)) // run_length(sample_rows)
    chosen = choose_runs(np.unique(runs[frame[target].notna().to_numpy()[order]]).tolist())
    template = fit_template(frame.iloc[order[np.isin(runs, chosen)]], target, options)
    return solve(template._run("summarize", frame, **_options.resources(options)).file(), options)
