"""The reference integrator: any clocked objective, straight from its equations of motion.

For each free neuron, with v = g(gain·u),

    τ·du/dt = rate·(−∂E/∂v − u + σ·ξ)

An ascending neuron has +∂E/∂v, a linear one has no −u, and every other neuron stands still.
A chip's non-idealities change that as `foveate_model.devices.equation` says.
"""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise

import numpy as np
from scipy.integrate import RK45

from foveate_model.devices.cell_network import CellInputs
from foveate_model.devices.equation import ChipEquation
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.language.expr import Expr
from foveate_model.language.graph import Program
from foveate_model.network.network import Interval, Stage, Stretch, retimed
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats

RUNAWAY_STATE = 1e12
MOST_STEPS_PER_TAU = 5_000
_MOST_KEPT_STEPS = 500
_MOST_UNCOLLECTED = 2**18
_UPDATES_UNWATCHED = 200_000
_COST_OF_A_STEP = 1000  # in updates of one neuron


class Reference:
    """`updates` counts the neuron steps taken so far.

    `on_step` is shown the time and the state now and then, since one phase may last very long.
    """

    def __init__(
        self,
        problem: Problem,
        noise: Noise,
        tolerance: float = 1e-7,
        non_idealities: NonIdealities | None = None,
    ) -> None:
        self.problem, self.noise, self.tolerance = problem, noise, tolerance
        self.chip = None if non_idealities is None else ChipEquation(non_idealities)
        self._cell_errors = None if non_idealities is None else non_idealities.cell_errors()
        self.on_step: Callable[[Interval, float, Floats], None] | None = None
        self.network = problem.network
        self.updates = 0
        self._programs = {stage: _programs(stage) for stage in self.network.stages}

    def run(
        self,
        samples: int | None = 2,
        start: Floats | None = None,
        *,
        may_stop: bool = True,
        durations: Sequence[float] = (),
    ) -> Iterator[Stretch]:
        """Go through the schedule, keeping `samples` evenly spaced states of each interval.

        With None, it keeps the solver's own steps, which crowd wherever the network is quick.
        Unless it `may_stop`, it ignores the problem's stopping rule. With `durations`, the phases
        last so long whether or not they settle.
        """
        problem, network, saved = self.problem, self.network, 0.0
        first_gain = problem.schedule.gains()[0]
        u = network.initial_state(first_gain, self.noise) if start is None else start
        u = before = u if self.chip is None else u + self.chip.errors.shift
        intervals = network.intervals(problem.schedule)
        intervals = retimed(intervals, durations) if durations else intervals
        for done, planned in enumerate(intervals, start=1):
            interval = replace(planned, start=planned.start - saved)
            if interval.stage.phase.settle is None or durations:
                steps = self._steps(interval, interval.start, interval.end, u, u)
                times, states = _kept(steps, interval, u, samples)
            else:
                times, states = _kept(self._steps_until_settled(interval, u), interval, u, samples)
                interval = replace(interval, taken=float(times[-1] - interval.start))
                saved += planned.duration - interval.duration
            yield Stretch(interval, times, states)
            u = states[-1] + self.jump(interval, held=u)
            if may_stop and problem.cycle_cost is not None and done % len(network.cycle) == 0:
                change = problem.energy(u, interval.gain) - problem.energy(before, interval.gain)
                if not problem.cycle_cost + change < 0:
                    return
                before = u

    def jump(self, interval: Interval, held: Floats) -> Floats:
        """What a chip's clamps add as they open, and its leakage in the dead time after."""
        if self.chip is None:
            return np.zeros_like(held)
        return self.chip.hold(self.free_neurons(interval, held), self.chip.errors.dead_time)

    def advance(
        self, interval: Interval, times: Floats, u: Floats, held: Floats, focus: Bools | None = None
    ) -> Floats:
        """The states at `times`, from u at the first. The interval began in the state `held`."""
        return _sampled(self._steps(interval, times[0], times[-1], u, held, focus), times, u)[1]

    def _steps_until_settled(self, interval: Interval, held: Floats) -> Iterator[RK45]:
        u, is_free = held, self.free_neurons(interval, held)
        most = (interval.stage.phase.settle or 0.0) / self.network.per_neuron(lambda x: x.taus)
        readings = interval.start + np.union1d(interval.polls, [0, interval.duration])
        for left, right in pairwise(readings):
            for solver in self._steps(interval, left, right, u, held):
                yield solver
            if not u.size or np.all((np.abs(solver.f) <= most)[is_free]):
                return
            u = solver.y

    def _steps(
        self,
        interval: Interval,
        start: float,
        end: float,
        u: Floats,
        held: Floats,
        focus: Bools | None = None,
    ) -> Iterator[RK45]:
        """The solver, after each of its steps. No step straddles a change of the noise."""
        # A phase's first steps are short, so they would give `on_step` a false idea of the pace.
        taken, stride = count(1), _UPDATES_UNWATCHED // (u.size + _COST_OF_A_STEP) + 1
        schedule = self.problem.schedule
        for left, right in schedule.noise_spans(start, end, interval.noise):
            noise = self.noise.sample(u.size, schedule.noise_slot(left, right))
            velocity, steps = self._velocity(interval, held, noise, focus), 0
            with np.errstate(all="ignore"):
                self._require_finite(interval, velocity(left, u))
                solver = RK45(
                    velocity, left, u, right, rtol=self.tolerance, atol=self.tolerance / 100
                )
            while solver.status == "running" and u.size:
                with np.errstate(all="ignore"):
                    solver.step()
                steps += 1
                self._require_progress(interval, solver, steps / (1 + solver.t - left))
                self.updates += u.size if focus is None else int(focus.sum())
                if next(taken) % stride == 0 and self.on_step is not None:
                    self.on_step(interval, solver.t, solver.y)
                yield solver
            if u.size > _MOST_UNCOLLECTED:
                gc.collect()  # scipy's solvers refer to themselves, so old ones would pile up
            u = solver.y

    def _velocity(
        self, interval: Interval, held: Floats, noise: Floats, focus: Bools | None
    ) -> Callable[[float, Floats], Floats]:
        network, motions = self.network, interval.stage.motions
        forces, _ = self._programs[interval.stage]
        is_free = self.free_neurons(interval, held) & (True if focus is None else focus)

        def ideal(time: float, u: Floats) -> Floats:
            values = network.evaluate(forces, u, held, interval.gain, interval.parameters)
            du = np.zeros_like(u)
            for motion, gradient, rate in zip(motions, values[::2], values[1::2], strict=True):
                variable, place = motion.variable, network.slices[motion.variable]
                drive = gradient.ravel() if variable.ascends else -gradient.ravel()
                if variable.leaks:
                    drive = drive - u[place]
                if variable.noisy and interval.noise:
                    drive = drive + interval.noise * noise[place]
                du[place] = rate.ravel() * drive / variable.taus
            return np.where(is_free, du, 0.0)

        if self.chip is None:
            return ideal
        errors, layout = self.chip.errors, self.chip.errors.layout
        live = np.flatnonzero((layout.phases == interval.stage.number) & is_free[layout.neurons])
        own, links = layout.neurons[live], errors.link_matrix()[live]
        velocity = self.chip.velocity(live, interval.noise, noise)

        held_outputs, noises = network.all_outputs(held, interval.gain), interval.noise * noise
        parameters = [interval.parameters[name] for name in network.parameters]
        lines = np.ones(1), np.array(parameters), np.array([interval.gain])

        def on_chip(time: float, u: Floats) -> Floats:
            outputs = network.all_outputs(u, interval.gain)
            other_input = links @ outputs
            if self._cell_errors is not None:
                inputs = CellInputs(outputs, held_outputs, *lines, u, held, noises)
                other_input += self._cell_errors(inputs)[live]
            return velocity(u, ideal(time, u)[own], other_input)

        # The junctions see each op-amp's output as it was one lag ago.
        return lambda time, u: on_chip(time, u - errors.lag * on_chip(time, u))

    def free_neurons(self, interval: Interval, held: Floats) -> Bools:
        """Those that move in an interval that began in the state `held`."""
        network, (_, gates) = self.network, self._programs[interval.stage]
        is_free = np.zeros(network.size, dtype=np.bool_)
        levels = network.evaluate(gates, held, held, interval.gain, interval.parameters)
        for motion, level in zip(interval.stage.motions, levels, strict=True):
            is_free[network.slices[motion.variable]] = level.ravel() > 0.5
        return is_free

    def _require_finite(self, interval: Interval, velocity: Floats) -> None:
        if not np.isfinite(velocity).all():
            neuron = self.network.label(int(np.argmin(np.isfinite(velocity))))
            raise InputError(
                f"{interval}: the force on {neuron} is not finite; "
                "keep the arguments of log, sqrt and division above 0"
            )

    def _require_progress(self, interval: Interval, solver: RK45, steps_per_tau: float) -> None:
        if np.abs(solver.y).max() > RUNAWAY_STATE:
            culprit, fault = np.abs(solver.y).argmax(), "grows without bound"
            remedy = "give the objective a minimum"
        elif solver.status == "failed" or steps_per_tau > MOST_STEPS_PER_TAU:
            culprit, fault = np.abs(solver.f).argmax(), "changes too fast to follow"
            remedy = "give the objective a smooth minimum, or lower its weights or the gain"
        else:
            return
        raise InputError(f"{interval}: {self.network.label(int(culprit))} {fault}; {remedy}")


