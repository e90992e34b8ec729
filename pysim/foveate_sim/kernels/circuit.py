"""A wired network's equations of motion, by Bogacki and Shampine's third-order Runge–Kutta pair."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.structure.wiring import SHAPERS
from foveate_model.support.types import Floats
from foveate_sim.kernels.functions import absolute, cos, exp, logistic, sin, tanh
from foveate_sim.kernels.lanes import (
    Lanes,
    Singles,
    Words,
    clip,
    if_negative,
    inlined,
    kernel,
    lanes_last,
    largest,
    load,
    maximum,
    splat,
    store,
    zeros,
)
from foveate_sim.kernels.paging import Links
from foveate_sim.kernels.sparse import CsrMatrix, weighted_sum

KINDS = ("spin", "binary", "exponential", "linear")
_SPIN, _BINARY, _EXPONENTIAL, _LINEAR = range(len(KINDS))
_TANH, _SIN, _COS, _EXP, _RELU = map(SHAPERS.index, ("tanh", "sin", "cos", "exp", "relu"))


class Neurons(NamedTuple):
    """τ·du/dt = ±gradient − u + σξ as three coefficients. A gain of 0 follows the schedule."""

    signals: Words
    kinds: Words
    gains: Singles
    on_gradient: Singles
    on_state: Singles
    on_noise: Singles


class CompiledPhase(NamedTuple):
    """The free neurons, the signals of their gradients, and the nodes that those need.

    No step is longer than `longest_step`: at one τ the pair's estimate of a leak's error vanishes.
    `top_speeds` are the free neurons' slew limits, and `shapers` the functions of those nodes, if
    they have any.
    """

    neurons: Neurons
    gradients: Words
    nodes: Words
    longest_step: float
    top_speeds: Singles | None = None
    shapers: Words | None = None

    def on_chip(self, on_state: ArrayLike, on_noise: ArrayLike, top_speeds: ArrayLike) -> Self:
        """With a `ChipEquation`'s coefficients, in a row for each lane or once for all.

        The summing nodes must then give all the other terms, and not a gradient.
        """
        on_state, on_noise, top_speeds = map(lanes_last, (on_state, on_noise, top_speeds))
        ones = np.ones_like(self.neurons.on_gradient)
        neurons = self.neurons._replace(on_gradient=ones, on_state=on_state, on_noise=on_noise)
        return self._replace(neurons=neurons, top_speeds=top_speeds)


class WorkArrays(NamedTuple):
    """Rows for a phase's free neurons."""

    u: Singles
    xi: Singles
    trial: Singles
    first: Singles
    second: Singles
    third: Singles
    last: Singles


def work_arrays(neurons: int) -> WorkArrays:
    return WorkArrays(*zeros(len(WorkArrays._fields), neurons))


@kernel
def fill_rows(links: Links, rows: CsrMatrix) -> None:
    """Copy an array's links. A row's bias comes last, on the signal that follows the outputs."""
    size = len(links.biases)
    for cell in range(size):
        end = links.starts[cell + 1]
        for k in range(links.starts[cell], end):
            rows.columns[k + cell], rows.weights[k + cell] = links.columns[k], links.weights[k]
        rows.columns[end + cell], rows.weights[end + cell] = size, links.biases[cell]
        rows.starts[cell + 1] = end + cell + 1


@kernel
def shift(u: Singles, moves: Floats, limit: float) -> None:
    """Move each state, but not beyond ±`limit`."""
    for k in range(len(moves)):
        store(u, k, clip(load(u, k) + moves[k], -limit, limit))


@inlined
def _gain(neurons: Neurons, k: int, scheduled: float) -> float:
    own: float = neurons.gains[k]
    return own if own else scheduled


@kernel
def set_outputs(neurons: Neurons, gain: float, u: Singles, signals: Singles) -> None:
    for k in range(len(neurons.kinds)):
        kind, v = neurons.kinds[k], _gain(neurons, k, gain) * load(u, k)
        if kind == _SPIN:
            v = tanh(v)
        elif kind == _BINARY:
            v = logistic(2 * v)
        elif kind == _EXPONENTIAL:
            v = exp(v)
        store(signals, neurons.signals[k], v)


@inlined
def _limit(du: Singles, top_speeds: Singles | None) -> None:
    # numba settles this test as it compiles.
    if top_speeds is not None:
        for k in range(len(top_speeds)):
            speed, top = load(du, k), load(top_speeds, k)
            store(du, k, clip(speed, 0 - top, top) + speed * 0)  # a NaN stays one


