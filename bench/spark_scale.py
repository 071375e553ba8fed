"""Does Spark give the single-machine model on a large simulated log, how fast, and what does it move?

    PYTHONPATH=python/tests python bench/spark_scale.py [--rows N] [--method auto] [--centers 64]

It fits on two executor processes with two partitionings, and again while one of them is killed.
The first model predicts every row on Spark, and the others predict the last million on the driver.
It ends with one core's rate of summing at the default number of centres.
"""

import argparse
import json
import os
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import cluster
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as sf
from simulated import simulated_log

import mercer
from mercer import _options, _parts
from mercer._frames import Frame
from mercer._native import Call
from mercer.spark import MercerEstimator

INPUTS = ["flow", "heat", "mode"]


def stages(spark: SparkSession) -> dict[tuple[int, int], dict[str, Any]]:
    context = spark.sparkContext
    time.sleep(1)  # Spark's own records lag a little
    local = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with local.open(f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/stages") as reply:
        return {(stage["stageId"], stage["attemptId"]): stage for stage in json.load(reply)}


def core_seconds() -> int:
    """Of the driver, the executors and their workers together."""
    return sum(seconds for _, seconds, _ in cluster.processes(os.getpid()))


@contextmanager
def measured(spark: SparkSession, title: str, rows: int) -> Iterator[None]:
    before, used, start = stages(spark), core_seconds(), time.perf_counter()
    yield
    seconds, used = time.perf_counter() - start, core_seconds() - used
    new = [stage for key, stage in stages(spark).items() if key not in before]
    shuffles = sorted((stage["shuffleWriteBytes"] / 1e6 for stage in new), reverse=True)
    print(
        f"{title}: {seconds:.0f} s, {rows / seconds:,.0f} rows/s, {used} core-seconds; "
        f"shuffled {sum(shuffles):.0f} MB (largest stages {shuffles[0]:.0f} and {shuffles[1]:.0f}); "
        f"{sum(stage['resultSize'] for stage in new) / 1e6:.0f} MB to the driver",
        flush=True,
    )


def summing_rates(log: pd.DataFrame) -> None:
    for method in "ridge", "semi", "auto":
        template = _parts.fit_template(_options.rows(Frame.of(log[: _parts.SAMPLE_ROWS]), {}), "y", {"method": method})
        start = time.process_time()
        part = Call("summarize", template._call, _options.rows(Frame.of(log), {}), {"threads": 1}).file()
        seconds, centres = time.process_time() - start, template.summary["targets"][0]["centers"]
        sizes = f"template {len(template.to_bytes()) / 1e6:.1f} MB, sums {len(part) / 1e6:.1f} MB"
        print(
            f"{method}, {centres} centres: {len(log):,} rows summed in {seconds:.1f} core-seconds; {sizes}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--centers", type=int, default=64)
    given = parser.parse_args()
    log = simulated_log(given.rows, every=10).drop(columns="truth")
    start = time.process_time()
    single = mercer.fit_summed(log, "y", method=given.method, centers=given.centers)
    print(f"{single}\n\none machine: {time.process_time() - start:.0f} core-seconds", flush=True)
    last = log[-1_000_000:]
    want = single.predict(last)["y_pred"]
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/log.parquet"
        answered = log.assign(want=single.predict(log)["y_pred"]).reset_index()
        answered.to_parquet(path, coerce_timestamps="us", row_group_size=500_000)
        spark = cluster.start(Path(folder), {"spark.ui.enabled": True})
        data = spark.read.parquet(path)
        estimator = MercerEstimator(
            featuresCols=INPUTS, labelCol="y", timeCol="time", method=given.method, centers=given.centers
        )
        for run, (partitions, killing) in enumerate([(10, False), (23, False), (16, True)]):
            title = f"fit on {partitions} ranges" + ", with an executor killed" * killing
            with measured(spark, title, given.rows), cluster.losing_an_executor(spark) if killing else nullcontext():
                model = estimator.setParams(numPartitions=partitions).fit(data)
            if run == 0:
                with measured(spark, "transform", given.rows):
                    miss = sf.abs(sf.col("prediction") - sf.col("want"))
                    gap = model.transform(data).select(sf.max(miss)).collect()[0][0]
            else:
                gap = np.abs(model.local.predict(last)["y_pred"] - want).max()
            print(f"  largest difference from one machine: {gap:.1e}", flush=True)
            assert gap < 1e-6
        spark.stop()
    summing_rates(last)


if __name__ == "__main__":
    main()
