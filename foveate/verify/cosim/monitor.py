"""The clock and the trace monitor of a co-simulation's test bench.

The monitor writes each event to `TRACE` as one line: a letter, then numbers in hexadecimal. At
those that need Python, it also toggles the signal `callback`.
"""

from collections.abc import Mapping

from amaranth.lib.wiring import In, Signature

from foveate.verify.cosim.relay import TRACE

NAME = "bench"
FILE = f"{NAME}.v"
WAVES = "waves.vcd"
CLOCK_NS = 10

UNDEFINED = -1
"""Stands for a number with an X in it, which matches nothing."""


def enclose(
    top: str,
    signature: Signature,
    body: str,
    *,
    waves: bool,
    wires: Mapping[str, str] | None = None,
) -> str:
    """A module with `top` in it as `machine`, in reset. Each port is on a signal of the same name,
    unless `wires` gives it another.
    """
    ports, wires = signature.members, wires or {}
    declarations = [
        f"  reg [{port.shape - 1}:0] {name} = 0;"
        if port.flow == In
        else f"  wire [{port.shape - 1}:0] {name};"
        for name, port in ports.items()
    ]
    connections = ", ".join(f".{x}({wires.get(x, x)})" for x in ["clk", "rst", *ports])
    lines = [
        f"`timescale 1ns / 1ps\nmodule {NAME};",
        "  reg clk = 0, rst = 1, callback = 0;",
        "  integer trace;",
        *declarations,
        f"  always #{CLOCK_NS // 2} clk = !clk;",
        f'  initial trace = $fopen("{TRACE}", "w");',
        *[f'  initial begin $dumpfile("{WAVES}"); $dumpvars(0, machine); end'] * waves,
        body.strip("\n"),
        f"  {top} machine ({connections});",
        "endmodule\n",
    ]
    return "\n".join(lines)


def log(letter: str, *values: str) -> str:
    """The Verilog that writes an event."""
    return f'$fdisplay(trace, "{letter}{" %h" * len(values)}"{"".join(f", {x}" for x in values)});'


def call(letter: str, *values: str) -> str:
    """The Verilog that writes an event, and hands over to Python."""
    return f"begin {log(letter, *values)} $fflush(trace); callback <= !callback; end"


def read_event(line: str) -> tuple[str, list[int]]:
    letter, *words = line.split()
    return letter, list(map(_number, words))


def _number(word: str) -> int:
    try:
        return int(word, 16)
    except ValueError:
        return UNDEFINED
