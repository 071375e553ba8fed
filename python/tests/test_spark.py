import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from typed import INPUTS as TYPED
from typed import typed_log

import mercer

pytest.importorskip("pyspark")

import cluster
from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import functions as sf

from mercer.spark import MercerEstimator, MercerModel

INPUTS = ["flow", "heat", "mode"]
SMALL = {"featuresCols": INPUTS, "labelCol": "y", "centers": 40, "sampleRows": 3200}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    brief = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # such short jobs do not repay Java's optimiser
    settings = {f"spark.{process}.extraJavaOptions": brief for process in ("driver", "executor")}
    settings["spark.sql.session.timeZone"] = "Asia/Tokyo"
    session = cluster.start(tmp_path_factory.mktemp("cluster"), settings)
    yield session
    session.stop()


def scattered(spark, log):
    rows = log.reset_index().assign(row=np.arange(len(log))).sample(frac=1, random_state=0)
    return spark.createDataFrame(pa.Table.from_pandas(rows, preserve_index=False)).withColumn(
        "time", sf.col("time").cast("timestamp_ntz")
    )


def assert_alike(model, data, want):
    got = model.transform(data).toPandas().sort_values("row")
    columns = ["prediction", "prediction_low", "prediction_high"]
    assert_allclose(got[columns], want[["y_pred", "y_low", "y_high"]], rtol=0, atol=1e-6)
    assert got["prediction_status"].tolist() == want["y_status"].tolist()


def test_auto_is_the_single_machine_model_even_if_an_executor_dies(spark, long_log):
    local = mercer.fit_summed(long_log, "y", centers=40, sample_rows=3200)
    data = scattered(spark, long_log)
    with cluster.losing_an_executor(spark):  # the ranges are shorter than the memory
        model = MercerEstimator(timeCol="time", numPartitions=11, **SMALL).fit(data)
    assert model.local.summary["targets"][0]["labelled"] == local.summary["targets"][0]["labelled"]
    assert_alike(model.setNumPartitions(3), data, local.predict(long_log))


def test_semi_with_groups_and_weights_in_a_saved_pipeline(spark, long_log, tmp_path):
    log = long_log.assign(unit=np.arange(len(long_log)) // 8000, w=np.arange(len(long_log)) % 5)
    log.index = pd.DatetimeIndex(
        np.tile(log.index[:8000], 3) + log["unit"].to_numpy() * np.timedelta64(1, "s"), name="time"
    )
    local = mercer.fit_summed(
        log, "y", method="semi", group="unit", weight="w", centers=40, sample_rows=3200, limits=(-99, 99)
    )
    estimator = MercerEstimator(timeCol="time", groupCol="unit", weightCol="w", method="semi", **SMALL)
    estimator.setParams(seed=np.int32(0), options={"level": np.float64(0.9), "limits": np.array([-99, 99])})
    data = scattered(spark, log)
    Pipeline(stages=[estimator]).fit(data).save(str(tmp_path / "model"))
    assert_alike(PipelineModel.load(str(tmp_path / "model")), data, local.predict(log))


def test_ridge_without_times_ignores_the_partitioning(spark, long_log):
    data = scattered(spark, long_log).drop("time")
    estimator = MercerEstimator(method="ridge", **SMALL)
    one, many = estimator.fit(data, {estimator.numPartitions: 1}), estimator.fit(data, {estimator.numPartitions: 4})
    assert_alike(many, data, one.local.predict(long_log))


def test_errors_come_before_any_work(spark, long_log):
    data = scattered(spark, long_log[:10])
    for params, message in [
        ({"featuresCols": ["absent"]}, "no column 'absent'"),
        ({"featuresCols": ["flow", "y"]}, "two roles"),
        ({"featuresCols": ["time"]}, "give numbers or strings"),
        ({"featuresCols": ["flow"], "timeCol": "mode"}, "cast it to a timestamp"),
    ]:
        with pytest.raises(mercer.MercerError, match=message):
            MercerEstimator(labelCol="y", **params).fit(data)


def typed(spark, log):
    return spark.createDataFrame(pa.Table.from_pandas(log.assign(row=np.arange(len(log)))))


def test_every_type_gives_the_single_machine_model(spark):
    log = typed_log(pd.date_range("2024", periods=640, freq="h", tz="Asia/Tokyo"))
    local = mercer.fit_summed(log, "y", group="unit", centers=40, sample_rows=3200)
    estimator = MercerEstimator(timeCol="time", groupCol="unit", numPartitions=1, **SMALL | {"featuresCols": TYPED})
    model = estimator.fit(typed(spark, log))
    assert_alike(model, typed(spark, log), local.predict(log))
    assert_allclose(model.local.predict(log)["y_pred"], local.predict(log)["y_pred"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", ["time", "time (min)"])
def test_a_model_from_elsewhere_keeps_its_clock(spark, name):
    """Spark takes times without a zone to be in the session's, and knows no unit for numbers."""
    log = typed_log(
        pd.date_range("2024", periods=400, freq="h") if name == "time" else pd.Index(np.arange(400) / 2), name
    )
    local, data = mercer.fit(log[:300], "y", group="unit"), typed(spark, log[300:])
    if name == "time":
        data = data.withColumn("time", sf.col("time").cast("timestamp"))
    assert_alike(MercerModel(local).setNumPartitions(2), data, local.predict(log[300:]))
