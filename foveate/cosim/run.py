"""Run a problem on the emitted Verilog, and compare every visit with the bit-exact model."""

import json
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from foveate.cosim import harness
from foveate.cosim.circuit import DECK
from foveate.cosim.order import OUTCOME, PROGRESS, Order, Parts
from foveate.cosim.result import PICTURE, CosimResult, conclude
from foveate.cosim.simulators import choose_simulator, last_complaint, simulate
from foveate.design import Design
from foveate.driver import plan_job
from foveate.pictures.names import SOLVE_PICTURES
from foveate.provenance import recorded
from foveate_hdl.arrays.digital import step_clocks
from foveate_hdl.host.job import Job
from foveate_hdl.sources import sources
from foveate_hdl.top import Top
from foveate_model import storage
from foveate_model.devices import Devices
from foveate_model.errors import InputError, ToolError
from foveate_model.formulations import Solvable, formulate
from foveate_model.quantities import require_non_negative, require_positive
from foveate_model.tools import find_tool
from foveate_model.types import Progress, no_progress
from foveate_spice.arrays import netlist
from foveate_spice.bench import require_working_parts

USUAL_SWEEPS = {"torus": 50, "crossbar": 20}
"""At most, since Verilog is simulated far more slowly than the model."""
CIRCUIT_SHARES = {"torus": 1 / 4, "crossbar": 1 / 2}
"""Of the model's usual sweeps, where ngspice runs the array. On generated images and random graphs,
more gained next to nothing."""
DEFAULT_TIMEOUT = 3600.0
_MOST_STALLS = 0.95
_CIRCUIT_FILES = (netlist.FILE, netlist.FLAT_FILE, DECK)


def cosimulate(
    problem: Solvable,
    machine: str,
    folder: str | os.PathLike[str],
    *,
    array: str = "digital",
    attention: str | None = None,
    visits: int | None = None,
    dwell: float | None = None,
    cycles: int | None = None,
    seed: int = 0,
    cells: str | None = None,
    devices: Devices | None = None,
    chip: int = 0,
    lot: int | None = None,
    trim: bool = False,
    simulator: str | None = None,
    stalls: float = 0.0,
    waves: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
    **options: Any,
) -> CosimResult:
    """Build a machine such as "torus:4x4", and run the problem on its Verilog through the driver.

    `options` are `Design`'s. `stalls` is the chance on each clock that an external memory or a
    converter is not ready, and `waves` saves every signal. An analog array runs in ngspice, with
    `cells`, `devices` and `chip` as for any circuit. docs/cosim.md has the rest.
    """
    problem, options = formulate(problem), options | {"array": array}
    build = Design(machine, problem=problem, **options).build
    circuit, sweeps = None, float(USUAL_SWEEPS[build.machine.kind])
    if array == "analog":
        circuit = Parts(cells, devices, chip, lot, trim, timeout)
        usual = plan_job(build, problem, visits=1).fit.recipe.sweeps
        sweeps = math.ceil(usual * CIRCUIT_SHARES[build.machine.kind])
    elif cells or devices or chip or trim or lot is not None:
        raise InputError("a digital array has no cells, devices or chips; use --array analog")
    job = plan_job(build, problem, attention, visits, dwell, cycles, seed, sweeps)
    run = {
        "attention": attention,
        "visits": job.visits,
        "dwell": dwell,
        "cycles": cycles,
        "seed": seed,
    }
    return carry_out(
        Order(problem, machine, options, run, circuit=circuit),
        Path(folder),
        simulator=simulator,
        stalls=stalls,
        waves=waves,
        timeout=timeout,
        progress=progress,
    )


def carry_out(
    order: Order,
    folder: Path,
    *,
    simulator: str | None = None,
    stalls: float = 0.0,
    waves: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
    edit: Callable[[str], str] = str,
) -> CosimResult:
    """`edit` is given the machine's Verilog, so that a test can plant a fault in it."""
    started, job = time.perf_counter(), order.job
    timeout = require_positive("the time limit", timeout)
    if require_non_negative("the chance of a stall", stalls) > _MOST_STALLS:
        raise InputError(f"the chance of a stall is {stalls:g}; give {_MOST_STALLS} at most")
    circuit = {} if order.circuit is None else _array_netlist(order, timeout)
    waveforms = (harness.WAVES, harness.TRACE)
    outdated = (*SOLVE_PICTURES, *waveforms, *_CIRCUIT_FILES, PICTURE, storage.RUN_FILE)
    # Verilator's makefile cannot work in every folder that a user may name.
    with recorded(folder, "cosim", outdated) as kept, tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        simulator, top = choose_simulator(simulator, scratch), Top(build=job.build)
        files, bench = sources(top) | circuit, f"{harness.NAME}.v"
        files[f"{top.name}.v"] = edit(files[f"{top.name}.v"])
        files[bench] = harness.harness(
            top, stalls=stalls, seed=job.noise.seed, patience=_patience(job, stalls), waves=waves
        )
        for file, text in files.items():
            (scratch / file).write_bytes(text.encode())
        order.save(scratch)
        simulate(
            simulator,
            [bench, f"{top.name}.v"],
            "foveate.cosim.bench",
            scratch,
            waves=waves,
            # Beside ngspice the Verilog takes little time, so an optimised build would not pay.
            optimise=order.circuit is None,
            timeout=timeout,
            while_waiting=lambda: _report(scratch, progress),
        )
        if not (scratch / OUTCOME).exists():
            raise ToolError(f"the bench failed under {simulator}: {last_complaint(scratch)}")
        outcome = json.loads((scratch / OUTCOME).read_text())
        if "failure" in outcome:
            raise ToolError(outcome["failure"])
        for file in [*files, *waveforms * waves, *[DECK] * (scratch / DECK).exists()]:
            shutil.move(scratch / file, kept)
        return conclude(order, outcome, kept, simulator, started)


def _array_netlist(order: Order, timeout: float) -> dict[str, str]:
    design = order.array_design
    find_tool("ngspice")
    require_working_parts(design.devices, timeout)
    return netlist.ArrayNetlist(design).files()


def _patience(job: Job, stalls: float) -> int:
    """Far more clocks than any phase can take."""
    build, timing = job.build, job.build.machine.timing
    passes = 100 * (build.words + build.neurons + build.cells)
    switching = build.cells * (timing.dac_clocks + timing.adc_clocks + 3 * timing.dead_clocks)
    dwell = (job.dwell_count + 2) * step_clocks(build)
    return round((10_000 + passes + 4 * switching + dwell) / (1 - stalls))


def _report(scratch: Path, progress: Progress) -> None:
    with suppress(FileNotFoundError, ValueError):
        progress("visits", float((scratch / PROGRESS).read_text()))
