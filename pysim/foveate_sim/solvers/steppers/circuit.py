"""The circuit stepper: the problem's own phases, schedule and noise, in compiled lanes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from foveate_model.network.network import Interval, Network, Stage
from foveate_model.problems.problem import Problem
from foveate_model.structure import Wiring
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats, Ints
from foveate_sim.kernels import circuit
from foveate_sim.kernels.lanes import LANES, Words, zeros
from foveate_sim.kernels.noise import lane_keys, lane_noises, sample_noise
from foveate_sim.kernels.sparse import CsrMatrix, rows_of
from foveate_sim.reference import MOST_STEPS_PER_TAU, RUNAWAY_STATE
from foveate_sim.solvers.steppers.base import (
    MAX_STEPS,
    BatchReport,
    IntegratingBatch,
    Stepper,
    Watch,
    steps_per_slice,
    warm_start,
)

TOLERANCE = 1e-3
"""Of one step's error in gain·u, relative where that is above 1, in the worst neuron and lane."""
FINE_TOLERANCE = 1e-6
"""The same, where the answer is the level at which a linear neuron ends."""
LONGEST_STEP = 0.4


class CircuitStepper(Stepper):
    """With `steps`, the run is cut into about so many equal ones. Otherwise the error sets them."""

    name, follows_schedule = "circuit", True
    tolerance = TOLERANCE

    def __init__(self, problem: Problem, wiring: Wiring, steps: int | None = None) -> None:
        super().__init__(problem)
        self.wiring, self.steps = wiring, steps
        self.neurons = _neurons(problem.network)
        self.phases = {stage: self._compiled(stage) for stage in wiring.stages}
        self.rows, self.factors = rows_of(wiring.weights), wiring.factors.astype(np.uint32)

    def start(self, seed: int, first: int, length: int) -> "CircuitBatch":
        return CircuitBatch(self, seed, first, length, self.rows, self.phases)

    def _compiled(self, stage: Stage) -> circuit.CompiledPhase:
        wiring, wired = self.wiring, self.wiring.stages[stage]
        nodes = _evaluation_order(wiring, wired.nodes)
        return circuit.CompiledPhase(
            circuit.Neurons._make(column[wired.neurons] for column in self.neurons),
            wired.gradients.astype(np.uint32),
            nodes,
            LONGEST_STEP * stage.shortest_tau,
            shapers=wiring.functions[nodes].astype(np.uint32) if wiring.functions.any() else None,
        )


