"""Running a cocotb bench on emitted Verilog under Icarus."""

import json
import re
import subprocess
from dataclasses import dataclass, replace

from amaranth.lib.wiring import In
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import Icarus

from foveate_hdl.verilog import to_verilog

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


class _TimedIcarus(Icarus):
    """cocotb's runner sets no time limit, and has no public way to add one."""

    def _execute_cmds(self, cmds, cwd, stdout=None):
        for command in cmds:
            subprocess.run(
                command,
                cwd=cwd,
                env=self.env,
                stdout=stdout,
                stderr=subprocess.STDOUT,
                check=True,
                timeout=TIME_LIMIT_SECONDS,
            )


def run_bench(bench, design, folder, *, standard="2012", seed=1, **settings):
    """Run a module of `benches` in `folder`. The bench finds `settings` in `Board.settings`."""
    folder.mkdir(parents=True, exist_ok=True)
    source, log, results = folder / "design.v", folder / "bench.log", folder / "results.xml"
    source.write_text(design.verilog)
    (folder / "bench.json").write_text(
        json.dumps({"inputs": design.inputs, "outputs": design.outputs, "settings": settings})
    )
    try:
        runner = _TimedIcarus()
        runner.build(
            sources=[source],
            hdl_toplevel=design.top,
            build_args=[f"-g{standard}"],
            timescale=("1ns", "1ps"),
            build_dir=folder,
            always=True,
        )
        runner.test(
            test_module=f"tests.hdl.benches.{bench}",
            hdl_toplevel=design.top,
            seed=seed,
            results_xml=str(results.resolve()),
            log_file=log,
            extra_env={"COCOTB_REWRITE_ASSERTION_FILES": ""},
        )
    except SystemExit as stop:
        # The runner exits alike for a failed bench and for a missing or broken simulator.
        if not results.exists():
            cause = log.read_text() if log.exists() else stop.code
            raise RuntimeError(f"the bench did not run: {cause}") from stop
    ran, failed = get_results(results)
    if failed:
        raise BenchError(log.read_text())
    assert ran, f"{bench} has no cocotb test"
