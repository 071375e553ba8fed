"""A user's frame on its way to Go, and results on their way back in a frame of the same kind."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercer import _columns
from mercer._columns import Block
from mercer._notes import MercerError


class AnyFrame(Protocol):
    """A pandas or polars DataFrame, or an Arrow Table."""

    @property
    def shape(self) -> tuple[int, int]: ...


FrameT = TypeVar("FrameT", bound=AnyFrame)


# Making a Series costs as much as copying thousands of numbers, so those of a wide, short frame are taken at once.
_LEAST_WIDE, _MOST_SHORT = 16, 20_000


class Table(NamedTuple):
    """What Go has computed, in time order."""

    rows: NDArray[np.int64] | None  # where each row stands in the frame; None if they are rows of their own
    columns: dict[str, Any]
    dropped: list[str]  # the frame's columns that these replace


class Frame(ABC):
    """Only the edges differ between libraries: each gives its columns as pandas Series, and takes arrays back."""

    native: Any
    names: list[str]  # of the columns, which Go is given them by

    @staticmethod
    def of(native: Any) -> "Frame":
        if isinstance(native, pd.DataFrame):
            return _Pandas(native)
        if not is_frame(native):
            raise TypeError(
                f"expected a pandas or polars DataFrame or an Arrow Table, not {type(native).__name__};"
                " collect a lazy frame first, and give arrays to MercerRegressor"
            )
        return _Narwhals(native)

    def __len__(self) -> int:
        return len(self.native)

    @abstractmethod
    def columns(self) -> list[Block]:
        """In their order."""

    def index(self) -> dict[str, pd.Index]:
        """The levels that count as columns."""
        return {}

    def label(self, position: int) -> Hashable:
        """What the user would look a row up by."""
        return position

    @abstractmethod
    def series(self, name: str) -> pd.Series | None:
        """The column of a name, if there is one."""

    @abstractmethod
    def _zones(self) -> list[Any]:
        """Those of its datetimes."""

    @abstractmethod
    def _new(self, columns: dict[str, Any], beside: bool) -> Any: ...

    @abstractmethod
    def _replaced(self, columns: dict[str, Any], dropped: list[str]) -> Any: ...

    def _placed(self, table: Table) -> dict[str, Any]:
        """The columns in the frame's order and zone. A row that has no time has no results."""
        if table.rows is None:
            zone = next(filter(None, self._zones()), "UTC")
            return {
                name: c.tz_convert(zone) if isinstance(c, pd.DatetimeIndex) else c for name, c in table.columns.items()
            }
        if len(table.rows) == len(self) and (np.diff(table.rows) > 0).all():
            return dict(table.columns)
        sources = np.full(len(self), -1)
        sources[table.rows] = np.arange(len(table.rows))
        return {
            name: pd.api.extensions.take(c, sources, allow_fill=True, fill_value=False if c.dtype == bool else None)
            for name, c in table.columns.items()
        }

    def beside(self, table: Table, **attrs: Any) -> Any:
        """A frame of the results alone: row for row, unless they have rows of their own. Only pandas has attrs."""
        return _noted(self._new(self._placed(table), table.rows is not None), attrs)

    def filled(self, table: Table, targets: list[str], joined: bool, **attrs: Any) -> Any:
        """A copy with the results added, and the targets' blanks filled. If joined, they also take the labels."""
        if table.rows is None:
            return self.beside(table, **attrs)
        columns = self._placed(table)
        for name in targets:
            if (given := self.series(name)) is None:
                continue
            changed = ~np.isnan(columns[name]) if joined else columns[f"{name}_filled"]
            if changed.any():
                columns[name] = _overlaid(given, columns[name], changed)
            else:
                del columns[name]
        return _noted(self._replaced(columns, table.dropped), attrs)


def is_frame(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) or (
        not isinstance(value, np.ndarray) and nw.dependencies.is_into_dataframe(value)
    )


def _noted(frame: Any, attrs: Mapping[str, Any]) -> Any:
    if isinstance(frame, pd.DataFrame):
        frame.attrs.update(attrs)
    return frame


