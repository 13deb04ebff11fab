import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# The workers fill the cores already, and idle BLAS threads spin in every process that tests start.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A worker holds every library and test, and would spend a seventh of its time looking for garbage.
gc.set_threshold(50_000)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other people's data files, which the repository may not hold."""
    folder = os.environ.get("DUELBUDGET_TEST_DATA")
    if not folder:
        pytest.skip("set DUELBUDGET_TEST_DATA to the folder of third-party data files")
    return Path(folder).resolve()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that is skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[-1]} (with --no-skips)"
    return report
