"""A circuit with all its choices made: cells, scales, resistors and clocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from foveate_model.devices.chips import Chip, NominalValues
from foveate_model.devices.description import Devices
from foveate_model.language.variable import Variable
from foveate_model.network.network import Interval, Stretch
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_spice.generators.fixed.cell_nodes import CellNodes
from foveate_spice.generators.fixed.lowering import lower
from foveate_spice.generators.fixed.nominal import nominal_values
from foveate_spice.generators.fixed.timing import Clocking, choose_clocking
from foveate_spice.ir.diagram import Diagram, round_up
from foveate_spice.tech.loading import usable_rail, with_unit_resistor
from foveate_spice.tech.technology import Technology

_HEAVIEST_LOAD = 10.0


@dataclass(frozen=True)
class CircuitDesign:
    """The design of one problem's circuit. With no `chip`, every part has its nominal value."""

    problem: Problem
    diagram: Diagram
    intervals: Sequence[Interval]
    noise: Noise
    clocking: Clocking
    technology: Technology
    chip: Chip | None = None

    @classmethod
    def of(
        cls,
        problem: Problem,
        trial: Sequence[Stretch],
        noise: Noise,
        technology: Technology,
        tau: float | None,
    ) -> Self:
        """The circuit that repeats a trial run of the model."""
        diagram = lower(problem.network, trial, usable_rail(technology.devices))
        devices = with_unit_resistor(technology.devices, diagram.speed, heaviest_load(diagram))
        technology = replace(technology, devices=devices)
        intervals = [stretch.interval for stretch in trial]
        clocking = choose_clocking(diagram, intervals, problem.schedule, technology, tau)
        design = cls(problem, diagram, intervals, noise, clocking, technology)
        technology.require_diagram(diagram, design.gains)
        return design

    def on(self, chip: Chip) -> Self:
        """Chip k also gets the start and the noise of replica k."""
        return replace(self, chip=chip, noise=Noise(chip.seed, chip.number))

    @property
    def devices(self) -> Devices:
        return self.technology.devices

    @property
    def gains(self) -> Floats:
        """In each interval."""
        return np.array([interval.gain for interval in self.intervals])

    @property
    def start(self) -> Floats:
        return self.problem.network.initial_state(self.intervals[0].gain, self.noise)

    @cached_property
    def nominal(self) -> NominalValues:
        ohms = {variable: self.unit_ohms(variable) for variable in self.problem.network.variables}
        return nominal_values(self.diagram, self.clocking, ohms, self.cell_nodes)

    @cached_property
    def cell_nodes(self) -> CellNodes | None:
        """The cells between the neurons, if there are any and the devices give them errors."""
        devices = self.devices
        if not (devices.opamp_offset or devices.opamp_offset_mean or devices.resistor_mismatch):
            return None
        return nodes if (nodes := CellNodes(self.diagram)).is_needed else None

    def unit_ohms(self, variable: Variable) -> float:
        """A weight of 1. It is raised for heavy loads, which all pass through one closed switch."""
        excess = self.diagram.load(variable) / _HEAVIEST_LOAD
        return self.devices.resistance * round_up(max(excess, 1.0))


def heaviest_load(diagram: Diagram) -> float:
    """The most unit weights on one junction. A heavier one gets a larger resistor of its own."""
    variables = {neuron.variable for neuron in diagram.neurons}
    return min(max(map(diagram.load, variables), default=0.0), _HEAVIEST_LOAD)
