"""Speed of reading and writing files beside the fastest of pyarrow, pandas and NumPy, in one run.

    python bench/files.py ./mercer [SHAPE ...] [FORMAT ...] [JOB ...] [--threads N] [--scale X] [--folder DIR]

The jobs are `inspect`, for which the peer only reads the file; `predict`, which applies a linear
model and writes the times and the predictions; and `fill`, which fits a line to 20 labels and
writes every column. The output has the input's format, and both sides sync it to the disk.

mercer is timed as a whole process, and the peer in a new process after its imports.
A job counts only if the two agree.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
import timing

GOAL, LABELS, LAMBDA = 2, 20, 1e-3
WORKBOOK_CELLS = 100_000  # the peer would take minutes for more
LINEAR = f"--target y --method ridge --raw --independent --kernel linear --lambda {LAMBDA} --no-validate --quiet"
Result = TypeVar("Result")


@dataclass
class Shape:
    rows: int
    columns: int
    decimals: int | None  # None keeps all 17 digits
    log: bool = False  # two of the columns are a time and a category


SHAPES = {
    "tiny": Shape(20, 3, 3),
    "small": Shape(2000, 13, None),
    "digits": Shape(500_000, 13, None),
    "log": Shape(1_000_000, 15, 3, log=True),
    "long": Shape(3_000_000, 3, 3),
    "wide": Shape(10_000, 500, 3),
}
FORMATS = ["csv", "csv.gz", "parquet", "npy", "jsonl", "xlsx"]
JOBS = ["inspect", "predict", "fill"]


def read(path: Path) -> dict[str, Any]:
    """The file's columns, as whatever arrays its reader gives."""
    if path.suffix == ".npy":
        array = np.load(path)
        return {name: array[name] for name in array.dtype.names}
    if path.suffix == ".xlsx":
        return {str(name): column.to_numpy() for name, column in pd.read_excel(path).items()}
    if path.suffix == ".parquet":
        table = pyarrow.parquet.ParquetFile(path).read()
    else:
        table = (pyarrow.json.read_json if path.suffix == ".jsonl" else pyarrow.csv.read_csv)(path)
    return dict(zip(table.column_names, table.columns, strict=True))


def write(columns: dict[str, Any], path: Path) -> None:
    with path.open("wb") as file:
        if path.suffix == ".npy":
            np.save(file, np.rec.fromarrays(list(columns.values()), names=list(columns)))
        elif path.suffix == ".xlsx":
            pd.DataFrame(columns).to_excel(file, index=False)
        else:
            table = pa.table(
                {k: pa.array(v, from_pandas=True) if type(v) is np.ndarray else v for k, v in columns.items()}
            )
            if path.suffix == ".jsonl":
                table.to_pandas().to_json(file, orient="records", lines=True, date_format="iso", double_precision=15)
            elif path.suffix == ".parquet":
                pyarrow.parquet.write_table(table, file)
            elif path.suffix == ".gz":
                with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1) as packed:
                    pyarrow.csv.write_csv(table, packed)
            else:
                pyarrow.csv.write_csv(table, file)
        file.flush()
        os.fsync(file.fileno())


