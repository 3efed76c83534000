"""Runs clang-tidy once on each C and C++ file, in the units that the build compiles, and remembers which passed.

A unit is checked again when a project file that it includes, its flags, the checks or clang-tidy change.
Results are kept by content under $XDG_CACHE_HOME/triga-lint, so every checkout shares them.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sources import ROOT, all_sources, includes

CLANG_TIDY = "clang-tidy-19"
CHECKS = ROOT / ".clang-tidy"
# Clang refuses these flags outright.
GCC_PASSES = ("-fira-", "-fno-tree-")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "triga-lint")


@dataclass(frozen=True)
class Unit:
    """A source file, or a unity build's file that includes several, and the command that compiles it."""

    file: Path
    arguments: list[str]

    def sources(self) -> list[Path]:
        return [Path(name) for name in includes(self.file)] if self.file.parent.name == "Unity" else [self.file]

    def contents(self) -> list[Path]:
        """The file and every project header that it reaches."""
        folders = [Path(argument[2:]) for argument in self.arguments if argument.startswith(f"-I{ROOT}")]
        found = [self.file]
        for file in found:
            candidates = (folder / name for name in includes(file) for folder in (file.parent, *folders))
            found += [header.resolve() for header in candidates if header.is_file() and header.resolve() not in found]
        return found

    def stamp(self) -> Path:
        """The file whose presence says that this unit has passed."""
        parts = [tool_identity(), shlex.join(self.arguments)]
        parts += [file.read_text(encoding="utf-8") for file in self.contents()]
        return CACHE / hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


@functools.cache
def tool_identity() -> str:
    return subprocess.check_output([CLANG_TIDY, "--version"], text=True) + CHECKS.read_text()


def read_units(build: Path) -> dict[Path, Unit]:
    """The unit of each source file. Of a file that is compiled for several instruction sets, the first is kept."""
    entries = json.loads((build / "compile_commands.json").read_text())
    units = [
        Unit(Path(entry["file"]), [word for word in shlex.split(entry["command"]) if not word.startswith(GCC_PASSES)])
        for entry in entries
    ]
    return {source: unit for unit in reversed(units) for source in unit.sources()}


def check(unit: Unit) -> bool:
    stamp = unit.stamp()
    if stamp.exists():
        return True
    with tempfile.TemporaryDirectory() as folder:
        entry = {"directory": folder, "file": str(unit.file), "arguments": unit.arguments}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        command = [CLANG_TIDY, "-p", folder, f"--config-file={CHECKS}", "--quiet", str(unit.file)]
        # The flags are GCC's, and its std::stable_sort calls a function that only Clang reports as deprecated.
        silenced = ("unknown-warning-option", "ignored-optimization-argument", "deprecated-declarations")
        command += [f"--extra-arg=-Wno-{warning}" for warning in silenced]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders; by default, all")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()

    units = read_units(arguments.build)
    files = [
        file
        for file in all_sources()
        if file.suffix in (".c", ".cpp") and any(file.is_relative_to(path.resolve()) for path in arguments.paths)
    ]
    unbuilt = [file for file in files if file not in units]
    for file in unbuilt:
        print(f"{file.relative_to(ROOT)}: no target of {arguments.build} compiles it, so it cannot be checked")
    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        wanted = {units[file].file: units[file] for file in files if file in units}
        passes = dict(zip(wanted, pool.map(check, wanted.values()), strict=True))
    passed = sum(passes[units[file].file] for file in files if file in units)
    print(f"clang-tidy: {passed} of {len(files)} files pass")
    return 0 if passed == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
