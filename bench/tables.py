"""mercer's defaults on public tables of independent rows, beside published exact Gaussian processes.

    python bench/tables.py ./mercer FOLDER [NAME ...]

FOLDER has NAME/data.csv.gz, as in Trefor Evans's uci_datasets.

As in Wang et al. 2019, "Exact Gaussian Processes on a Million Data Points": 64% of the rows train,
20% test, and RMSE is in standard deviations of the target. Time is set against one untuned
scikit-learn KernelRidge fit of the same rows.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import speed
import timing

PUBLISHED_AND_GOAL = {"elevators": (0.394, 0.37), "kin40k": (0.099, 0.085)}


def run(mercer: str, name: str, table: pd.DataFrame, published: float, goal: float, peer_fits: bool = True) -> bool:
    table = table.set_axis([f"x{j}" for j in range(table.shape[1] - 1)] + ["y"], axis=1).sample(frac=1, random_state=0)
    train, test = table[: int(0.64 * len(table))], table[int(0.8 * len(table)) :]
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/train.csv", index=False)
        test.drop(columns="y").to_csv(f"{folder}/test.csv", index=False)
        fit = timing.best_process([mercer, "fit", "train.csv", "--target", "y", "-o", "m.mercer"], folder, memory=True)
        timing.process([mercer, "predict", "m.mercer", "test.csv", "-o", "out.csv"], folder)
        error = (
            np.sqrt(np.mean((pd.read_csv(f"{folder}/out.csv")["y_pred"].to_numpy() - test.y.to_numpy()) ** 2))
            / train.y.std()
        )
        peer = speed.time_peer("fit", "ridge", folder).seconds if peer_fits else np.inf
    print(
        f"{name}: RMSE {error:.3f} (published {published}, goal {goal}), {fit.seconds:.1f} s"
        f" and {fit.mebibytes:.0f} MiB, {fit.seconds / peer:.2f} of the peer's time (goal 1)",
        flush=True,
    )
    return bool(error <= goal and fit.seconds <= peer)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    binary, names = str(Path(sys.argv[1]).resolve()), sys.argv[3:] or list(PUBLISHED_AND_GOAL)
    tables = {name: pd.read_csv(Path(sys.argv[2]) / name / "data.csv.gz", header=None) for name in names}
    sys.exit(not all([run(binary, name, table, *PUBLISHED_AND_GOAL[name]) for name, table in tables.items()]))
