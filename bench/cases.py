"""Cuts a log into the cases on which accuracy is measured.

The first three quarters of a log are given to the learner, with most labels blanked.
It is scored on the blanked rows ("gaps") and on the last quarter ("later").
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

PATTERNS = ("sparse", "campaigns", "dense")


@dataclass
class Case:
    name: str
    given: pd.DataFrame  # optional "time", the inputs, and "y" with blanks
    later: pd.DataFrame  # the rows that follow, without "y"
    truth: dict[str, np.ndarray]  # for "gaps" and "later": one value a row, NaN where not scored


def cases(name: str, frame: pd.DataFrame, seed: int = 0) -> Iterator[Case]:
    """sparse: 400 labels at random. campaigns: four runs of 150 labels. dense: every label."""
    rng = np.random.default_rng(seed)
    cut = len(frame) * 3 // 4
    y = frame["y"].to_numpy(float)
    known = np.flatnonzero(~np.isnan(y[:cut]))
    starts = [q * len(known) // 4 + rng.integers(len(known) // 4 - 150) for q in range(4)]
    kept = {
        "sparse": rng.choice(known, 400, replace=False),
        "campaigns": np.concatenate([known[s : s + 150] for s in starts]),
        "dense": known,
    }
    for pattern in PATTERNS:
        labelled = np.isin(np.arange(cut), kept[pattern])
        truth = {"later": y[cut:]}
        if pattern != "dense":
            truth["gaps"] = np.where(labelled, np.nan, y[:cut])
        given = frame[:cut].assign(y=np.where(labelled, y[:cut], np.nan))
        yield Case(f"{name}/{pattern}", given, frame[cut:].drop(columns="y"), truth)


def rmse(predicted: np.ndarray, truth: np.ndarray) -> float:
    scored = ~np.isnan(truth)
    return float(np.sqrt(np.mean((predicted[scored] - truth[scored]) ** 2)))
