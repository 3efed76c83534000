import subprocess
import sys

from support import BUILD, ROOT


def test_demo_names_the_pictures(tmp_path):
    command = [sys.executable, ROOT / "examples" / "fashion" / "demo.py", BUILD / "bin" / "triga", tmp_path]
    rows = [line.split("  ") for line in subprocess.check_output(command, text=True).splitlines() if ".png" in line]
    assert len(rows) == 8
    for row in rows:
        _, truth, *guesses = filter(None, map(str.strip, row))
        assert guesses
        assert all(guess.startswith(truth) for guess in guesses)
