"""A fitted model, and the main jobs on a frame."""

import functools
import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, Unpack

from mercer import _notes, _options
from mercer._frames import AnyFrame, Frame, FrameT
from mercer._gains import Gains
from mercer._native import Call
from mercer._options import (
    FillOptions,
    Labelled,
    Options,
    PredictOptions,
    Resources,
    ScoreOptions,
    StreamOptions,
    TrackOptions,
    UpdateOptions,
)
from mercer._results import Scores, Summary, Tracking
from mercer._stream import Stream


@dataclass(frozen=True)
class Report:
    """A page that loads nothing else. A notebook shows it."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # The frame keeps the page's style and the notebook's apart.
        return f'<iframe srcdoc="{html.escape(self.html)}" style="width:100%;height:50em;border:0"></iframe>'


@dataclass(frozen=True, repr=False)
class Backtest(Report):
    """Prints as `mercer track` does, and shows in a notebook as the page of its `--report`.

    Attributes:
        summary: what `mercer track --json` prints.
        model: what `--save` writes, with all that has been learned.
    """

    summary: Tracking
    model: "Model" = field(compare=False)
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


class Model:
    """A finished fit, from `fit` or `Model.load`. It never changes, and threads may share it."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def __getstate__(self) -> dict[str, bytes]:
        return {"_file": vars(self).get("_file") or self.to_bytes()}

    @functools.cached_property
    def _call(self) -> Call:
        """An unpickled model opens when it is first used. An error while unpickling would kill a pool's worker."""
        return Call("unmarshal", files=[vars(self)["_file"]])

    @functools.cached_property
    def _description(self) -> dict[str, Any]:
        return Call("describe", self._call).value

    @property
    def summary(self) -> Summary:
        """What `mercer fit --json` prints."""
        return self._description["summary"]

    @property
    def targets(self) -> list[str]:
        """The names of the targets."""
        return list(self._call.roles["targets"])

    def __repr__(self) -> str:
        return str(self._description["text"])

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

    def predict(self, frame: FrameT, **options: Unpack[PredictOptions]) -> FrameT:
        """Returns COL_pred, COL_low, COL_high and COL_status for each target, row for row.

        Columns are matched by name. `continues` says that rows without times follow the training log directly.
        `spec=(low, high)` adds COL_p_outside, the chance that the true value is outside those limits.
        """
        given = Frame.of(frame)
        call = Call("predict", self._call, _options.rows(given, options), _options.for_go(options, PredictOptions))
        return given.beside(call.table(), warnings=call.warnings)

    def score(self, frame: AnyFrame, **options: Unpack[ScoreOptions]) -> Scores:
        """Compares the predictions with the labels, as `mercer score --json` does."""
        rows = _options.rows(Frame.of(frame), options)
        return Call("score", self._call, rows, _options.for_go(options, ScoreOptions)).value

    def track(self, frame: FrameT, **options: Unpack[TrackOptions]) -> FrameT:
        """Returns what `predict` does, and learns from each label once it is known: a `turnaround` after its row.

        That is a duration or a number of rows, and by default the fit's. In pandas, `attrs["summary"]` has the errors.
        """
        given = Frame.of(frame)
        call = Call("track", self._call, _options.rows(given, options), _options.for_go(options, TrackOptions))
        return given.beside(call.table(), summary=call.value["summary"])

    def backtest(self, frame: AnyFrame, **options: Unpack[TrackOptions]) -> Backtest:
        """Runs as `track` does, and returns the errors, the report and the model that has learned."""
        go = _options.for_go(options, TrackOptions) | {"report": True}
        call = Call("track", self._call, _options.rows(Frame.of(frame), options), go)
        return Backtest(call.file().decode(), call.value["summary"], type(self)(call), call.value["text"])

    def stream(self, **options: Unpack[StreamOptions]) -> Stream:
        """Starts live use: a stream predicts rows as they come, and learns from each lab value when it arrives."""
        return Stream(Call("stream", self._call, options=_options.for_go(options, StreamOptions)), type(self))

    def explain(self, step: Mapping[str, float | str] | None = None, **options: Unpack[Resources]) -> Gains:
        """Each input's gain, dead time and time constant, and the nearest linear formula.

        `step` asks for the response to a change, such as {"steam": "+5%"} or {"reflux": -0.2}.
        """
        steps = [f"{name}={change}" for name, change in (step or {}).items()]
        call = Call("explain", self._call, options=_options.for_go(options, Resources) | {"step": steps})
        return Gains(call.value["gains"], call.value["text"])

    def update(self, frame: AnyFrame, **options: Unpack[UpdateOptions]) -> Self:
        """Returns a model that has also learned from rows that follow its log, or from labels for earlier rows."""
        rows, go = _options.rows(Frame.of(frame), options), _options.for_go(options, UpdateOptions)
        return type(self)(Call("update", self._call, rows, go, routine=_notes.ROUTINE_IN_A_FIT))

    def report(self, frame: AnyFrame, **options: Unpack[Labelled]) -> Report:
        """The report of `mercer fit --report`, given the log that the model was fitted on."""
        rows = _options.rows(Frame.of(frame), options)
        return Report(Call("report", self._call, rows, _options.for_go(options, Labelled)).file().decode())


def fitting(op: str, frame: Frame, target: str | Sequence[str], options: Any, known: type = Options) -> Call:
    """An operation that starts with a fit, and takes its options."""
    go = _options.for_fit(target, options, known)
    return Call(op, None, _options.rows(frame, options, fitting=True), go, routine=_notes.ROUTINE_IN_A_FIT)


def fit(frame: AnyFrame, target: str | Sequence[str], **options: Unpack[Options]) -> Model:
    """Learns the target columns of a log, in which NaN or null marks an unlabelled row.

    The frame is read as a file would be, and the options are the flags of `mercer fit`.
    """
    return Model(fitting("fit", Frame.of(frame), target, options))


def fill(frame: FrameT, target: str | Sequence[str], **options: Unpack[FillOptions]) -> FrameT:
    """Fits as `fit` does, and returns a copy of the frame with the targets' blanks filled.

    For each target COL it adds COL_filled, COL_low, COL_high and COL_status. In pandas, `attrs["summary"]` is
    the model's. What an earlier fill wrote is replaced, and a bound such as "<0.05" stays as it is.
    """
    given = Frame.of(frame)
    call = fitting("fill", given, target, options, FillOptions)
    model = Model(call)
    return given.filled(call.table(), model.targets, options.get("labels") is not None, summary=model.summary)
