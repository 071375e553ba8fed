import pandas as pd
import pytest
from simulated import simulated_log


@pytest.fixture
def log() -> pd.DataFrame:
    return simulated_log(1500, 6)


@pytest.fixture
def long_log() -> pd.DataFrame:
    return simulated_log(24_000, 10).drop(columns="truth").astype({"mode": str})
