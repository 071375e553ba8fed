"""How well does `mercer diagnose` recover what is known, and forecast what is not?

    python bench/diagnosis.py MERCER lab
    python bench/diagnosis.py MERCER logs FOLDER_OF_LOGS [SEED…]

"lab" compares the decay rate and β with the truth, on 20,000 rows of the laboratory's processes.
"logs" diagnoses the first three quarters of each log with 200 labels at random, adds 200 more, and
compares the forecast with the true error on the blank rows ("gaps") and the last quarter ("later").
"""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from public_logs import problems

Row = dict[str, str | float]

PROCESSES = {"sticky": (0.5, 0.8, 0.95), "ar1": (0.5, 0.8, 0.95), "renewal": (0.5, 1, 2)}
LAB_SEEDS = 4
LABELS = 200


def run(mercer: str, *arguments: object, table: str = "") -> str:
    command = [mercer, *map(str, arguments)]
    return subprocess.run(command, input=table, stdout=subprocess.PIPE, text=True, check=True).stdout


def lab_rows(mercer: str) -> Iterator[Row]:
    for process, parameters in PROCESSES.items():
        flag, law = ("--t", "polynomial") if process == "renewal" else ("--q", "geometric")
        for parameter in parameters:
            rate = parameter if process == "renewal" else -np.log(parameter)
            for seed in range(LAB_SEEDS):
                degree = 2 + seed % 2 * 2
                problem = ("--process", process, flag, parameter, "--capacity", 1 / degree, "--seed", seed)
                table = run(mercer, "simulate", *problem, "--rows", 20_000, "--labels", LABELS)
                fit = ("--target", "y", "--kernel", "circle", "--degree", degree)
                found = json.loads(run(mercer, "diagnose", "-", *fit, "--json", table=table))
                decay = found["inputs"][0]["decay"]
                yield {
                    "process": f"{process} {parameter}",
                    "right law": decay["law"] == law,
                    "rate miss": abs(decay["rate"] / rate - 1),
                    "β miss": abs(found["capacity"]["beta"] - 1 / degree),
                }


def lab(mercer: str) -> None:
    columns = {"right law": ["sum", "count"], "rate miss": ["median", "max"], "β miss": ["median", "max"]}
    print(pd.DataFrame(lab_rows(mercer)).groupby("process", sort=False).agg(columns).round(3).to_string())


def forecast_rows(mercer: str, frame: pd.DataFrame, seed: int) -> Iterator[Row]:
    given, y = len(frame) * 3 // 4, frame["y"].to_numpy(float)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(np.isfinite(y[:given])))

    def labelled(count: int) -> str:
        return str(frame.assign(y=frame["y"].iloc[order[:count]])[:given].to_csv(index=False))

    found = json.loads(run(mercer, "diagnose", "-", "--target", "y", "--json", table=labelled(LABELS)))
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.mercer")
        run(mercer, "fit", "-", "--target", "y", "--quiet", "-o", model, table=labelled(2 * LABELS))
        filled = run(mercer, "fill", "-", "--target", "y", "--quiet", table=labelled(2 * LABELS))
        follows = () if "time" in frame else ("--continues",)
        ahead = run(mercer, "predict", model, "-", *follows, "--quiet", table=frame[given:].to_csv(index=False))
    blank = order[2 * LABELS :]
    misses = {
        "gaps": pd.read_csv(io.StringIO(filled))["y"].to_numpy()[blank] - y[blank],
        "later": pd.read_csv(io.StringIO(ahead))["y_pred"].to_numpy() - y[given:],
    }
    for part, miss in misses.items():
        error, forecast = np.sqrt(np.nanmean(miss**2)), found[part]["forecast"][0]
        yield {
            "part": part,
            "forecast/true": forecast["error"] / error,
            "miss": abs(forecast["error"] / error - 1),
            "miss if no gain": abs(found[part]["measured"][-1]["error"] / error - 1),
            "in range": forecast["low"] <= error <= forecast["high"],
        }


def logs(mercer: str, folder: Path, seeds: list[int]) -> None:
    table = pd.DataFrame(
        {"log": name, "seed": seed, **row}
        for name, frame in problems(folder)
        for seed in seeds
        for row in forecast_rows(mercer, frame, seed)
    )
    print(table.pivot_table("forecast/true", "log", ["part", "seed"], sort=False).round(2).to_string())
    columns = {"forecast/true": "median", "miss": "median", "miss if no gain": "median", "in range": "mean"}
    print(table.groupby("part").agg(columns).round(3).to_string())


if __name__ == "__main__":
    match sys.argv[1:]:
        case [binary, "lab"]:
            lab(binary)
        case [binary, "logs", path, *numbers]:
            logs(binary, Path(path), [int(seed) for seed in numbers] or [0])
        case _:
            sys.exit(__doc__)
