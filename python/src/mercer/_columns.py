"""Columns as the buffers that Go reads and writes. What they mean is for Go to find, as it does for a file."""

import datetime
import functools
import itertools
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# The largest whole number that a float64 is sure to hold. Larger ones go as their digits.
_LARGEST_EXACT = 2**53


class Block(NamedTuple):
    """A column, or several of float64. The storages are those of the bridge's columns.go."""

    names: list[str]
    storage: str
    arrays: list[NDArray[Any]]
    levels: Sequence[str] = ()

    def take(self, rows: NDArray[np.int64]) -> "Block":
        arrays = [array.take(rows, axis=-1) for array in self.arrays]
        return numbers(self.names, arrays[0]) if self.storage == "rows" else self._replace(arrays=arrays)


def unused(name: str, taken: Collection[Hashable]) -> str:
    """The name, with a number at its end if it is taken."""
    numbered = (f"{name}_{i}" for i in itertools.count(2))
    return next(c for c in itertools.chain([name], numbered) if c not in taken)


def _contiguous(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def numbers(names: list[str], columns: ArrayLike) -> Block:
    """Takes an array that has a row for each name, and does not copy one of float64 in either order."""
    array = np.asarray(columns, np.float64)
    if array.flags.f_contiguous and array.flags.aligned and not array.flags.c_contiguous:
        return Block(names, "rows", [array])
    return Block(names, "float64", [_contiguous(array)])


def times(name: str, instants: NDArray[Any], walls: NDArray[Any] | None = None) -> Block:
    """Takes datetime64[ns]. Walls are what the clock showed, for times that have a zone."""
    clocks = [instants] if walls is None else [instants, walls]
    return Block([name], "time" if walls is None else "instant", [_contiguous(c.view(np.int64)) for c in clocks])


def holds_times(values: pd.Series | pd.Index) -> bool:
    if values.dtype == object:
        return pd.api.types.infer_dtype(values) in ("date", "datetime", "period")
    return values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype)


def encode(name: str, values: pd.Series | pd.Index) -> Block:
    if values.dtype == np.float64:
        return numbers([name], values.to_numpy())
    values = values.infer_objects() if values.dtype == object else values
    kind = values.dtype.kind
    if isinstance(values.dtype, pd.PeriodDtype):
        return _datetimes(name, pd.PeriodIndex(values).to_timestamp())
    if kind == "M" or (values.dtype == object and pd.api.types.infer_dtype(values) == "date"):
        return _datetimes(name, values)
    if kind == "m":
        return numbers([name], pd.TimedeltaIndex(values).total_seconds())._replace(storage="duration")
    if kind == "f" and getattr(values.dtype, "itemsize", None) == np.float32().itemsize:
        return Block([name], "float32", [_contiguous(values.to_numpy(np.float32, na_value=np.nan))])
    if kind in "fiu":
        floats = values.to_numpy(np.float64, na_value=np.nan)
        if kind == "f" or not (np.abs(floats) >= _LARGEST_EXACT).any():
            return numbers([name], floats)
    return _words(name, values)


def _datetimes(name: str, values: pd.Series | pd.Index) -> Block:
    try:
        index = pd.DatetimeIndex(values).as_unit("ns")
    except ValueError:  # years beyond nanoseconds, or dates among zoned times: Go says what becomes of them
        return _words(name, values)
    if index.tz is None:
        return times(name, index.to_numpy())
    return times(name, index.tz_convert(None).to_numpy(), index.tz_localize(None).to_numpy())


def _words(name: str, values: pd.Series | pd.Index) -> Block:
    levels: Any
    if isinstance(array := values.array, pd.Categorical):
        codes, levels = array.codes, array.categories
    else:
        try:
            codes, levels = values.factorize()
        except (TypeError, NotImplementedError):  # lists and the like, which can be neither hashed nor used
            codes, levels = values.astype(object).map(str).factorize()
    storage = "category" if _is_category(values.dtype) else "words"
    return Block([name], storage, [codes.astype(np.int32)], [_spell(level) for level in levels.tolist()])


def _is_category(dtype: Any) -> bool:
    """Arrow's dictionaries are told by their name, so that pyarrow need not be there."""
    return isinstance(dtype, pd.CategoricalDtype) or dtype.name.startswith("dictionary<")


def _spell(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


@functools.lru_cache(maxsize=8)
def _categories(*levels: str) -> pd.CategoricalDtype:
    """Making one takes longer than a small prediction."""
    return pd.CategoricalDtype(list(levels))


def decode(block: Mapping[str, Any], buffer: NDArray[np.uint8]) -> Any:
    """A column of a reply, as an array that pandas can hold."""
    match block["storage"]:
        case "time":
            return buffer.view("datetime64[ns]")
        case "instant":
            return pd.DatetimeIndex(buffer.view("datetime64[ns]"), tz="UTC")
        case "duration":
            return pd.to_timedelta(buffer.view(np.float64), unit="s").to_numpy()
        case "flag":
            return buffer.view(bool)
        case "category":
            return pd.Categorical.from_codes(
                buffer.view(np.int32), dtype=_categories(*block.get("levels", [])), validate=False
            )
    return buffer.view(np.float64)