def _overlaid(given: pd.Series, new: NDArray[np.float64], changed: NDArray[np.bool_]) -> Any:
    """Floats keep their type, other numbers become floats, and words such as "<0.05" stay among the numbers."""
    values: Any = given.array.copy()
    if given.dtype.kind != "f":
        values = given.astype(object).to_numpy(na_value=np.nan, copy=True)
        if not any(isinstance(value, str) for value in values):
            values = values.astype(np.float64)
    values[changed] = new[changed]
    return values


class _Pandas(Frame):
    def __init__(self, native: pd.DataFrame) -> None:
        self.native = native
        self.names = [str(label) for label in native.columns.tolist()]

    def columns(self) -> list[Block]:
        frame = self.native
        if len(self.names) < _LEAST_WIDE or len(frame) > _MOST_SHORT:
            return [_columns.encode(name, values) for name, (_, values) in zip(self.names, frame.items(), strict=True)]
        plain = frame.dtypes.to_numpy() == np.dtype(np.float64)
        if plain.all():
            return [_columns.numbers(self.names, frame.to_numpy().T)]
        floats = iter(np.ascontiguousarray(frame.iloc[:, plain].to_numpy().T))
        return [
            _columns.numbers([name], next(floats)) if plain[j] else _columns.encode(name, frame.iloc[:, j])
            for j, name in enumerate(self.names)
        ]

    def index(self) -> dict[str, pd.Index]:
        """Those that have a name of their own, as in a file, and those that hold times."""
        levels: dict[str, pd.Index] = {}
        for k, name in enumerate(self.native.index.names):
            level = self.native.index.get_level_values(k)
            if name is not None and str(name) not in [*self.names, *levels]:
                levels[str(name)] = level
            elif name is None and (_columns.holds_times(level) or level.dtype.kind == "m"):
                levels[_columns.unused("time", [*self.names, *levels])] = level
        return levels

    def label(self, position: int) -> Hashable:
        label = self.native.index[position : position + 1].tolist()[0]
        return f"({', '.join(map(str, label))})" if isinstance(label, tuple) else label

    def series(self, name: str) -> pd.Series | None:
        return self.native.iloc[:, self.names.index(name)] if name in self.names else None

    def _zones(self) -> list[Any]:
        dtypes = [*(level.dtype for level in self.index().values()), *self.native.dtypes]
        return [getattr(dtype, "tz", None) for dtype in dtypes]

    def _new(self, columns: dict[str, Any], beside: bool) -> pd.DataFrame:
        return pd.DataFrame(columns, index=self.native.index if beside else None, copy=False)

    def _replaced(self, columns: dict[str, Any], dropped: list[str]) -> pd.DataFrame:
        labels = dict(zip(self.names, self.native.columns, strict=True))
        frame: pd.DataFrame = self.native.drop(columns=[labels[name] for name in dropped])
        for name, values in columns.items():
            frame[labels.get(name, name)] = values
        return frame


class _Narwhals(Frame):
    """polars and Arrow."""

    def __init__(self, native: Any) -> None:
        self.native = native
        try:
            self.frame = nw.from_native(native, eager_only=True)
        except nw.exceptions.DuplicateError:
            raise MercerError("two columns have the same name") from None
        self.names = self.frame.columns

    def columns(self) -> list[Block]:
        return [_columns.encode(n, _in_pandas(c)) for n, c in zip(self.names, self.frame.iter_columns(), strict=True)]

    def series(self, name: str) -> pd.Series | None:
        return _in_pandas(self.frame[name]) if name in self.names else None

    def _column(self, name: str, values: Any) -> nw.Series[Any]:
        backend = self.frame.implementation
        if isinstance(values, pd.Categorical):
            levels = nw.new_series(name, [None, *values.categories], nw.String, backend=backend)
            return levels[values.codes.astype(np.int64) + 1]
        if isinstance(values, pd.DatetimeIndex):
            instants = self._column(name, values.tz_convert(None).to_numpy())
            return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(str(values.tz))
        if values.dtype == object:
            return nw.new_series(name, [None if pd.isna(v) else str(v) for v in values], nw.String, backend=backend)
        column = nw.Series.from_numpy(name, np.asarray(values), backend=backend)
        return column.fill_nan(None) if column.dtype.is_float() else column

    def _zones(self) -> list[Any]:
        return [dtype.time_zone for dtype in self.frame.schema.values() if isinstance(dtype, nw.Datetime)]

    def _new(self, columns: dict[str, Any], beside: bool) -> Any:
        return nw.from_dict({name: self._column(name, values) for name, values in columns.items()}).to_native()

    def _replaced(self, columns: dict[str, Any], dropped: list[str]) -> Any:
        added = [self._column(name, values) for name, values in columns.items()]
        return self.frame.drop(dropped).with_columns(added).to_native()


