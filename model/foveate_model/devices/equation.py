"""The equation of motion of a chip with non-idealities, for every simulator and cross-check."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.support.types import Floats, Ints

Velocity = Callable[[Floats, Floats | float, Floats], Floats]
"""du/dt of every neuron, from u and from each connected junction's gradient and other input."""


class ChipEquation:
    """The coefficients of a chip's equation of motion.

    While a junction is connected, its neuron moves, in each τ and up to its top speed, by

        on_gradient·gradient + on_state·u + on_noise·σξ + other input + constant + drift

    The arguments are those three coefficients in the ideal equation, for all junctions or for each.
    By default the "gradient" is the ideal velocity. The other input comes from errors in weights.
    """

    def __init__(
        self,
        errors: NonIdealities,
        on_gradient: ArrayLike = 1.0,
        on_state: ArrayLike = 0.0,
        on_noise: ArrayLike = 0.0,
    ) -> None:
        self.errors, self.constant = errors, errors.constant
        self.drift, self.kick, self.top_speed = errors.drift, errors.kick, errors.top_speed
        self.on_gradient: Floats = errors.pace * np.asarray(on_gradient)
        self.on_state: Floats = errors.pace * np.asarray(on_state) + errors.on_state
        self.on_noise: Floats = errors.pace * np.asarray(on_noise) + errors.on_noise

    def velocity(self, junctions: Ints, noise: float, xi: Floats) -> Velocity:
        """With these junctions connected, under noise of this σ and with each neuron's ξ."""
        own = self.errors.layout.neurons[junctions]
        on_gradient, on_state = self.on_gradient[junctions], self.on_state[junctions]
        steady = self.constant[junctions] + self.on_noise[junctions] * noise * xi[own]

        def velocity(u: Floats, gradient: Floats | float, other_input: Floats) -> Floats:
            du = self.drift.copy()
            du[own] += on_gradient * gradient + on_state * u[own]
            du[own] += other_input + steady
            return np.clip(du, -self.top_speed, self.top_speed)

        return velocity

    def hold(self, opened: ArrayLike, taus: ArrayLike) -> Floats:
        """The change of u: a kick where the clamp has `opened`, and the drift over so many τ."""
        change: Floats = self.kick * np.asarray(opened) + self.drift * np.asarray(taus)
        return change
