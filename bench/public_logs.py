"""Regression problems from public sensor logs. docs/accuracy.md says where the files come from."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

MAX_ROWS = 12_000


def problem(inputs: pd.DataFrame, target: pd.Series, time: pd.Series | None = None) -> pd.DataFrame:
    """The rows whose inputs are complete, as the columns time (if there is one), the inputs and y."""
    frame = pd.concat([time.rename("time") if time is not None else None, inputs, target.rename("y")], axis=1)
    return frame.dropna(subset=list(inputs.columns)).iloc[:MAX_ROWS].reset_index(drop=True)


def problems(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    air = pd.read_csv(folder / "air.csv", sep=";", decimal=",", na_values=[-200]).dropna(how="all")
    hours = pd.to_datetime(air["Date"] + air["Time"], format="%d/%m/%Y%H.%M.%S")
    for gas in ("NO2", "CO"):
        yield f"air-{gas.lower()}", problem(air.filter(regex=r"^(PT08.*|T|RH|AH)$"), air[f"{gas}(GT)"], hours)

    debutanizer = pd.read_csv(folder / "debutanizer.txt", sep=r"\s+")
    yield "debutanizer", problem(debutanizer.iloc[:, :-1], debutanizer.iloc[:, -1])

    sulfur = pd.DataFrame(np.loadtxt(folder / "sru.txt", skiprows=1)).add_prefix("u")
    for column, gas in enumerate(("h2s", "so2"), start=5):
        yield f"sulfur-{gas}", problem(sulfur.iloc[:, :5], sulfur.iloc[:, column])

    turbine = pd.read_csv(folder / "gt_2013.csv")
    for gas in ("NOX", "CO"):
        yield f"turbine-{gas.lower()}", problem(turbine.iloc[:, :-2], turbine[gas])

    bike = pd.read_csv(folder / "bike.csv", parse_dates=["dteday"])
    hours = bike["dteday"] + pd.to_timedelta(bike["hr"], unit="h")
    yield "bike", problem(bike.filter(["workingday", "weathersit", "temp", "hum", "windspeed"]), bike["cnt"], hours)

    beijing = pd.read_csv(folder / "beijing.csv")
    yield "beijing", problem(beijing.loc[:, "DEWP":], beijing["pm2.5"], pd.to_datetime(beijing.loc[:, "year":"hour"]))


def flux_year(folder: Path) -> pd.DataFrame:
    year = pd.read_csv(folder / "tharandt.txt", sep="\t", skiprows=[1], na_values=["-9999"])
    elapsed = pd.to_timedelta(year["DoY"] - 1, "D") + pd.to_timedelta(year["Hour"], "h")
    return year.assign(time=pd.Timestamp("1998") + elapsed)


def field_problems(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    year = flux_year(folder)
    yield "forest", problem(year[["Rg", "Tair", "Tsoil", "rH", "VPD"]], year["NEE"], year["time"])
    for name, target in (("school", "load"), ("windfarm", "power"), ("runoff", "runoff"), ("battery", "Voltage")):
        log = pd.read_csv(folder / f"{name}.csv.gz")
        time = pd.to_datetime(log.pop("time")) if "time" in log else None
        yield name, problem(log.drop(columns=target), log[target], time)
