import json
import subprocess
import typing
import warnings
from html.parser import HTMLParser
from importlib.metadata import version

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from typed import typed_log

import mercer


def command(*arguments, cwd):
    subprocess.run(["mercer", *arguments, "--quiet"], cwd=cwd, check=True)


def printed(*arguments, cwd):
    return json.loads(subprocess.check_output(["mercer", *arguments, "--json"], cwd=cwd))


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
        (mercer.MercerError, "same name", lambda: mercer.fit(pa.table([[1], [2]], names=["y", "y"]), "y")),
        (mercer.MercerError, "only with `labels`", lambda: mercer.fit(log, "y", label_delay="1h")),
        (mercer.MercerError, "no duration", lambda: mercer.fit(log, "y", labels=log, label_delay=5)),
        (TypeError, "collect a lazy frame", lambda: mercer.fit(pl.from_pandas(log).lazy(), "y")),
        (mercer.MercerError, "not a time", lambda: mercer.fit(log.set_axis(log.index.where(log["flow"] > 0)), "y")),
        (mercer.MercerError, "not a time", lambda: mercer.fit(log.assign(t=np.inf), "y", time="t")),
        (mercer.MercerError, "`date_order=.dmy", lambda: mercer.fit(log.assign(t="03/04/2024"), "y", time="t")),
        (mercer.MercerError, "needs the input .flow", lambda: model.predict(log.drop(columns="flow"))),
        (mercer.MercerError, "needs the input", lambda: model.predict(log.reset_index()[[]])),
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


@pytest.mark.parametrize("kind", [pa.table, pl.from_arrow])
def test_polars_and_arrow_come_out_as_they_came(kind):
    log = typed_log(pd.date_range("2024", periods=240, freq="h", tz="Asia/Tokyo")).sample(frac=1, random_state=0)
    log = log.astype({"y": np.float32, "mode": "category"}).assign(tags=[[i] for i in range(len(log))])
    given = kind(pa.Table.from_pandas(log, preserve_index=False))
    filled, want = mercer.fill(given, "y", method="ridge"), mercer.fill(log, "y", method="ridge")
    assert type(filled) is type(given)
    assert filled.select(list(log.columns)).schema == given.schema
    assert filled.select(list(log.columns.drop("y"))).equals(given.drop(["y"]))
    for name in "y", "y_filled", "y_low", "y_high", "y_status":
        assert pa.table(filled)[name].to_pylist() == want[name].tolist()
    assert mercer.fill(filled, "y", method="ridge").equals(filled)


def test_a_row_without_a_time_keeps_its_place(log):
    log = log.drop(columns="truth").reset_index().set_axis([f"r{i}" for i in range(len(log))])
    model, want = mercer.fit(log, "y", method="ridge"), log.drop(index="r7")
    log.loc["r7", "time"] = pd.NaT
    with pytest.warns(mercer.MercerWarning, match="no readable time.*row 8, index r7"):
        got = model.predict(log)
    assert got.loc["r7"].isna().all()
    assert_frame_equal(got.drop(index="r7"), model.predict(want))
    assert model.predict(pl.from_pandas(log)).row(7) == (None,) * 4
    assert not mercer.fill(log, "y", method="ridge").loc["r7", "y_filled"]


def test_labels_update_and_score_agree_with_the_command(log, tmp_path):
    log = log.drop(columns="truth").reset_index()
    sensors, lab = log.drop(columns="y"), log.dropna(subset="y").filter(["time", "y"])
    lab["time"] += pd.Timedelta("10min")
    early = lab["time"] < log["time"][700]
    parts = {"past": sensors[:1000], "rest": sensors[1000:], "early": lab[early], "late": lab[~early]}
    for name, part in parts.items():
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    flags = "past.csv", "--target=y", "--labels=early.csv", "--label-delay=10m"
    command("fill", *flags, "-o", "filled.csv", cwd=tmp_path)
    filled = mercer.fill(parts["past"], "y", labels=parts["early"], label_delay="10min")
    assert_allclose(filled["y"], read(tmp_path / "filled.csv")["y"], atol=1e-9)

    command("fit", *flags, cwd=tmp_path)
    model = mercer.fit(parts["past"], "y", labels=pl.from_pandas(parts["early"]), label_delay=pd.Timedelta("10min"))
    want = printed("score", "past.mercer", "rest.csv", "--labels=late.csv", cwd=tmp_path)
    with pytest.warns(
        mercer.MercerWarning, match=f"no row .first at row 1 of the labels, index {lab[~early].index[0]}"
    ):
        assert model.score(parts["rest"], labels=parts["late"])["targets"] == want["targets"]

    want = printed("update", "past.mercer", "rest.csv", "--labels=late.csv", cwd=tmp_path)
    assert model.update(parts["rest"], labels=parts["late"]).summary["targets"] == want["targets"]
    assert want["targets"][0]["labelled"] == len(lab)
    assert model.summary["targets"][0]["labelled"] == early.sum()


