"""Speed and memory of pivoting a long table, beside pandas in one run.

    python bench/pivot.py ./mercer [LINES ...] [--order tag|time|shuffled] [--folder DIR]

The table is simulated: 20 tags, each read once a minute, in the columns tag, time and value. pandas
reads it with its fastest engine, pyarrow, and calls `pivot`. mercer runs `inspect --pivot`, which
also finds each tag's type and range. Each side is a whole process, and the best of three runs counts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TAGS, RUNS = 20, 3

# Each side runs in a child of this small process, whose own memory would count as the child's.
MAKE = f"""
import sys, numpy as np, pyarrow as pa, pyarrow.csv
lines, random = int(sys.argv[2]), np.random.default_rng(0)
k = random.permutation(lines) if sys.argv[3] == "shuffled" else np.arange(lines)
minute, tag = np.divmod(k, {TAGS}) if sys.argv[3] == "time" else np.divmod(k, lines // {TAGS})[::-1]
names = pa.DictionaryArray.from_arrays(tag, [f"FIC{{j:03}}.PV" for j in range({TAGS})]).cast(pa.string())
times = pa.array(1_700_000_040 + 60 * minute, pa.timestamp("s"))
table = pa.table({{"tag": names, "time": times, "value": random.normal(50, 10, lines).round(3)}})
pyarrow.csv.write_csv(table, sys.argv[1], pyarrow.csv.WriteOptions(quoting_style="none"))
"""
PANDAS = """
import json, sys, pandas as pd
wide = pd.read_csv(sys.argv[1], engine="pyarrow").pivot(index="time", columns="tag", values="value")
print(json.dumps({"rows": len(wide), "columns": [{"max": wide.iloc[:, -1].max()}]}))
"""


def run(command: list[str]) -> tuple[float, float, float, tuple[int, float]]:
    """Seconds, processor seconds, peak megabytes, and the rows and the last column's maximum."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        result = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    seconds = time.perf_counter() - start
    return (
        seconds,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
        (result["rows"], result["columns"][-1]["max"]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("lines", type=int, nargs="*", default=[20_000_000])
    parser.add_argument("--order", choices=["tag", "time", "shuffled"], default="tag")
    parser.add_argument("--folder")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        path = str(Path(folder) / "long.csv")
        sides = {
            "mercer": [given.binary, "inspect", path, "--pivot", "tag,value", "--json"],
            "pandas": [sys.executable, "-c", PANDAS, path],
        }
        for lines in given.lines:
            subprocess.run([sys.executable, "-c", MAKE, path, str(lines), given.order], check=True)
            runs = [{name: run(command) for name, command in sides.items()} for _ in range(RUNS)]
            assert runs[0]["mercer"][-1] == runs[0]["pandas"][-1], f"the two disagree: {runs[0]}"
            for name in sides:
                seconds, processor, megabytes, _ = min(one[name] for one in runs)
                print(f"{lines:,} lines, {name}: {seconds:.1f} s, {processor:.1f} s of processor, {megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
