"""The rules of a fit by parts, which Spark and its twin on one machine share."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from mercer import _notes, _options
from mercer._frames import AnyFrame, Frame, Rows
from mercer._model import Model
from mercer._native import Call
from mercer._notes import MercerError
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


def fit_template(sample: Rows, target: str, options: Mapping[str, Any]) -> Model:
    """The model that fixes the scaling, kernels, centres and view weights, and states the errors."""
    if options.get("solver") not in (None, "nystrom"):
        raise MercerError("a fit by parts always uses the solver nystrom")
    if options.get("labels") is not None or options.get("pivot"):
        raise MercerError("a fit by parts takes neither `labels` nor `pivot`; make the log one wide table first")
    centers = CENTERS if options.get("centers") is None else options["centers"]
    go = _options.for_fit(target, {**options, "solver": "nystrom", "centers": centers})
    return Model(Call("fit", None, sample, go, routine=None))


def solve(part: bytes, options: Mapping[str, Any], sample: Rows) -> Model:
    """The notes are those of the template too, which name rows of its sample."""
    return Model(Call("solve", None, sample, _options.resources(options), [part], _notes.ROUTINE_IN_A_FIT))


def fit_summed(frame: AnyFrame, target: str, *, sample_rows: int = SAMPLE_ROWS, **options: Unpack[Options]) -> Model:
    """Fits on one machine the model that `mercer.spark` fits on many.

    It tunes on a sample of the log, sums the normal equations over every row and solves them once.
    """
    given = Frame.of(frame)
    rows, labels = _options.rows(given, {**options, "pivot": False}, fitting=True), given.series(target)
    if labels is None:
        raise MercerError(f"`target`: there is no column {target!r}")
    order = Call("order", None, rows, _options.for_fit(target, options)).buffers()[0].view(np.int64)
    runs = np.arange(len(order)) // run_length(sample_rows)
    chosen = choose_runs(np.unique(runs[labels.notna().to_numpy()[order]]).tolist())
    sample = rows.take(order[np.isin(runs, chosen)])
    part = Call("summarize", fit_template(sample, target, options)._call, rows, _options.resources(options))
    return solve(part.file(), options, sample)
