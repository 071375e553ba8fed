"""mercer's matrix product and Cholesky factorisation beside OpenBLAS's, in one run.

    python bench/linear_algebra.py

Run it from the repository's root.
"""

import re
import subprocess

import numpy as np
import timing
from scipy.linalg import get_lapack_funcs


def openblas(job: str, precision: str, n: int) -> float:
    """GFLOP/s."""
    a = np.asfortranarray(np.random.default_rng(0).random((n, n)), dtype=precision)
    a[np.diag_indices(n)] = n
    b, work = a.copy(order="C"), a.copy(order="F")
    if job == "Product":
        return 2 * n**3 / timing.best_call(lambda: np.matmul(a, b, out=work)).seconds / 1e9
    factor = get_lapack_funcs("potrf", (a,))

    def once() -> timing.Run[object]:
        np.copyto(work, a)
        return timing.call(lambda: factor(work, lower=True, overwrite_a=True, clean=False))

    return n**3 / 3 / timing.best(once).seconds / 1e9


def main() -> None:
    command = [
        "go",
        "test",
        "./internal/linalg",
        "-run",
        "^$",
        "-bench",
        "(Product|Cholesky)/.*/[26]000",
        "-count",
        "3",
        "-benchtime",
        "0.3s",
    ]
    ours: dict[tuple[str, str, int], float] = {}
    for job, precision, n, rate in re.findall(
        r"Benchmark(\w+)/(\w+)/(\d+).* (\S+) GFLOP", subprocess.check_output(command, text=True)
    ):
        ours[job, precision, int(n)] = max(float(rate), ours.get((job, precision, int(n)), 0))
    for case, rate in ours.items():
        theirs = openblas(*case)
        print(*case, f"mercer {rate:.0f} GFLOP/s, OpenBLAS {theirs:.0f}: {rate / theirs:.0%}", flush=True)


if __name__ == "__main__":
    main()