def _kept(
    steps: Iterable[RK45], interval: Interval, u: Floats, samples: int | None
) -> tuple[Floats, Floats]:
    """The times and states of so many samples of an interval, or of the solver's own steps."""
    if samples is not None:
        return _sampled(steps, np.linspace(interval.start, interval.end, samples), u)
    points, stride = [(interval.start, u)], 1
    for step, solver in enumerate(steps):
        if step % stride == 0 or solver.status == "finished":
            points.append((solver.t, solver.y))
        if len(points) > _MOST_KEPT_STEPS:
            points, stride = [*points[:-1:2], points[-1]], 2 * stride
    times, states = zip(*points, strict=True)
    return np.array(times), np.array(states)


def _sampled(steps: Iterable[RK45], times: Floats, u: Floats) -> tuple[Floats, Floats]:
    """The states at these times. If the steps end sooner, their end is the last sample."""
    states, solver = np.tile(u, (len(times), 1)), None
    for solver in steps:
        first, last = np.searchsorted(times, [solver.t_old, solver.t], side="right")
        if first < last:
            states[first:last] = solver.dense_output()(times[first:last]).T
    if solver is None or solver.t == times[-1]:
        return times, states
    is_kept = times < solver.t
    return np.append(times[is_kept], solver.t), np.vstack([states[is_kept], solver.y])


def _programs(stage: Stage) -> tuple[Program, Program]:
    """One that gives each free variable's gradient and rate, and one that gives the gates."""
    one = Expr.constant(1.0)
    forces = [(m.gradient, one if m.rate is None else m.rate) for m in stage.motions]
    gates = [one if motion.gate is None else motion.gate for motion in stage.motions]
    return Program([x for pair in forces for x in pair]), Program(gates)
