"""Do unlabelled rows help when the semi-supervised operator is applied to ridge's residuals only?

    python bench/residual_cure.py FOLDER_OF_LOGS

The first three quarters of each log are given, with 400 labels at random ("sparse") or four runs
of 150 ("campaigns"). Each method takes a Gaussian width and a penalty by five contiguous folds.
The figures are its RMSE over ridge's, on the blank rows ("gaps") and on the last quarter ("later").
"twice" is "residual" without the unlabelled rows.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from public_logs import problems
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Solver = Callable[[Floats], Floats]

PENALTIES = np.logspace(-6, 0, 13)
SQUARED_WIDTHS = (0.1, 0.4, 1.6, 6.4, 25.6)  # times the number of inputs
UNLABELLED = 800
FOLDS = 5


def solver(gram: Floats) -> Solver:
    """Solves (K + nλI)c = y for every penalty: one column each, in y and in c."""
    values, vectors = np.linalg.eigh(gram)
    return lambda y: vectors @ (vectors.T @ y / (values[:, None] + len(gram) * PENALTIES))


def coefficients(gram: Floats, solve_all: Solver, y: Floats, labelled: Rows) -> dict[str, Floats]:
    """Each method's coefficients on all rows of the Gram matrix, with one column for each penalty."""
    block = gram[np.ix_(labelled, labelled)]
    solve = solver(block)

    def padded(values: Floats) -> Floats:
        full = np.zeros((len(gram), len(PENALTIES)))
        full[labelled] = values
        return full

    def semi(labels: Floats) -> Floats:
        return solve_all(padded(labels) * len(gram) / len(labelled))

    ridge = solve(y[:, None])
    residuals = y[:, None] - block @ ridge
    return {
        "ridge": padded(ridge),
        "semi": semi(y[:, None]),
        "residual": padded(ridge) + semi(residuals),
        "twice": padded(ridge + solve(residuals)),
    }


def predictions(x: Floats, labels: Floats, centres: Rows) -> dict[str, Floats]:
    """Each method's prediction for every row. The labelled rows come first among the centres."""
    distances = cdist(x, x[centres], "sqeuclidean")
    labelled, mean = np.arange(len(labels)), labels.mean()
    least: dict[str, float] = {}
    best: dict[str, Floats] = {}
    for width in SQUARED_WIDTHS:
        kernel = np.exp(distances / (-2 * width * x.shape[1]))
        gram = kernel[centres]
        solve_all = solver(gram)
        fits = coefficients(gram, solve_all, labels - mean, labelled)
        losses = {method: np.zeros(len(PENALTIES)) for method in fits}
        for held in np.array_split(labelled, FOLDS):
            kept = np.setdiff1d(labelled, held)
            centre = labels[kept].mean()
            for method, c in coefficients(gram, solve_all, labels[kept] - centre, kept).items():
                losses[method] += np.sum((gram[held] @ c + centre - labels[held, None]) ** 2, axis=0)
        for method, loss in losses.items():
            if loss.min() < least.get(method, np.inf):
                least[method], best[method] = loss.min(), kernel @ fits[method][:, loss.argmin()] + mean
    return best


def compare(frame: pd.DataFrame, pattern: str) -> pd.Series:
    random, given = np.random.default_rng(0), len(frame) * 3 // 4
    y = frame["y"].to_numpy(float)
    inputs = pd.get_dummies(frame.drop(columns=["time", "y"], errors="ignore")).astype(float)
    x = ((inputs - inputs[:given].mean()) / inputs[:given].std()).to_numpy()
    known = np.flatnonzero(np.isfinite(y[:given]))
    if pattern == "sparse":
        labelled = np.sort(random.choice(known, 400, replace=False))
    else:
        labelled = np.concatenate([part[random.integers(len(part) - 150) :][:150] for part in np.array_split(known, 4)])
    blank = np.setdiff1d(np.arange(given), labelled)
    centres = np.concatenate([labelled, random.choice(blank, min(UNLABELLED, len(blank)), replace=False)])
    squares = {method: (fit - y) ** 2 for method, fit in predictions(x, y[labelled], centres).items()}
    ridge = squares.pop("ridge")
    return pd.Series(
        {
            (part, method): np.sqrt(np.nanmean(square[rows]) / np.nanmean(ridge[rows]))
            for part, rows in (("gaps", blank), ("later", np.arange(given, len(y))))
            for method, square in squares.items()
        }
    )


def main(folder: Path) -> None:
    logs = dict(problems(folder))
    for pattern in ("sparse", "campaigns"):
        table = pd.DataFrame({name: compare(frame, pattern) for name, frame in logs.items()}).T
        table.loc["geometric mean"] = np.exp(np.log(table).mean())
        print(f"{pattern}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
