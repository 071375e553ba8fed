"""Every type of column, through every pair of interfaces."""

import contextlib
import http.client
import io
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from typed import INPUTS, typed_log

import mercer

ROWS = 240
HOURS = pd.date_range("2024-03-26", periods=ROWS, freq="h")  # over which Europe's clocks change
TIMES = {
    "zoned": ("time", pd.date_range("2024-03-26", periods=ROWS, freq="h", tz="Europe/London")),
    "local": ("time", HOURS),
    "dates": ("day", pd.Index(pd.date_range("2024-01-01", periods=ROWS).date)),
    "text": ("stamp", HOURS.strftime("%d.%m.%Y %H:%M")),
    "minutes": ("time (min)", pd.Index(np.arange(ROWS) * 2.5)),
    "elapsed": ("elapsed", pd.to_timedelta(np.arange(ROWS) * 90, unit="s")),
    "unix": ("timestamp", pd.Index(HOURS.as_unit("ms").asi8)),
}


@dataclass
class InMemory:
    frame: Any

    def fit(self, path):
        mercer.fit(self.frame, "y", group="unit").save(path)

    def predict(self, path):
        results = mercer.Model.load(path).predict(self.frame)
        assert type(results) is type(self.frame)
        return np.asarray(results["y_pred"])


@dataclass
class Estimator:
    frame: Any

    def fit(self, path):
        mercer.MercerRegressor(ordered=True).fit(self.frame.drop("y"), self.frame["y"], groups="unit").save(path)

    def predict(self, path):
        return mercer.MercerRegressor.load(path).predict(self.frame.select(reversed(self.frame.columns)))


@dataclass
class Command:
    file: Path

    def fit(self, path):
        subprocess.run(["mercer", "fit", self.file, "--target=y", "--group=unit", "--quiet", "-o", path], check=True)

    def predict(self, path):
        return pd.read_csv(io.BytesIO(subprocess.check_output(["mercer", "predict", path, self.file])))["y_pred"]


def interfaces(log, folder):
    arrow = pa.Table.from_pandas(log)
    in_seconds = log.assign(**{name: c.dt.total_seconds() for name, c in log.items() if c.dtype.kind == "m"})
    in_seconds.to_csv(folder / "log.csv", index=False)
    log.to_parquet(folder / "log.parquet")
    return {
        "pandas": InMemory(log),
        "an index": InMemory(log.set_index(["unit", log.columns[0]])),
        "pandas on Arrow": InMemory(arrow.to_pandas(types_mapper=pd.ArrowDtype)),
        "objects": InMemory(log.astype({"single": str}).astype(object)),
        "polars": InMemory(pl.from_arrow(arrow)),
        "Arrow": InMemory(arrow),
        "scikit-learn": Estimator(pl.from_arrow(arrow)),
        "CSV": Command(folder / "log.csv"),
        "Parquet": Command(folder / "log.parquet"),
    }


@pytest.mark.parametrize("time", TIMES)
def test_the_same_rows_give_the_same_model_and_predictions(time, tmp_path):
    name, times = TIMES[time]
    ways, path, want = interfaces(typed_log(times, name), tmp_path), tmp_path / "model.mercer", None
    for fitter in ways:
        ways[fitter].fit(path)
        summary = mercer.Model.load(path).summary
        assert (summary["time"], sorted(summary["features"])) == (name, INPUTS), fitter
        for predictor, way in ways.items():
            got = way.predict(path)
            want = got if want is None else want
            assert_allclose(got, want, rtol=0, atol=1e-9, err_msg=f"from {fitter} to {predictor}")


def test_other_types_of_the_same_values():
    log = typed_log(TIMES["zoned"][1]).assign(unit=lambda log: log["unit"] % 2 + 7)
    numbers = log.astype({"flag": float, "valve": float, "unit": float, "count": float, "price": float})
    others = {
        "numbers": numbers,
        "words": log.assign(flag=log["flag"].map({True: "TRUE", False: "FALSE"}), unit="00" + log["unit"].astype(str)),
        "categories": log.astype(dict.fromkeys(["flag", "mode", "unit"], "category")),
        "UTC": log.assign(time=log["time"].dt.tz_convert("UTC")),
        "no zone": log.assign(time=log["time"].dt.tz_localize(None)),
    }
    for fitted in log, numbers:
        model = mercer.fit(fitted, "y", group="unit", exclude=["flag=true and count>900"])
        want = model.predict(fitted)
        assert (want["y_status"] == "excluded").any()
        for name, other in others.items():
            assert_allclose(model.predict(other)["y_pred"], want["y_pred"], rtol=0, atol=1e-9, err_msg=name)


def test_a_model_without_a_zone_reads_the_clock_on_the_wall():
    log = typed_log(HOURS)
    model = mercer.fit(log, "y", group="unit")
    with pytest.warns(mercer.MercerWarning, match="had no time zone"):
        got = model.predict(log.assign(time=log["time"].dt.tz_localize("Asia/Tokyo")))
    assert got.equals(model.predict(log))


def test_numbered_categories_match_beside_a_blank(tmp_path):
    codes = pd.Series(np.random.default_rng(0).integers(1, 5, ROWS))
    log = pd.DataFrame({"grade": codes.astype("category"), "y": codes % 2})
    mercer.fit(log, "y", independent=True).save(path := tmp_path / "model.mercer")
    later = pd.DataFrame({"grade": codes.mask(codes.index == 0), "other": 0})
    later.to_csv(tmp_path / "later.csv", index=False)
    for way in InMemory(later), InMemory(later.astype("category")), Command(tmp_path / "later.csv"):
        assert_allclose(way.predict(path)[1:], log["y"][1:], atol=0.05)


@pytest.mark.parametrize("index", [pd.period_range("2000-01", periods=ROWS, freq="M"), TIMES["dates"][1], HOURS])
def test_time_is_found_in_an_index_without_a_name(index):
    log = typed_log(HOURS, "analysed").set_axis(index)
    assert mercer.fit(log, "y", method="ridge").summary["time"] == "time"


def test_durations_are_not_taken_for_the_minutes_of_a_model():
    log = typed_log(TIMES["minutes"][1], "time (min)")
    model, durations = mercer.fit(log, "y", group="unit"), pd.to_timedelta(log["time (min)"], unit="min")
    assert model.predict(log.assign(**{"time (min)": durations})).equals(model.predict(log))


def test_every_type_means_the_same_over_http(tmp_path):
    logs = {time: typed_log(TIMES[time][1], TIMES[time][0]) for time in ("zoned", "local", "minutes", "unix")}
    models = {time: mercer.fit(log[:200], "y", group="unit") for time, log in logs.items()}
    for time, model in models.items():
        model.save(tmp_path / f"{time}.mercer")
    serve = ["mercer", "serve", *tmp_path.glob("*.mercer"), "--store", tmp_path / "store", "--listen=127.0.0.1:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE) as server:
        try:
            address = json.loads(server.stderr.readline())["url"].removeprefix("http://")
            for time, log in logs.items():
                later = log[200:].drop(columns="y")
                rows = later.assign(wait=later["wait"].dt.total_seconds()).astype({"single": str})
                body = rows.to_json(orient="records", date_format="iso")  # which moves zoned times to UTC
                with contextlib.closing(http.client.HTTPConnection(address)) as connection:
                    connection.request("POST", f"/v1/models/{time}/rows", body, {"Content-Type": "application/json"})
                    got = [row["y_pred"] for row in json.load(connection.getresponse())]
                assert_allclose(got, models[time].predict(later)["y_pred"], rtol=0, atol=1e-9, err_msg=time)
        finally:
            server.terminate()
