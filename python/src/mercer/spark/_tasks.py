"""What the executors run. Each task is a pure function of its partition, so Spark may run it again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import Broadcast, TaskContext

from mercer._model import Model
from mercer._native import Call
from mercer.spark._ranges import KEY, RANGE

# The schema of the rows that carry a range's state or sums.
FILES = f"{RANGE} int, file binary"
# The start of the name of a model's column in a frame that also has the user's.
INPUT = "_mercer_input_"


def to_frame(rows: pa.Table, names: list[str], time: str | None) -> pd.DataFrame:
    """The columns INPUT + 0, 1, … under their own names, and the key as the time if there is one."""
    frame: pd.DataFrame = rows.select([f"{INPUT}{j}" for j in range(len(names))]).rename_columns(names).to_pandas()
    if time is not None:
        frame[time] = rows[KEY].to_numpy().view("datetime64[us]")
    return frame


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
        frame, from_start = to_frame(rows, self.names, self.time), self.from_start and self.time is not None
        return model._run(op, frame, state, fromStart=from_start, threads=task.cpus() if task else None, **options)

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
            call = self._run(model, "predict", pa.Table.from_batches([batch]), state, keepState=self.time is not None)
            state = call.file() if self.time is not None else None
            results = [pa.array(values) for _, values in model._results(call, pd.RangeIndex(len(batch))).items()]
            results = [r.cast(pa.string()) if pa.types.is_dictionary(r.type) else r for r in results]
            yield pa.record_batch([*batch.select(kept).columns, *results], names=[*kept, *added])
