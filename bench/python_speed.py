"""How do the Python entry points compare with KernelRidge's, and what does Python add to Go? The data is simulated.

    python bench/python_speed.py [ROWS,COLUMNS,TARGETS …] [JOB …]

Both estimators fit a Gaussian kernel with the same fixed parameters, and must agree.
"""

import argparse
import json
import pickle
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import joblib  # type: ignore[import-untyped]
import numpy as np
import pandas as pd
import timing
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge

from mercer import MercerRegressor, MercerWarning

SHAPES = ["20,1,1", "20,500,1", "200,8,1", "200,8,50", "2000,1,1", "2000,8,1", "2000,500,1", "2000,8,50"]
JOBS = ["fit", "predict", "one-row", "pickle", "save"]
LAMBDA, NEW_ROWS = 1e-4, 10_000


def simulated(rows: int, columns: int, targets: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, columns))
    Y = np.sin(X @ random.normal(size=(columns, targets)) / columns**0.5) + 0.1 * random.normal(size=(rows, targets))
    return X, Y[:, 0] if targets == 1 else Y


def timed(job: Callable[[], object]) -> timing.Run[object]:
    time.sleep(0.12)  # OpenBLAS's threads spin for a while after its last call
    return timing.best_call(job)


def through_file(model: Any, path: Path) -> object:
    if isinstance(model, MercerRegressor):
        model.save(path)
        return MercerRegressor.load(path)
    joblib.dump(model, path)
    return joblib.load(path)


def jobs(model: Any, X: Any, y: Any, new: Any, folder: Path) -> dict[str, Callable[[], object]]:
    return {
        "fit": partial(model.fit, X, y),
        "predict": partial(model.predict, new),
        "one-row": partial(model.predict, new[:1]),
        "pickle": lambda: pickle.loads(pickle.dumps(model)).predict(new[:1]),  # ours opens when it is first used
        "save": partial(through_file, model, folder / "model"),
    }


def compare(rows: int, columns: int, targets: int, names: list[str], folder: Path) -> None:
    (X, y), new = simulated(rows, columns, targets), simulated(NEW_ROWS, columns, 1)[0]
    for kind, wrap in ("NumPy", np.asarray), ("pandas", lambda array: pd.DataFrame(array).add_prefix("x")):
        ours = MercerRegressor(raw=True, lengthscale=columns**0.5, lam=LAMBDA, validate=False)
        theirs = KernelRidge(alpha=rows * LAMBDA, kernel="rbf", gamma=0.5 / columns)
        mine, peer = (jobs(model.fit(wrap(X), y), wrap(X), y, wrap(new), folder) for model in (ours, theirs))
        for name in names:
            a, b = timed(mine[name]), timed(peer[name])
            print(f"{rows} × {columns} → {targets}, {kind}, {name}: {a.seconds * 1e3:.3g} ms ({timing.speed_up(a, b)})")
        np.testing.assert_allclose(ours.predict(wrap(new)[:100]), theirs.predict(wrap(new)[:100]), atol=1e-5)


def overhead(folder: Path, rows: int = 10_000, columns: int = 8) -> None:
    X, y = simulated(rows, columns, 1)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "rows.csv", index=False)
    request = json.dumps({"independent": True, "lengthscales": [3], "lambdas": [LAMBDA]})
    command = ["go", "run", "./python/internal/timer", str(folder / "rows.csv")]
    lines = subprocess.check_output(command, input=2 * request, cwd=Path(__file__).parents[1], text=True)
    model = MercerRegressor(lengthscale=3, lam=LAMBDA)
    steps = list(jobs(model, X, y, X, folder).items())[:2]
    for (name, step), go in zip(steps, np.loadtxt(lines.splitlines()).min(axis=0), strict=True):
        print(f"{name} of {rows} × {columns}: Go {go:.3g} s, Python {timed(step).seconds:.3g} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help=f"shapes such as 200,8,1, and any of: {' '.join(JOBS)}")
    words = parser.parse_args().words
    shapes, names = [word for word in words if "," in word], [word for word in words if "," not in word]
    if unknown := set(names) - set(JOBS):
        parser.error(f"no job is called {unknown.pop()}")
    warnings.simplefilter("ignore", MercerWarning)  # new rows leave the range of a few training rows
    with tempfile.TemporaryDirectory() as folder:
        for shape in shapes or SHAPES:
            rows, columns, targets = map(int, shape.split(","))
            compare(rows, columns, targets, names or JOBS, Path(folder))
        if not words:
            overhead(Path(folder))


if __name__ == "__main__":
    main()
