import datetime
import io
import json
import subprocess

import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from test_frames import undeclared

import mercer

CUT, END = 900, 1100


@pytest.fixture
def log(log):
    return log.drop(columns="truth")


def test_a_backtest_is_the_commands(log, tmp_path):
    model, later = mercer.fit(log[:CUT], "y", turnaround=datetime.timedelta(minutes=7)), log[CUT:END]
    model.save(tmp_path / "m.mercer")
    later.to_csv(tmp_path / "later.csv")
    run = subprocess.run(
        ["mercer", "track", "m.mercer", "later.csv", "--json"], cwd=tmp_path, capture_output=True, check=True
    )
    got = model.track(later)
    assert_allclose(got["y_pred"], pd.read_csv(io.BytesIO(run.stdout))["y_pred"], atol=1e-9)
    assert got.index.equals(later.index)
    assert_allclose(model.track(later, turnaround=7)["y_pred"], got["y_pred"])
    assert not got.equals(model.track(later, turnaround="1h"))
    backtest = model.backtest(pl.from_pandas(later.reset_index()))
    assert backtest.summary == got.attrs["summary"]
    assert undeclared(backtest.summary, mercer.Tracking) == []
    want = json.loads(run.stderr)["targets"][0]["error"]
    assert backtest.summary["targets"][0]["error"] == pytest.approx(want)
    assert "Repeating the last lab value" in repr(backtest)
    assert "Error over time" in backtest.html
    assert backtest.model.summary["rows"] == END


@pytest.mark.parametrize("timed", [True, False])
def test_a_stream_gives_a_backtests_numbers_and_resumes(log, timed):
    log = log.reset_index(drop=not timed)[: CUT + 60]
    model = mercer.fit(log[:CUT], "y", method="ridge")
    stream, values = model.stream(continues=not timed), []
    for row in log[CUT:].to_dict("records"):
        value = row.pop("y")
        values.append(stream.predict(row)["y_pred"])
        sample = {"time": row["time"]} if timed else {"ago": 0}
        assert stream.label(sample | {"y": 1.5}) == stream.withdraw(sample | {"y": 1.5}) == 1
        if not pd.isna(value):
            stream.label(sample | {"y": value})
            stream = mercer.Model.from_bytes(stream.model().to_bytes()).stream()
    assert_allclose(values, model.track(log[CUT:], continues=not timed)["y_pred"], atol=1e-9)


def test_a_stream_refuses_a_late_row_and_warns_of_events(log):
    stream = mercer.fit(log[:CUT], "y").stream()
    first = stream.predict(log[CUT : CUT + 10])
    with pytest.raises(mercer.MercerError, match="runs backwards"):
        stream.predict(log[CUT + 5 : CUT + 15].assign(flow=0.1))
    assert stream.predict(log[CUT : CUT + 10]).equals(first)
    with pytest.warns(mercer.MercerWarning, match="The input flow is blank"):
        stream.predict(log[CUT + 10 : END].assign(flow=float("nan"), y=float("nan")))
