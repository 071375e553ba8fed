import numpy as np
import pandas as pd
from scipy.signal import lfilter


def simulated_log(rows: int, every: int) -> pd.DataFrame:
    """`y` follows `flow` with a lag, `heat` and `mode`. It is known on one row in `every`, and `truth` on all."""
    random = np.random.default_rng(1)
    flow, heat = lfilter([0.4], [1, -0.9], random.normal(size=(2, rows)))
    mode = np.where(np.arange(rows) // 70 % 2 == 0, "day", "night")
    truth = np.sin(2 * lfilter([0.2], [1, -0.8], flow)) + 0.5 * heat + (mode == "day")
    y = np.where(random.integers(every, size=rows) == 0, truth + 0.05 * random.normal(size=rows), np.nan)
    heat[100::211] = np.nan
    columns = {"flow": flow, "heat": heat, "mode": pd.Categorical(mode), "y": y, "truth": truth}
    return pd.DataFrame(columns, index=pd.date_range("2024-03-04", periods=rows, freq="min", name="time"))