@inlined
def _shaped(x: Lanes, shapers: Words | None, k: int) -> Lanes:
    if shapers is None:
        return x
    shaper = shapers[k]
    if not shaper:
        return x
    if shaper == _TANH:
        return tanh(x)
    if shaper == _SIN:
        return sin(x)
    if shaper == _COS:
        return cos(x)
    if shaper == _EXP:
        return exp(x)
    return maximum(x, 0.0) if shaper == _RELU else if_negative(0 - x, 1.0, 0.0)


@kernel
def _velocity(
    wiring: tuple[CsrMatrix, Words, Singles],
    phase: CompiledPhase,
    levels: tuple[float, float],
    u: Singles,
    xi: Singles,
    du: Singles,
) -> None:
    (weights, factors, signals), neurons, (gain, noise) = wiring, phase.neurons, levels
    set_outputs(neurons, gain, u, signals)
    first_node = len(signals) - len(factors)
    for k in range(len(phase.nodes)):
        node = phase.nodes[k]
        total = _shaped(weighted_sum(weights, node, signals), phase.shapers, k)
        store(signals, first_node + node, total * load(signals, factors[node]))
    for k in range(len(phase.gradients)):
        drive = load(neurons.on_gradient, k) * load(signals, phase.gradients[k])
        injected = load(neurons.on_noise, k) * noise * load(xi, k)
        store(du, k, drive + load(neurons.on_state, k) * load(u, k) + injected)
    _limit(du, phase.top_speeds)


@inlined
def _error(phase: CompiledPhase, gain: float, h: float, work: WorkArrays) -> float:
    """The largest in gain·u, relative where that is large. It is NaN if any state is."""
    worst = nan_check = splat(0.0)
    for k in range(len(phase.gradients)):
        slopes: Lanes = (
            load(work.second, k) * (1 / 12)
            + load(work.third, k) * (1 / 9)
            - load(work.first, k) * (5 / 72)
            - load(work.last, k) * (1 / 8)
        )
        scale = 1 / _gain(phase.neurons, k, gain) + absolute(load(work.trial, k))
        worst = maximum(worst, absolute(slopes) / scale)
        nan_check += slopes * 0
    error: float = h * largest(worst) if largest(nan_check) == 0 else np.nan
    return error


@kernel
def integrate(
    wiring: tuple[CsrMatrix, Words, Singles],
    phase: CompiledPhase,
    levels: tuple[float, float],
    duration: float,
    h: float,
    tolerance: float,
    most_steps: int,
    state: Singles,
    work: WorkArrays,
) -> tuple[float, float, int]:
    """Move the `state` under steady noise. Gives the time left, the next h and the steps tried.

    With a tolerance of 0 every step is h long.
    """
    u, xi, trial, first, second, third, last = work
    count, steps = len(phase.gradients), 0
    for k in range(count):
        store(u, k, load(state, phase.neurons.signals[k]))
    _velocity(wiring, phase, levels, u, xi, first)
    while duration > 0 and steps < most_steps:
        dt = duration if duration < h * 1.001 else h
        for k in range(count):
            store(trial, k, load(u, k) + dt / 2 * load(first, k))
        _velocity(wiring, phase, levels, trial, xi, second)
        for k in range(count):
            store(trial, k, load(u, k) + 3 * dt / 4 * load(second, k))
        _velocity(wiring, phase, levels, trial, xi, third)
        for k in range(count):
            slope = 2 * load(first, k) + 3 * load(second, k) + 4 * load(third, k)
            store(trial, k, load(u, k) + dt / 9 * slope)
        _velocity(wiring, phase, levels, trial, xi, last)
        steps += 1
        if tolerance:
            excess = _error(phase, levels[0], dt, work) / tolerance
            if not excess <= 1:
                h = dt * (0.85 / np.cbrt(excess) if excess < 75 else 0.2)
                continue
            if dt >= h:
                h = min(dt * 0.85 / np.cbrt(excess), 3 * dt, phase.longest_step)
        for k in range(count):
            store(u, k, load(trial, k))
            store(first, k, load(last, k))
        duration -= dt
    for k in range(count):
        store(state, phase.neurons.signals[k], load(u, k))
    return duration, h, steps
