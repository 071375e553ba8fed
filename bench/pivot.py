"""Speed and memory of pivoting a long table, beside pandas in one run.

    python bench/pivot.py ./mercer [LINES ...] [--order tag|time|shuffled] [--folder DIR]

The table is simulated: 20 tags, each read once a minute, in the columns tag, time and value. pandas
reads it with its fastest engine, pyarrow, and calls `pivot`. mercer runs `inspect --pivot`, which
also finds each tag's type and range. Each side is a whole process.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import timing

TAGS = 20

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


def outcome(run: timing.Run[str]) -> tuple[int, float]:
    """The rows, and the last column's maximum."""
    result = json.loads(run.result)
    return result["rows"], result["columns"][-1]["max"]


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
            runs = {name: timing.best_process(command, memory=True) for name, command in sides.items()}
            assert outcome(runs["mercer"]) == outcome(runs["pandas"]), "the two disagree"
            for name, run in runs.items():
                print(
                    f"{lines:,} lines, {name}: {run.seconds:.1f} s, {run.processor:.1f} s of processor,"
                    f" {run.mebibytes:,.0f} MiB"
                )


if __name__ == "__main__":
    main()
