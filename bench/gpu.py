"""mercer on a GPU beside PyTorch on the same one, in one run.

    go build -tags cuda ./cmd/mercer && go build -tags cuda -o solvers ./bench/gpu
    python bench/gpu.py ./mercer ./solvers KIN40K.csv.gz [JOB ...]

Each side goes from arrays in the host's memory to a result there, and its start-up is timed apart.
A short job's time is the median of several runs. kin40k, and each "command", is a whole process on files.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import gpu_peers as peer
import numpy as np
import pandas as pd
import timing

COLUMNS, RUNS, TEST_ROWS = 12, 5, 10_000
FIXED = (
    "--target y --method ridge --raw --independent --no-validate --kernel gaussian"
    f" --lengthscale {peer.LENGTHSCALE} --lambda {peer.LAMBDA}"
)

Result = TypeVar("Result")


def timed(work: Callable[[], Result], short: bool = False) -> tuple[float, Result]:
    runs = timing.repeat(lambda: timing.call(work)) if short else [timing.call(work)]
    peer.release()
    return statistics.median(run.seconds for run in runs), runs[-1].result


def simulate(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The data of speed.py."""
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((COLUMNS, 4)) / np.sqrt(COLUMNS)
    x = rng.standard_normal((rows, COLUMNS))
    u = x @ mixing
    return x, np.sin(1.5 * u[:, 0]) + 0.5 * u[:, 1] * u[:, 2] + np.abs(u[:, 3]) + 0.1 * rng.standard_normal(rows)


def split(rows: int, test_rows: int = TEST_ROWS) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    x, y = simulate(rows + test_rows)
    return x[:rows], y[:rows], x[rows:], y[rows:]


def rmse(predicted: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - truth) ** 2)))


@dataclass
class Timing:
    seconds: float
    predicted: np.ndarray
    report: dict[str, Any]

    def __str__(self) -> str:
        first, start_up = self.report["seconds"][0], self.report["start_up"]
        return f"mercer {self.seconds:.3f} s (first run {first:.3f} s, start-up {start_up:.2f} s)"


@dataclass
class Bench:
    mercer: Path
    solvers: Path
    table: Path
    folder: Path

    def output(self, *command: str | Path) -> str:
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    def solve(self, x: np.ndarray, y: np.ndarray, queries: np.ndarray, flags: str) -> Timing:
        for name, values in (("x", x), ("y", y), ("queries", queries)):
            values.tofile(self.folder / f"{name}.f64")
        report = json.loads(self.output(self.solvers, *flags.split()))
        return Timing(statistics.median(report["seconds"]), np.fromfile(self.folder / "predicted.f64"), report)

    def command(self, words: str, short: bool = False) -> float:
        return timed(lambda: self.output(self.mercer, *words.split(), "--quiet"), short)[0]

    def write(self, name: str, x: np.ndarray, y: np.ndarray | None = None) -> None:
        table = pd.DataFrame(x).add_prefix("x")
        table = table if y is None else table.assign(y=y)
        table.to_parquet(self.folder / f"{name}.parquet", compression=None, use_dictionary=False)

    def predictions(self, device: str = "cuda") -> tuple[float, np.ndarray]:
        seconds = self.command(f"predict m.mercer test.parquet -o out.parquet --device {device}")
        return seconds, pd.read_parquet(self.folder / "out.parquet")["y_pred"].to_numpy()

    def fit(self, x: np.ndarray, y: np.ndarray, queries: np.ndarray, flags: str) -> float:
        self.write("train", x, y)
        self.write("test", queries)
        return self.command(f"fit train.parquet -o m.mercer --device cuda {FIXED} {flags}")


def predict(bench: Bench) -> None:
    x, y, queries, _ = split(40_000, 1_000_000)
    c = peer.cholesky(x, y)
    textbook, _ = timed(lambda: peer.predict(x, c, queries, peer.textbook), short=True)
    tuned, theirs = timed(lambda: peer.predict(x, c, queries), short=True)
    ours = bench.solve(x, c, queries, f"-runs {RUNS}")
    print(
        f"predict on {ours.report['gpu']}: {ours}, {len(x) * len(queries) / ours.seconds / 1e9:.0f}e9 values/s;"
        f" textbook peer {textbook:.3f} s, {textbook / ours.seconds:.1f}x (goal 7);"
        f" tuned peer {tuned:.3f} s, {tuned / ours.seconds:.1f}x;"
        f" largest difference {np.abs(ours.predicted - theirs).max():.1e}"
    )
    bench.fit(x, y, queries, "--solver iterative")
    for device in ("cuda", "auto", "cpu"):
        seconds, predicted = bench.predictions(device)
        print(f"  command on {device}: {seconds:.2f} s, largest difference {np.abs(predicted - theirs).max():.1e}")


