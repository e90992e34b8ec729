"""From a problem and its devices to a circuit's design, by a trial run of the ideal model."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from foveate.circuits.characterisation import characterise
from foveate_model.chips import MAX_CHIPS, Layout
from foveate_model.devices import DEFAULT_TIMEOUT, Devices
from foveate_model.errors import InputError
from foveate_model.formulations import Solvable, formulate
from foveate_model.network import Network, Stretch
from foveate_model.noise import Noise
from foveate_model.problem import Problem
from foveate_model.quantities import require_count, require_positive
from foveate_model.types import Progress
from foveate_sim.reference import Reference
from foveate_spice.cells import Library
from foveate_spice.design import Design
from foveate_spice.limits import require_simulable
from foveate_spice.sky130.cells import Transistors
from foveate_spice.sky130.pdk import Process
from foveate_spice.sky130.scope import require_buildable, require_spins


def stretched(solvable: Solvable, cycles: int | None) -> Problem:
    """The problem with its schedule spread over so many cycles, if a circuit can hold it."""
    problem = formulate(solvable)
    if cycles is not None:
        problem = replace(problem, schedule=replace(problem.schedule, cycles=cycles))
    require_simulable(problem)
    return problem


def require_devices(devices: Any) -> Devices:
    if not isinstance(devices, Devices):
        raise InputError(f"the devices are {devices!r:.60}; give Devices(…) or Devices.read(path)")
    return devices


def require_chip(chip: Any, trim: bool, devices: Any, cells: str) -> int:
    """The number of a chip that these `devices`, which may be None, and these `cells` can give."""
    number = require_count("the chip's number", chip, least=0, most=MAX_CHIPS - 1)
    if devices is None and (number or trim):
        raise InputError("with no devices, every chip is the same; give --devices FILE.toml")
    if devices is not None:
        require_devices(devices)
        if cells == "ideal":
            raise InputError("ideal cells have no flaws; leave out the devices, or use opamp cells")
    return number


def design_for(
    problem: Problem,
    devices: Devices,
    seed: int,
    cells: str | Process,
    tau: float | None,
    progress: Progress,
    timeout: float = DEFAULT_TIMEOUT,
) -> tuple[Design, list[Stretch]]:
    """The design, whose problem has the devices' noise in its schedule, and its trial run.

    `cells` names behavioural ones, or is the process of transistors, which are measured first.
    """
    noise = Noise(seed)
    tau = None if tau is None else require_positive("tau", tau)
    if devices.noise:
        total = np.hypot(problem.schedule.noises(), devices.noise).tolist()
        problem = replace(problem, schedule=replace(problem.schedule, noise=total))
        require_simulable(problem)
    if isinstance(cells, Process):
        require_spins(problem.network)
        library: Library = characterise(cells, devices, timeout, progress)
    else:
        library = Library(cells, devices)
    trial = trial_run(Reference(problem, noise), progress)
    design = Design.of(problem, trial, noise, library, tau)
    if isinstance(library, Transistors):
        require_buildable(design, library.calibration)
    return design, trial


def trial_run(model: Reference, progress: Progress, phases: int | None = None) -> list[Stretch]:
    """The model running free, for so many `phases`, or else as long as its stopping rule says."""
    trial = []
    for stretch in islice(model.run(samples=None, may_stop=phases is None), phases):
        trial.append(stretch)
        progress("model", stretch.interval.cycle / model.problem.schedule.cycles)
    return trial


def exact_cells(network: Network, layout: Layout) -> tuple[str, ...]:
    """A warning, if the circuit has parts that a chip draws no values for."""
    is_sigmoid = np.concatenate([np.full(x.size, x.is_sigmoid) for x in network.variables])
    has_inverters = not is_sigmoid[layout.links.indices[layout.links.data < 0]].all()
    if has_inverters or layout.others.any():
        return ("the cells between the neurons have no offset, mismatch or rounding",)
    return ()
