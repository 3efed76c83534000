"""Points the tests, and the processes that they start, at the build tree. TRIGA_BUILD_DIR names another tree."""

import atexit
import os
import shutil
import sys
import tempfile

import numpy as np
import pytest

# Before ONNX Runtime is imported. Its uploader is a thread that opens files and sockets at times of its own choosing.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# By default PoCL compiles a kernel again for each size of work group.
os.environ["POCL_WORK_GROUP_SPECIALIZATION"] = "0"
# The user's own drivers, service and cache stay out of the tests.
for setting in ("TRIGA_DRIVER_PATH", "TRIGA_SOCKET", "TRIGA_CACHE_MEGABYTES", "TRIGA_NNAPI_OPTIONS"):
    os.environ.pop(setting, None)

# So that a failed assertion in these shows its values.
pytest.register_assert_rewrite("hosts", "interrupting", "support")

from support import BUILD, PLUGINS, RANDOM  # noqa: E402

PACKAGE_PARENT = str(BUILD / "python")
sys.path.insert(0, PACKAGE_PARENT)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGE_PARENT, os.environ.get("PYTHONPATH")]))

os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix="triga-cache-")
atexit.register(shutil.rmtree, os.environ["XDG_CACHE_HOME"], ignore_errors=True)


@pytest.fixture(autouse=True)
def same_numbers_in_any_order():
    RANDOM.bit_generator.state = np.random.default_rng(0).bit_generator.state


@pytest.fixture
def tmp_path(tmp_path_factory):
    """pytest's own is named after the test, so any message with a path in it would hold words such as "truncated"."""
    return tmp_path_factory.mktemp("t")


@pytest.fixture
def plugins(monkeypatch):
    """Lets Triga find the drivers of tests/device."""
    monkeypatch.setenv("TRIGA_DRIVER_PATH", str(PLUGINS))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
