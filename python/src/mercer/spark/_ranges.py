"""Cuts a DataFrame into ranges of time, a partition each, in an order that the rows' content decides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.ml.feature import Bucketizer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf
from pyspark.sql import types as st

from mercer._notes import MercerError

# The key orders the rows. Beside a timestamp, the wall is what a clock showed in the session's zone.
KEY, WALL, RANGE = "_mercer_key", "_mercer_wall", "_mercer_range"
RANGE_ROWS = 1_000_000


def quoted(name: str) -> Column:
    return sf.col("`" + name.replace("`", "``") + "`")


def type_of(data: DataFrame, name: str) -> st.DataType:
    if name not in data.columns:
        raise MercerError(f"there is no column {name!r} among {data.columns}")
    return data.schema[name].dataType


def clock(data: DataFrame, name: str) -> dict[str, Column]:
    """A column of times as a key: whole microseconds, or for numbers a double. Go finds the unit of those."""
    kind, time = type_of(data, name), quoted(name)
    absent = sf.raise_error(f"mercer: column {name!r}: some rows have no time; drop them")
    if isinstance(kind, st.NumericType):
        return {KEY: sf.coalesce(sf.nanvl(time.cast("double"), sf.lit(None).cast("double")), absent)}
    if not isinstance(kind, st.TimestampType | st.TimestampNTZType | st.DateType):
        raise MercerError(f"column {name!r} has the type {kind.simpleString()}; cast it to a timestamp")
    wall = sf.timestamp_diff("MICROSECOND", sf.lit("1970-01-01").cast("timestamp_ntz"), time.cast("timestamp_ntz"))
    if isinstance(kind, st.TimestampType):
        return {KEY: sf.coalesce(sf.unix_micros(time), absent), WALL: wall}
    return {KEY: sf.coalesce(wall, absent)}


def place(data: DataFrame, count: int, order: Sequence[Column]) -> DataFrame:
    """Makes each value of RANGE one partition, sorted. A task that is run again thus sees the same rows."""
    return data.repartitionById(count, RANGE).sortWithinPartitions(*order)


@dataclass(frozen=True)
class Ranges:
    """Range i has the keys from cuts[i − 1] up to, but without, cuts[i]. Rows of one key are ordered by `ties`."""

    cuts: list[float]
    ties: list[str]

    @classmethod
    def of(cls, data: DataFrame, ties: list[str], count: int | None) -> "Ranges":
        """Ranges of about equal size. No result depends on where they are cut, so a sample may decide."""
        rows = data.count()
        if count is None:
            count = max(data.sparkSession.sparkContext.defaultParallelism, math.ceil(rows / RANGE_ROWS))
        if count < 1:
            raise MercerError("numPartitions must be positive")
        if count == 1 or rows == 0:
            return cls([], ties)
        some = data.select(KEY).sample(min(1.0, 1000 * count / rows), seed=0)
        return cls(sorted(set(some.approxQuantile(KEY, [i / count for i in range(1, count)], 0.02 / count))), ties)

    @property
    def count(self) -> int:
        return len(self.cuts) + 1

    def _numbered(self, data: DataFrame, name: str, ahead: float = 0) -> DataFrame:
        if not self.cuts:
            return data.withColumn(name, sf.lit(0))
        splits = [-math.inf, *(cut - ahead for cut in self.cuts), math.inf]
        numbered = Bucketizer(splits=splits, inputCol=KEY, outputCol=name).transform(data)
        return numbered.withColumn(name, sf.col(name).cast("int"))

    def _placed(self, data: DataFrame) -> DataFrame:
        return place(data, self.count, [quoted(name) for name in (KEY, *self.ties)])

    def split(self, data: DataFrame) -> DataFrame:
        return self._placed(self._numbered(data, RANGE))

    def lead_ins(self, data: DataFrame, history: float, openers: DataFrame | None = None) -> DataFrame:
        """For each range, the rows up to `history` before it, and those openers that are earlier still."""
        reached = "_mercer_reached"  # the last range that starts within the history after a row

        def copies(rows: DataFrame, after: str, last: Column) -> DataFrame:
            rows = self._numbered(self._numbered(rows.select(KEY, *map(quoted, self.ties)), RANGE), reached, history)
            each = sf.explode(sf.sequence(sf.col(after) + 1, last))
            return rows.where(sf.col(after) < last).withColumn(RANGE, each).drop(reached)

        rows = copies(data, RANGE, sf.col(reached))
        if openers is not None:
            rows = rows.unionByName(copies(openers, reached, sf.lit(self.count - 1)))
        return self._placed(rows)
