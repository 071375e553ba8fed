"""The command line's flags as keywords, and their translation into Go's options."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from mercer._native import MercerError


class Options(TypedDict, total=False):
    """Each is the flag of the same name, but for lam (--lambda), limits (--range) and validate."""

    features: Sequence[str] | None
    ignore: Sequence[str] | None
    time: str | bool | None
    group: str | None
    weight: str | None
    exclude: Sequence[str] | None
    limits: tuple[float | None, float | None] | None
    detection_limit: float | None
    independent: bool
    method: str | None
    kernel: str | None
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
    solver: str | None
    centers: int | None
    seed: int
    threads: int | None
    max_memory: int | None
    device: str | None


_RENAMED = {
    "centers": "centres",
    "detection_limit": "detectionLimit",
    "max_memory": "maxMemory",
    "mixing": "mixingText",
}


def names(value: Any) -> list[str]:
    return [str(name) for name in ([value] if np.isscalar(value) else value)]


def resources(options: Mapping[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): options.get(name) for name in ("threads", "max_memory", "device")}


def for_go(target: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"unknown options {unknown}; choose from {list(Options.__annotations__)}")
    go = {_RENAMED.get(name, name): value for name, value in options.items() if value is not None and name != "time"}
    for name in "smoothness", "capacity", "folds", "level", "centers", "degree", "period":
        if options.get(name) == 0:  # which Go would take for the default
            raise MercerError(f"`{name}` must be positive")
    go |= {name: names(go[name]) for name in ("features", "ignore", "exclude") if name in go}
    go |= {name: str(go[name]) for name in ("group", "weight") if name in go}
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
