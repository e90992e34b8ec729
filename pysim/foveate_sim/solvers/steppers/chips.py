"""The circuit stepper with another chip in each lane."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from foveate_model.devices.cell_network import CellNetwork
from foveate_model.devices.chips import Chip, NominalValues
from foveate_model.devices.equation import ChipEquation
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.network.network import Interval, Network, Stage
from foveate_model.problems.problem import Problem
from foveate_model.structure import Wiring
from foveate_model.structure.wiring import SHAPERS, StageWiring, fan_in
from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels import circuit
from foveate_sim.kernels.lanes import LANES, lanes_last
from foveate_sim.kernels.sparse import with_lanes
from foveate_sim.solvers.steppers.circuit import CircuitBatch, CircuitStepper


class ChipStepper(CircuitStepper):
    """Replica k runs on `chips(k)`, and they all have these nominal values.

    Each junction gets one more node, which turns the ideal gradient into the chip's velocity.
    Where there are cells between the neurons, their nodes as built take the gradient's place.
    """

    def __init__(
        self, problem: Problem, wiring: Wiring, nominal: NominalValues, chips: Callable[[int], Chip]
    ) -> None:
        if nominal.cells is not None:
            wiring = _of_cells(problem.network, nominal, nominal.cells)
        super().__init__(problem, _with_junctions(wiring, nominal))
        self.nominal, self._chips, self._ideal = nominal, chips, wiring

    def start(self, seed: int, first: int, length: int) -> "ChipBatch":
        return self.start_on([self._chips(first + lane) for lane in range(LANES)], seed, length)

    def start_on(self, chips: Sequence[Chip], seed: int, length: int) -> "ChipBatch":
        """A batch of chips with consecutive numbers."""
        own, ideal = self.nominal.neurons, self.neurons
        terms = ideal.on_gradient[own], ideal.on_state[own], ideal.on_noise[own]
        equations = [ChipEquation(NonIdealities.of(chip), *terms) for chip in chips]
        rows = with_lanes(self.rows, [self._weights(x) for x in equations])
        phases = {stage: self._phase(stage, equations) for stage in self.phases}
        return ChipBatch(equations, self, seed, chips[0].number, length, rows, phases)

    def _weights(self, equation: ChipEquation) -> Floats:
        nominal, errors = self.nominal, equation.errors
        constants = equation.constant + equation.drift[nominal.neurons]
        if nominal.cells is None or errors.built_cells is None:
            junctions = _rows(nominal, errors.links, constants, equation.on_gradient)
            return np.concatenate([self._ideal.weights.data, junctions])
        pushes = np.repeat(errors.push, np.diff(nominal.links.indptr))
        links = (
            errors.links + pushes * nominal.links.data / nominal.scales[1, nominal.links.indices]
        )
        junctions = _rows(nominal, links, constants + errors.push * nominal.biases, errors.push)
        return np.concatenate([_cell_entries(nominal.cells, *errors.built_cells), junctions])

    def _phase(self, stage: Stage, equations: Sequence[ChipEquation]) -> circuit.CompiledPhase:
        phase, live = self.phases[stage], self.nominal.phases == stage.number
        return phase.on_chip(
            [x.on_state[live] for x in equations],
            [x.on_noise[live] for x in equations],
            [x.top_speed[phase.neurons.signals] for x in equations],
        )


class ChipBatch(CircuitBatch):
    """Adds what happens to a neuron while it is clamped, and as its clamp opens."""

    def __init__(self, equations: Sequence[ChipEquation], *batch: Any) -> None:
        super().__init__(*batch)
        self._drift = lanes_last([x.drift for x in equations])
        self._kick = lanes_last([x.kick for x in equations])
        self._u += lanes_last([x.errors.shift for x in equations])
        self._dead_time = equations[0].errors.dead_time

    def _run(self, interval: Interval, end: float, phase: circuit.CompiledPhase) -> Iterator[float]:
        # The clamped neurons take half of their drift before the phase, and half after it.
        free, half = phase.neurons.signals, self._drift * (end - interval.start) / 2
        half[free] = 0
        self._u += half
        yield from super()._run(interval, end, phase)
        self._u += half + self._drift * self._dead_time
        self._u[free] += self._kick[free]


def _of_cells(network: Network, nominal: NominalValues, cells: CellNetwork) -> Wiring:
    """The cells' nodes, after one for each parameter. Each junction's total is its "gradient".

    A network that can be wired reads only outputs, the constant and its parameters.
    """
    one, lines, nodes = 2 * network.size, len(network.parameters), len(cells.factors)
    first = one + 1 + lines

    def renumbered(signals: Ints) -> Ints:
        return np.where(signals < cells.first_node, signals, signals - cells.first_node + first)

    pattern = cells.weights
    columns = np.insert(renumbered(pattern.indices), pattern.indptr[1:], one)
    starts = np.pad(pattern.indptr + np.arange(nodes + 1), (lines, 0))
    entries = _cell_entries(cells, pattern.data, np.zeros(nodes))
    weights = csr_array((entries, columns, starts), (lines + nodes, first + nodes))
    factors = np.pad(renumbered(cells.factors), (lines, 0), constant_values=one)
    totals, stages = first + np.arange(nodes - len(nominal.neurons), nodes), {}
    for stage in network.stages:
        live = nominal.phases == stage.number
        needed = fan_in(weights, factors, totals[live])
        stages[stage] = StageWiring(needed[needed >= lines], nominal.neurons[live], totals[live])
    functions = np.pad([SHAPERS.index(x or SHAPERS[0]) for x in cells.functions], (lines, 0))
    parameters = {name: one + 1 + k for k, name in enumerate(network.parameters)}
    return Wiring(weights, factors, functions, parameters, np.pad(cells.layers, (lines, 0)), stages)


def _cell_entries(cells: CellNetwork, weights: Floats, constants: Floats) -> Floats:
    """Each node's weights, on the inputs in the model's units, and then its constant."""
    scales = np.append(cells.scales, np.ones(len(constants)))[cells.weights.indices]
    return np.insert(weights / scales, cells.weights.indptr[1:], constants)


def _with_junctions(wiring: Wiring, nominal: NominalValues) -> Wiring:
    (nodes, signals), junctions = wiring.weights.shape, len(nominal.neurons)
    gradients, stages = np.zeros(junctions, dtype=np.int64), {}
    for stage, wired in wiring.stages.items():
        live = np.flatnonzero(nominal.phases == stage.number)
        gradient_of = dict(zip(wired.neurons, wired.gradients, strict=True))
        gradients[live] = [gradient_of[neuron] for neuron in nominal.neurons[live]]
        needed = np.concatenate([wired.nodes, nodes + live])
        stages[stage] = StageWiring(needed, nominal.neurons[live], signals + live)

    ones = np.full(junctions, wiring.first_node - 1)
    columns = _rows(nominal, nominal.links.indices, ones, gradients)
    starts = nominal.links.indptr + 2 * np.arange(junctions + 1)
    added = csr_array((np.ones(len(columns)), columns, starts), (junctions, signals + junctions))
    weights = wiring.weights.copy()
    weights.resize(nodes, signals + junctions)
    return Wiring(
        vstack([weights, added], format="csr"),
        np.concatenate([wiring.factors, ones]),
        np.concatenate([wiring.functions, np.zeros_like(ones)]),
        wiring.parameters,
        np.concatenate([wiring.layers, np.full(junctions, wiring.layers.max(initial=0) + 1)]),
        stages,
    )


def _rows(nominal: NominalValues, links: Any, constants: Any, gradients: Any) -> Any:
    """The entries of the junctions' nodes: each one's links, its constant and its gradient."""
    ends = np.repeat(nominal.links.indptr[1:], 2)
    return np.insert(links, ends, np.column_stack([constants, gradients]).ravel())
