"""Building and running a cocotb bench, with Verilator or Icarus."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from foveate.cosim.harness import NAME
from foveate_model.errors import InputError, ToolError
from foveate_model.tools import find_tool, run_tool

SIMULATORS = ("verilator", "icarus")
OLDEST_VERILATOR = (5, 36)
"""That cocotb works with."""
VERILATOR_WAIVERS = ("WIDTH", "CASEINCOMPLETE", "CASEOVERLAP")
LOG = "simulator.log"


def choose_simulator(name: str | None, scratch: Path) -> str:
    """By default Verilator, if a new enough one is on PATH."""
    if name not in (None, *SIMULATORS):
        raise InputError(f"the simulator is {name!r:.60}; give {' or '.join(SIMULATORS)}")
    if name == "verilator" or (name is None and shutil.which("verilator")):
        run_tool(["verilator", "--version"], folder=scratch, log=scratch / LOG, timeout=60)
        found = re.search(r"(\d+)\.(\d+)", (scratch / LOG).read_text(errors="replace"))
        if found and (int(found[1]), int(found[2])) >= OLDEST_VERILATOR:
            return "verilator"
        if name:
            major, minor = OLDEST_VERILATOR
            raise ToolError(
                f"Verilator is {found[0] if found else 'broken'}, and cocotb needs "
                f"{major}.{minor:03} or later; install that, or use --simulator icarus"
            )
    find_tool("iverilog")
    return "icarus"


def simulate(
    simulator: str,
    sources: Sequence[str],
    bench: str,
    scratch: Path,
    *,
    waves: bool,
    optimise: bool,
    timeout: float,
    while_waiting: Callable[[], None],
) -> None:
    """Run the cocotb module `bench` on these files of `scratch`, with the harness on top."""
    import find_libpython
    from cocotb_tools import config

    if (python := find_libpython.find_libpython()) is None:
        raise ToolError("cocotb cannot find libpython; install it, as with the package python3-dev")
    environment = {
        "GPI_USERS": f"{python};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path),
        "COCOTB_TOPLEVEL": NAME,
        "COCOTB_TEST_MODULES": bench,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "TOPLEVEL_LANG": "verilog",
    }
    if simulator == "icarus":
        library = str(config.lib_name_path("vpi", "icarus"))
        build = ["iverilog", "-g2005", "-s", NAME, "-o", NAME, *sources]
        run = ["vvp", "-n", "-m", library, NAME]
    else:
        build = _verilator(sources, scratch, config.libs_dir, config.share_dir, waves)
        build += ["-MAKEFLAGS", "OPT_FAST=-O1" if optimise else "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
        run = [str(scratch / "obj_dir" / NAME)]
    for command in (build, run):
        log = scratch / LOG
        status = run_tool(
            command,
            folder=scratch,
            log=log,
            timeout=timeout,
            # Verilator's build runs a Python of its own, which this one's library would break.
            environment=environment if command is run else None,
            while_waiting=while_waiting,
        )
        if status:
            raise ToolError(f"{Path(command[0]).name} failed: {last_complaint(scratch)}")


def last_complaint(scratch: Path) -> str:
    lines = (scratch / LOG).read_text(errors="replace").strip().splitlines() or ["it said nothing"]
    return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()


def _verilator(
    sources: Sequence[str], scratch: Path, libraries: Path, share: Path, waves: bool
) -> list[str]:
    # Only the harness is visible to Python, which leaves Verilator free to optimise the machine.
    visible = f'`verilator_config\npublic_flat_rw -module "{NAME}" -var "*"\n'
    (scratch / "visible.vlt").write_text(visible)
    # Its makefile cannot take a path with a space, and these may have one.
    (scratch / "cocotb").symlink_to(libraries)
    shutil.copy(share / "lib" / "verilator" / "verilator.cpp", scratch)
    return [
        *("verilator", "--cc", "--exe", "--build", "-j", "0", "--vpi", "--timing", "-Wno-fatal"),
        *(f"-Wno-{waiver}" for waiver in VERILATOR_WAIVERS),
        *(["--trace"] if waves else []),
        *("--top-module", NAME, "--prefix", "Vtop", "-o", NAME),
        *("-LDFLAGS", "-Wl,-rpath,cocotb -L../cocotb -lcocotbvpi_verilator"),
        *("visible.vlt", "verilator.cpp", *sources),
    ]
