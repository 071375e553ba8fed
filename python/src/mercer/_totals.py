"""Means and sums by period."""

import datetime
from collections.abc import Sequence
from typing import Any, Unpack

import pandas as pd

from mercer._frames import Frame, FrameT
from mercer._model import Model, fitting
from mercer._options import Options, TotalOptions


def totals(
    frame: FrameT,
    target: str | Sequence[str],
    per: str | int | datetime.timedelta,
    *,
    times: str | None = None,
    regular: bool = False,
    **options: Unpack[Options],
) -> FrameT:
    """Fits as `fill` does, and returns a row for each period and series, as `mercer totals` writes.

    Args:
        per: "hour", "day", "week", "month", "year", "all", a duration such as "8h", or a number of rows.
        times: a column to multiply by first, such as a flow.
        regular: also estimates the time steps that have no row.
    """
    given = Frame.of(frame)
    call = fitting("totals", given, target, {**options, "per": per, "times": times, "regular": regular}, TotalOptions)
    table = call.table()
    for name in ("start", "end") if call.value["dated"] else ():
        table.columns[name] = _times(table.columns[name], call.value["zoned"])
    for name in table.columns.keys() & {"rows", "labelled"}:
        table.columns[name] = table.columns[name].astype(int)
    return given.beside(table, summary=Model(call).summary)


def _times(words: Any, zoned: bool) -> Any:
    times = pd.to_datetime(list(words), format="ISO8601", utc=zoned)
    return times if zoned else times.to_numpy()
