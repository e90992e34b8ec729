"""Running a cocotb bench on emitted Verilog under Icarus."""

import json
import re
from dataclasses import dataclass, replace

from amaranth.lib.wiring import In
from cocotb_tools.check_results import get_results

from foveate.verify.cosim.simulators import LOG, RESULTS, Bench, simulate
from foveate_hdl.lib.verilog import to_verilog

TIME_LIMIT_SECONDS = 120


class BenchError(AssertionError):
    """A bench ran, and found the Verilog wrong. The message is the simulator's log."""


@dataclass(frozen=True)
class Design:
    """A module's Verilog, and the names of its ports other than `clk` and `rst`."""

    top: str
    verilog: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @classmethod
    def emit(cls, component, top="dut"):
        ports = component.signature.members
        inputs = tuple(name for name in ports if ports[name].flow == In)
        outputs = tuple(name for name in ports if name not in inputs)
        return cls(top, to_verilog(component, name=top), inputs, outputs)

    def edited(self, pattern, replacement):
        """The design with every match of a regular expression replaced. There must be one."""
        verilog = re.sub(pattern, replacement, self.verilog)
        assert verilog != self.verilog, f"nothing in the Verilog matches {pattern!r}"
        return replace(self, verilog=verilog)


def run_bench(bench, design, folder, *, standard="2012", **settings):
    """Run a module of `benches` in `folder`. The bench finds `settings` in `Board.settings`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RESULTS).unlink(missing_ok=True)
    (folder / "design.v").write_text(f"`timescale 1ns / 1ps\n{design.verilog}")
    (folder / "bench.json").write_text(
        json.dumps({"inputs": design.inputs, "outputs": design.outputs, "settings": settings})
    )
    chosen = Bench(f"tests.hdl.benches.{bench}", ("design.v",), design.top, standard)
    simulate("icarus", chosen, folder, timeout=TIME_LIMIT_SECONDS)
    log = (folder / LOG).read_text()
    if not (folder / RESULTS).exists():
        raise RuntimeError(f"the bench did not run: {log}")
    ran, failed = get_results(folder / RESULTS)
    if failed:
        raise BenchError(log)
    assert ran, f"{bench} has no cocotb test"
