import datetime
import io
import json
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from test_frames import undeclared

import mercer
from mercer._gains import GainsSummary


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_totals_are_the_commands_and_add_up_a_fill(log, tmp_path, zone):
    log = log.drop(columns="truth").set_axis(pd.date_range("2024-03-20", periods=len(log), freq="h", tz=zone))
    log.rename_axis("time").to_csv(path := tmp_path / "log.csv")
    got = mercer.totals(log, "y", "day", times="flow", method="ridge")
    flags = ["--target=y", "--per=day", "--times=flow", "--method=ridge", "--quiet"]
    want = pd.read_csv(io.BytesIO(subprocess.check_output(["mercer", "totals", path, *flags])))
    assert_allclose(got.iloc[:, 2:], want.iloc[:, 2:], atol=1e-9)
    loads = (mercer.fill(log, "y", method="ridge")["y"] * log["flow"]).resample("D").sum()
    assert_allclose(got["y_sum"], loads, atol=1e-9)
    assert got["start"].tolist() == loads.index.tolist()


def test_totals_come_in_the_frames_own_kind(log):
    frame = pl.from_pandas(log.drop(columns="truth").reset_index()).filter(pl.col("time").dt.hour() != 3)
    with pytest.warns(mercer.MercerWarning, match="`regular` estimates that time too"):
        got = mercer.totals(frame, "y", datetime.timedelta(hours=12), method="ridge")
    assert got.select("start", "rows", "absent").row(0) == (datetime.datetime(2024, 3, 4), 660, 60)
    assert mercer.totals(frame, "y", "12h", regular=True, method="ridge")["absent"][0] == 0


def test_a_spec_gives_chances(log):
    log = log.drop(columns="truth")
    model = mercer.fit(log, "y", method="ridge")
    plain = model.predict(log)
    chances = model.predict(log, spec=(plain["y_low"].iloc[9], plain["y_high"].iloc[9]))["y_p_outside"]
    assert chances.iloc[9] == pytest.approx(0.1)
    filled = mercer.fill(log, "y", method="ridge", spec={"y": (-np.inf, 0.5)})
    assert (filled["y_p_outside"] == (log["y"] > 0.5))[log["y"].notna()].all()
    with pytest.raises(mercer.MercerError, match="`spec`"):
        model.predict(log, spec=(2, 1))


def test_the_formula_has_the_error_that_explain_states(log, tmp_path):
    log = log.drop(columns="truth").ffill().assign(y=log["y"])
    model = mercer.fit(log, "y")
    model.save(path := tmp_path / "model.mercer")
    gains = model.explain(step={"heat": 0.5})
    assert gains.summary == json.loads(
        subprocess.check_output(["mercer", "explain", path, "--step=heat=0.5", "--json"])
    )
    assert undeclared(gains.summary, GainsSummary) == []
    assert gains.summary["targets"][0]["step"]["settles"] == pytest.approx(0.25, abs=0.05)
    formula = gains.summary["targets"][0]["formula"]
    values = formula["constant"]
    for term in formula["terms"]:
        x = (log[term["input"]] == term["word"] if "word" in term else log[term["input"]]).astype(float)
        change = (x - x.iloc[0]).shift(term["delay"], fill_value=0)
        values += term["coefficient"] * (x.iloc[0] + lfilter([term["alpha"]], [1, term["alpha"] - 1], change))
    assert np.sqrt(((values - log["y"]) ** 2).mean()) == pytest.approx(formula["error"], rel=1e-3)
    assert "Dead time" in repr(model.explain())