def _in_pandas(column: nw.Series[Any]) -> pd.Series:
    """Goes through NumPy, since polars' own way needs pyarrow."""
    dtype = column.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        return pd.Series(pd.DatetimeIndex(column.to_numpy()).tz_localize("UTC").tz_convert(dtype.time_zone))
    is_integer = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)  # which NumPy lacks
    if is_integer and column.null_count():
        return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy()))
    if dtype.is_float() or is_integer or dtype in (nw.Datetime, nw.Date, nw.Duration):
        return pd.Series(column.to_numpy(), copy=False)
    if dtype in (nw.Categorical, nw.Enum):
        return pd.Series(column.cast(nw.String).to_numpy(), dtype="category")
    return pd.Series(column.to_numpy() if dtype in (nw.String, nw.Boolean) else column.to_list(), dtype=object)


class Rows:
    """What a request reads: a frame and any labels as blocks, and Go's options for reading and joining them."""

    def __init__(self, blocks: list[Block], frame: Frame | None = None, **how: Any) -> None:
        self.blocks = blocks
        self.how = how
        self.labels: list[Block] = []
        self._frame = frame  # None for an array
        self._labels_frame: Frame | None = None
        self._positions: NDArray[np.int64] | None = None  # in the frame, if these are only some of its rows

    def __len__(self) -> int:
        return self.blocks[0].arrays[0].shape[-1] if self.blocks else 0

    def names(self) -> list[str]:
        return [name for block in self.blocks for name in block.names]

    def join(self, labels: Frame) -> None:
        self.labels = blocks_of(labels)
        self._labels_frame = labels

    def take(self, positions: NDArray[np.int64]) -> "Rows":
        """Some of the rows, which messages still name as the whole frame does."""
        some = Rows([block.take(positions) for block in self.blocks], self._frame, **self.how)
        some._positions = positions
        return some

    def reword(self, message: str) -> str:
        """Go counts rows from 1. This adds what the user would look one up by."""
        return _PLACE.sub(self._place, message)

    def _place(self, match: re.Match[str]) -> str:
        if match["sample"]:
            return f"row {match['sample']} of the labels, index {_label(self._labels_frame, int(match['sample']) - 1)}"
        if not match["row"]:
            return match[0]
        position = int(match["row"]) - 1
        if self._positions is not None and position < len(self._positions):
            position = int(self._positions[position])
        return f"row {position + 1}, index {_label(self._frame, position)}"


# How Go names a row of the frame and one of the labels. A user's text, which is in quotation marks, names neither.
_PLACE = re.compile(r'"(?:[^"\\]|\\.)*"|\brow (?P<row>\d+)\b|\blabels:(?P<sample>\d+)\b')


def _label(frame: Frame | None, position: int) -> Hashable:
    return frame.label(position) if frame is not None and 0 <= position < len(frame) else position


def blocks_of(frame: Frame) -> list[Block]:
    """The index, then the columns."""
    if len(frame) == 0:
        raise MercerError("the frame has no rows")
    levels = [_columns.encode(name, level) for name, level in frame.index().items()]
    # A table needs a column to have a length, and Go then says what the frame lacks.
    return levels + frame.columns() or [_columns.numbers([""], np.zeros(len(frame)))]
