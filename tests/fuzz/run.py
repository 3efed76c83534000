"""Runs the fuzzers one after another, each until its time is up or it finds something. `make fuzz` calls this."""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

TARGETS = ["npy", "picture", "list", "encodings", "service", "tflite", "onnx", "package"]
# An allocation of this size is a finding. main.cpp keeps tensors far below it.
SANITIZER_OPTIONS = "max_allocation_size_mb=128"
# For speed. Leaks are still looked for at the end.
SANITIZER_OPTIONS += ":malloc_context_size=2:quarantine_size_mb=16"
FUZZER_OPTIONS = ["-detect_leaks=0", "-print_funcs=0", "-mutate_depth=3", "-max_len=32768", "-timeout=25"]


def fuzz(build, target, seconds, options):
    """Returns whether nothing was found."""
    found, findings = build / "corpus" / target, build / "findings"
    for folder in (found, findings):
        folder.mkdir(parents=True, exist_ok=True)
    seeds = build / "seeds" / ("package" if target == "service" else target)
    command = [build / "bin" / "fuzz", found, seeds, f"-artifact_prefix={findings}/{target}-", *FUZZER_OPTIONS]
    command += [f"-max_total_time={seconds}", "-rss_limit_mb=3000", "-print_final_stats=1", *options]
    environment = os.environ | {"TRIGA_FUZZ_TARGET": target, "ASAN_OPTIONS": SANITIZER_OPTIONS}
    started, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with (log := build / f"{target}.log").open("w") as output:
        status = subprocess.run(command, env=environment, stderr=output, check=False).returncode
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    runs = log.read_text(errors="replace").partition("number_of_executed_units:")[2].split()[:1]
    outcome = f"FOUND SOMETHING: see {log}" if status else "nothing found"
    print(f"{target}: {time.monotonic() - started:.0f} s, {used:.0f} s of CPU, {''.join(runs)} inputs, {outcome}")
    return status == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Options that start with one dash go to libFuzzer.")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--build", type=Path, default=Path("build/fuzz"))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments, options = parser.parse_known_args()
    clean = [fuzz(arguments.build, target, arguments.seconds, options) for target in arguments.targets]
    sys.exit(not all(clean))
