import itertools
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from support import parse_model, random_array, run_triga, save_model, triga_json

# The example device lacks Softmax.
RESIDUAL = """g (float[1, 4, 8, 8] x) => (float[1, 4, 8, 8] y) {
    [first] a = Conv<pads = [1, 1, 1, 1]>(x, w)
    [squash] b = Softmax<axis = 1>(a)
    [second] c = Conv<pads = [1, 1, 1, 1]>(b, w)
    [join] y = Add(a, c)
}"""
MIXED = ("--devices", "example,cpu", "--runs", "3")
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- {style} &amp; é"


def residual():
    return parse_model(RESIDUAL, w=random_array(4, 4, 3, 3))


@pytest.fixture
def model(tmp_path):
    return save_model(residual(), tmp_path)


def test_the_table_has_each_device_and_the_mixed_plan(model):
    found = triga_json("bench", model, *MIXED, "--pin", "join=cpu")
    example, cpu, mixed = found["table"]
    assert [row["name"] for row in found["table"]] == ["example", "cpu", "mixed"]
    assert "latency" not in example
    assert re.match(r'cannot run it alone: \w+ "\w+" \(example: ', example["note"])
    for row in (cpu, mixed):
        assert row["latency"]["median_seconds"] <= row["latency"]["p99_seconds"] <= row["latency"]["max_seconds"]
        assert row["startup"]["seconds"] > row["startup"]["first_run_seconds"] > 0
        assert row["throughput"]["runs_per_second"] > 0
    assert (cpu["throughput"]["depth"], mixed["throughput"]["depth"]) == (2, 3)
    assert mixed["latency"] == found["latency"]
    text = run_triga("bench", model, *MIXED).stdout
    assert re.search(r"^device +start-up +first run +median +99% +throughput +memory$", text, re.MULTILINE)


def test_one_device_has_one_row(model):
    assert [row["name"] for row in triga_json("bench", model, "--devices", "cpu", "--runs", "1")["table"]] == ["cpu"]


def test_several_models_run_at_once_each_with_its_own_shapes(model, tmp_path):
    other = save_model(parse_model("g (float[n] z) => (float[n] y) { y = Relu(z) }"), tmp_path, "other ü.ONNX")
    np.save(tmp_path / "x.npy", random_array(1, 4, 8, 8))
    arguments = (model, other, tmp_path / "x.npy", "--devices", "cpu", "--duration", "0.2", "--shape", "z=5")
    process = run_triga("bench", *arguments, "--json")
    found = json.loads(process.stdout)
    assert [row["model"] for row in found["models"]] == [str(model), str(other)]
    assert all(row["runs"] > 0 and row["median_seconds"] <= row["max_seconds"] for row in found["models"])
    assert found["memory"]["end_bytes"] > 0
    assert process.stderr == ""
    assert '"q"' in run_triga("bench", *arguments, "--shape", "q=1", status=1).stderr
    assert "--duration" in run_triga("bench", model, other, status=2).stderr
    assert "--profile" in run_triga("bench", *arguments, "--profile", status=2).stderr


def test_the_trace_has_a_track_for_each_device_and_its_slices_nest(model, tmp_path):
    assert "layers" not in triga_json("bench", model, *MIXED, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert set(tracks.values()) == {"runs", "example", "cpu"}
    runs, calls, kernels = ([e for e in events if e.get("cat") == kind] for kind in ("run", "call", "kernel"))
    assert len(runs) == 3
    assert {tracks[kernel["tid"]] for kernel in kernels if kernel["args"]["nodes"] == ["second"]} == {"example"}
    assert any("squash" in kernel["args"]["nodes"] for kernel in kernels if tracks[kernel["tid"]] == "cpu")

    def within(inner, outer):
        return outer["ts"] <= inner["ts"] and inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"]

    assert all(any(within(call, run) for run in runs) for call in calls)
    assert all(any(within(kernel, call) and kernel["tid"] == call["tid"] for call in calls) for kernel in kernels)
    for slices in (runs, calls, kernels):
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in itertools.pairwise(slices))


@pytest.mark.parametrize("flag", ["--trace", "--report"])
def test_an_output_never_replaces_the_model_and_a_bad_path_is_named(model, tmp_path, flag):
    before = model.read_bytes()
    assert "written over" in run_triga("bench", model, flag, f"{tmp_path}/./{model.name}", status=2).stderr
    assert model.read_bytes() == before
    assert "nowhere" in run_triga("bench", model, flag, tmp_path / "nowhere" / "out", status=1).stderr


@pytest.fixture
def page(tmp_path):
    model = residual()
    model.graph.node[1].name = MARKUP
    model.graph.node[2].name = "__proto__"
    triga_json("bench", save_model(model, tmp_path, "<b>.onnx"), *MIXED, "--report", tmp_path / "report.html")
    return tmp_path / "report.html"


def test_the_page_stands_alone_and_holds_names_only_as_data(page):
    text = page.read_text()
    assert "<img" not in text
    assert not re.search(r"https?:|\bhref=|url\(|@import", text)
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', text, re.DOTALL)[1])
    errors = {layer["name"]: layer["error"] for layer in data["model"]["errors"]["layers"]}
    assert {"first", MARKUP, "__proto__", "join"} <= set(errors)
    assert max(errors.values()) < data["model"]["errors"]["tolerance"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Debian's chromium is not installed")
def test_a_browser_draws_the_page_with_names_as_text(page, tmp_path, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # The sanitizer's runtime hangs Chromium.
    # Chromium has no sandbox for root, and is kept from looking up any host.
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run(["chromium", *flags, page.as_uri()], capture_output=True, text=True, timeout=120, check=True)
    assert "<title>&lt;b&gt;.onnx" in shown.stdout
    assert "<img" not in re.sub(r'title="[^"]*"', "", shown.stdout)
    table = re.search(r'<table id="layers">.*?</table>', shown.stdout, re.DOTALL)[0]
    rows = ElementTree.fromstring(re.sub(r'title="[^"]*"', "", table)).findall("tbody/tr")
    colours = {row[2].text: row.get("style") for row in rows if row.get("class") == "node"}
    assert list(colours) == ["first", MARKUP, "__proto__", "join"]
    assert colours["__proto__"] != colours[MARKUP]
    assert any("example: " in "".join(row.itertext()) for row in rows if row.get("class") == "reason")
    assert shown.stdout.count('class="track"') == 2
    assert shown.stdout.count("<circle") == 6
    assert ">agree<" in shown.stdout
