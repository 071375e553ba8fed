"""A Spark cluster with two executor processes on this machine, for the tests and the benchmark."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import pyspark
from pyspark.sql import SparkSession

from mercer.spark import _jobs


def start(folder: Path, more: dict[str, Any]) -> SparkSession:
    home = folder / "spark"  # the workers write beneath it
    home.mkdir()
    for name in "bin", "jars", "python":
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    (home / "RELEASE").touch()
    os.environ.update(
        SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable
    )
    settings: dict[str, Any] = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.config(map=settings | more).getOrCreate()


def processes(root: int) -> list[tuple[int, int, str]]:
    """The id, the core-seconds so far and the command of a process and of each of its descendants."""
    command = ["ps", "-eww", "--cumulative", "-o", "pid=,ppid=,cputimes=,args="]
    table = [line.split(maxsplit=3) for line in subprocess.check_output(command, text=True).splitlines()]
    family = {str(root)}
    while children := {row[0] for row in table if row[1] in family} - family:
        family |= children
    return [(int(row[0]), int(row[2]), row[-1]) for row in table if row[0] in family]


@contextmanager
def losing_an_executor(spark: SparkSession) -> Iterator[None]:
    """Kills an executor when a fit has summed some of its ranges and not others."""
    tracker, add_up, killed, over = spark.sparkContext.statusTracker(), _jobs.add_up, [], threading.Event()

    def watch() -> None:
        while not over.is_set():
            stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
            if any(2 <= stage.numCompletedTasks < stage.numTasks for stage in stages):
                killed.append(next(pid for pid, _, run in processes(os.getpid()) if "ExecutorBackend" in run))
                os.kill(killed[0], signal.SIGKILL)
                return
            time.sleep(0.02)

    def watched(*arguments: Any) -> bytes:
        threading.Thread(target=watch).start()
        try:
            return add_up(*arguments)
        finally:
            over.set()

    with mock.patch.object(_jobs, "add_up", watched):
        yield
    assert killed, "the fit ended before an executor could be killed"
