"""Building and running a cocotb bench, with Verilator or Icarus."""

import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from foveate.verify.cosim.monitor import NAME
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.tools import find_tool, run_tool, tool_version

SIMULATORS = ("verilator", "icarus")
OLDEST_VERILATOR = (5, 36)
"""That cocotb works with."""
LOG, RESULTS = "simulator.log", "results.xml"
# iverilog hands this folder's name to a shell, and the user's TMPDIR may have any name.
_BUILDING = {"TMP": "."}
# The variables by which a user steers other benches: cocotb's under their new and old names, the
# simulators', and those of a `make` that Verilator's would obey. Verilator's own place is kept.
_BENCH_VARIABLES = re.compile(
    r"(COCOTB|GPI|PYGPI|IVERILOG|VVP|VPI)_.*|VERILATOR_(?!ROOT$|BIN$).*"
    r"|MODULE|TESTCASE|TOPLEVEL|RANDOM_SEED|COVERAGE|COVERAGE_RCFILE|GUI|LIBPYTHON_LOC"
    r"|MAKEFLAGS|GNUMAKEFLAGS|MAKEFILES"
)


@dataclass(frozen=True)
class Bench:
    """A cocotb `module`, and the files of Verilog that it runs on, whose top module is `top`.

    Icarus reads them by this `standard`. Verilator can `optimise`, which lengthens its build.
    """

    module: str
    sources: tuple[str, ...]
    top: str = NAME
    standard: str = "2005"
    waves: bool = False
    optimise: bool = False


def choose_simulator(name: str | None, *, prefer: str = "verilator") -> str:
    """With no `name`, the preferred one if it is on PATH and new enough, and else the other."""
    if name not in (None, *SIMULATORS):
        raise InputError(f"the simulator is {name!r:.60}; give {' or '.join(SIMULATORS)}")
    is_open = name is None and not (prefer == "icarus" and shutil.which("iverilog"))
    if name == "verilator" or (is_open and shutil.which("verilator")):
        find_tool("verilator")
        found = re.search(r"(\d+)\.(\d+)", tool_version(["verilator", "--version"], _unset()))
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
    bench: Bench,
    scratch: Path,
    *,
    timeout: float,
    while_waiting: Callable[[], None] = lambda: None,
) -> None:
    """Build and run in `scratch`, which holds the sources, and afterwards `LOG` and `RESULTS`."""
    import find_libpython
    from cocotb_tools import config

    if (python := find_libpython.find_libpython()) is None:
        raise ToolError("cocotb cannot find libpython; install it, as with the package python3-dev")
    environment = {
        "GPI_USERS": f"{python};{config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path),
        "COCOTB_TOPLEVEL": bench.top,
        "COCOTB_TEST_MODULES": bench.module,
        "COCOTB_RANDOM_SEED": "1",
        "COCOTB_RESULTS_FILE": RESULTS,
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "TOPLEVEL_LANG": "verilog",
    }
    if simulator == "icarus":
        library = str(config.lib_name_path("vpi", "icarus"))
        build = ["iverilog", f"-g{bench.standard}", "-s", bench.top, "-o", NAME, *bench.sources]
        run = ["vvp", "-n", "-m", library, NAME]
    else:
        build = _verilator(bench, scratch, config.libs_dir, config.share_dir)
        run = [str(scratch / "obj_dir" / NAME)]
    for command in (build, run):
        log = scratch / LOG
        status = run_tool(
            command,
            folder=scratch,
            log=log,
            timeout=timeout,
            # Verilator's build runs a Python of its own, which this one's library would break.
            environment=_unset() | (environment if command is run else _BUILDING),
            while_waiting=while_waiting,
        )
        if status:
            raise ToolError(f"{Path(command[0]).name} failed: {_last_complaint(scratch)}")


def bench_failure(simulator: str, scratch: Path) -> ToolError:
    """For a simulator that ended well, but whose bench gave no verdict."""
    return ToolError(f"the bench failed under {simulator}: {_last_complaint(scratch)}")


def _unset() -> dict[str, str | None]:
    return dict.fromkeys(filter(_BENCH_VARIABLES.fullmatch, os.environ))


def _last_complaint(scratch: Path) -> str:
    lines = (scratch / LOG).read_text(errors="replace").strip().splitlines() or ["it said nothing"]
    return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()


def _verilator(bench: Bench, scratch: Path, libraries: Path, share: Path) -> list[str]:
    # Only the harness is visible to Python, which leaves Verilator free to optimise the machine.
    visible = f'`verilator_config\npublic_flat_rw -module "{bench.top}" -var "*"\n'
    (scratch / "visible.vlt").write_text(visible)
    # Its makefile cannot take a path with a space, and these may have one.
    (scratch / "cocotb").symlink_to(libraries)
    shutil.copy(share / "lib" / "verilator" / "verilator.cpp", scratch)
    return [
        *("verilator", "--cc", "--exe", "--build", "-j", "0", "--vpi", "--timing", "-Wno-fatal"),
        "-Wno-WIDTH",
        *(["--trace"] if bench.waves else []),
        *("--top-module", bench.top, "--prefix", "Vtop", "-o", NAME),
        *("-LDFLAGS", "-Wl,-rpath,cocotb -L../cocotb -lcocotbvpi_verilator"),
        *("visible.vlt", "verilator.cpp", *bench.sources),
        *("-MAKEFLAGS", "OPT_FAST=-O1" if bench.optimise else "OPT_FAST=-O0 OPT_GLOBAL=-O0"),
    ]
