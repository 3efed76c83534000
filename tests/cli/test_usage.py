import re

import pytest

from support import ROOT, run_triga


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "inspect"),
        ("fly", "fly"),
        ("run", "MODEL"),
        ("run m.onnx --fast", "--fast"),
        ("run m.onnx --threads 0", "from 1 to"),
        ("run m.onnx --mean 1;2", "not a number"),
        ("run m.onnx --std nan", "not a number"),
        ("run m.onnx --shape 1x3", '"="'),
        ("run m.onnx --shape x=1x-3", '"-3"'),
        ("run m.onnx --fit squeeze", "stretch, crop"),
        ("run m.onnx x.npy --input-list list.txt", "not both"),
    ],
)
def test_usage_errors_give_status_2(arguments, cause):
    process = run_triga(*arguments.split(), status=2)
    assert cause in process.stderr
    assert process.stdout == ""


def test_version():
    assert re.fullmatch(r"triga \d+\.\d+\.\d+\n", run_triga("--version").stdout)


def options_in(text):
    return set(re.findall(r"--[a-z][a-z0-9-]+", text))


def test_every_command_takes_json_and_every_option_is_documented():
    documented = options_in("".join(page.read_text() for page in (ROOT / "docs").glob("*.md")))
    commands = re.findall(r"^  (\w+) ", run_triga("--help").stdout.split("Subcommands:")[1], re.MULTILINE)
    assert "run" in commands
    for command in commands:
        options = options_in(run_triga(command, "--help").stdout)
        assert "--json" in options
        assert options - documented == set(), command
