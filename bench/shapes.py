"""Times of mercer's commands on many shapes of simulated data, beside scikit-learn where it does the same job.

    python bench/shapes.py ./mercer [PATTERN ...] [--list] [--alone] [--threads N] [--seed N] [--keep FOLDER]

A PATTERN picks the cases whose names it matches, such as `linear` or `4000x500`, and --list only prints those
names. Both sides read CSV and write their result: mercer is timed as a whole process, and the peer after its
imports. A seed other than 0 also moves the sizes. MERCER_ISA=avx2 with OPENBLAS_CORETYPE=Haswell holds both
sides to AVX2.
"""

import argparse
import pickle
import re
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import timing
from scipy.signal import lfilter
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

LAMBDA, PERIOD = 1e-5, 7.0
LAMBDAS = np.logspace(-5, 1, 13)


@dataclass
class Case:
    rows: int
    columns: int
    targets: int = 1
    kernel: str = ""  # with fixed parameters; without one, mercer tunes and there is no peer
    method: str = "ridge"
    solver: str = "auto"
    centres: int = 0
    labels: int = 0  # 0 for every row
    log: bool = False  # the rows have times, and depend on each other
    searched: bool = False  # λ is chosen from LAMBDAS, beside RidgeCV
    later: int = 20_000  # rows to predict

    @property
    def name(self) -> str:
        words = [self.method, self.kernel or "tuned", "log" if self.log else "table"]
        words += [f"{self.rows}x{self.columns}"]
        words += [f"{v} {k}" for k, v in (("labels", self.labels), ("centres", self.centres)) if v]
        words += [f"{self.targets} targets"] * (self.targets > 1) + [self.solver] * (self.solver != "auto")
        return " ".join(words + ["searched"] * self.searched)

    @property
    def lengthscale(self) -> float:
        return float(np.sqrt(self.columns))

    @property
    def flags(self) -> list[str]:
        words = f"--method {self.method} --target {','.join(f'y{t}' for t in range(self.targets))}"
        words += f" --centers {self.centres}" if self.centres else f" --solver {self.solver}"
        words += "" if self.log else " --independent"
        if self.kernel:
            words += f" --raw --no-validate --kernel {self.kernel} --lambda "
            words += ",".join(map(str, LAMBDAS)) if self.searched else str(LAMBDA)
            words += "" if self.kernel in ("linear", "circle") else f" --lengthscale {self.lengthscale}"
            words += f" --period {PERIOD}" if self.kernel == "periodic" else ""
        return words.split()


