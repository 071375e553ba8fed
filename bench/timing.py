"""The one timing loop of these scripts.

A job runs until it has had three runs and half a second, but no run starts after five seconds. The quickest counts.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

LEAST_RUNS, LEAST_SECONDS, MOST_SECONDS = 3, 0.5, 5
Result = TypeVar("Result")
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run(Generic[Result]):
    result: Result
    seconds: float
    processor: float  # seconds on all processors, which other work on the machine disturbs less
    mebibytes: float = float("nan")  # at the peak, where that was measured


def repeat(once: Callable[[], Run[Result]]) -> list[Run[Result]]:
    start, runs = time.perf_counter(), []
    while True:
        runs.append(once())
        spent = time.perf_counter() - start
        if spent > (MOST_SECONDS if len(runs) < LEAST_RUNS else LEAST_SECONDS):
            return runs


def best(once: Callable[[], Run[Result]]) -> Run[Result]:
    return min(repeat(once), key=lambda run: run.seconds)


def processor_seconds() -> float:
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def call(work: Callable[[], Result]) -> Run[Result]:
    """One run of a function."""
    used, start = processor_seconds(), time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return Run(result, seconds, processor_seconds() - used)


def process(command: Command, folder: str | Path | None = None) -> Run[str]:
    """One run of a whole process, with what it prints. A failure ends the script."""
    run = call(lambda: subprocess.run(command, cwd=folder, capture_output=True, text=True))
    if run.result.returncode:
        sys.exit(f"{' '.join(map(str, command))[:200]} failed: {run.result.stderr.strip()[-300:]}")
    return Run(run.result.stdout, run.seconds, run.processor)


def process_with_memory(command: Command, folder: str | Path | None = None) -> Run[str]:
    """It needs GNU time, because the peak of a direct child would count this process's memory too."""
    with tempfile.NamedTemporaryFile("r") as peak:
        run = process(["/usr/bin/time", "-f%M", f"-o{peak.name}", *command], folder)
        return replace(run, mebibytes=int(peak.read()) / 1024)


def best_call(work: Callable[[], Result]) -> Run[Result]:
    return best(lambda: call(work))


def best_process(command: Command, folder: str | Path | None = None, memory: bool = False) -> Run[str]:
    return best(lambda: (process_with_memory if memory else process)(command, folder))


def speed_up(ours: Run[Any], peer: Run[Any]) -> str:
    return f"{peer.seconds / ours.seconds:.2g}×, {peer.processor / ours.processor:.2g}× by processor time"