def test_a_diagnosis_is_that_of_the_command(log, tmp_path):
    log = log.drop(columns="truth")
    log.to_csv(tmp_path / "log.csv")
    got = mercer.diagnose(log, "y", method="ridge")
    want = printed("diagnose", "log.csv", "--target=y", "--method=ridge", cwd=tmp_path)
    assert (got.summary["findings"], got.summary["later"]) == (want["findings"], want["later"])
    assert "labels" in str(got)
    assert got.html.startswith("<!DOCTYPE html>")
    assert undeclared(got.summary, typing.get_type_hints(mercer.Diagnosis)["summary"]) == []


def undeclared(value, hint):
    """The keys of a result that its type lacks, and those that it demands in vain."""
    if isinstance(value, list):
        return [key for each in value for key in undeclared(each, hint)]
    if not typing.is_typeddict(hint):
        return [key for inner in typing.get_args(hint) for key in undeclared(value, inner)]
    if value is None:
        return []
    hints = typing.get_type_hints(hint)
    wrong = [*(value.keys() - hints.keys()), *(hint.__required_keys__ - value.keys())]
    return wrong + [key for name in value.keys() & hints.keys() for key in undeclared(value[name], hints[name])]


def test_results_have_their_declared_types(log):
    model = mercer.fit(log, "y", ignore=["truth"])
    assert undeclared(model.summary, mercer.Summary) == []
    assert undeclared(model.score(log, per="hour"), mercer.Scores) == []


def test_the_version_is_the_wheels():
    assert mercer.__version__ == version("mercer")


def test_only_notes_that_matter_are_warnings(log):
    log = log.drop(columns="truth").sample(frac=1, random_state=0)
    with warnings.catch_warnings(action="error"):
        mercer.fill(log, "y")
        model = mercer.fit(log, "y")
        model.predict(log.fillna(0))
    with pytest.warns(mercer.MercerWarning, match="left the range"):
        model.predict(log.assign(flow=log["flow"] + 2))
    slip = log.index[100]
    log["flow"] = log["flow"].astype(object).mask(log.index == slip, "oops")
    with pytest.warns(mercer.MercerWarning, match=f"row 101, index {slip}") as caught:
        mercer.fit(log, "y")
    assert caught[0].filename == __file__


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_long_frame_comes_out_wide(log, kind):
    wide = log[["flow", "heat", "y"]].fillna({"heat": 0}).tz_localize("Asia/Tokyo").reset_index()
    long = kind(wide.melt("time", var_name="tag").dropna().reset_index(drop=True))
    got, want = mercer.fill(long, "y", method="ridge"), mercer.fill(wide, "y", method="ridge")
    assert type(got) is type(long)
    assert_frame_equal(pa.table(got).to_pandas(), want, check_dtype=False, check_categorical=False)
    predicted = pa.table(mercer.fit(long, "y", pivot=("tag", "value"), method="ridge").predict(long)).to_pandas()
    assert predicted["time"].tolist() == wide["time"].tolist()
    assert str(predicted["time"].dt.tz) == "Asia/Tokyo"


def test_labels_named_like_a_sensor_get_their_own_column(log):
    sensors, lab = log[["flow", "heat"]], log["y"].dropna().rename("heat").to_frame()
    filled = mercer.fill(sensors, "heat", labels=lab, method="ridge")
    assert_frame_equal(filled[sensors.columns], sensors)
    assert_allclose(filled["heat_lab"][lab.index], lab["heat"])
