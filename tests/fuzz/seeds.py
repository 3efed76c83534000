"""A pytest plug-in that keeps the small models and files of the tests that it runs with, as the fuzzers' seeds."""

import contextlib
import hashlib
from pathlib import Path

import pytest

MOST_BYTES = 24_000
TARGETS_BY_SUFFIX = {".onnx": "onnx", ".npy": "npy", ".txt": "list", ".json": "encodings", ".triga": "package"}
TARGETS_BY_SUFFIX |= {".jpg": "picture", ".png": "picture"}


def target_of(content, suffix):
    return "tflite" if content[4:8] in (b"TFL3", b"CIR0") else TARGETS_BY_SUFFIX.get(suffix)


def keep(corpus, content, suffix):
    """Returns the seed's path, if it became one."""
    target = target_of(content, suffix)
    if target is None or len(content) > MOST_BYTES:
        return None
    path = corpus / target / hashlib.sha1(content).hexdigest()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def pytest_addoption(parser):
    parser.addoption("--seeds", type=Path, required=True, help="gets a folder of seeds for each target")


@pytest.fixture(autouse=True)
def keep_seeds(request, tmp_path, tmp_path_factory, monkeypatch):
    import triga

    files = []
    open_session = triga.Session.__init__

    def open_and_note(session, model, *arguments, **keywords):
        if isinstance(model, bytes):
            files.append((model, ".onnx"))
        open_session(session, model, *arguments, **keywords)

    monkeypatch.setattr(triga.Session, "__init__", open_and_note)
    yield
    small = [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size <= MOST_BYTES]
    corpus, package = request.config.option.seeds, tmp_path_factory.getbasetemp() / "seed.triga"
    for content, suffix in {*files, *((path.read_bytes(), path.suffix.lower()) for path in small)}:
        seed = keep(corpus, content, suffix)
        if seed and seed.parent.name == "onnx":
            with contextlib.suppress(triga.Error):
                triga.compile(seed, package)
                keep(corpus, package.read_bytes(), package.suffix)