class CircuitBatch(IntegratingBatch):
    """Integrates with these `rows` of weights and compiled `phases`, which may differ by lane."""

    stepper: CircuitStepper

    def __init__(
        self,
        stepper: CircuitStepper,
        seed: int,
        first: int,
        cycles: int,
        rows: CsrMatrix,
        phases: Mapping[Stage, circuit.CompiledPhase],
    ) -> None:
        self.stepper, self._phases, self._keys = stepper, phases, lane_keys(seed, first)
        signals = zeros(stepper.wiring.weights.shape[1])
        signals[stepper.wiring.first_node - 1] = 1.0
        self._wiring = rows, stepper.factors, signals
        self._network = network = stepper.problem.network
        self._schedule = replace(stepper.problem.schedule, cycles=cycles)
        self._duration = cycles * network.cycle_duration
        self.gain = float(self._schedule.gains()[0])
        self._u = zeros(network.size)
        for lane, noise in enumerate(lane_noises(seed, first)):
            self._u[:, lane] = network.initial_state(self.gain, noise)
        self.monitor = stepper.problem.monitor(self._u)
        self._stride, self._taken = MAX_STEPS, 0
        self._work = circuit.work_arrays(network.size)
        self._step = {stage: phase.longest_step for stage, phase in phases.items()}

    def advance(self, slices: int = 1) -> Iterator[float]:
        if slices > 1:
            longest = min(phase.longest_step for phase in self._phases.values())
            self._stride = max(int((self.stepper.steps or self._duration / longest) / slices), 1)
        for interval in self._network.intervals(self._schedule):
            for time in self._run(interval, interval.end, self._phases[interval.stage]):
                if time:  # or every step so far was too long, and was taken back
                    yield time / self._duration
            if self._sample(self._u, interval.end):
                return

    def stop(self) -> None:
        self._sample(self._u, self.interval.end)

    def start_from(self, spins: Bools) -> None:
        lanes, problem = spins.shape[1], self.stepper.problem
        self._schedule, self._u[:, :lanes] = warm_start(
            problem, self._schedule, self._u[:, :lanes], spins
        )
        self._duration = self._schedule.cycles * self._network.cycle_duration

    def relax(self, span: Interval, end: float, u: Floats, focus: Bools, watch: Watch) -> Floats:
        phase = self._phases[span.stage]
        moves = focus[phase.neurons.signals]
        neurons = circuit.Neurons._make(column[moves] for column in phase.neurons)
        confined = phase._replace(neurons=neurons, gradients=phase.gradients[moves])
        self._u[:] = u[:, None]
        for time in self._run(span, end, confined):
            watch(time)
        return np.where(focus, self.state(0), u)

    def _run(self, interval: Interval, end: float, phase: circuit.CompiledPhase) -> Iterator[float]:
        signals, size = self._wiring[2], self._network.size
        self.interval, self.gain = interval, interval.gain
        circuit.set_outputs(self.stepper.neurons, self.gain, self._u, signals)
        signals[size : 2 * size] = signals[:size]
        for name, signal in self.stepper.wiring.parameters.items():
            signals[signal] = interval.parameters[name]
        for span in self._schedule.noise_spans(interval.start, end, interval.noise):
            yield from self._integrate(interval, phase, *span)

    def _integrate(
        self, interval: Interval, phase: circuit.CompiledPhase, start: float, end: float
    ) -> Iterator[float]:
        """Go through a span of steady noise, and yield the times reached."""
        stepper, stage, work = self.stepper, interval.stage, self._work
        free = phase.neurons.signals
        sample_noise(self._keys, self._schedule.noise_slot(start, end), free, work.xi)
        left, h, tolerance = end - start, self._step[stage], stepper.tolerance
        if stepper.steps is not None:
            count = max(math.ceil(stepper.steps * left / self._duration - 1e-6), 1)
            h, tolerance = left / count, 0.0
        step_work = 3 * stepper.wiring.weights.nnz + 100 * len(free) + 900
        stride = min(steps_per_slice(step_work), self._stride)
        levels, tried = (interval.gain, interval.noise), 0
        while left > 0:
            left, h, steps = circuit.integrate(
                self._wiring, phase, levels, left, h, tolerance, stride, self._u, work
            )
            self.updates += steps * len(free)
            self._taken += steps
            tried += steps
            is_stuck = bool(tolerance) and tried > MOST_STEPS_PER_TAU * (1 + end - start - left)
            if is_stuck or not np.abs(self._u).max(initial=0) < RUNAWAY_STATE:
                raise self._failure(interval)
            yield end - left
        self._step[stage] = h

    def _failure(self, interval: Interval) -> InputError:
        neuron = self._network.label(int(np.abs(self._u).argmax()) // LANES)
        remedy = "lower its weights" if self.stepper.steps is None else "take more steps"
        return InputError(
            f"{interval}: {neuron} grows without bound, or changes too fast to follow; "
            f"give the objective a minimum, or {remedy}"
        )

    def state(self, lane: int) -> Floats:
        return self._u[:, lane].astype(np.float64)

    def report(self) -> BatchReport:
        report = BatchReport(
            self.stepper.steps, self._schedule.cycles, steps_taken=self._taken, taus=self._duration
        )
        return self._monitored(report)


def _evaluation_order(wiring: Wiring, nodes: Ints) -> Words:
    """Within a layer by length, so that the processor foresees where each sum ends."""
    lengths = np.diff(wiring.weights.indptr)[nodes]
    return nodes[np.lexsort((lengths, wiring.layers[nodes]))].astype(np.uint32)


def _neurons(network: Network) -> circuit.Neurons:
    each = partial(network.per_neuron, dtype=np.float32)
    return circuit.Neurons(
        signals=np.arange(network.size, dtype=np.uint32),
        kinds=each(lambda x: circuit.KINDS.index(x.kind), dtype=np.uint32),
        gains=each(lambda x: x.own_gain(0.0)),
        on_gradient=each(lambda x: (1 if x.ascends else -1) / x.taus),
        on_state=each(lambda x: -x.leaks / x.taus),
        on_noise=each(lambda x: x.noisy / x.taus),
    )
