"""The command line's flags as keywords, and their translation into Go's options."""

import datetime
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from mercer import _columns
from mercer._frames import AnyFrame, Frame, Rows, blocks_of
from mercer._notes import MercerError

Method = Literal["auto", "ridge", "semi"]
Kernel = Literal["gaussian", "laplacian", "matern32", "matern52", "linear", "polynomial", "periodic", "circle"]
Solver = Literal["auto", "exact", "iterative", "nystrom"]
Device = Literal["auto", "cpu", "cuda"]
Duration = datetime.timedelta | str
Limits = tuple[float | None, float | None]
Spec = Limits | Mapping[str, Limits]


class Resources(TypedDict, total=False):
    threads: int | None
    max_memory: int | None
    device: Device | None


class Reading(Resources, total=False):
    """How a frame is read. Ordinary ones need none of this."""

    time: str | Sequence[str] | Literal[False] | None
    pivot: Sequence[str] | Literal[False] | None
    missing: float | str | Sequence[float | str] | Mapping[str, float | str] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None


class Labelled(Reading, total=False):
    """Lab values in a second frame, and how they are joined."""

    labels: AnyFrame | None
    label_time: str | Sequence[str] | None
    label_delay: Duration | None
    label_span: Duration | None
    label_tolerance: Duration | None


class PredictOptions(Reading, total=False):
    spec: Spec | None
    continues: bool
    level: float | None


class ScoreOptions(Labelled, total=False):
    per: Duration | int | None
    continues: bool
    level: float | None


class StreamOptions(Resources, total=False):
    spec: Spec | None
    continues: bool
    level: float | None


class TrackOptions(Labelled, total=False):
    spec: Spec | None
    continues: bool
    level: float | None
    turnaround: Duration | int | None
    exclude: Sequence[str] | None


class UpdateOptions(Labelled, total=False):
    exclude: Sequence[str] | None


class Options(Labelled, total=False):
    """Each is the flag of the same name, but for lam (--lambda), limits (--range) and validate."""

    features: Sequence[str] | None
    ignore: Sequence[str] | None
    group: str | None
    weight: str | None
    exclude: Sequence[str] | None
    limits: Limits | None
    detection_limit: float | None
    turnaround: Duration | int | None
    independent: bool
    method: Method | None
    kernel: Kernel | None
    lengthscale: float | Sequence[float] | Mapping[str, float] | None
    lam: float | Sequence[float] | None
    degree: int | None
    period: float | None
    smoothness: float | None
    capacity: float | None
    mixing: str | None
    raw: bool
    folds: int | None
    validate: bool
    level: float | None
    solver: Solver | None
    centers: int | None
    seed: int


class FillOptions(Options, total=False):
    spec: Spec | None


class TotalOptions(Options, total=False):
    per: Duration | int
    times: str | None
    regular: bool


# Go finds any other option by its keyword without the underscores.
_RENAMED = {"centers": "centres", "mixing": "mixingText"}
_READING = Labelled.__annotations__.keys() - Resources.__annotations__.keys()


def names(value: Any) -> list[str]:
    return [str(name) for name in ([value] if np.isscalar(value) else value)]


def resources(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("_", ""): options.get(name) for name in Resources.__annotations__}


