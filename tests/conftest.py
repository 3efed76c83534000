"""Points the tests, and the processes that they start, at the build tree. TRIGA_BUILD_DIR names another tree."""

import atexit
import os
import shutil
import sys
import tempfile

# Before ONNX Runtime is imported. Its uploader is a thread that opens files and sockets at times of its own choosing.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from support import BUILD

PACKAGE_PARENT = str(BUILD / "python")
sys.path.insert(0, PACKAGE_PARENT)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGE_PARENT, os.environ.get("PYTHONPATH")]))

os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix="triga-cache-")
atexit.register(shutil.rmtree, os.environ["XDG_CACHE_HOME"], ignore_errors=True)
