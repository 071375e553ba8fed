import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import mercer
from mercer import MercerError, MercerRegressor, MercerWarning


def arrays(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    return X, np.sin(X[:, 0]) + X[:, 1] ** 2 / 2 + 0.1 * random.normal(size=rows)


@pytest.mark.parametrize("method", [None, "ridge", "semi"])
def test_every_check_of_scikit_learn(method, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    results = check_estimator(MercerRegressor(method), on_fail=None, on_skip=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] != "passed"] == []


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"lengthscale": 2}, {"kernel": "rbf", "gamma": 1 / 8}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "polynomial", "degree": 2, "lengthscale": 2}, {"kernel": "poly", "degree": 2, "gamma": 1 / 4}),
    ],
)
def test_translation_from_kernel_ridge(ours, theirs):
    (X, y), weights = arrays(200), np.arange(200) % 4 + 0.5
    X[7], y[7] = X[3], y[3]
    Y, new = np.column_stack([y, X[:, 2] - y]), arrays(50, 1)[0]
    got = MercerRegressor(raw=True, lam=0.3 / weights.sum(), **ours).fit(X, Y, weights).predict(new)
    assert_allclose(got, KernelRidge(alpha=0.3, **theirs).fit(X, Y, weights).predict(new), atol=1e-8)


def test_pipeline_in_a_parallel_search():
    X, y = arrays(200)
    pipeline = make_pipeline(StandardScaler(), MercerRegressor(lengthscale=2))
    search = GridSearchCV(pipeline, {"mercerregressor__lam": [1e-4, 10]}, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"mercerregressor__lam": 1e-4}
    assert search.best_score_ > 0.9


def test_ordered_rows_gain_a_memory(log):
    X, folds = log[["flow", "heat", "mode"]], TimeSeriesSplit(2)
    ordered, plain = (cross_val_score(MercerRegressor(ordered=o), X, log["y"], cv=folds).mean() for o in (True, False))
    assert ordered > max(0.85, plain + 0.05)


def test_intervals_cover_and_unlabelled_rows_are_not_scored():
    (X, y), (new, truth) = arrays(600), arrays(2000, 1)
    y[::3] = np.nan
    model = MercerRegressor("ridge").fit(X, y)
    for level in 0.6, 0.9:
        low, high = model.predict_interval(new, level)
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(level, abs=0.08)
    known = ~np.isnan(y)
    assert model.score(X, y) == pytest.approx(r2_score(y[known], model.predict(X[known])))


@pytest.mark.parametrize("ordered", [False, True])
def test_one_row_is_the_first_of_many(ordered):
    X, y = arrays(100)
    X = np.asfortranarray(np.cumsum(X, axis=0))
    X[2, 1] = np.nan
    model = MercerRegressor(ordered=ordered).fit(X, np.column_stack([y, -y]))
    for i in 5, 2, 3:
        assert_allclose(model.predict(X[i : i + 1]), model.predict(X[i:])[:1], atol=1e-10)
    with pytest.raises(ValueError, match="inf"):
        model.predict(np.full((1, 3), np.inf))


def test_pickle_and_file_keep_the_predictions(tmp_path: Path):
    X, y = arrays(100)
    frame = pd.DataFrame(X, columns=["y", "weight", "a"])
    model = MercerRegressor().fit(frame, y)
    model.save(tmp_path / "model.mercer")
    loaded = MercerRegressor.load(tmp_path / "model.mercer")
    for got in pickle.loads(pickle.dumps(model)).predict(frame), loaded.predict(X), loaded.predict(frame.iloc[:, ::-1]):
        assert_array_equal(got, model.predict(frame))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"lam": -1}, "`lam` must be 0 or more"),
        ({"lam": float("nan")}, "invalid"),
        ({"method": "auto", "raw": True}, "`raw` need ridge"),
        ({"kernel": "rbf"}, "rbf"),
        ({"degree": 2}, "`degree` applies"),
        ({"folds": "five"}, "(?i)folds"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(MercerError, match=message):
        MercerRegressor(**params).fit(*arrays(20))


def test_a_row_of_other_numbers_is_converted():
    X, y = arrays(50)
    model, row = MercerRegressor("ridge").fit(X, y), np.array([[1, 0, -1]])
    for kind in np.float32, np.int16, ">f8":
        assert_allclose(model.predict(row.astype(kind)), model.predict(np.vstack([row, X]))[:1], atol=1e-10)


def test_independent_rows_count_by_content_alone():
    X, y = arrays(60)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=["a", "b", None] * 20)
    frame.iloc[::7, 0], y[::5], copies = np.nan, np.nan, np.arange(60) % 4
    order = np.random.default_rng(0).permutation(np.repeat(np.arange(60), copies))
    weighed, repeated = MercerRegressor().fit(frame, y, copies), MercerRegressor().fit(frame.iloc[order], y[order])
    assert weighed.model_.to_bytes() == repeated.model_.to_bytes()


def test_deviations_measure_the_errors():
    (X, y), (new, truth) = arrays(600), arrays(2000, 1)
    model = MercerRegressor().fit(X, np.column_stack([y, 100 * y]))
    mean, deviation = model.predict(new, return_std=True)
    assert_array_equal(mean, model.predict(new))
    assert_allclose(np.std((np.column_stack([truth, 100 * truth]) - mean) / deviation, axis=0), 1, atol=0.2)
    with pytest.raises(MercerError, match="validate=False"):
        MercerRegressor(validate=False).fit(X, y).predict(new, return_std=True)


@pytest.mark.parametrize("ordered", [False, True])
def test_partial_fits_add_up_to_kernel_ridge(ordered):
    (X, y), new = arrays(300), arrays(50, 1)[0]
    model = MercerRegressor(raw=True, lengthscale=2, lam=1e-3, ordered=ordered)
    for rows in np.split(np.arange(300), 3):
        model.partial_fit(X[rows], y[rows])
    assert_allclose(
        model.predict(new), KernelRidge(alpha=0.3, kernel="rbf", gamma=1 / 8).fit(X, y).predict(new), atol=1e-8
    )


def test_importances_follow_the_columns():
    X, y = arrays(300)
    frame = pd.DataFrame({"z": X[:, 2], "b": X[:, 1], "a": X[:, 0]})
    importances = MercerRegressor().fit(frame, y).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[0] < 0.05 < 0.2 < importances[1:].min()
    assert not hasattr(MercerRegressor(), "feature_importances_")


def test_groups_are_the_series_of_a_log(log):
    X, y, sites = log[["flow", "heat"]], log["y"], np.tile(["north", "south"], len(log) // 2)
    frame = X.assign(y=y, site=sites)
    want = mercer.fit(frame[:800], "y", group="site").update(frame[800:1200]).predict(frame[1200:])["y_pred"]
    model = MercerRegressor(ordered=True).fit(X[:800], y[:800], groups=sites[:800])
    model.partial_fit(X[800:1200], y[800:1200], groups=sites[800:1200])
    assert_allclose(model.predict(X[1200:], groups=sites[1200:]), want, atol=1e-9)
    with pytest.raises(MercerError, match="pass `groups`"):
        model.predict(X)


def test_a_warning_names_the_row_as_it_was_given():
    X, y = arrays(300)
    y[37] += 4
    frame = pd.DataFrame(X, index=range(1000, 1300)).add_prefix("x").assign(kind=["a", "b"] * 150)
    for given, groups, label in (X, None, 37), (frame, np.arange(300) % 3, 1037):
        with pytest.warns(MercerWarning, match=f"row 38, index {label}"):
            MercerRegressor().fit(given, y, groups=groups)
