"""The cost of `mercer track` on a simulated plant: a backtest beside a fit, and three years of minutes. It needs Linux.

python bench/tracking.py ./mercer
"""

import datetime
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import timing


def simulated(mercer: str, rows: int, labels: int) -> list[str]:
    words = [mercer, "simulate", "--rows", str(rows), "--labels", str(labels)]
    return subprocess.check_output(words, text=True).splitlines(keepends=True)


def backtest(mercer: str, folder: Path) -> None:
    """A model of 10,000 rows with 300 labels goes through the next 10,000, with as many."""
    header, *rows = simulated(mercer, 20_000, 600)
    (past := folder / "past.csv").write_text("".join([header, *rows[:10_000]]))
    (later := folder / "later.csv").write_text("".join([header, *rows[10_000:]]))
    model = folder / "m.mercer"
    fit = timing.best_process([mercer, "fit", past, "--target", "purity", "--turnaround", "2h", "-o", model])
    track = timing.best_process([mercer, "track", model, later, "--quiet"])
    for name, one, other in ("clock", fit.seconds, track.seconds), ("processor", fit.processor, track.processor):
        print(f"{name} time: fit {one:.2f} s, backtest {other:.2f} s, or {other / one:.1f} fits")


def years(mercer: str, folder: Path) -> None:
    """A model of one month runs live on three years, with a label every four hours."""
    month, half_year, parts = 30 * 1440, 365 * 720, 6
    total, start = month + parts * half_year, datetime.datetime(2021, 1, 1)
    header, *rows = simulated(mercer, total, total // 240)
    rows = [f"{start + datetime.timedelta(minutes=i)}{row[row.index(',') :]}" for i, row in enumerate(rows)]
    (past := folder / "past.csv").write_text("".join([header, *rows[:month]]))
    timing.process([mercer, "fit", past, "--target", "purity", "-o", folder / "m.mercer"])
    words = [mercer, "track", str(folder / "m.mercer"), "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as live:
        assert live.stdin
        live.stdin.write(header)
        spent = 0.0
        for k in range(parts):
            live.stdin.writelines(rows[month + k * half_year :][:half_year])
            ticks = Path(f"/proc/{live.pid}/stat").read_text().split()[13:15]
            status = dict(line.split(":") for line in Path(f"/proc/{live.pid}/status").read_text().splitlines())
            before, spent = spent, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            micros, peak = 1e6 * (spent - before) / half_year, int(status["VmHWM"].split()[0]) / 1024
            print(f"half-year {k + 1}: {micros:.0f} µs of processor time a row, at most {peak:.0f} MiB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for measure in backtest, years:
            measure(str(Path(sys.argv[1]).resolve()), Path(name))
