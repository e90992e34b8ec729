"""Run a problem on the emitted Verilog, and compare every visit with the bit-exact model."""

import csv
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foveate.cosim import harness
from foveate.cosim.order import OUTCOME, PROGRESS, Order
from foveate.cosim.referee import VISIT_COLUMNS
from foveate.cosim.simulators import choose_simulator, last_complaint, simulate
from foveate.design import Design
from foveate.driver import FabricResult, fabric_result, plan_job
from foveate.pictures.names import SOLVE_PICTURES
from foveate_hdl.arrays.digital import step_clocks
from foveate_hdl.host.job import Job
from foveate_hdl.sources import sources
from foveate_hdl.top import Top
from foveate_model import storage
from foveate_model.errors import InputError, ToolError
from foveate_model.folders import staged
from foveate_model.formulations import Solvable, formulate
from foveate_model.quantities import require_non_negative, require_positive
from foveate_model.types import Progress, no_progress

USUAL_SWEEPS = {"torus": 50, "crossbar": 20}
"""At most, since Verilog is simulated far more slowly than the model."""
DEFAULT_TIMEOUT = 3600.0
_MOST_STALLS = 0.95
_VISITS = "visits.csv"


@dataclass(frozen=True, kw_only=True)
class CosimResult(FabricResult):
    """`differences` describes the `mismatches`, which are all in the first visit with any."""

    mismatches: int
    differences: tuple[str, ...]
    simulator: str
    files: tuple[str, ...]

    def _summary(self) -> list[str]:
        verdict = f"{self.mismatches} MISMATCHES" if self.mismatches else "no mismatches"
        return [*super()._summary(), f"{verdict} under {self.simulator}", *self.differences]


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
    simulator: str | None = None,
    stalls: float = 0.0,
    waves: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress = no_progress,
    **options: Any,
) -> CosimResult:
    """Build a machine such as "torus:4x4", and run the problem on its Verilog through the driver.

    `options` are `Design`'s. `stalls` is the chance on each clock that an external memory or a
    converter is not ready, and `waves` saves every signal. docs/cosim.md has the rest.
    """
    problem, options = formulate(problem), options | {"array": array}
    build = Design(machine, problem=problem, **options).build
    sweeps = USUAL_SWEEPS[build.machine.kind]
    job = plan_job(build, problem, attention, visits, dwell, cycles, seed, sweeps)
    run = {
        "attention": attention,
        "visits": job.visits,
        "dwell": dwell,
        "cycles": cycles,
        "seed": seed,
    }
    return carry_out(
        Order(problem, machine, options, run),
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
    outdated = (*SOLVE_PICTURES, harness.WAVES, storage.RUN_FILE)
    # Verilator's makefile cannot work in every folder that a user may name.
    with staged(folder, outdates=outdated) as kept, tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        simulator, top = choose_simulator(simulator, scratch), Top(build=job.build)
        files, bench = sources(top), f"{harness.NAME}.v"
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
            timeout=timeout,
            while_waiting=lambda: _report(scratch, progress),
        )
        if not (scratch / OUTCOME).exists():
            raise ToolError(f"the bench failed under {simulator}: {last_complaint(scratch)}")
        outcome = json.loads((scratch / OUTCOME).read_text())
        for file in [*files, *[harness.WAVES] * waves]:
            shutil.move(scratch / file, kept)
        return _conclude(order, outcome, kept, simulator, started)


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


def _conclude(
    order: Order, outcome: dict[str, Any], folder: Path, simulator: str, started: float
) -> CosimResult:
    from foveate.pictures.answers import draw_answer  # matplotlib loads slowly

    with (folder / _VISITS).open("w", newline="") as table:
        csv.writer(table).writerows([VISIT_COLUMNS, *outcome["visits"]])
    state = None if outcome["state"] is None else np.array(outcome["state"])
    seconds = time.perf_counter() - started
    answer = fabric_result(order.job, order.attention, state, outcome["counters"], seconds)
    if state is not None:
        contents = {"problem": order.problem, "seed": answer.seed, "state": state}
        storage.save(folder, contents | {"gain": order.job.last_gain, "memory": {}})
        draw_answer(folder / "answer.png", order.problem.instance, answer)
    result = CosimResult(
        **vars(answer),
        mismatches=len(outcome["mismatches"]),
        differences=tuple(outcome["mismatches"]),
        simulator=simulator,
        files=tuple(sorted(file.name for file in folder.iterdir())),
    )
    (folder / "result.json").write_text(result.to_json())
    return result
