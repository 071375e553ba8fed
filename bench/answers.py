"""Are totals, chances and gains as sure as they say?

    python bench/answers.py MERCER logs FOLDER_OF_LOGS
    python bench/answers.py MERCER plants

"logs" blanks all but 400 labels of each public log, scattered or in four runs, and compares the totals and
chances with the labels that it hid. "plants" compares `explain` with simulated plants whose lags are known.
"""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from diagnosis import Row, campaigns, labelled, run
from public_logs import problems
from scipy.signal import lfilter

LABELS, PERIODS = 400, 20
PLANTS, PLANT_ROWS, PLANT_LABELS = 20, 5000, 200
SEED = 12


def logs(mercer: str, folder: Path) -> None:
    random, totals, chances = np.random.default_rng(SEED), [], []
    for _, whole in problems(folder):
        frame = whole.dropna(subset="y").reset_index(drop=True)
        size, limit = -(-len(frame) // PERIODS), frame["y"].quantile(0.8)
        scattered = random.choice(len(frame), LABELS, replace=False)
        runs = [("four runs", campaigns(random, len(frame), LABELS)) for _ in range(2)]  # which vary most with the draw
        for pattern, rows in ("scattered", scattered), *runs:
            flags, given = ("-", "--target", "y", "--quiet"), labelled(frame, rows)
            periods = pd.read_csv(io.StringIO(run(mercer, "totals", *flags, "--per", size, table=given)))
            truth = frame["y"].groupby(frame.index // size).mean()
            covered = truth.between(periods["y_mean_low"] - 1e-9, periods["y_mean_high"] + 1e-9)
            totals.append({"pattern": pattern, "covered": covered.mean()})
            filled = pd.read_csv(io.StringIO(run(mercer, "fill", *flags, "--spec", f",{limit}", table=given)))
            chances.append(pd.DataFrame({"chance": filled["y_p_outside"], "over": frame["y"] > limit}).drop(rows))
    print(pd.DataFrame(totals).groupby("pattern")["covered"].agg(["mean", "min"]).round(2))
    pooled = pd.concat(chances)
    print(pooled.groupby((5 * pooled["chance"]).astype(int).clip(upper=4).rename("fifth")).mean().round(3))


def lagged(x: np.ndarray, dead: int, constant: float) -> np.ndarray:
    keep = np.exp(-1 / constant)
    return np.asarray(lfilter([1 - keep], [1, -keep], np.concatenate([np.zeros(dead), x])[: len(x)]))


def plant_rows(mercer: str, random: np.random.Generator, drift: float) -> Iterator[Row]:
    """Three inputs act, of which two are correlated, and a fourth is idle."""

    def wander(length: float) -> np.ndarray:
        x = lagged(random.standard_normal(PLANT_ROWS), 0, length)
        return np.asarray(x / x.std())

    length = random.uniform(10, 100)
    log = pd.DataFrame({name: wander(length) for name in "abcd"})
    log["b"] = 0.6 * log["a"] + 0.8 * log["b"]
    known = {name: (random.uniform(0.4, 1), int(random.integers(30)), random.uniform(1, 30)) for name in "abc"}
    y = sum(gain * lagged(log[name].to_numpy(), dead, constant) for name, (gain, dead, constant) in known.items())
    log["y"] = y + 0.15 * random.standard_normal(PLANT_ROWS) + drift * wander(200)
    with TemporaryDirectory() as folder:
        model, given = Path(folder, "plant.mercer"), labelled(log, random.choice(PLANT_ROWS, PLANT_LABELS, False))
        run(mercer, "fit", "-", "--target", "y", "--quiet", "-o", model, table=given)
        inputs = json.loads(run(mercer, "explain", model, "--json"))["targets"][0]["inputs"]
    for found in inputs:
        gain, dead, constant = known.get(found["name"], (0, np.nan, np.nan))
        yield {
            "drift": drift,
            "covered": found["gain_low"] <= gain <= found["gain_high"],
            "gain miss": abs(found["gain"] / gain - 1) if gain else np.nan,
            "dead time miss": abs(found["dead_time"] - dead),
            "time constant miss": abs(found["time_constant"] / constant - 1),
        }


def plants(mercer: str) -> None:
    random = np.random.default_rng(SEED)
    table = pd.DataFrame(row for drift in (0, 0.4) for _ in range(PLANTS) for row in plant_rows(mercer, random, drift))
    print(table.groupby("drift").agg(dict.fromkeys(table.columns[2:], "median") | {"covered": "mean"}).round(2))


if __name__ == "__main__":
    match sys.argv[1:]:
        case [binary, "logs", path]:
            logs(binary, Path(path))
        case [binary, "plants"]:
            plants(binary)
        case _:
            sys.exit(__doc__)
