"""From a problem and its devices to a circuit's design, by a trial run of the ideal model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from foveate_model.devices.chips import MAX_CHIPS, Chip, NominalValues
from foveate_model.devices.description import DEFAULT_TIMEOUT, Devices, require_tau
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.dynamics import DynamicsChoice, parse_dynamics
from foveate_model.machines.compatibility import require_dynamics
from foveate_model.machines.machine import Machine
from foveate_model.network.network import Stretch
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Progress
from foveate_sim.reference import Reference
from foveate_spice.generators.fixed.design import CircuitDesign, heaviest_load
from foveate_spice.generators.fixed.limits import require_simulable, require_small_instance
from foveate_spice.generators.fixed.timing import choose_clocking
from foveate_spice.ir.diagram import Hold, Latch, round_up
from foveate_spice.tech.cells import HOLD_FARADS
from foveate_spice.tech.loading import least_ohms
from foveate_spice.tech.technology import Technology

_MOST_DROOP = 0.004
"""In a τ, as a share of the rail."""


def under_dynamics(solvable: Solvable, machine: Machine, choice: DynamicsChoice | None) -> Solvable:
    """The network that is to be built as that machine's circuit."""
    if choice is None:
        return solvable
    require_dynamics(machine, dynamics := parse_dynamics(choice))
    if dynamics.is_as_written:
        return solvable
    if dynamics.has_deck:
        require_small_instance(solvable)
    return dynamics.formulate(solvable)


def circuit_problem(solvable: Solvable, cycles: int | None) -> Problem:
    """The problem with its schedule spread over so many cycles, if a circuit can hold it."""
    require_small_instance(solvable)
    problem = formulate(solvable)
    if cycles is not None:
        problem = replace(problem, schedule=replace(problem.schedule, cycles=cycles))
    require_simulable(problem)
    return problem


def require_chip(chip: Any, trim: bool, devices: Devices | None) -> int:
    """The number of a chip that these `devices` can give."""
    number = require_count("the chip's number", chip, least=0, most=MAX_CHIPS - 1)
    if devices is None and (number or trim):
        raise InputError("with no devices, every chip is the same; give --devices FILE.toml")
    return number


def design_for(
    problem: Problem,
    technology: Technology,
    seed: int,
    tau: float | None,
    progress: Progress,
    timeout: float = DEFAULT_TIMEOUT,
) -> tuple[CircuitDesign, list[Stretch]]:
    """The design, whose problem has the devices' noise in its schedule, and its trial run."""
    noise, devices = Noise(seed), technology.devices
    if tau is not None:
        tau = require_tau("tau", tau)
    elif devices.fixed_tau:
        tau = devices.tau
    if devices.noise:
        total = np.hypot(problem.schedule.noises(), devices.noise).tolist()
        problem = replace(problem, schedule=replace(problem.schedule, noise=total))
        require_simulable(problem)
    technology.require_network(problem.network)
    technology = technology.measured(timeout, progress)
    trial = trial_run(Reference(problem, noise), progress)
    return CircuitDesign.of(problem, trial, noise, technology, tau), trial


def on_chip(design: CircuitDesign, chip: Chip, progress: Progress) -> CircuitDesign:
    """Its self-timed phases last as long as that chip takes to settle."""
    design = design.on(chip)
    if not design.problem.network.self_timed:
        return design
    model = Reference(design.problem, design.noise, non_idealities=NonIdealities.of(chip))
    trial = trial_run(model, progress, len(design.intervals))
    return replace(design, intervals=[stretch.interval for stretch in trial])


def trial_run(
    model: Reference, progress: Progress, phases: int | None = None, durations: Sequence[float] = ()
) -> list[Stretch]:
    """The model running free, for so many `phases`, or else as long as its stopping rule says."""
    trial = []
    for stretch in islice(
        model.run(samples=None, may_stop=phases is None, durations=durations), phases
    ):
        trial.append(stretch)
        progress("model", stretch.interval.cycle / model.problem.schedule.cycles)
    return trial


def overloads(design: CircuitDesign) -> Iterator[str]:
    """Where the design asks more of the op-amps than they can give."""
    devices, diagram, tau = design.devices, design.diagram, design.clocking.tau
    if devices.resistance < (ohms := least_ohms(devices, diagram.speed, heaviest_load(diagram))):
        yield (
            f"the op-amps' outputs cannot drive a unit resistor of {devices.resistance:g} Ω; "
            f"raise `resistance` to {round_up(ohms):g}, or leave it out"
        )
    held = {"a clamped neuron": tau / devices.resistance}
    if any(isinstance(wire.cell, Hold | Latch) for wire in diagram.cells()):
        held["a sample-and-hold"] = HOLD_FARADS
    for what, farads in held.items():
        if (volts := abs(devices.opamp_bias_current) * tau / farads) > _MOST_DROOP * devices.rail:
            yield (
                f"the op-amps' bias current moves {what} by {volts:.2g} V in each τ; "
                "choose an op-amp with FET inputs"
            )
    run = design.intervals, design.problem.schedule
    unhurried = replace(design.technology, devices=replace(devices, tau=min(tau, devices.tau)))
    if tau < (needed := choose_clocking(diagram, *run, unhurried, None).tau):
        yield f"the op-amps are too slow for a τ of {tau:g} s; raise it to {needed:g}"


def rounding_warnings(devices: Devices, layout: NominalValues) -> tuple[str, ...]:
    """A warning, if the circuit has weights that a chip does not round."""
    if devices.weight_bits and layout.others.any():
        return ("weight_bits rounds only the direct links, and not the cells between the neurons",)
    return ()
