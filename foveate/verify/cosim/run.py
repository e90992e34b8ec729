"""`cosimulate`: from the user's options to the loop that suits the machine."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from foveate.build.design import COSIM_DEFAULTS, Design, design_of, machine_of
from foveate.verify.circuits.designing import stretched
from foveate.verify.cosim.config import CosimConfig, Parts
from foveate.verify.cosim.full.run import close_loop
from foveate.verify.cosim.limits import require_within_reach
from foveate.verify.cosim.paged import DEFAULT_TIMEOUT, carry_out
from foveate.verify.cosim.result import CosimResult
from foveate_model.devices.description import Devices
from foveate_model.machines.build import Build
from foveate_model.machines.compatibility import require_options
from foveate_model.machines.mapping import map_problem
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_positive
from foveate_model.support.types import Progress, no_progress

_MOST_LOT = 2**63 - 1


def cosimulate(
    problem: Solvable,
    machine: str | Design,
    folder: str | os.PathLike[str],
    *,
    array: str | None = None,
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
    converter is not ready, and `waves` saves every signal. The `array` is digital by default. An
    analog one runs in ngspice, with `cells`, `devices` and `chip` as for any circuit.

    The machine "full" is the problem's own circuit in ngspice, under its sequencer's Verilog.
    docs/cosim.md has the rest.
    """
    bare, timeout = machine_of(machine), require_positive("the time limit", timeout)
    if lot is not None:
        require_count("the lot", lot, least=0, most=_MOST_LOT)
    parts = Parts(cells, devices, chip, lot, trim, timeout)
    paging = {"attention": attention, "visits": visits, "dwell": dwell}
    watching: dict[str, Any] = {"simulator": simulator, "waves": waves, "progress": progress}
    options["array"] = array
    require_options(bare, stalls=stalls or None, **paging)
    if not bare.is_paged:
        problem = stretched(problem, cycles)
        keywords = design_of(machine, options, problem=problem).keywords
        timetable: Any = Design(problem=problem, **keywords).hardware
        return close_loop(timetable, parts, Path(folder), seed=seed, **watching)

    design = design_of(machine, options, problem=problem, devices=devices, defaults=COSIM_DEFAULTS)
    array, run = design.build.array, paging | {"cycles": cycles, "seed": seed}
    if array != "analog" and parts != Parts(timeout=timeout):
        raise InputError("a digital array has no cells, devices or chips; use --array analog")
    problem = formulate(problem if design is machine or not design.problem else design.problem)
    options = dict(design.keywords)
    order = CosimConfig(
        problem, options.pop("machine"), options, run, circuit=parts if array == "analog" else None
    )
    if visits is None:
        order = replace(order, run=run | {"visits": usual_visits(order.design.build, problem)})
    require_within_reach(order, timeout)
    return carry_out(order, Path(folder), stalls=stalls, timeout=timeout, **watching)


def usual_visits(build: Build, problem: Problem) -> int:
    mapping, machine = map_problem(problem, build.machine, build.stepper), build.machine
    usual, is_digital = mapping.defaults.sweeps, build.array == "digital"
    most = machine.cosim_sweeps if is_digital else math.ceil(usual * machine.cosim_share)
    return build.visits_in(min(usual, most), mapping.size)
