"""Run a problem on a paged machine's Verilog, and compare every visit with the bit-exact model."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from foveate.build.driver import fabric_result
from foveate.runs.provenance import require_replaceable
from foveate.verify.cosim import monitor
from foveate.verify.cosim.circuit import DECK, CircuitChecks, VisitDisagreement
from foveate.verify.cosim.config import OUTCOME, PROGRESS, CosimConfig
from foveate.verify.cosim.harness import harness
from foveate.verify.cosim.result import (
    PICTURE,
    CosimResult,
    save_answer,
    save_result,
    save_visits,
    title,
)
from foveate.verify.cosim.scoreboard import VISIT_COLUMNS
from foveate.verify.cosim.simulators import Bench, bench_failure, choose_simulator, simulate
from foveate.verify.cosim.workspace import cosim_files, keep, workspace
from foveate_hdl.host.job import Job
from foveate_hdl.sources import sources
from foveate_hdl.top import Top
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.quantities import require_non_negative, require_positive
from foveate_model.support.tools import find_tool
from foveate_model.support.types import Progress, no_progress
from foveate_sim.fabric.clocks.arrays import step_clocks
from foveate_spice.generators.arrays.netlist import ArrayNetlist
from foveate_spice.run.bench import require_working_parts

DEFAULT_TIMEOUT = 3600.0
_MOST_STALLS = 0.95


def carry_out(
    order: CosimConfig,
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
    names = cosim_files(job.build.machine, is_analog=order.circuit is not None, waves=waves)
    require_replaceable(folder, "cosim", names, temporary=True)
    circuit = {} if order.circuit is None else _array_netlist(order, timeout)
    simulator, top = choose_simulator(simulator), Top(build=job.build)
    files, machine = sources(top) | circuit, f"{top.name}.v"
    files[machine] = edit(files[machine])
    files[monitor.FILE] = harness(
        top, stalls=stalls, seed=job.noise.seed, patience=_patience(job, stalls), waves=waves
    )
    # Beside ngspice the Verilog takes little time, so an optimised build would not pay.
    bench = Bench(
        "foveate.verify.cosim.bench", (monitor.FILE, machine), waves=waves, optimise=not circuit
    )
    with workspace(folder, files) as (scratch, kept):
        order.save(scratch)
        report = partial(_report, scratch, progress)
        simulate(simulator, bench, scratch, timeout=timeout, while_waiting=report)
        if not (scratch / OUTCOME).exists():
            raise bench_failure(simulator, scratch)
        outcome = json.loads((scratch / OUTCOME).read_text())
        if "failure" in outcome:
            raise ToolError(outcome["failure"])
        keep(scratch, kept, waves=waves)
        return _conclude(order, outcome, kept, simulator, time.perf_counter() - started)


def _array_netlist(order: CosimConfig, timeout: float) -> dict[str, str]:
    design = order.array_design
    find_tool("ngspice")
    require_working_parts(design.devices, timeout)
    return ArrayNetlist(design).files()


def _patience(job: Job, stalls: float) -> int:
    """Far more clocks than any phase can take."""
    build, timing = job.build, job.build.machine.timing
    passes = 100 * (build.machine.memory_words + build.machine.neurons + build.cells)
    switching = build.cells * (timing.dac_clocks + timing.adc_clocks + 3 * timing.dead_clocks)
    dwell = (job.dwell_count + 2) * step_clocks(build)
    return round((10_000 + passes + 4 * switching + dwell) / (1 - stalls))


def _report(scratch: Path, progress: Progress) -> None:
    with suppress(FileNotFoundError, ValueError):
        progress("visits", float((scratch / PROGRESS).read_text()))


def _conclude(
    order: CosimConfig, outcome: Mapping[str, Any], folder: Path, simulator: str, seconds: float
) -> CosimResult:
    """Write what the bench found into `folder`."""
    save_visits(folder, VISIT_COLUMNS, outcome["visits"])
    state = None if outcome["state"] is None else np.array(outcome["state"])
    answer = fabric_result(order.job, state, outcome["counters"], seconds)
    differences = tuple(outcome["mismatches"])
    result = CosimResult(
        **vars(answer),
        mismatches=len(differences),
        differences=differences,
        simulator=simulator,
        predicted_clocks=outcome["predicted_clocks"],
    )
    if state is not None:
        save_answer(folder, order.problem, result, state, order.job.last_gain)
    if outcome["circuit"] and outcome["circuit"]["errors"]:
        findings = CircuitChecks(**outcome["circuit"])
        result = _with_circuit(result, findings, order.array_design.tau)
        _draw_loop(folder / PICTURE, order, result, findings, outcome["visits"])
    return save_result(folder, result)


def _with_circuit(result: CosimResult, findings: CircuitChecks, tau: float) -> CosimResult:
    return replace(
        result,
        deck=DECK,
        max_error=max(findings.errors),
        tolerance=findings.tolerance,
        agrees=findings.disagreement is None,
        disagreement=VisitDisagreement(**findings.disagreement) if findings.disagreement else None,
        droop=max(findings.droops),
        tau=tau,
    )


def _draw_loop(
    path: Path,
    order: CosimConfig,
    result: CosimResult,
    findings: CircuitChecks,
    visits: list[list[int]],
) -> None:
    from foveate.verify.cosim.loop_plot import draw_loop  # matplotlib loads slowly

    draw_loop(
        path,
        title(result),
        findings.pictured,
        neurons=order.job.mapping.size,
        mesh=order.job.mapping.machine.mesh,
        first_neurons=[row[VISIT_COLUMNS.index("first_neuron")] for row in visits],
        errors=findings.errors,
        tolerance=findings.tolerance,
    )
