"""The project's C and C++ files, and what they include."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("include", "src", "python", "tests", "bench", "examples")
SUFFIXES = (".c", ".cpp", ".h", ".hpp")

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def all_sources(root: Path = ROOT) -> list[Path]:
    return sorted(file for folder in FOLDERS for file in (root / folder).rglob("*") if file.suffix in SUFFIXES)


def includes(file: Path) -> list[str]:
    """The headers as the file spells them, under any preprocessor condition."""
    return _INCLUDE.findall(file.read_text(encoding="utf-8"))


if __name__ == "__main__":
    print(*(file.relative_to(ROOT) for file in all_sources()), sep="\n")