def full(bench: Bench) -> None:
    x, y, queries, _ = split(40_000)
    seconds, c = timed(lambda: peer.cholesky(x, y), short=True)
    theirs = peer.predict(x, c, queries)
    peer.release()
    for solver in ("iterative", "exact"):
        ours = bench.solve(x, y, queries, f"-runs {RUNS} -solver {solver}")
        print(
            f"full, {solver}: {ours}, {ours.report['steps']} steps; peer {seconds:.3f} s,"
            f" {seconds / ours.seconds:.1f}x (goal 2); largest difference {np.abs(ours.predicted - theirs).max():.1e}"
        )
    print(f"  command: {bench.fit(x, y, queries, '--solver iterative'):.2f} s")


def nystrom(bench: Bench) -> None:
    count = 20_000
    x, y, queries, truth = split(10_000_000)
    ours = bench.solve(x, y, queries, f"-solver nystrom -centres {count}")
    print(f"nystrom: {ours}, {ours.report['centres']} centres, {ours.report['steps']} steps", end="")
    print(f", RMSE {rmse(ours.predicted, truth):.4f}")
    seconds, (centres, c, steps) = timed(lambda: peer.nystrom(x, y, count))
    error = rmse(peer.predict(centres, c, queries), truth)
    print(f"  peer {seconds:.1f} s, {steps} steps, RMSE {error:.4f}: {seconds / ours.seconds:.1f}x (goal 3)")
    peer.release()
    seconds = bench.fit(x, y, queries, f"--solver nystrom --centers {count}")
    print(f"  command: {seconds:.1f} s, RMSE {rmse(bench.predictions()[1], truth):.4f}")


def kin40k(bench: Bench) -> None:
    """The split is that of tables.py."""
    table = pd.read_csv(bench.table, header=None).sample(frac=1, random_state=0).to_numpy()
    train, test = table[: int(0.64 * len(table))], table[int(0.8 * len(table)) :]
    bench.write("train", train[:, :-1], train[:, -1])
    bench.write("test", test[:, :-1])
    seconds = {}
    for device in ("cpu", "auto"):
        seconds[device] = bench.command(f"fit train.parquet --target y -o m.mercer --device {device}", short=True)
        error = rmse(bench.predictions(device)[1], test[:, -1]) / train[:, -1].std(ddof=1)
        print(f"kin40k on {device}: {seconds[device]:.2f} s, RMSE {error:.4f} (goal 0.085)")
    bench.write("train", train[:20, :-1], train[:20, -1])
    start_up = bench.command(f"fit train.parquet -o m.mercer --device cuda {FIXED}", short=True)
    print(
        f"  {seconds['cpu'] / seconds['auto']:.1f}x as a whole; a fit of 20 rows on the GPU takes {start_up:.2f} s,"
        f" and without that {seconds['cpu'] / (seconds['auto'] - start_up):.1f}x (goal 5)"
    )


def million(bench: Bench) -> None:
    x, y, queries, truth = split(1_000_000)
    ours = bench.solve(x, y, queries, "-solver iterative")
    print(
        f"million: {ours}, {ours.report['steps']} steps to a residual of {ours.report['residual']:.1e},"
        f" RMSE {rmse(ours.predicted, truth):.4f}"
    )


JOBS = {job.__name__: job for job in (predict, full, nystrom, kin40k, million)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("mercer", "solvers", "table"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("jobs", nargs="*", help=f"any of: {' '.join(JOBS)}")
    args = parser.parse_args()
    print(f"PyTorch's start-up, after its import: {timed(peer.start)[0]:.2f} s")
    for name in args.jobs or JOBS:
        with tempfile.TemporaryDirectory() as folder:
            JOBS[name](Bench(args.mercer, args.solvers, args.table, Path(folder)))