def for_go(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """Those of an operation, which the TypedDict lists, but for the ones that `rows` takes."""
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(f"unknown options {unknown}; choose from {list(known.__annotations__)}")
    given = {name: value for name, value in options.items() if value is not None and name not in _READING}
    for name in given.keys() & {"smoothness", "capacity", "folds", "level", "centers", "degree", "period"}:
        if given[name] == 0:  # which Go would take for the default
            raise MercerError(f"`{name}` must be positive")
    go = {_RENAMED.get(name, name.replace("_", "")): value for name, value in given.items()}
    go |= {name: names(go[name]) for name in ("features", "ignore", "exclude") if name in go}
    if "spec" in go:
        go["spec"] = _spec(go["spec"])
    if "turnaround" in go:
        in_rows = isinstance(go["turnaround"], int | np.integer)
        go["turnaround"] = {"rows": go["turnaround"]} if in_rows else {"duration": nanoseconds(go, "turnaround")}
    if isinstance(go.get("per"), datetime.timedelta):
        go["per"] = f"{nanoseconds(go, 'per')}ns"
    return go | {name: str(go[name]) for name in ("group", "weight", "per", "times") if name in go}


def _spec(spec: Any) -> list[dict[str, Any]]:
    """An infinite limit is none."""
    pairs = spec if isinstance(spec, Mapping) else {"": spec}
    if any(np.shape(pair) != (2,) for pair in pairs.values()):
        raise MercerError("`spec` must be (low, high), or a dict with such a pair for each target")
    return [
        {"target": str(target), "low": None if low == -np.inf else low, "high": None if high == np.inf else high}
        for target, (low, high) in pairs.items()
    ]


def for_fit(target: Any, options: Mapping[str, Any], known: type = Options) -> dict[str, Any]:
    go = for_go(options, known)
    go |= {"targets": names(target), "noValidate": not go.pop("validate", True), "kernel": _kernel(go)}
    if isinstance(go.get("lengthscale"), Mapping):
        go["columnLengthscales"] = dict(go.pop("lengthscale"))
    for name, grid in ("lengthscale", "lengthscales"), ("lam", "lambdas"):
        if name in go:
            go[grid] = np.asarray(go.pop(name), float).ravel()
            if go[grid].size == 0:
                raise MercerError(f"`{name}` is empty; give a number or a list to search")
    if "limits" in go:
        low, high = go.pop("limits")
        most = sys.float_info.max  # JSON has no infinity
        go["range"] = np.clip([-most if low is None else low, most if high is None else high], -most, most)
    return go


def _kernel(go: dict[str, Any]) -> dict[str, Any]:
    kind = go.get("kernel", "")
    if not isinstance(kind, str):
        raise MercerError("`kernel` must be a kernel's name")
    return {"kind": kind, "degree": go.pop("degree", None), "period": go.pop("period", None)}


def rows(frame: Frame, options: Mapping[str, Any], fitting: bool = False) -> Rows:
    """The frame with the options that say how it is read and joined. A model knows its own time."""
    blocks, time = blocks_of(frame), options.get("time")
    if time is None and fitting:
        time = _time_in_index(frame, blocks)
    reading = {
        "time": _columns_or_none(time),
        "pivot": _columns_or_none(options.get("pivot")),
        "missing": _codes(options.get("missing")),
        "dateOrder": options.get("date_order"),
    }
    joining = {name: nanoseconds(options, f"label_{name}") for name in ("delay", "span", "tolerance")}
    found = Rows(
        blocks, frame, reading=reading, joining=joining | {"time": _columns_or_none(options.get("label_time"))}
    )
    if options.get("labels") is not None:
        found.join(Frame.of(options["labels"]))
    elif stray := [name for name, value in options.items() if name.startswith("label_") and value is not None]:
        raise MercerError(f"`{stray[0]}` applies only with `labels`")
    return found


def _time_in_index(frame: Frame, blocks: list[_columns.Block]) -> str | None:
    """An index of datetimes is the time, also where Go would prefer a column to it or pass it over for its blanks."""
    timed = [block for block in blocks if block.storage in ("time", "instant")]
    if not timed or timed[0].names[0] in frame.names:
        return None
    is_doubtful = len(timed) > 1 or np.isnat(timed[0].arrays[0].view("datetime64[ns]")).any()
    return timed[0].names[0] if is_doubtful else None


def _columns_or_none(value: Any) -> list[str] | None:
    """False is Go's "none", which turns a search off."""
    if value is None:
        return None
    return ["none"] if value is False else names(value)


def _codes(missing: Any) -> list[str] | None:
    if isinstance(missing, Mapping):
        return [f"{column}={code}" for column, codes in missing.items() for code in names(codes)]
    return None if missing is None else names(missing)


def nanoseconds(options: Mapping[str, Any], name: str) -> int | None:
    """A duration for Go. A bare number is refused, since pandas would take it for nanoseconds."""
    value = options.get(name)
    if value is None:
        return None
    has_unit = isinstance(value, datetime.timedelta | np.timedelta64) or str(value)[-1:].isalpha() or ":" in str(value)
    try:
        if has_unit and pd.notna(duration := pd.Timedelta(value)):
            return duration.value
    except ValueError:
        pass
    raise MercerError(f'`{name}`: {value!r} is no duration; give a timedelta, or a string such as "90min"')
