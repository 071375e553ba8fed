"""What the executors run. Each task is a pure function of its partition, so Spark may run it again."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import Broadcast, TaskContext

from mercer import _columns, _options
from mercer._frames import Frame, Rows
from mercer._model import Model
from mercer._native import Call
from mercer.spark._ranges import KEY, RANGE, WALL

# The schema of the rows that carry a range's state or sums.
FILES = f"{RANGE} int, file binary"
# The start of the name of a model's column in a frame that also has the user's.
INPUT = "_mercer_input_"


def to_rows(rows: pa.Table, names: list[str], time: str | None, options: Mapping[str, Any]) -> Rows:
    """The columns INPUT + 0, 1, … under their own names, and the key as the time if there is one."""
    inputs = rows.select([f"{INPUT}{j}" for j in range(len(names))]).rename_columns(names)
    found = _options.rows(Frame.of(inputs), {**options, "pivot": False})
    if time is None:
        return found
    if pa.types.is_floating(rows[KEY].type):
        found.blocks.append(_columns.numbers([time], rows[KEY].to_numpy()))
    else:
        clocks = (rows[name].to_numpy().view("datetime64[us]") for name in (KEY, WALL) if name in rows.column_names)
        found.blocks.append(_columns.times(time, *(pd.DatetimeIndex(c).as_unit("ns").to_numpy() for c in clocks)))
    return found


def _file(index: int, file: bytes) -> pa.RecordBatch:
    return pa.record_batch({RANGE: pa.array([index], pa.int32()), "file": pa.array([file], pa.binary())})


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.Table]]:
    """A partition's range and rows, unless it is empty."""
    if held := [batch for batch in batches if batch.num_rows]:
        yield held[0][RANGE][0].as_py(), pa.Table.from_batches(held)


def add(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for index, rows in _gathered(batches):
        yield _file(index, Call("add", files=rows["file"].to_pylist()).file())


@dataclass(frozen=True)
class Reader:
    """A model with the columns that it reads, and the state at the start of each range that has one."""

    model: "Broadcast[bytes]"
    names: list[str]
    time: str | None
    from_start: bool  # where there is no state, the memory is empty and not the model's
    states: "Broadcast[dict[int, bytes]] | None" = None

    def _state(self, index: int) -> bytes | None:
        return self.states.value.get(index) if self.states else None

    def _run(self, model: Model, op: str, rows: pa.Table, state: bytes | None, **options: Any) -> Call:
        task = TaskContext.get()
        options |= {"fromStart": self.from_start and self.time is not None, "threads": task.cpus() if task else None}
        found = to_rows(rows, self.names, self.time, {})
        return Call(op, model._call, found, options, [state] if state else [], routine=None)

    def reduce(self, op: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Turns a range's rows into a file: a state for "advance", and sums for "summarize"."""
        for index, rows in _gathered(batches):
            yield _file(index, self._run(Model.from_bytes(self.model.value), op, rows, self._state(index)).file())

    def predict(self, kept: list[str], added: list[str], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Holds a batch at a time, and hands the state from each to the next."""
        model, state = Model.from_bytes(self.model.value), None
        for batch in filter(len, batches):
            if state is None and self.states:
                state = self._state(batch[RANGE][0].as_py())
            rows = pa.Table.from_batches([batch])
            call = self._run(model, "predict", rows, state, keepState=self.time is not None)
            state = call.file() if self.time is not None else None
            results = Frame.of(rows.select([0])).beside(call.table())
            yield from pa.table([*rows.select(kept).columns, *results.columns], names=[*kept, *added]).to_batches()
