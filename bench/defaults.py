"""`mercer fit` with no flags, beside what its user would run instead, in one run. The data is simulated.

    python bench/defaults.py ./mercer [JOB ...] [--seed N]

The peer reads the file, adds moving averages to a log, estimates its error on five forward folds, and fits:
LightGBM with 300 trees, or PLS with its components chosen on those folds for the spectra. It is timed after its
imports, and mercer as a whole process. Speed may not be bought with accuracy: a job's error over the peer's must
stay within a tenth of the released one. A seed other than 0 also moves the sizes, and allows a half.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import timing
from cases import rmse
from lightgbm import LGBMRegressor
from scipy.signal import lfilter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

TESTED = 2000  # rows


@dataclass
class Job:
    kind: str  # "log", "table", "rough" or "spectra"
    rows: int
    columns: int
    labelled: float  # the share of the rows
    speed: float  # the least speed-up over the peer
    released: float  # RMSE over the peer's, at commit 6dc090e


JOBS = {
    "few": Job("log", 10_000, 10, 0.04, 2, 0.57),
    "many_sensors": Job("log", 10_000, 200, 0.05, 8, 0.64),
    "dense": Job("log", 4000, 8, 1, 2, 0.35),
    "dense_year": Job("log", 17_500, 8, 1, 1.5, 0.41),
    "dense_long": Job("log", 300_000, 8, 1, 1, 0.39),
    "table": Job("table", 20_000, 10, 1, 1, 0.41),
    "table_long": Job("table", 200_000, 10, 1, 1, 0.36),
    "spectra": Job("spectra", 400, 1500, 1, 1, 0.39),
    "rough": Job("rough", 20_000, 6, 1, 0, 0.71),
}


def spectra(random: np.random.Generator, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Mixtures of twelve peaks."""
    amounts = random.standard_normal((rows, 12))
    peaks = np.exp(-(((np.linspace(0, 1, columns) - random.random((12, 1))) / 0.06) ** 2))
    x = amounts @ peaks + 0.01 * random.standard_normal((rows, columns))
    return x, amounts[:, 0] + 0.2 * amounts[:, 1] ** 2


def plant(random: np.random.Generator, rows: int, columns: int, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """Eight of the inputs matter. In a log they move slowly, and the target follows one blend of them with a lag."""
    persistence, settling = 0.95 if log else 0, 500
    noise = random.standard_normal((rows + settling, columns))
    x = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], noise, axis=0)[settling:]
    u = x[:, :8] @ random.standard_normal((8, 4)) / 8**0.5
    first = pd.Series(u[:, 0]).ewm(halflife=5).mean().to_numpy() if log else u[:, 0]
    return x, np.sin(1.5 * first) + 0.5 * u[:, 1] * u[:, 2] + np.abs(u[:, 3])


def rough(random: np.random.Generator, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A surface over four of the inputs with detail at every scale: waves with a Laplacian kernel's spectrum."""
    waves, lengthscale = 3000, 3
    x = random.standard_normal((rows, columns))
    frequencies = random.standard_normal((4, waves)) / np.abs(random.standard_normal(waves)) / lengthscale
    phases = random.uniform(0, 2 * np.pi, waves)
    return x, np.sqrt(2 / waves) * np.cos(x[:, :4] @ frequencies + phases).sum(axis=1)


def simulate(job: Job, random: np.random.Generator, rows: int) -> pd.DataFrame:
    if job.kind == "spectra":
        x, y = spectra(random, rows, job.columns)
    elif job.kind == "rough":
        x, y = rough(random, rows, job.columns)
    else:
        x, y = plant(random, rows, job.columns, job.kind == "log")
    return pd.DataFrame(x).add_prefix("x").assign(y=y + 0.1 * random.standard_normal(rows)).round(4)


def peer_inputs(job: Job, table: pd.DataFrame) -> np.ndarray:
    x = table.drop(columns="y")
    return np.hstack([x, *(x.ewm(halflife=h).mean() for h in (2, 8, 32) if job.kind == "log")])


def peer_fit(job: Job, path: Path) -> Any:
    table = pd.read_csv(path, engine="pyarrow")
    labelled = table["y"].notna().to_numpy()
    if job.kind == "spectra":
        model, grid = PLSRegression(), {"n_components": [4, 8, 12, 16]}
    else:
        model, grid = LGBMRegressor(learning_rate=0.05, verbose=-1, n_jobs=2), {"n_estimators": [300]}
    search = GridSearchCV(model, grid, cv=TimeSeriesSplit(5))
    return search.fit(peer_inputs(job, table)[labelled], table["y"][labelled])


def run(name: str, mercer: Path, seed: int, folder: Path) -> bool:
    job, random = JOBS[name], np.random.default_rng(seed)
    rows = int(job.rows * random.uniform(0.75, 1.3)) if seed else job.rows
    whole = simulate(job, random, rows + TESTED)
    train, test = whole[:rows], whole[rows:]
    train.assign(y=train["y"].where(random.random(rows) < job.labelled)).to_csv(folder / "train.csv", index=False)
    test.drop(columns="y").to_csv(folder / "test.csv", index=False)

    peer = timing.best_call(lambda: peer_fit(job, folder / "train.csv"))
    ours = timing.best_process([mercer, "fit", "train.csv", "--target", "y", "-o", "m.mercer"], folder, memory=True)
    timing.process([mercer, "predict", "m.mercer", "test.csv", "-o", "out.csv", "--continues"], folder)

    truth = test["y"].to_numpy()
    peer_error = rmse(peer.result.predict(peer_inputs(job, whole)[rows:]), truth)
    error = rmse(pd.read_csv(folder / "out.csv")["y_pred"].to_numpy(), truth) / peer_error
    print(
        f"{name} {rows}x{job.columns}: peer {peer.seconds:.2f} s, mercer {ours.seconds:.2f} s {ours.mebibytes:.0f} MiB:"
        f" {timing.speed_up(ours, peer)} (goal {job.speed}), RMSE ratio {error:.2f} (released {job.released})",
        flush=True,
    )
    return peer.seconds >= job.speed * ours.seconds and error <= job.released * (1.5 if seed else 1.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mercer", type=lambda path: Path(path).resolve())
    parser.add_argument("jobs", nargs="*", help=f"any of: {' '.join(JOBS)}")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"no job is called {unknown.pop()}")
    names = args.jobs or list(JOBS)
    with tempfile.TemporaryDirectory() as folder:
        missed = [name for name in names if not run(name, args.mercer, args.seed, Path(folder))]
    print(f"{len(names) - len(missed)} of {len(names)} hold" + f"; not: {' '.join(missed)}" * bool(missed))
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
