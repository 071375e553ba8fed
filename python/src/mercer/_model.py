"""A fitted model, and the main job on a DataFrame."""

import functools
import html
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercer import _columns, _options
from mercer._native import Call, Column
from mercer._options import Options


class Prediction(NamedTuple):
    """One target's predictions. All but the values are empty if the model has no intervals."""

    value: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    status: NDArray[np.uint8]


def predictions(call: Call, targets: int) -> list[Prediction]:
    buffers: list[NDArray[Any]] = call.buffers()
    return [
        Prediction(buffers[i].view(float), buffers[i + 1].view(float), buffers[i + 2].view(float), buffers[i + 3])
        for i in range(0, 4 * targets, 4)
    ]


@functools.cache
def _categories(*names: str) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(names))


@dataclass(frozen=True)
class Report:
    """A page that loads nothing else. A notebook shows it."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # The frame keeps the page's style and the notebook's apart.
        return f'<iframe srcdoc="{html.escape(self.html)}" style="width:100%;height:50em;border:0"></iframe>'


class Model:
    """A finished fit, from `fit` or `Model.load`. It never changes, and threads may share it.

    Attributes:
        summary: what `mercer fit --json` prints.
        targets: the names of the targets.
    """

    def __init__(self, call: Call) -> None:
        self._call = call
        self.summary: dict[str, Any] = call.value["summary"]
        self.targets: list[str] = [target["name"] for target in self.summary["targets"]]

    def __repr__(self) -> str:
        return str(self._call.value["text"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def to_bytes(self) -> bytes:
        """The content of the model's file."""
        return Call("marshal", self._call).file()

    @classmethod
    def from_bytes(cls, file: bytes) -> Self:
        """The inverse of `to_bytes`."""
        return cls(Call("unmarshal", files=[file]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that the command line reads, whole or not at all."""
        Call("save", self._call, options={"path": os.fspath(path)})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file from `save` or from the command line."""
        return cls.from_bytes(Path(path).read_bytes())

    def _columns(self, frame: pd.DataFrame, labelled: bool = False) -> list[Column]:
        schema = self._call.value["schema"]
        if not labelled:
            return _columns.for_model(frame, schema, self.targets)
        marks = [{"name": f"{name}_filled", "type": "flag"} for name in self.targets]
        return _columns.for_model(frame, schema | {"columns": schema["columns"] + marks}, [])

    def _run(self, op: str, frame: pd.DataFrame, state: bytes | None = None, **options: Any) -> Call:
        """Applies the model to rows. The options have Go's names."""
        columns = self._columns(frame, labelled=op in ("summarize", "report", "blanks"))
        return Call(op, self._call, columns, [state] if state else [], options)

    def _results(self, call: Call, index: pd.Index) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        for target, p in zip(self.targets, predictions(call, len(self.targets)), strict=True):
            columns[f"{target}_pred"] = p.value
            if p.status.size:
                status = pd.Categorical.from_codes(p.status.view(np.int8), dtype=_categories(*call.value["statuses"]))
                columns |= {f"{target}_low": p.low, f"{target}_high": p.high, f"{target}_status": status}
        results = pd.DataFrame(columns, index=index, copy=False)
        results.attrs["warnings"] = call.value["warnings"]
        return results

    def predict(
        self, frame: pd.DataFrame, *, continues: bool = False, level: float | None = None, threads: int | None = None
    ) -> pd.DataFrame:
        """Returns COL_pred, COL_low, COL_high and COL_status for each target, on the frame's index.

        Columns are matched by name. `continues` says that rows without times follow the training log
        directly. `attrs["warnings"]` tells of inputs that were blank or out of range.
        """
        return self._results(
            self._run("predict", frame, continues=continues, level=level, threads=threads), frame.index
        )

    def report(self, frame: pd.DataFrame) -> Report:
        """The report of `mercer fit --report`, given the log that the model was fitted on."""
        return Report(self._run("report", frame).file().decode())


def fit(frame: pd.DataFrame, target: str | Sequence[str], **options: Unpack[Options]) -> Model:
    """Learns the target columns of a log, in which NaN marks an unlabelled row.

    The time is the DatetimeIndex or the column of datetimes. Without one, row order is time.
    Columns that are not numeric are categories. The options are the flags of `mercer fit`.
    """
    go = _options.for_go(target, options)
    return Model(Call("fit", columns=_columns.for_fit(frame, options.get("time")), options=go))


def fill(frame: pd.DataFrame, target: str | Sequence[str], **options: Unpack[Options]) -> pd.DataFrame:
    """Fits as `fit` does, and returns a copy of the frame with the targets' blanks filled.

    For each target COL it adds COL_filled, COL_low, COL_high and COL_status. `attrs["summary"]` is the model's.
    What an earlier fill wrote is replaced, and a bound such as "<0.05" stays as it is.
    """
    model = fit(frame, target, **options)
    exclude = _options.names(options.get("exclude") or [])
    call = model._run("predict", frame, fromStart=True, exclude=exclude, **_options.resources(options))
    results, filled = model._results(call, frame.index), frame.copy()
    labels = {str(label): label for label in frame.columns}
    for name, marks in zip(model.targets, model._run("blanks", frame).buffers(), strict=True):
        given, predicted, blank = frame[labels[name]], results[f"{name}_pred"].to_numpy(), marks.astype(bool)
        if blank.any():
            kind = np.float64 if pd.api.types.is_numeric_dtype(given.infer_objects()) else object
            filled[labels[name]] = np.where(blank, predicted, given.to_numpy(kind, na_value=np.nan))
        if f"{name}_filled" in labels:
            filled = filled.drop(columns=[f"{name}_{c}" for c in ("filled", "low", "high", "status")], errors="ignore")
        added: dict[str, Any] = {f"{name}_filled": blank}
        added |= {c: results[c].array for c in (f"{name}_low", f"{name}_high", f"{name}_status") if c in results}
        for column, values in added.items():
            filled[_columns.unused(column, filled.columns)] = values
    filled.attrs["summary"] = model.summary
    return filled
