"""Lists what programs may rely on, a fact to a line. As a script, adds today's facts to released.txt."""

import dataclasses
import inspect
import json
import re
import subprocess
from pathlib import Path

from support import BUILD, ROOT, run_triga

RELEASED = Path(__file__).with_name("released.txt")
HEADERS = '#include "triga/triga.h"\n#include "triga/driver.h"\n'
RISING_MACROS = {"TRIGA_DRIVER_VERSION"}


def clang(source, *flags, include):
    command = ["clang-19", f"-I{include}", "-fsyntax-only", *flags, "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def children(node, kind):
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def first_value(node):
    return node.get("value") or next(filter(None, map(first_value, node.get("inner", []))), None)


def declaration_facts(node):
    """A field's place and type fix its offset. A struct whose comment says "never changes" may not grow either."""
    name = node.get("name", "")
    if node["kind"] == "EnumDecl":
        constants = [each for each in children(node, "EnumConstantDecl") if each["name"].startswith("TRIGA_")]
        yield from (f"c {each['name']} = {first_value(each)}" for each in constants)
    elif name.startswith("triga_") and node["kind"] == "RecordDecl":
        fields = children(node, "FieldDecl")
        yield from (f"c {name} field {at} {each['name']}: {each['type']['qualType']}" for at, each in enumerate(fields))
        if "never changes" in json.dumps(children(node, "FullComment")):
            yield f"c {name} has {len(fields)} fields"
    elif name.startswith("triga_"):
        yield f"c {name}: {node['type']['qualType']}"


def c_facts(include=ROOT / "include"):
    for node in json.loads(clang(HEADERS, "-xc", "-Xclang", "-ast-dump=json", include=include))["inner"]:
        yield from declaration_facts(node)
    macros = clang(HEADERS, "-xc", "-E", "-dM", include=include)
    for name, value in re.findall(r"#define (TRIGA_\w+) (\S+)$", macros, re.MULTILINE):
        if name not in RISING_MACROS:
            yield f"c {name} = {value}"


def export_facts():
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "-j", BUILD / "lib" / "libtriga.so"])
    return [f"export {symbol}" for symbol in symbols.decode().split()]


def parameter_facts(name, function):
    """Each parameter's name, its place if it has one, and whether it may be left out."""
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield f"python {name}({parameter.name})"
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"python {name}({parameter.name}) at {at}"
        if parameter.default is not parameter.empty:
            yield f"python {name}({parameter.name}) optional"


def python_facts():
    import triga

    for name in triga.__all__:
        public = getattr(triga, name)
        members = {} if inspect.isfunction(public) else vars(public)
        fields = [field.name for field in dataclasses.fields(public)] if dataclasses.is_dataclass(public) else []
        yield f"python {name}"
        yield from (f"python {name}.{each}" for each in [*members, *fields] if not each.startswith("_"))
        yield from parameter_facts(name, public) if inspect.isfunction(public) else []
        for member, value in members.items():
            if inspect.isfunction(value) and (member in ("__init__", "__call__") or not member.startswith("_")):
                yield from parameter_facts(f"{name}.{member}", value)


def command_facts():
    commands = run_triga("--help").stdout.partition("Subcommands:")[2]
    for command in re.findall(r"^  (\w+)  ", commands, re.MULTILINE):
        for flags in re.findall(r"^  (-[-\w,]+)", run_triga(command, "--help").stdout, re.MULTILINE):
            yield from (f"command {command} {flag}" for flag in flags.split(","))


def all_facts():
    return {*c_facts(), *export_facts(), *python_facts(), *command_facts()}


def released_facts():
    return set(RELEASED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    RELEASED.write_text("".join(f"{fact}\n" for fact in sorted(released_facts() | all_facts())), encoding="utf-8")
