import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def one_blas_thread():
    """Test files run side by side, one to a core."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the real cohorts `oasis1` and `ixi`."""
    folder = os.environ.get("AIR_TEST_DATA")
    if not folder:
        pytest.skip("AIR_TEST_DATA does not name a folder with the real cohorts")
    return Path(folder)
