"""mercer's defaults beside what each field uses, on that field's own data.

    python bench/fields.py ./mercer FOLDER [NAME ...]

FOLDER has the folders fields and tables. Each line has mercer's RMSE and the anchor's.
docs/accuracy.md credits the data.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cases import rmse
from lightgbm import LGBMRegressor
from public_logs import flux_year

Line = tuple[str, float, str, float]  # case, mercer's RMSE, the anchor, its RMSE


def run(mercer: str, files: dict[str, pd.DataFrame], *commands: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in files.items():
            frame.to_csv(f"{folder}/{name}", index=False)
        for command in commands:
            done = subprocess.run([mercer, *command.split()], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"mercer {command}: {done.stderr.strip()[-300:]}")
        return pd.read_csv(f"{folder}/out.csv")


def filled(mercer: str, given: pd.DataFrame) -> np.ndarray:
    return run(mercer, {"given.csv": given}, "fill given.csv --target y -o out.csv")["y"].to_numpy(float)


def tested(
    mercer: str, train: pd.DataFrame, test: pd.DataFrame, fit: str = "", predict: str = "", skip: int = 0
) -> float:
    out = run(
        mercer,
        {"train.csv": train, "test.csv": test.drop(columns="y")},
        f"fit train.csv --target y -o m.mercer {fit}",
        f"predict m.mercer test.csv -o out.csv {predict}",
    )
    return rmse(out["y_pred"].to_numpy(float)[skip:], test["y"].to_numpy(float)[skip:])


def flux(mercer: str, folder: Path) -> Iterator[Line]:
    """A tenth of a flux tower's year is blanked, in runs. The anchor is REddyProc 1.3.3's MDS on the same gaps."""
    year = flux_year(folder)
    for target, length, mds in (
        ("NEE", 1, 3.057),
        ("NEE", 64, 3.025),
        ("NEE", 576, 3.479),
        ("LE", 64, 32.10),
        ("H", 64, 41.99),
    ):
        rng, hidden = np.random.default_rng(0), np.zeros(len(year), bool)
        for block in range(0, len(year) - 10 * length + 1, 10 * length):
            start = block + rng.integers(9 * length)
            hidden[start : start + length] = True
        values = filled(mercer, year[["time", "Rg", "VPD", "Tair"]].assign(y=year[target].mask(hidden)))
        yield f"{target}, gaps of {length}", rmse(values, year[target].where(hidden).to_numpy()), "MDS", mds


def river(mercer: str, folder: Path) -> Iterator[Line]:
    """Real grab samples, a fifth hidden. The anchor is a seasonal rating curve with interpolated residuals."""
    log = pd.read_csv(folder / "nitrate.csv.gz", parse_dates=["time"]).rename(columns={"NO3": "y"})
    samples, y = np.flatnonzero(log["y"].notna()), log["y"].to_numpy()
    hidden, kept = samples[2::5], np.delete(samples, slice(2, None, 5))
    q, t = np.log(log["flow"].to_numpy()), ((log["time"] - log["time"][0]) / pd.Timedelta(days=365.25)).to_numpy()
    x = np.c_[np.ones(len(q)), q, q * q, np.sin(2 * np.pi * t), np.cos(2 * np.pi * t), t, t * t]
    curve = x @ np.linalg.lstsq(x[kept], np.log(y[kept]))[0]
    anchor = rmse(np.exp(curve + np.interp(t, t[kept], np.log(y[kept]) - curve[kept]))[hidden], y[hidden])
    values = filled(mercer, log.assign(y=log["y"].drop(hidden)))
    yield "nitrate", rmse(values[hidden], y[hidden]), "composite method", anchor


def dynamics(mercer: str, folder: Path) -> Iterator[Line]:
    """Simulation error on the official splits of nonlinearbenchmark.org. Anchors are the best and the median of the
    baselines in Schoukens et al. 2026, as a third party's notes give them."""
    both = pd.read_csv(folder / "tanks.csv")
    train, test = (pd.DataFrame({"u": both["u" + part], "y": both["y" + part]}) for part in ("Est", "Val"))
    yield "cascaded tanks, V", tested(mercer, train, test, skip=50), "best baseline", 0.417
    sines = 1000 * pd.read_csv(folder / "silverbox.csv.gz").set_axis(["u", "y"], axis=1)[40650:127400]
    cut = len(sines) * 3 // 4
    yield (
        "Silverbox, mV",
        tested(mercer, sines[:cut], sines[cut:], predict="--continues", skip=50),
        "median baseline",
        1.05,
    )


def spectra(mercer: str, folder: Path) -> Iterator[Line]:
    """Near-infrared spectra on their published splits. Tecator's description gives networks from 0.36 to 0.65."""
    meat = pd.read_csv(folder / "tecator.csv.gz").rename(columns={"fat": "y"})
    yield "Tecator", tested(mercer, meat[:172], meat[172:]), "best network", 0.36
    fuel = pd.read_csv(folder / "gasoline.csv.gz").rename(columns={"octane": "y"})
    yield "gasoline", tested(mercer, fuel[:50], fuel[50:]), "PLS by validation", 0.270


def batches(mercer: str, folder: Path) -> Iterator[Line]:
    """Unseen batches of a dryer. More labels must not raise the error."""
    log = pd.read_csv(folder / "dryer.csv").drop(columns="DryerTemperatureSP").rename(columns={"DryerTemp": "y"})
    unseen = log["batch_id"].isin(log["batch_id"].unique()[53:])
    errors = [
        tested(
            mercer,
            log[~unseen].assign(y=log["y"][~unseen].sample(labels, random_state=0)),
            log[unseen],
            "--group batch_id",
        )
        for labels in (400, (~unseen).sum())
    ]
    yield "dryer, all labels", errors[1], "mercer with 400", errors[0]


def beside_trees(mercer: str, name: str, table: pd.DataFrame) -> Line:
    train, test = table[: len(table) * 3 // 4], table[len(table) * 3 // 4 :]
    trees = LGBMRegressor(n_estimators=300, learning_rate=0.05, verbose=-1).fit(train.drop(columns="y"), train["y"])
    anchor = rmse(trees.predict(test.drop(columns="y")), test["y"].to_numpy())
    return name, tested(mercer, train, test), "LightGBM", anchor


def tables(mercer: str, folder: Path) -> Iterator[Line]:
    """Plain tables of the kinds on which trees beat kernels."""
    rng = np.random.default_rng(0)
    x, noise = pd.DataFrame(rng.standard_normal((3000, 8)), columns=[*"abcdefgh"]), 0.2 * rng.standard_normal(3000)
    yield beside_trees(
        mercer, "steps", x.assign(y=2.0 * (x.a > 0.3) + 1.5 * (x.b > -0.5) * (x.c < 0) - (x.d > 1) + noise)
    )
    yield beside_trees(
        mercer,
        "log-normal inputs",
        pd.DataFrame(np.exp(2 * x)).assign(y=x.a + np.sin(2 * x.b) + 0.5 * x.c * x.d + noise),
    )
    concrete = pd.read_csv(folder.parent / "tables" / "concrete" / "data.csv.gz", names=[*"abcdefgh", "y"])
    yield beside_trees(mercer, "concrete", concrete.sample(frac=1, random_state=0))


def main(mercer: str, folder: str, *names: str) -> None:
    for field in (flux, river, dynamics, spectra, batches, tables):
        if names and field.__name__ not in names:
            continue
        for case, error, anchor, its in field(str(Path(mercer).resolve()), Path(folder, "fields")):
            print(f"{field.__name__}, {case}: {error:.4g} ({anchor} {its:.4g})", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
