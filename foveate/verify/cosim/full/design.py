"""The design of a circuit that a sequencer will drive, on one chip."""

from collections.abc import Mapping
from dataclasses import replace

from foveate.verify.circuits.designing import design_for, require_chip
from foveate.verify.circuits.lots import Lot
from foveate.verify.circuits.phase_check import GatedReference
from foveate.verify.cosim.options import ChipOptions, SimulatorOptions
from foveate_model.machines.sequencing.gates import Gate
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.network.network import Interval, Network, Stretch
from foveate_model.network.noise import Noise
from foveate_model.support.errors import InputError
from foveate_model.support.tools import find_tool
from foveate_sim.fabric.sequencer import enable_levels
from foveate_sim.paging.kwta import winners
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.run.sequenced.converters import under_sequencer
from foveate_spice.tech import technology_for


def design_circuit(
    timetable: Timetable, parts: ChipOptions, seed: int, settings: SimulatorOptions
) -> CircuitDesign:
    """The circuit of the problem as the sequencer runs it, in whole clocks and DAC codes."""
    technology = technology_for(parts.cells, parts.devices, "sequenced circuit")
    number = require_chip(parts.chip, parts.trim, parts.devices)
    if parts.devices is None and parts.lot is not None:
        raise InputError("with no devices, every lot is the same; give --devices FILE.toml")
    lot = Noise(seed if parts.lot is None else parts.lot)
    find_tool("ngspice")
    problem = timetable.rounded_problem()
    design, _ = design_for(problem, technology, seed, None, settings.progress, settings.timeout)
    if timetable.restoration.enables:
        trial = _restored_trial(design, timetable)
        design = CircuitDesign.of(design.problem, trial, design.noise, design.technology, None)
    design = under_sequencer(design, timetable)
    design.technology.require_working(settings.timeout)
    if parts.devices is None:
        return design
    chips = Lot(replace(design, noise=lot))
    chip = chips.trimmed(number) if parts.trim else chips.untrimmed(number)
    return replace(design, chip=chip, noise=Noise(seed, number))


def by_neuron(network: Network, levels: Mapping[Gate, bool]) -> dict[int, bool]:
    return {
        network.slices[gate.motion.variable].start + entry: level
        for gate, level in levels.items()
        for entry in gate.entries
    }


def _restored_trial(design: CircuitDesign, timetable: Timetable) -> list[Stretch]:
    """Exactly k winners may free neurons that no latch would, and those too must fit the rails."""
    network, restoration = design.problem.network, timetable.restoration
    enables: dict[Interval, dict[int, bool]] = {}
    stretches = GatedReference(design.problem, design.noise, None, enables).run(samples=None)
    trial, bits = [], restoration.first_winners
    for interval in network.intervals(design.problem.schedule):
        stage = timetable.problem.network.stages[interval.stage.number - 1]
        enables[interval] = by_neuron(network, enable_levels(timetable, stage, bits))
        if (stretch := next(stretches, None)) is None:
            break
        trial.append(stretch)
        if kwta_round := restoration.kwta_rounds.get(stage):
            states = stretch.states[-1, network.slices[kwta_round.variable]]
            best = winners(states.tolist(), restoration.most_winners)[: kwta_round.k]
            bits = bits & ~kwta_round.mask | sum(1 << kwta_round.channels[entry] for entry in best)
    return trial
