"""The cycles that llvm-mca expects of the loops in a trace."""

import re
import subprocess
from collections.abc import Iterable

from bench.arm.traces import Loop, Trace

LLVM = "/usr/lib/llvm-22/bin"
TRIPLE = "aarch64-linux-gnu"

# The busiest loops are modelled until they hold this share of a trace's instructions.
COVERAGE = 0.95
# Each loop runs for about this many instructions, which makes filling the pipeline cost little.
SIMULATED_INSTRUCTIONS = 3000
ITERATIONS = 10

Listings = dict[bytes, list[str]]


def select_hot_loops(trace: Trace) -> list[Loop]:
    loops = []
    covered = 0
    for loop in trace.loops:
        if covered >= COVERAGE * trace.instruction_count:
            break
        loops.append(loop)
        covered += loop.instruction_count
    return loops


def disassemble_code(codes: Iterable[bytes]) -> Listings:
    """Returns the instructions of each piece of code, as assembly."""
    words = {code: [code[at : at + 4] for at in range(0, len(code), 4)] for code in codes}
    distinct = sorted({word for each in words.values() for word in each})
    output = subprocess.check_output(
        [f"{LLVM}/llvm-mc", "--disassemble", f"-triple={TRIPLE}", "-mattr=+all"],
        input="\n".join(" ".join(map(hex, word)) for word in distinct),
        text=True,
    )
    lines = [" ".join(line.split("//")[0].split()) for line in output.splitlines()]
    text = dict(zip(distinct, (line for line in lines if line not in ("", ".text")), strict=True))
    return {code: [text[word] for word in each] for code, each in words.items()}


def simulate_iterations(core: str, codes: Iterable[bytes]) -> dict[bytes, float]:
    listings = disassemble_code(codes)
    copies = {
        code: 1 + SIMULATED_INSTRUCTIONS // ITERATIONS // len(text)
        for code, text in listings.items()
    }
    source = "".join(
        "# LLVM-MCA-BEGIN\n" + ("\n".join(text) + "\n") * copies[code] + "# LLVM-MCA-END\n"
        for code, text in listings.items()
    )
    # The trace already holds what a call does, for which llvm-mca would add 100 cycles.
    source = re.sub(r"^bl(r?) ", r"b\1 ", source, flags=re.MULTILINE)
    options = [f"-iterations={ITERATIONS}", "-instruction-info=0", "-resource-pressure=0"]
    report = subprocess.run(
        [f"{LLVM}/llvm-mca", f"-mtriple={TRIPLE}", f"-mcpu={core}", *options],
        input=source,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    totals = re.findall(r"^Total Cycles: +(\d+)", report, flags=re.MULTILINE)
    return {
        code: int(total) / ITERATIONS / copies[code]
        for code, total in zip(listings, totals, strict=True)
    }


def model_cycles(core: str, traces: list[Trace]) -> dict[Trace, float]:
    """Returns cycles per unit. Code outside the hot loops gets their cycles per instruction."""
    per_iteration = simulate_iterations(
        core, {loop.code for each in traces for loop in select_hot_loops(each)}
    )
    result = {}
    for trace in traces:
        loops = select_hot_loops(trace)
        cycles = sum(loop.iteration_count * per_iteration[loop.code] for loop in loops)
        cycles_per_instruction = cycles / sum(loop.instruction_count for loop in loops)
        result[trace] = cycles_per_instruction * trace.instruction_count / trace.unit_count
    return result
