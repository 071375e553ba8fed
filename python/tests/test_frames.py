import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import mercer


def command(*arguments, cwd):
    subprocess.run(["mercer", *arguments, "--quiet"], cwd=cwd, check=True)


def read(path):
    return pd.read_csv(path, float_precision="round_trip")


def test_fill_recovers_the_truth_and_touches_nothing_else(log):
    log = log.assign(remark=[f"entry {i}" for i in range(len(log))]).sample(frac=1, random_state=0)
    before = log.copy()
    filled, blank = mercer.fill(log, "y", ignore=["truth"]), log["y"].isna()
    assert_frame_equal(log, before)
    assert_frame_equal(filled[log.columns].assign(y=filled["y"].mask(filled["y_filled"])), log)
    assert (filled["y"] - log["truth"])[blank].std() < 0.2 * log["truth"].std()
    assert log["truth"].between(filled["y_low"], filled["y_high"]).mean() > 0.85
    assert filled.attrs["summary"]["features"] == ["flow", "heat", "mode"]


@pytest.mark.parametrize("timed", [True, False])
def test_fill_agrees_with_the_command(log, tmp_path, timed):
    log = log.drop(columns="truth")
    log.index = pd.date_range("2024-03-20", periods=len(log), freq="h", tz="Europe/Berlin", name="time")
    log.to_csv(tmp_path / "log.csv", index=timed)
    command("fill", "log.csv", "--target", "y", "--range", "-1,", "-o", "filled.csv", cwd=tmp_path)
    want, got = read(tmp_path / "filled.csv"), mercer.fill(log, "y", time=None if timed else False, limits=(-1, None))
    assert_allclose(got[["y", "y_low", "y_high"]], want[["y", "y_low", "y_high"]], atol=1e-9)
    assert got["y_status"].tolist() == want["y_status"].tolist()


def test_bounds_stay_and_earlier_estimates_are_no_labels(log):
    log = log.drop(columns="truth")
    limit = log["y"].quantile(0.3)
    low = log["y"] < limit
    once = mercer.fill(log.assign(y=log["y"].astype(object).mask(low, "ND")), "y", detection_limit=limit)
    assert (once["y"][low] == "ND").all()
    assert once.attrs["summary"]["targets"][0]["labelled"] == log["y"].count()
    assert_frame_equal(mercer.fill(once, "y", detection_limit=limit), once)


def test_model_files_go_both_ways(log, tmp_path):
    log = log.drop(columns="truth").fillna({"heat": -999})
    log.to_csv(tmp_path / "log.csv")
    command("fit", "log.csv", "--target", "y", "--method", "ridge", "--missing", "-999", cwd=tmp_path)
    mercer.fit(log, "y", method="semi").save(tmp_path / "ours.mercer")
    for name in "log.mercer", "ours.mercer":
        command("predict", name, "log.csv", "-o", "predicted.csv", cwd=tmp_path)
        got = mercer.Model.load(tmp_path / name).predict(log.reset_index())
        assert_allclose(got["y_pred"], read(tmp_path / "predicted.csv")["y_pred"], atol=1e-9)


def test_nullable_and_object_columns_are_plain_ones(log):
    log = log.drop(columns="truth")
    odd = log.astype({"flow": object, "heat": "Float64", "y": "Float64", "mode": "string"})
    assert_allclose(*(mercer.fill(frame, "y", method="ridge")["y"] for frame in (odd, log)))


def test_a_notebook_gets_the_whole_report_in_one_frame(log):
    report, tags = mercer.fit(log, "y", ignore=["truth"]).report(log), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)["srcdoc"]))
    parser.feed(report._repr_html_())
    assert tags == [("iframe", report.html)]
    assert report.html.startswith("<!DOCTYPE html>")
    assert "flow" in report.html


def test_errors_say_what_is_wrong(log, tmp_path):
    model = mercer.fit(log, "y", lam=0.1, lengthscale=1)
    for error, message, act in [
        (mercer.MercerError, "`target`.*purity", lambda: mercer.fit(log, "purity")),
        (mercer.MercerError, "no rows", lambda: mercer.fit(log[:0], "y")),
        (mercer.MercerError, "infinite", lambda: mercer.fit(log.assign(flow=np.inf), "y")),
        (mercer.MercerError, "no time", lambda: mercer.fit(log.set_axis(log.index.where(log["flow"] > 0)), "y")),
        (mercer.MercerError, "too large", lambda: mercer.fit(log.assign(t=np.inf), "y", time="t")),
        (mercer.MercerError, "holds no times", lambda: mercer.fit(log.assign(t="03/04/2024"), "y", time="t")),
        (mercer.MercerError, "needs the input .flow", lambda: model.predict(log.drop(columns="flow"))),
        (mercer.MercerError, "damaged", lambda: mercer.Model.from_bytes(model.to_bytes()[:-8])),
        (mercer.MercerError, "not a mercer model", lambda: mercer.Model.from_bytes(b"")),
        (MemoryError, "`max_memory`", lambda: mercer.fit(log, "y", method="semi", solver="exact", max_memory=10**5)),
        (FileNotFoundError, "absent", lambda: model.save(tmp_path / "absent" / "model.mercer")),
        (TypeError, "alpha", lambda: mercer.fit(log, "y", alpha=1)),
    ]:
        with pytest.raises(error, match=message):
            act()


def test_a_wide_frame_is_read_as_a_narrow_one(log):
    log = log.drop(columns="truth").reset_index().assign(count=np.arange(len(log)) % 7)
    wide = log.assign(**{f"constant{j}": float(j) for j in range(20)})
    got, want = (mercer.fill(frame, "y", method="ridge") for frame in (wide, log))
    assert_frame_equal(got[want.columns], want)
