"""The conformance suite passes sound drivers, and names the fault of each broken one."""

from xml.etree import ElementTree

import pytest

from support import run_triga, triga_json

pytestmark = pytest.mark.usefixtures("plugins")


def conform(device, *arguments, status=0, **options):
    flags = [word for key, value in options.items() for word in ("--option", f"{device}.{key}={value}")]
    return triga_json("conform", device, "--rounds", 20, *flags, *arguments, status=status)


def checks(report, outcome):
    return {f"{c['group']}/{c['name']}": c["message"] for c in report["checks"] if c["outcome"] == outcome}


@pytest.mark.parametrize("isolate", [0, 1])
def test_cpu_conforms_and_claims_every_case(isolate):
    report = conform("cpu", isolate=isolate)
    assert not [name for name in checks(report, "skipped") if name.startswith("operators/")]


@pytest.mark.parametrize("isolate", [0, 1])
def test_example_conforms_in_every_group(isolate):
    report = conform("example", isolate=isolate)
    assert all(name.startswith("operators/") for name in checks(report, "skipped"))
    assert "operators/Conv depthwise 3x3 (float32)" in checks(report, "passed")
    assert "float32" in checks(report, "skipped")["operators/Conv depthwise 3x3 (float16)"]


def test_binding_may_run_again_on_another_lane_as_soon_as_it_has_answered():
    run_triga("conform", "example", "--filter", "concurrency/runs", "--rounds", 2000)


def test_driver_with_only_the_required_calls_conforms():
    assert "operators/Binary Add (float32)" in checks(conform("minimal"), "passed")


@pytest.mark.parametrize("quirk", ["fixed_shapes", "narrow_range", "needs_own_memory"])
def test_limits_that_a_driver_states_are_no_faults(quirk):
    assert conform("faulty", fault=quirk)["passed"] > 80


@pytest.mark.parametrize(
    ("fault", "options", "check", "message"),
    [
        ("miscomputes_pool", {}, "operators/Pool Average 2x2 (float32)", "wrong numbers in output 0"),
        (
            "claims_softmax",
            {},
            "operators/Softmax on the last axis (float32)",
            "claims the case, but cannot prepare it",
        ),
        ("claims_unknown", {}, "support/an unknown operator", "claims an operator that does not exist"),
        ("does_nothing", {}, "run/profile", "did not write output 0"),
        ("overruns", {}, "settings/priority High", "wrote outside output 0"),
        ("writes_input", {"isolate": 0}, "buffers/a run in imported memory", "changed input 0"),
        ("races", {}, "concurrency/runs of one region", "wrong numbers"),
        ("trusts_programs", {}, "cache/shortened", "the bad program broke the device"),
        ("ignores_options", {}, "identity/an unknown option", "accepted an option"),
        ("nameless", {}, "identity/hardware and version", "does not name its hardware"),
        ("crashes", {}, "capabilities/fp16 allowed", "crashed (signal 11"),
        ("hangs", {"deadline_ms": 100}, "capabilities/fp16 allowed", "hung while running"),
    ],
)
def test_fault_is_named(fault, options, check, message):
    report = conform("faulty", "--filter", check, status=1, fault=fault, **options)
    assert message in checks(report, "failed")[check]


def test_only_the_faulty_operator_fails():
    failed = checks(conform("faulty", status=1, fault="miscomputes_pool"), "failed")
    assert failed
    assert all(name.startswith("operators/Pool ") for name in failed)


def test_suite_gives_up_on_a_driver_that_keeps_crashing():
    failed = checks(conform("faulty", status=1, fault="crashes"), "failed")
    assert "no longer available" in failed["suite/all checks were run"]


def test_junit_holds_any_message(tmp_path):
    report = conform("faulty", "--junit", tmp_path / "report.xml", status=1, fault="fails")
    root = ElementTree.parse(tmp_path / "report.xml").getroot()
    assert int(root.get("failures")) == len(root.findall(".//failure")) == report["failed"]
    assert int(root.get("tests")) == len(root.findall("testsuite/testcase")) == len(report["checks"])
    assert 'the <bus> "timed" out & ' in root.find(".//failure").get("message")


def test_device_without_a_compiler_runs_exported_cases(tmp_path):
    offline = ["conform", "faulty", "--option", "faulty.fault=offline"]
    assert "--target example --export" in run_triga(*offline, status=1).stderr

    exported = conform("faulty", "--export", tmp_path / "here", "--target", "example", fault="offline")
    passed = checks(conform("faulty", "--precompiled", tmp_path / "here", fault="offline"), "passed")
    assert len([name for name in passed if name.startswith("operators/")]) == exported["cases"] > 40

    conform("faulty", "--export", tmp_path / "other", "--target", "example2", fault="offline")
    refusal = run_triga(*offline, "--precompiled", tmp_path / "other", status=1).stderr
    assert "no cases for example;" in refusal
