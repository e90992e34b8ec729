"""An array of neurons, and the potentials that turn a state u into an output v = g(gain·u)."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from foveate_model.language.functions import logcosh
from foveate_model.support.types import Floats, Shape

# A start on a sigmoid's limit would need an infinite state.
_MARGIN = 1e-6


@dataclass(frozen=True)
class Potential:
    """g, its inverse, its slope in terms of v, and its integral, which a linear neuron lacks."""

    output: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Any], Any]
    integral: Callable[[Floats], Floats] | None
    low: float
    high: float


POTENTIALS = {
    "spin": Potential(np.tanh, np.arctanh, lambda v: 1 - v * v, logcosh, -1, 1),
    "binary": Potential(
        lambda z: (1 + np.tanh(z)) / 2,
        lambda v: np.arctanh(2 * v - 1),
        lambda v: 2 * (v - v * v),
        lambda z: (z + logcosh(z)) / 2,
        0,
        1,
    ),
    "exponential": Potential(np.exp, np.log, lambda v: v, np.exp, 0, np.inf),
    "linear": Potential(lambda z: z, lambda v: v, lambda v: 1, None, -np.inf, np.inf),
}


@dataclass(frozen=True, eq=False)
class Variable:
    """A named array of neurons of one kind, with the settings that `neurons.Settings` lists."""

    name: str
    shape: Shape
    kind: str
    gain: float | None
    tau: float | Floats
    initial: Floats
    jitter: float
    noisy: bool
    ascends: bool
    limit: float | None

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def taus(self) -> Floats:
        """Each neuron's time constant, in a row."""
        return np.broadcast_to(self.tau, self.shape).reshape(-1)

    @property
    def stored_since(self) -> int:
        return 4 if np.ndim(self.tau) else 1

    @property
    def potential(self) -> Potential:
        return POTENTIALS[self.kind]

    @property
    def leaks(self) -> bool:
        """Whether the energy includes φ(v), whose derivative u is the leak."""
        return self.potential.integral is not None

    @property
    def is_sigmoid(self) -> bool:
        return self.kind in ("spin", "binary")

    def own_gain(self, scheduled: Any) -> Any:
        return scheduled if self.gain is None else self.gain

    def output(self, u: Floats, gain: Any) -> Floats:
        return self.potential.output(self.own_gain(gain) * u)

    def state(self, v: Floats, gain: float) -> Floats:
        v = np.clip(v, self.potential.low + _MARGIN, self.potential.high - _MARGIN)
        return self.potential.inverse(v) / float(self.own_gain(gain))

    def potential_energy(self, u: Floats, gain: float) -> float:
        """Σφ(v) with φ′(v) = u, computed from u since a saturated v does not give it back."""
        if self.potential.integral is None:
            return 0.0
        gain = self.own_gain(gain)
        total = np.sum(u * self.output(u, gain) - self.potential.integral(gain * u) / gain)
        return float(-total if self.ascends else total)

    def label(self, element: int) -> str:
        """One neuron as the user would index it, such as `V[2,7]`."""
        index = ",".join(map(str, np.unravel_index(element, self.shape)))
        return f"{self.name}[{index}]" if self.shape else self.name
