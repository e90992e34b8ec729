"""Kuramoto oscillators with an injection, by Euler steps, one after another."""

import numpy as np

from foveate_model.support.types import Floats
from foveate_sim.kernels.functions import Span, absolute, cos, ramp, sin
from foveate_sim.kernels.lanes import Singles, Words, kernel, load, maximum, splat, store
from foveate_sim.kernels.noise import draw, stream
from foveate_sim.kernels.sparse import CsrMatrix, weighted_sum

# Of a step times the size of the coupling field. Beyond 2, a step overshoots more than it mends.
_LONGEST_STEP = 1.5


@kernel
def anneal(
    couplings: CsrMatrix,
    fields: Singles,
    ramps: tuple[Floats, Floats],
    dt: float,
    keys: Words,
    span: Span,
    state: tuple[Singles, Singles, Singles],
) -> None:
    """The `ramps` are the injection's and the noise's. The `state` is θ, sin θ and cos θ.

    A phase that feels a strong field, as a hub's does, takes a shorter step than `dt`.
    """
    theta, sines, cosines = state
    for step in range(span[0], span[1]):
        injection = splat(2 * ramp(ramps[0], step, span[2]))
        # Uniform noise in each step, which spreads θ as fast as the model's, held for a τ, does.
        noise = splat(ramp(ramps[1], step, span[2]) * np.sqrt(3 * dt))
        words = stream(load(keys, 0), step)
        for i in range(len(fields)):
            words, xi = draw(words)
            own_sine, own_cosine = load(sines, i), load(cosines, i)
            along = weighted_sum(couplings, i, sines) + load(fields, i)
            across = weighted_sum(couplings, i, cosines)
            torque = own_cosine * (injection * own_sine - along) + own_sine * across
            stiffness = maximum(absolute(along) + absolute(across), _LONGEST_STEP / dt)
            angle = load(theta, i) + _LONGEST_STEP / stiffness * torque + noise * xi
            store(theta, i, angle)
            store(sines, i, sin(angle))
            store(cosines, i, cos(angle))
