import re
import subprocess

from support import BUILD, ROOT

HEADERS = ROOT / "include"


def test_the_library_exports_the_c_api_and_nothing_else():
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", BUILD / "lib" / "libtriga.so"], text=True)
    text = "".join(header.read_text() for header in (HEADERS / "triga").glob("*.h"))
    declared = set(re.findall(r"^TRIGA_API [^(]*\b(triga_\w+)\(", text, re.MULTILINE)) - {"triga_custom_ops"}
    assert {line.split()[-1] for line in listing.splitlines()} == declared


def test_the_headers_are_c99_and_cpp17():
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{HEADERS}"]
    subprocess.run(["cc", "-xc", "-std=c99", *strict, HEADERS / "triga" / "triga.h"], check=True)
    subprocess.run(["c++", "-xc++", "-std=c++17", *strict, HEADERS / "triga" / "triga.hpp"], check=True)
