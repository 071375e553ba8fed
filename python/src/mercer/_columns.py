"""Pandas and NumPy data as columns for Go. Contiguous float64 columns are not copied."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercer._native import Column, MercerError

# Nanoseconds in each unit in which a model's log may have counted its time.
_UNITS = {"milliseconds": 10**6, "seconds": 10**9, "minutes": 60 * 10**9, "hours": 3600 * 10**9, "days": 86400 * 10**9}

# A column of a frame. An array holds float64.
_Values = pd.Series | NDArray[np.float64]


def unused(name: str, taken: Collection[Hashable]) -> str:
    """The name, with a number at its end if it is taken."""
    return next(c for c in [name, *(f"{name}_{i}" for i in range(2, len(taken) + 2))] if c not in taken)


def numbers(name: str, values: ArrayLike) -> Column:
    array = np.ascontiguousarray(values, np.float64)
    return Column({"name": name, "type": "number"}, [array if array.flags.aligned else array.copy()])


def _category(name: str, values: _Values) -> Column:
    codes, levels = pd.factorize(values)
    # As in a file, words that hardly repeat are free text, which is no input unless it is named as one.
    free = not isinstance(values.dtype, pd.CategoricalDtype) and len(levels) > max(12, np.sum(codes >= 0) / 2)
    header = {"name": name, "type": "text" if free else "category", "levels": [str(level) for level in levels]}
    return Column(header, [codes.astype(np.int32)])


def _times(name: str, values: pd.Series | pd.Index, unit: str = "seconds") -> Column:
    if values.hasnans:
        raise MercerError(f"column {name!r}: some rows have no time; drop them")
    if pd.api.types.is_numeric_dtype(values):
        if np.abs(values.to_numpy()).max() >= 2**63 / _UNITS[unit]:
            raise MercerError(f"column {name!r}: the numbers are too large for {unit}; convert them to datetimes")
        whole, part = np.divmod(values.to_numpy(), 1)
        clocks = [whole.astype(np.int64) * _UNITS[unit] + np.rint(part * _UNITS[unit]).astype(np.int64)]
    else:
        try:  # other spellings leave the order of day and month to a guess
            parsed = values if values.dtype.kind == "M" else pd.to_datetime(values, format="ISO8601")
            index = pd.DatetimeIndex(parsed).as_unit("ns")
        except (ValueError, TypeError):
            raise MercerError(f"column {name!r} holds no times; convert it with pandas.to_datetime") from None
        zones = [index] if index.tz is None else [index.tz_convert(None), index.tz_localize(None)]
        clocks = [np.ascontiguousarray(zone.to_numpy()).view(np.int64) for zone in zones]
    return Column({"name": name, "type": "time", "zoned": len(clocks) > 1}, [*clocks])


def _values(name: str, values: _Values) -> Column:
    if isinstance(values, np.ndarray):
        return numbers(name, values)
    if values.dtype == np.float64:
        return numbers(name, values.to_numpy())
    values = values.infer_objects() if values.dtype == object else values
    if pd.api.types.is_complex_dtype(values):
        raise MercerError(f"column {name!r} is complex")
    if pd.api.types.is_timedelta64_dtype(values):
        values = values.dt.total_seconds()
    if pd.api.types.is_numeric_dtype(values) or values.isna().all():
        return numbers(name, values.to_numpy(np.float64, na_value=np.nan))
    return _category(name, values)


def _split(frame: pd.DataFrame) -> list[_Values]:
    """Making a Series costs as much as copying thousands of numbers, so a wide, short frame's are taken at once."""
    if frame.shape[1] < 16 or len(frame) > 20_000:
        return [values for _, values in frame.items()]
    plain = np.array([dtype == np.float64 for dtype in frame.dtypes])
    block = iter(np.ascontiguousarray((frame if plain.all() else frame.iloc[:, plain]).to_numpy().T))
    return [next(block) if is_plain else frame.iloc[:, j] for j, is_plain in enumerate(plain)]


def _by_name(frame: pd.DataFrame) -> dict[str, _Values]:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a pandas DataFrame, not {type(frame).__name__}; MercerRegressor takes arrays")
    named = dict(zip(map(str, frame.columns.tolist()), _split(frame), strict=True))
    if len(named) < frame.shape[1]:
        raise MercerError("two columns have the same name")
    if len(frame) == 0:
        raise MercerError("the frame has no rows")
    return named


def _take_time(frame: pd.DataFrame, named: dict[str, _Values], time: str | None, unit: str) -> list[Column]:
    """Removes the time from the named columns: the one so named, or a DatetimeIndex, or the only one of datetimes."""
    if time in named:
        return [_times(time, pd.Series(named.pop(time)), unit)]
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    if isinstance(index, pd.DatetimeIndex) or (time is not None and time == index.name):
        return [_times(unused(time or str(index.name or "time"), named), index, unit)]
    found = [name for name, values in named.items() if values.dtype.kind == "M"]
    if len(found) > 1:
        raise MercerError(f"the columns {found} all hold times; choose one with `time`")
    return [_times(name, pd.Series(named.pop(name))) for name in found]


def for_fit(frame: pd.DataFrame, time: Hashable = None) -> list[Column]:
    """Every column. A time of False reads the rows without one."""
    named = _by_name(frame)
    if time is not None and time is not False and str(time) not in [*named, frame.index.name]:
        raise MercerError(f"`time`: there is no column {time!r}")
    clock = [] if time is False else _take_time(frame, named, None if time is None else str(time), "seconds")
    return clock + [_values(name, values) for name, values in named.items()]


def for_model(frame: pd.DataFrame, schema: Mapping[str, Any], skip: list[str]) -> list[Column]:
    """The columns that a model reads, with the types and missing-value codes of its training log."""
    named, columns = _by_name(frame), []
    if parts := schema.get("time"):
        role = parts[0]["role"]
        name = parts[0]["column"] if len(parts) == 1 else None
        columns += _take_time(frame, named, name, role if role in _UNITS else "seconds")
    for known in schema["columns"]:
        name, values = known["name"], named.get(known["name"])
        if values is None or name in skip or known["type"] == "time":
            continue
        if codes := known.get("missing", []) + known.get("missing_words", []):
            values = pd.Series(values)
            values = values.mask(values.isin(codes))
        columns.append((_category if known["type"] in ("category", "text") else _values)(name, values))
    # A table needs a column to have a length, and Go then says what the model lacks.
    return columns or [numbers("", np.zeros(len(frame)))]
