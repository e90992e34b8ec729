"""The circuit stepper with another chip in each lane, and a tester that trims those chips."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from foveate_model.chips import Chip, Layout
from foveate_model.errors import InputError
from foveate_model.flaws import Flaws
from foveate_model.network import Interval, Network, Stage
from foveate_model.problem import Problem
from foveate_model.structure import Wiring
from foveate_model.structure.wiring import StageWiring
from foveate_model.trimming import QUIET_TAUS, find_trims
from foveate_model.types import Floats
from foveate_sim.kernels import circuit
from foveate_sim.kernels.lanes import LANES
from foveate_sim.kernels.sparse import with_lanes
from foveate_sim.steppers.base import knots
from foveate_sim.steppers.circuit import CircuitBatch, CircuitStepper

# As good as zero, which the stepper would divide by.
_NO_GAIN = 1e-6


class ChipStepper(CircuitStepper):
    """Replica k runs on `chips(k)`, and they all have this layout.

    Each junction gets one more node, which turns the ideal gradient into the chip's velocity.
    """

    def __init__(
        self, problem: Problem, wiring: Wiring, layout: Layout, chips: Callable[[int], Chip]
    ) -> None:
        super().__init__(problem, _with_junctions(wiring, layout))
        self.layout, self._chips, self._ideal = layout, chips, wiring

    def start(self, seed: int, first: int, length: int) -> "ChipBatch":
        return self.start_on([self._chips(first + lane) for lane in range(LANES)], seed, length)

    def start_on(self, chips: Sequence[Chip], seed: int, length: int) -> "ChipBatch":
        """A batch of chips with consecutive numbers."""
        flaws = [Flaws.of(chip) for chip in chips]
        rows = with_lanes(self.rows, [self._weights(x) for x in flaws])
        phases = {stage: self._phase(stage, flaws) for stage in self.phases}
        return ChipBatch(flaws, self, seed, chips[0].number, length, rows, phases)

    def _weights(self, flaws: Flaws) -> Floats:
        own = self.layout.neurons
        last = flaws.constant + flaws.drift[own], flaws.pace * self.neurons.on_gradient[own]
        return np.concatenate([self._ideal.weights.data, _rows(self.layout, flaws.links, *last)])

    def _phase(self, stage: Stage, flaws: Sequence[Flaws]) -> circuit.Phase:
        phase, live = self.phases[stage], self.layout.phases == stage.number
        ideal = phase.neurons
        neurons = ideal._replace(
            on_gradient=np.ones_like(ideal.on_gradient),
            on_state=knots([x.pace[live] * ideal.on_state + x.on_state[live] for x in flaws]),
            on_noise=knots([x.pace[live] * ideal.on_noise + x.on_noise[live] for x in flaws]),
        )
        top_speeds = knots([x.top_speed[ideal.signals] for x in flaws])
        return phase._replace(neurons=neurons, top_speeds=top_speeds)


class ChipBatch(CircuitBatch):
    def __init__(self, flaws: Sequence[Flaws], *batch: Any) -> None:
        super().__init__(*batch)
        self._drift, self._kick = knots([x.drift for x in flaws]), knots([x.kick for x in flaws])
        self._dead_time = flaws[0].dead_time

    def _run(self, interval: Interval, end: float, phase: circuit.Phase) -> Iterator[float]:
        # The clamped neurons take half of their drift before the phase, and half after it.
        free, half = phase.neurons.signals, self._drift * (end - interval.start) / 2
        half[free] = 0
        self._u += half
        yield from super()._run(interval, end, phase)
        self._u += half + self._drift * self._dead_time
        self._u[free] += self._kick[free]


class Tester:
    """Trims chips by their quiet runs, which it compares with a flawless circuit's."""

    def __init__(self, stepper: ChipStepper, flawless: CircuitStepper) -> None:
        require_trimmable(stepper.problem.network)
        self._stepper = stepper
        self._flawless = self._quiet_run(flawless.start(0, 0, 1), 0.0, 0)[0]

    def trimmed(self, chips: Sequence[Chip]) -> list[Chip]:
        """A batch of chips with consecutive numbers, with their trims set."""
        devices, runs = chips[0].devices, count(1)

        def quiet_run(trims: Floats) -> Floats:
            tried = [replace(chip, trims=trims) for chip in chips]
            batch = self._stepper.start_on(tried, chips[0].seed, 1)
            return self._quiet_run(batch, devices.noise, next(runs))

        trims = find_trims(quiet_run, self._flawless, self._stepper.layout, devices)
        return [replace(chip, trims=own) for chip, own in zip(chips, trims, strict=True)]

    def _quiet_run(self, batch: CircuitBatch, noise: float, run: int) -> Floats:
        """For each lane, the volts that each junction leaves on its integrator."""
        layout, problem = self._stepper.layout, self._stepper.problem
        duration = QUIET_TAUS * problem.network.variables[0].tau
        # Each run comes at another time after the problem's own, and so has other noise.
        start = problem.schedule.cycles * sum(x.phase.duration for x in problem.network.cycle)
        start += run * (duration + problem.schedule.noise_hold)
        volts = np.zeros((LANES, len(layout.neurons)))
        for stage in problem.network.stages:
            live = layout.phases == stage.number
            u = batch.from_rest(Interval(stage, 0, start, _NO_GAIN, noise), start + duration)
            volts[:, live] = (u / layout.scales[0])[:, layout.neurons[live]]
        return volts


def require_trimmable(network: Network) -> None:
    for variable in network.variables:
        if not variable.leaks or variable.gain is not None:
            fault = "does not follow the gain line, which silences the outputs for a measurement"
        elif variable.tau != network.variables[0].tau:
            fault = f"has another tau than {network.variables[0].name}"
        else:
            continue
        raise InputError(f"the chip cannot be trimmed, since {variable.name} {fault}")


def _with_junctions(wiring: Wiring, layout: Layout) -> Wiring:
    (nodes, signals), junctions = wiring.weights.shape, len(layout.neurons)
    gradients, stages = np.zeros(junctions, dtype=np.int64), {}
    for stage, wired in wiring.stages.items():
        live = np.flatnonzero(layout.phases == stage.number)
        gradient_of = dict(zip(wired.neurons, wired.gradients, strict=True))
        gradients[live] = [gradient_of[neuron] for neuron in layout.neurons[live]]
        needed = np.concatenate([wired.nodes, nodes + live])
        stages[stage] = StageWiring(needed, layout.neurons[live], signals + live)

    ones = np.full(junctions, wiring.first_node - 1)
    columns = _rows(layout, layout.links.indices, ones, gradients)
    starts = layout.links.indptr + 2 * np.arange(junctions + 1)
    added = csr_array((np.ones(len(columns)), columns, starts), (junctions, signals + junctions))
    weights = wiring.weights.copy()
    weights.resize(nodes, signals + junctions)
    return Wiring(
        vstack([weights, added], format="csr"),
        np.concatenate([wiring.factors, ones]),
        np.concatenate([wiring.layers, np.full(junctions, wiring.layers.max(initial=0) + 1)]),
        stages,
    )


def _rows(layout: Layout, links: Any, constants: Any, gradients: Any) -> Any:
    """The entries of the junctions' nodes: each one's links, its constant and its gradient."""
    ends = np.repeat(layout.links.indptr[1:], 2)
    return np.insert(links, ends, np.column_stack([constants, gradients]).ravel())
