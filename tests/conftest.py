"""Fixtures for all tests. Nothing here, or in any test, touches the user's own index."""

import os
import shutil
import time

import pytest
from filelock import FileLock
from support import SAMPLES

import survidx


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_user(tmp_path_factory):
    os.environ["SURVIDX_INDEX"] = str(tmp_path_factory.mktemp("default") / "index")
    os.environ["TZ"] = "UTC"
    time.tzset()


@pytest.fixture
def index(tmp_path):
    """Where a test's index goes. It does not exist yet."""
    return tmp_path / "index"


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """An index of the sample videos, made once for all test processes. Only read it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "samples-index"
    with FileLock(f"{folder}.lock"):
        if not (folder / "index.h5").exists():
            survidx.ingest(SAMPLES, timezone="Europe/Berlin", index=folder)
    return folder


@pytest.fixture
def own_samples(samples, index):
    """A copy of that index, to change."""
    return shutil.copytree(samples, index)
