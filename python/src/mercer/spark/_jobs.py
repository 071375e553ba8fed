"""What the driver runs. It holds a bounded sample, a state for each range and one sum, never the log."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from mercer import _columns, _parts
from mercer._frames import Rows
from mercer._model import Model
from mercer._native import Call
from mercer._notes import MercerError
from mercer.spark import _tasks
from mercer.spark._ranges import KEY, RANGE, Ranges, clock, place, quoted, type_of
from mercer.spark._tasks import FILES, INPUT, Reader

FAN_IN = 8
_PLACE = "_mercer_place"


def _inputs(data: DataFrame, names: list[str]) -> dict[str, Column]:
    """The columns in their own types, with NaN as null."""
    columns = {}
    for j, name in enumerate(names):
        kind, column = type_of(data, name), quoted(name)
        if isinstance(kind, st.FloatType | st.DoubleType):
            column = sf.nanvl(column, sf.lit(None).cast(kind))
        elif not isinstance(kind, st.NumericType | st.BooleanType | st.StringType | st.DayTimeIntervalType):
            raise MercerError(
                f"column {name!r} has the type {kind.simpleString()}; give numbers or strings, a column each"
            )
        columns[f"{INPUT}{j}"] = column
    return columns


def fit(
    data: DataFrame, target: str, time: str | None, options: Mapping[str, Any], sample_rows: int, partitions: int | None
) -> Model:
    names = [target, *options["features"], *(options[role] for role in ("group", "weight") if options.get(role))]
    if len({*names, time}) <= len(names):
        raise MercerError("a column has two roles; give it one")
    inputs = _inputs(data, names)
    # Independent rows are ordered by a hash, short enough to be exact as a double.
    inputs |= clock(data, time) if time else {KEY: sf.shiftright(sf.xxhash64(*inputs.values()), 12)}
    rows = data.select(*(column.alias(name) for name, column in inputs.items()))
    options = {**options, "time": time or False, "independent": options.get("independent") or time is None}
    ranges = Ranges.of(rows, _ties(inputs), partitions)
    rows = ranges.split(rows).withColumn(_PLACE, sf.monotonically_increasing_id()).persist()
    try:
        sizes = {index: size for index, size in rows.groupBy(RANGE).count().collect()}
        sample = _tasks.to_rows(_sample(rows, sizes, sample_rows), names, time, options)
        template = _parts.fit_template(sample, target, options)
        reader = _reader(template, names, time, ranges, rows)
        parts = rows.drop(_PLACE).mapInArrow(functools.partial(reader.reduce, "summarize"), FILES)
        model = _parts.solve(add_up(parts, ranges.count), options, sample)
    finally:
        rows.unpersist()
    if model.summary["rows"] != sum(sizes.values()):
        raise MercerError(
            "the rows changed between passes; cache or checkpoint a DataFrame that is random or being written"
        )
    return model


def _ties(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name != KEY]


def _sample(rows: DataFrame, sizes: dict[int, int], sample_rows: int) -> pa.Table:
    firsts = [0, *itertools.accumulate(sizes.get(index, 0) for index in range(max(sizes, default=0)))]
    # The low 33 bits of Spark's id count the rows of a partition.
    rank = sf.lit(firsts)[sf.col(RANGE)] + sf.col(_PLACE).bitwiseAND(2**33 - 1)
    run = sf.floor(rank / _parts.run_length(sample_rows))
    labelled = rows.where(sf.col(f"{INPUT}0").isNotNull()).select(run).distinct().toArrow()[0].to_pylist()
    sample = rows.where(run.isin(_parts.choose_runs(labelled))).toArrow()
    return sample.sort_by(_PLACE)


def _reader(
    model: Model, names: list[str], time: str | None, ranges: Ranges, rows: DataFrame, openers: DataFrame | None = None
) -> Reader:
    """Sends out the model, and the state at the start of each range. Without openers, memory starts empty."""
    context = rows.sparkSession.sparkContext
    reader = Reader(context.broadcast(model.to_bytes()), names, time, from_start=openers is None)
    if time is None or ranges.count == 1:
        return reader
    lead_ins = ranges.lead_ins(rows, model._call.roles["history"] / _unit(model, time, rows), openers)
    states = lead_ins.mapInArrow(functools.partial(reader.reduce, "advance"), FILES).collect()
    return dataclasses.replace(reader, states=context.broadcast({index: bytes(file) for index, file in states}))


def _unit(model: Model, time: str, rows: DataFrame) -> float:
    """The nanoseconds in one unit of the key. For numbers, it follows from how the model reads a few."""
    if not isinstance(rows.schema[KEY].dataType, st.DoubleType):
        return 1000
    low, high = rows.agg(sf.min(KEY), sf.max(KEY)).collect()[0]
    if low == high or model.summary["time"] is None:
        return 1
    keys = np.linspace(low, high, 8)
    times = Call("order", model._call, Rows([_columns.numbers([time], keys)])).buffers()[-1].view(np.int64)
    steps = np.diff(times)
    if len(times) < len(keys) or not np.allclose(steps, steps.mean(), rtol=0.01):
        raise MercerError(f"the numbers of column {time!r} do not count the time evenly; cast it to a timestamp")
    return float(steps.sum() / (high - low))


def add_up(parts: DataFrame, count: int) -> bytes:
    """A tree of additions, each of neighbours in their order, so that a fit repeats to the bit."""
    while count > 1:
        count = math.ceil(count / FAN_IN)
        parts = parts.withColumns({KEY: sf.col(RANGE), RANGE: sf.floor(sf.col(RANGE) / FAN_IN).cast("int")})
        parts = place(parts, count, [sf.col(KEY)]).mapInArrow(_tasks.add, FILES)
    return bytes(parts.collect()[0]["file"])


def transform(data: DataFrame, model: Model, time: str | None, prediction: str, partitions: int | None) -> DataFrame:
    group = model.summary.get("group")
    names = [*model.summary["features"], *([group] if group else [])]
    added = [st.StructField(prediction, st.DoubleType())]
    if model.summary.get("level"):
        added += [st.StructField(f"{prediction}_{end}", st.DoubleType()) for end in ("low", "high")]
        added.append(st.StructField(f"{prediction}_status", st.StringType()))
    if taken := [field.name for field in added if field.name in data.columns]:
        raise MercerError(f"the columns {taken} already exist; set another predictionCol")
    inputs = _inputs(data, names) | (clock(data, time) if time else {})
    rows, ranges, openers = data.withColumns(inputs), Ranges([], []), None
    if time:
        time = model.summary["time"] or time  # by which Go knows its unit
        ranges = Ranges.of(rows, _ties(inputs), partitions)
        # Each series' first row decides, for every range, whether the model's own memory is resumed.
        series = rows.groupBy(*([quoted(group)] if group else []))
        openers = series.agg(sf.min(sf.struct(KEY, *ranges.ties)).alias("row")).select("row.*").dropna(subset=KEY)
    reader = _reader(model, names, time, ranges, rows, openers)
    predict = functools.partial(reader.predict, data.columns, [field.name for field in added])
    return (ranges.split(rows) if time else rows).mapInArrow(predict, st.StructType([*data.schema, *added]))