SIZES = (20, 1), (200, 3), (1300, 37), (700, 500), (5000, 1), (4000, 500), (13_000, 5), (12_000, 100)
KERNELS = "laplacian", "matern32", "matern52", "polynomial", "periodic", "circle"
CASES = [
    *(Case(rows, columns, kernel="gaussian", later=min(20_000, 10 * rows)) for rows, columns in SIZES),
    *(Case(3500, 9, kernel=kernel) for kernel in KERNELS),
    Case(3000, 7, 50, "gaussian"),
    Case(11_000, 10, 50, "gaussian"),
    Case(4000, 6, kernel="gaussian", method="semi", labels=300),
    Case(9000, 15, kernel="matern52", solver="iterative"),
    Case(1_000_000, 20, kernel="linear", later=500_000),
    Case(50_000, 500, 5, "linear"),
    Case(5000, 50, 1000, "linear", searched=True, later=1000),
    Case(200_000, 30, kernel="linear", searched=True),
    Case(100_000, 3, kernel="gaussian", centres=300),
    Case(50_000, 200, kernel="gaussian", centres=1000),
    Case(60_000, 10, 50, "gaussian", centres=500),
    Case(1_000_000, 8, kernel="gaussian", centres=200, later=500_000),
    Case(10_000_000, 4, kernel="gaussian", centres=60),
    *(Case(rows, 5) for rows in (30, 300, 3000, 30_000, 300_000)),
    Case(2000, 200),
    Case(1000, 5, 50),
    *(Case(10 * labels, 5, method="semi", labels=labels, log=True) for labels in (100, 1000, 10_000)),
    *(Case(rows, 6, method="auto") for rows in (20, 200, 2000, 20_000, 200_000)),
    Case(1500, 100, method="auto"),
    Case(1500, 500, method="auto"),
    *(Case(rows, 6, method="auto", log=True) for rows in (30, 300, 3000, 9000, 20_000, 30_000, 300_000)),
    *(Case(5000, columns, method="auto", labels=400, log=True) for columns in (1, 4, 40, 100, 500)),
    *(Case(5000, 6, targets, method="auto", labels=400, log=True) for targets in (5, 50)),
    *(Case(rows, 6, method="auto", labels=700, log=True, later=rows // 10) for rows in (1_000_000, 10_000_000)),
]


def write_data(case: Case, seed: int, folder: Path) -> np.ndarray:
    """Writes train.csv, later.csv and new.csv, which is some later rows with labels. Returns the later targets."""
    random, count = np.random.default_rng(seed), case.rows + case.later
    x = random.standard_normal((count, case.columns))
    if case.log:
        x = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], x, axis=0)
    used = min(case.columns, 8)
    table = {f"x{j}": x[:, j].round(5) for j in range(case.columns)}
    for t in range(case.targets):
        u = np.roll(x[:, :used], 5 * case.log, axis=0) @ random.standard_normal((used, 3)) / np.sqrt(used)
        table[f"y{t}"] = (np.sin(1.5 * u[:, 0]) + 0.5 * u[:, 1] * u[:, 2] + 0.1 * random.standard_normal(count)).round(
            5
        )
    names = [f"y{t}" for t in range(case.targets)]
    truth = np.column_stack([table[name][case.rows :] for name in names])
    blank = random.random(count) > (case.labels or case.rows) / case.rows
    columns = {name: pa.array(values, mask=blank if name in names else None) for name, values in table.items()}
    if case.log:
        columns = {"time": pa.array(1_700_000_000 + 60 * np.arange(count), pa.timestamp("s")), **columns}
    rows = pa.table(columns)
    pyarrow.csv.write_csv(rows.slice(0, case.rows), folder / "train.csv")
    pyarrow.csv.write_csv(rows.slice(case.rows).drop_columns(names), folder / "later.csv")
    pyarrow.csv.write_csv(rows.slice(case.rows, max(10, min(case.rows // 20, 20_000))), folder / "new.csv")
    return truth


def peer_model(case: Case) -> Any:
    alpha, gamma = case.rows * LAMBDA, 0.5 / case.lengthscale**2
    if case.centres:
        features = Nystroem(gamma=gamma, n_components=case.centres, random_state=0)
        return make_pipeline(features, Ridge(alpha, fit_intercept=False, copy_X=False))
    if case.searched:
        return RidgeCV(case.rows * LAMBDAS, fit_intercept=False, alpha_per_target=True)
    if case.kernel == "linear":
        return Ridge(alpha, fit_intercept=False, copy_X=False)
    if case.kernel == "polynomial":
        return KernelRidge(alpha, kernel="poly", gamma=2 * gamma, degree=3)
    return KernelRidge(alpha, kernel="rbf" if case.kernel in ("gaussian", "periodic") else "precomputed", gamma=gamma)


def peer_inputs(case: Case, x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    order = {"laplacian": 0.5, "matern32": 1.5, "matern52": 2.5}.get(case.kernel)
    if order:
        return np.asarray(Matern(case.lengthscale, nu=order)(x, centres))
    if case.kernel == "periodic":
        return np.column_stack([np.sin(2 * np.pi * x / PERIOD), np.cos(2 * np.pi * x / PERIOD)])
    return x


def peer_fit(case: Case, folder: Path) -> None:
    table = pd.read_csv(folder / "train.csv", engine="pyarrow").to_numpy()
    x, y = table[:, : case.columns], table[:, case.columns :]
    if case.method == "semi":
        y = np.nan_to_num(y) * len(y) / np.isfinite(y[:, 0]).sum()
    model = peer_model(case).fit(peer_inputs(case, x, x), y)
    centres = x if getattr(model, "kernel", "") == "precomputed" else None
    (folder / "peer.pickle").write_bytes(pickle.dumps((model, centres)))


def peer_predict(case: Case, folder: Path) -> None:
    x = pd.read_csv(folder / "later.csv", engine="pyarrow").to_numpy()
    model, centres = pickle.loads((folder / "peer.pickle").read_bytes())
    step = 20_000 if case.centres or case.kernel == "linear" else 500
    parts = [model.predict(peer_inputs(case, x[i : i + step], centres)) for i in range(0, len(x), step)]
    pd.DataFrame(np.concatenate(parts)).to_csv(folder / "peer.csv", index=False)


def run(case: Case, args: argparse.Namespace, folder: Path) -> str:
    truth = write_data(case, args.seed, folder)

    def ours(words: str, *flags: str) -> timing.Run[str]:
        command = [args.mercer, *words.split(), *flags, "--quiet", "--threads", str(args.threads)]
        return timing.best_process(command, folder)

    def error(file: str, pattern: str) -> float:
        return float(np.sqrt(np.mean((pd.read_csv(folder / file).filter(regex=pattern).to_numpy() - truth) ** 2)))

    times = {
        "fit": ours("fit train.csv -o m.mercer", *case.flags),
        "predict": ours("predict m.mercer later.csv -o ours.csv"),
    }
    if args.all_commands:
        times["fill"] = ours("fill train.csv -o filled.csv", *case.flags)
        times["score"] = ours("score m.mercer new.csv")
        times["update"] = ours("update m.mercer new.csv -o updated.mercer")
        times["summarize"] = ours("summarize m.mercer train.csv -o part.summary")
        times["merge"] = ours("merge part.summary -o merged.mercer")
    parts = {step: f"{step} {timed.seconds:.3f} s" for step, timed in times.items()}
    quality = f"RMSE {error('ours.csv', '_pred'):.3f}"
    size = f"model {(folder / 'm.mercer').stat().st_size / 1e3:,.0f} kB"
    if case.kernel not in ("", "circle") and not args.alone:
        with threadpool_limits(args.threads or None):
            pa.set_cpu_count(args.threads or pa.cpu_count())
            for step, peer in ("fit", peer_fit), ("predict", peer_predict):
                parts[step] += f" ({timing.speed_up(times[step], timing.best_call(partial(peer, case, folder)))})"
        quality += f" (peer {error('peer.csv', '.'):.3f})"
        size += f" (peer {(folder / 'peer.pickle').stat().st_size / 1e3:,.0f})"
    return f"{case.name}: {', '.join(parts.values())}, {quality}, {size}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mercer", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--alone", action="store_true", help="leave out the peer")
    parser.add_argument("--all-commands", action="store_true", help="also fill, score, update, summarize and merge")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="leave each case's files in this folder")
    args = parser.parse_intermixed_args()
    cases = [case for case in CASES if re.search("|".join(args.patterns), case.name)]
    if not cases:
        parser.error("no case has such a name; see --list")
    for case in cases:
        if args.list:
            print(case.name)
            continue
        if args.seed:
            rows, columns = np.random.default_rng(args.seed + case.rows).uniform(0.7, 1.3, 2)
            case = replace(case, rows=round(case.rows * rows), columns=max(1, round(case.columns * columns)))
        with tempfile.TemporaryDirectory() as scratch:
            folder = args.keep / case.name.replace(" ", "-") if args.keep else Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            print(run(case, args, folder), flush=True)


if __name__ == "__main__":
    main()
