"""How the library behaves within the interpreter: threads, signals and forks."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mercer import MercerRegressor

X = np.random.default_rng(0).normal(size=(14_000, 8))
y = np.sin(X).sum(axis=1)


def test_ctrl_c_stops_a_fit():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    MercerRegressor(lam=1, lengthscale=1).fit(X[:20], y[:20])
    # The timer's thread can only run if the fit has released the GIL.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        MercerRegressor(solver="exact", threads=1).fit(X, y)
    assert time.monotonic() - start < 5
    used = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - used < 0.25


def test_threads_share_a_model():
    model = MercerRegressor("ridge").fit(X[:200], y[:200])
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(model.predict, X[:2000, np.newaxis]))
    assert_allclose(np.concatenate(rows), model.predict(X[:2000]), atol=1e-10)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_is_refused_and_does_not_hang():
    model = MercerRegressor("ridge").fit(X[:20], y[:20])
    if (child := os.fork()) == 0:
        try:
            model.predict(X[:5])
        except RuntimeError:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_pool_reports_the_refusal():
    model = MercerRegressor("ridge").fit(X[:20], y[:20])
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(RuntimeError, match="spawn"):
        pool.apply_async(model.predict, [X[:5]]).get(timeout=60)
