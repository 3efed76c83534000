"""Estimates how busy the inner loops of the Arm kernels keep the multiply pipes, with llvm-mca. `make arm-loops`.

Fails if a loop is not found in the cross-compiled objects, or if it spills vectors to the stack.
"""

import argparse
import functools
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from table import Column, Table

ITERATIONS = 100
# LLVM's models of a big and a little core. Neoverse N1 is Cortex-A76, and N2 is Cortex-A710.
CORES = ("neoverse-n1", "cortex-a55")
CORES_WITH_I8MM = ("neoverse-n2", "cortex-a510")


@dataclass(frozen=True)
class Kernel:
    title: str
    instruction_set: str
    function: str  # A pattern for the names of the functions that may hold the loop.
    multiply: str


KERNELS = (
    Kernel("Float32 5x16", "neon", r"MultiplyTiles<.*FloatArithmetic, 5, 4>", "fmla"),
    Kernel("Float16 5x32", "fp16", r"MultiplyTiles<.*HalfArithmetic, 5, 4>", "fmla"),
    Kernel("8 bits 4x16", "neon", r"MultiplyTiles<.*IntegerArithmetic<.*>, 4, 4>", "smull"),
    Kernel("8 bits 5x16", "dotprod", r"MultiplyTiles<.*IntegerArithmetic<.*>, 5, 4>", "sdot"),
    Kernel("8 bits 6x16", "i8mm", r"MultiplyTiles<.*IntegerArithmetic<.*>, 6, 4>", "smmla"),
    Kernel("Depthwise 3x3", "neon", r"FloatTaps>::Slide<3, 1>", "fmla"),
    Kernel("Depthwise 5x5", "neon", r"FloatTaps>::Slide<5, 1>", "fmla"),
    Kernel("Depthwise 3x3, 8 bits", "dotprod", r"QuadTaps<.*::Slide<3, 1>", "sdot"),
    Kernel("Depthwise 5x5, 8 bits", "dotprod", r"QuadTaps<.*::Slide<5, 1>", "sdot"),
    Kernel("4-bit weights 6x8", "dotprod", r"BlockArithmetic<4>::MultiplyTile<6>", "sdot"),
    Kernel("4-bit weights 1x8", "dotprod", r"BlockArithmetic<4>::MultiplyTile<1>", "sdot"),
    Kernel("4-bit weights 6x8", "i8mm", r"BlockArithmetic<4>::MultiplyTile<6>", "smmla"),
)


@dataclass(frozen=True)
class Instruction:
    address: int
    mnemonic: str
    operands: str

    def target(self) -> int | None:
        """Where a branch within the function goes."""
        is_branch = re.fullmatch(r"b|b\.\w+|[ct]bn?z", self.mnemonic)
        found = re.search(r"([0-9a-f]+) <", self.operands)
        return int(found[1], 16) if is_branch and found else None

    def is_spill(self) -> bool:
        """Whether it moves a vector register to or from the stack."""
        return re.match(r"[qd]\d.*\[sp\b|\{v.*\[sp\b", self.operands) is not None

    def text(self) -> str:
        return f"{self.mnemonic} {re.sub(r'[0-9a-f]+ <.*', '.', self.operands)}"


Code = list[Instruction]


@functools.cache
def functions_of(build: Path, instruction_set: str) -> list[tuple[str, Code]]:
    objects = sorted(build.glob(f"**/triga_kernels_{instruction_set}.dir/**/*.o"))
    command = ["aarch64-linux-gnu-objdump", "--disassemble", "--demangle", "--no-show-raw-insn", *map(str, objects)]
    functions: list[tuple[str, Code]] = []
    for line in subprocess.check_output(command, text=True).splitlines() if objects else []:
        if heading := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            functions.append((heading[1], []))
        elif parts := re.match(r" *([0-9a-f]+):\t(\S+)\s*(.*)", line):
            functions[-1][1].append(Instruction(int(parts[1], 16), parts[2], parts[3]))
    return functions


def straight_loops(function: Code) -> list[Code]:
    """The stretches that end with a branch to their start, and have no other branch or call."""
    loops = []
    for last in function:
        start = last.target()
        if start is None or start >= last.address:
            continue
        loop = [each for each in function if start <= each.address <= last.address]
        if not any(each.target() is not None or each.mnemonic in ("bl", "ret") for each in loop[:-1]):
            loops.append(loop)
    return loops


def multiplies(code: Code, kernel: Kernel) -> Code:
    return [each for each in code if each.mnemonic == kernel.multiply]


def hot_loop(build: Path, kernel: Kernel) -> Code:
    """Of the kernel's loops, that with the most multiplications."""
    functions = [code for name, code in functions_of(build, kernel.instruction_set) if re.search(kernel.function, name)]
    loops = [loop for code in functions for loop in straight_loops(code) if multiplies(loop, kernel)]
    if not loops:
        sys.exit(f"{build} has no loop of {kernel.multiply} in a function like {kernel.function}")
    return max(loops, key=lambda loop: len(multiplies(loop, kernel)))


def simulate(code: Code, core: str, figure: str) -> float:
    """A figure from the summary of llvm-mca."""
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    report = subprocess.check_output(command, input="\n".join(each.text() for each in code), text=True)
    return float(re.findall(rf"{figure}: +(\S+)", report)[0])


def pipe_share(loop: Code, kernel: Kernel, core: str) -> float:
    """The cycles that the multiplications alone would take, over those that the loop takes."""
    least = simulate(multiplies(loop, kernel), core, "Block RThroughput")
    return least * ITERATIONS / simulate(loop, core, "Total Cycles")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the aarch64 build folder")
    build = parser.parse_args().build

    counts = [Column(heading, ".0f") for heading in ("Multiplies", "Instructions", "Spills")]
    shares = [Column(heading, ".0%") for heading in ("Big core", "Little core")]
    table = Table("Estimated share of the multiply pipes", Column("Instruction set", "s"), *counts, *shares)
    spilling = []
    for kernel in KERNELS:
        loop = hot_loop(build, kernel)
        spills = sum(each.is_spill() for each in loop)
        cores = CORES_WITH_I8MM if kernel.instruction_set == "i8mm" else CORES
        figures = [len(multiplies(loop, kernel)), len(loop), spills, *(pipe_share(loop, kernel, c) for c in cores)]
        table.add(kernel.title, kernel.instruction_set, *figures)
        if spills:
            spilling.append(f"{kernel.title} ({kernel.instruction_set})")
    if spilling:
        sys.exit(f"These loops spill: {', '.join(spilling)}")


if __name__ == "__main__":
    main()