def write_data(shape: Shape, path: Path) -> None:
    """Also writes the labelled rows alone, for the model that predict applies."""
    rng = np.random.default_rng(0)
    columns: dict[str, Any] = {}
    if shape.log:
        columns["time"] = np.datetime64("2024-01-01T00:00:00") + 10 * np.arange(shape.rows)
        columns["mode"] = np.array(["idle", "run", "cleaning"])[rng.integers(3, size=shape.rows)]
    for j in range(shape.columns - len(columns) - 1):
        x = rng.normal(j % 13, 10, shape.rows)
        columns[f"x{j}"] = x if shape.decimals is None else x.round(shape.decimals)
    labelled = np.arange(shape.rows) < min(LABELS, shape.rows // 2)
    columns["y"] = np.where(labelled, (2 * columns["x0"] + 1).round(3), np.nan)
    write(columns, path)
    write({k: v[labelled] for k, v in columns.items() if k != "mode"}, path.with_name(f"{path.name}.train.csv"))


def ridge(columns: dict[str, Any], inputs: list[str]) -> np.ndarray:
    y = np.asarray(columns["y"][:LABELS], dtype=float)
    x = np.column_stack([np.asarray(columns[name][:LABELS]) for name in inputs])[~np.isnan(y)]
    return x.T @ np.linalg.solve(x @ x.T + len(x) * LAMBDA * np.eye(len(x)), y[~np.isnan(y)])


def peer(job: str, data: Path, output: Path) -> float:
    """Returns a figure that shows the job was done: the number of rows, or the last result."""
    columns = read(data)
    if job == "inspect":
        return len(columns["y"])
    inputs = [name for name in columns if name[0] == "x"] if job == "predict" else ["x0"]
    result = np.zeros(len(columns["y"]))
    for name, weight in zip(inputs, ridge(columns, inputs), strict=True):
        result += weight * np.asarray(columns[name])
    if job == "predict":
        write({**{k: v for k, v in columns.items() if k == "time"}, "y_pred": result}, output)
    else:
        y = np.asarray(columns["y"], dtype=float)
        write({**columns, "y": np.where(np.isnan(y), result, y), "y_filled": np.isnan(y)}, output)
    return float(result[-1])


def last_result(job: str, output: Path) -> float:
    return float(np.asarray(read(output)["y_pred" if job == "predict" else "y"])[-1])


def forked(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls it in a new process, so that no run finds its memory warmed by another."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, arguments)


def run(mercer: str, shape: Shape, extension: str, job: str) -> bool:
    if extension == "xlsx":
        shape = replace(shape, rows=min(shape.rows, WORKBOOK_CELLS // shape.columns))
    data, output = Path(f"{shape.rows}x{shape.columns}.{extension}"), Path(f"out.{extension}")
    if not data.exists():
        forked(write_data, shape, data)
    if job == "predict":
        timing.process([mercer, *f"fit {data}.train.csv {LINEAR} -o linear.mercer".split()])
    words = {
        "inspect": f"inspect {data} --json",
        "predict": f"predict linear.mercer {data} -o {output}",
        "fill": f"fill {data} {LINEAR} --features x0 -o {output}",
    }[job]
    forked(peer, "inspect", data, output)  # after a pause, a virtual machine is slow to give memory
    theirs = timing.best(lambda: forked(timing.call, partial(peer, job, data, output)))
    ours = timing.best_process([mercer, *words.split()])
    result = json.loads(ours.result)["rows"] if job == "inspect" else forked(last_result, job, output)
    right = np.isclose(result, theirs.result, rtol=1e-5, atol=1e-5)
    print(
        f"{job} {data}: peer {1e3 * theirs.seconds:.1f} ms, mercer {1e3 * ours.seconds:.1f} ms:"
        f" {timing.speed_up(ours, theirs)} (goal {GOAL}){'' if right else ' WRONG'}",
        flush=True,
    )
    return bool(right and theirs.seconds >= GOAL * ours.seconds)


def import_lazy_modules() -> None:
    """The libraries import much on first use, which is not to count against them."""
    for extension in FORMATS:
        write_data(Shape(4, 4, 3, log=True), Path(f"first.{extension}"))
        peer("fill", Path(f"first.{extension}"), Path(f"out.{extension}"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mercer", type=Path)
    parser.add_argument("words", nargs="*", help=f"any of: {' '.join([*SHAPES, *FORMATS, *JOBS])}")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="the processors that both sides may use")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--folder", help="keeps the data for the next run")
    args = parser.parse_intermixed_args()
    if unknown := set(args.words) - {*SHAPES, *FORMATS, *JOBS}:
        parser.error(f"no shape, format or job is called {unknown.pop()}")
    shapes, formats, jobs = ([w for w in every if w in args.words] or every for every in (list(SHAPES), FORMATS, JOBS))
    binary = str(args.mercer.resolve())
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    pa.set_cpu_count(args.threads)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(args.folder or folder)
        import_lazy_modules()
        scaled = [replace(SHAPES[name], rows=int(args.scale * SHAPES[name].rows)) for name in shapes]
        sys.exit(not all([run(binary, shape, e, job) for shape in scaled for e in formats for job in jobs]))
