"""A simulated log with a column of every type, each of which moves the target."""

from decimal import Decimal

import numpy as np
import pandas as pd

INPUTS = ["coded", "count", "flag", "mode", "price", "single", "valve", "wait"]


def typed_log(time: pd.Index, name: str = "time") -> pd.DataFrame:
    """The series are told apart by `unit`, whose two numbers are one and the same as a float64."""
    rows, random = len(time), np.random.default_rng(2)
    x, choice = random.random((5, rows)).round(3), random.integers(2, size=(4, rows))
    hours = time.hour.to_numpy() if isinstance(time, pd.DatetimeIndex) else 0
    y = x.sum(axis=0) + choice.sum(axis=0) + np.cos(2 * np.pi * hours / 24) + 0.05 * random.normal(size=rows)
    every = np.arange(rows)
    columns = {
        name: time,
        "coded": np.where(every % 40 == 3, -999, x[0]),
        "count": pd.Series(x[1] * 1000).round().astype("Int64").mask(every % 40 == 5),
        "single": x[2].astype(np.float32),
        "price": [Decimal(f"{value:.3f}") for value in x[3]],
        "wait": pd.to_timedelta((x[4] * 1000).round(), unit="s"),
        "flag": choice[0] == 1,
        "valve": pd.Series(choice[1] == 1, dtype="boolean").mask(every % 40 == 7),
        "mode": pd.Series(np.where(choice[2], "day", "night")).mask(every % 40 == 9),
        "unit": 2**60 + choice[3],
        "y": np.where(every % 3 == 0, np.nan, y.round(4)),
    }
    return pd.DataFrame(columns)
