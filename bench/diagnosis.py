"""How well does `mercer diagnose` recover what is known, and forecast what is not?

    python bench/diagnosis.py MERCER lab
    python bench/diagnosis.py MERCER logs FOLDER_OF_LOGS [SEED…]

"lab" compares the decay rate and β with the truth, on 20,000 rows of the laboratory's processes.
"logs" diagnoses the first three quarters of each log with 200 labels, and then follows each piece of advice:
twice the labels and an even spread are scored on the blank rows, and half the samples on the last quarter.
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
CAMPAIGNS = 4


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


def rmse(table: str, column: str, truth: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean((pd.read_csv(io.StringIO(table))[column].to_numpy() - truth) ** 2)))


def labelled(frame: pd.DataFrame, rows: np.ndarray) -> str:
    return str(frame.assign(y=frame["y"].iloc[rows]).to_csv(index=False))


def campaigns(random: np.random.Generator, rows: int, labels: int) -> np.ndarray:
    """The rows of a few runs of labels, one in each part of the log."""
    length, part = labels // CAMPAIGNS, rows // CAMPAIGNS
    starts = np.arange(CAMPAIGNS) * part + random.integers(part - length, size=CAMPAIGNS)
    return np.add.outer(starts, np.arange(length)).ravel()


def gap_errors(mercer: str, given: pd.DataFrame, *choices: np.ndarray) -> list[float]:
    """The error with each choice of labelled rows, on the rows that none of them has."""
    truth = given["y"].to_numpy(float, copy=True)
    truth[np.concatenate(choices)] = np.nan
    return [
        rmse(run(mercer, "fill", "-", "--target", "y", "--quiet", table=labelled(given, rows)), "y", truth)
        for rows in choices
    ]


def halving_cost(mercer: str, given: str, later: pd.DataFrame, samples: np.ndarray) -> float:
    """By how much the error on all later rows rises with every other sample."""
    with TemporaryDirectory() as folder:
        model, log = Path(folder, "model.mercer"), Path(folder, "later.csv")
        run(mercer, "fit", "-", "--target", "y", "--quiet", "-o", model, table=given)
        errors = []
        for rows in (samples, samples[::2], samples[1::2]):
            log.write_text(labelled(later, rows))
            errors.append(rmse(run(mercer, "track", model, log, "--quiet"), "y_pred", later["y"].to_numpy(float)))
    return float(np.hypot(errors[1], errors[2]) / np.sqrt(2) / errors[0] - 1)


def advice_row(mercer: str, frame: pd.DataFrame, seed: int) -> Row:
    random, frame = np.random.default_rng(seed), frame.dropna(subset="y").reset_index(drop=True)
    count = len(frame) * 3 // 4
    given, later, order = frame[:count], frame[count:], random.permutation(count)
    scattered = labelled(given, order[:LABELS])
    found = json.loads(run(mercer, "diagnose", "-", "--target", "y", "--json", table=scattered))
    curve, (now, doubled) = found["gaps"], gap_errors(mercer, given, order[:LABELS], order[: 2 * LABELS])
    gain = 1 - doubled / now
    cost = halving_cost(mercer, scattered, later, np.sort(random.choice(len(later), LABELS // 3, replace=False)))

    runs = campaigns(random, count, LABELS)
    said = run(
        mercer, "diagnose", "-", "--target", "y", "--lambda", 0.01, "--lengthscale", 2, table=labelled(given, runs)
    )
    bunched, even = gap_errors(mercer, given, runs, np.linspace(0, count - 1, LABELS).astype(int))
    return {
        "gain": gain,
        "forecast gain": curve["gain"],
        "gain miss": abs(curve["gain"] - gain),
        "gain miss if none": abs(gain),
        "gain in range": 0 <= gain <= curve["gain_high"],
        "error miss": abs(curve["forecast"][0]["error"] / doubled - 1),
        "error miss if no gain": abs(curve["measured"][-1]["error"] / doubled - 1),
        "error in range": curve["forecast"][0]["low"] <= doubled <= curve["forecast"][0]["high"],
        "cost": cost,
        "cost miss": abs(found["halving"]["cost"] - cost),
        "cost miss if none": abs(cost),
        "told to spread": "bunched" in said and "bunched" not in " ".join(found["findings"]),
        "gain from spreading": 1 - even / bunched,
    }


def logs(mercer: str, folder: Path, seeds: list[int]) -> None:
    rows = {(name, seed): advice_row(mercer, frame, seed) for name, frame in problems(folder) for seed in seeds}
    table = pd.DataFrame(rows).T.astype(float)
    print(table.round(3).to_string())
    print(table.agg(["mean", "median", "min", "max"]).T.round(3).to_string())


if __name__ == "__main__":
    match sys.argv[1:]:
        case [binary, "lab"]:
            lab(binary)
        case [binary, "logs", path, *numbers]:
            logs(binary, Path(path), [int(seed) for seed in numbers] or [0])
        case _:
            sys.exit(__doc__)
