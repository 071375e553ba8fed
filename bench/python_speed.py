"""What does Python add to Go's time, and how does one row compare with KernelRidge? The data is simulated.

    python bench/python_speed.py [REPEATS]

Both languages fit ridge with fixed parameters to 10,000 rows of 8 columns, in turn, and predict them.
Each figure is the least of its repeats.
"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge

from mercer import MercerRegressor

ROWS, COLUMNS, LENGTHSCALE, LAMBDA = 10_000, 8, 3.0, 1e-5


def main() -> None:
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS))
    y = np.sin(X).sum(axis=1) + 0.1 * random.normal(size=ROWS)
    ours = MercerRegressor(lengthscale=LENGTHSCALE, lam=LAMBDA)
    request = json.dumps({"independent": True, "lengthscales": [LENGTHSCALE], "lambdas": [LAMBDA]})
    go, python = [], []
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(f"{folder}/rows.csv", index=False)
        command = ["go", "run", "./python/internal/timer", f"{folder}/rows.csv"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdin=pipe, stdout=pipe, text=True) as timer:
            assert timer.stdin and timer.stdout
            for _ in range(repeats):
                print(request, file=timer.stdin, flush=True)
                go.append([float(seconds) for seconds in timer.stdout.readline().split()])
                start = time.perf_counter()
                ours.fit(X, y)
                fitted = time.perf_counter()
                ours.predict(X)
                python.append([fitted - start, time.perf_counter() - fitted])
    for step, a, b in zip(("fit", "predict"), np.min(go, axis=0), np.min(python, axis=0), strict=True):
        print(f"{step}: Go {a:.4f} s, Python {b:.4f} s ({b / a - 1:+.1%})")

    for rows in 1000, ROWS:
        ours.fit(X[:rows], y[:rows])
        theirs = KernelRidge(alpha=rows * LAMBDA, kernel="rbf", gamma=0.5 / LENGTHSCALE**2).fit(X[:rows], y[:rows])
        a, b = (min(timeit.repeat(partial(m.predict, X[:1]), number=10, repeat=200)) / 10 * 1e6 for m in (theirs, ours))
        print(f"one row, after {rows:,}: KernelRidge {a:.0f} µs, mercer {b:.1f} µs ({a / b:.1f}×)")


if __name__ == "__main__":
    main()
