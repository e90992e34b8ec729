"""The kinds of neuron that an objective's variables are made of."""

from math import prod
from numbers import Integral
from typing import Any, TypedDict, Unpack

import numpy as np

from foveate_model.language import algebra
from foveate_model.language.expr import Expr
from foveate_model.language.operations import Output
from foveate_model.language.variable import POTENTIALS, Variable
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import (
    require_between,
    require_gain,
    require_level,
    require_taus,
)
from foveate_model.support.settings import require_known
from foveate_model.support.types import Floats, Shape

MAX_NEURONS = 25_000_000


class Settings(TypedDict, total=False):
    """The keyword settings of every kind of neuron."""

    gain: float | None
    """Fixed, instead of following the schedule."""
    tau: Any
    """The time constant, or an array with one for each neuron."""
    initial: Any
    """The starting output. By default the state starts at zero."""
    jitter: float
    """The standard deviation of a seeded disturbance to the starting gain·u."""
    noisy: bool
    """Whether the schedule's noise is injected."""
    ascends: bool
    """Whether it climbs the objective, as a Lagrange multiplier does."""
    limit: float | None
    """The largest |u| that a circuit must hold. By default a trial run finds it."""


def spin(name: str, shape: int | Shape = (), **settings: Unpack[Settings]) -> Expr:
    """Neurons with v = tanh(gain·u), between −1 and 1."""
    return _neurons("spin", name, shape, **settings)


def binary(name: str, shape: int | Shape = (), **settings: Unpack[Settings]) -> Expr:
    """Neurons with v = (1 + tanh(gain·u))/2, between 0 and 1."""
    return _neurons("binary", name, shape, **settings)


def exponential(name: str, shape: int | Shape = (), **settings: Unpack[Settings]) -> Expr:
    """Neurons with v = exp(gain·u)."""
    return _neurons("exponential", name, shape, **settings)


def linear(name: str, shape: int | Shape = (), **settings: Unpack[Settings]) -> Expr:
    """Plain integrators: v = u, with no potential and so no leak."""
    if settings.get("gain", 1) != 1:
        raise InputError(f"the linear variable {name} has no gain; scale it in the objective")
    defaults: Settings = {"gain": 1.0, "jitter": 0.0}
    return _neurons("linear", name, shape, **(defaults | settings))


def multiplier(name: str, shape: int | Shape = (), **settings: Unpack[Settings]) -> Expr:
    """Lagrange multipliers: linear neurons that ascend, and take no noise."""
    defaults: Settings = {"ascends": True, "noisy": False}
    return linear(name, shape, **(defaults | settings))


def _neurons(
    kind: str,
    name: str,
    shape: Any,
    *,
    gain: float | None = None,
    tau: Any = 1.0,
    initial: Any = None,
    jitter: float = 0.01,
    noisy: bool = True,
    ascends: bool = False,
    limit: float | None = None,
    **unknown: Any,
) -> Expr:
    require_known("setting", unknown, Settings.__annotations__)
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"a variable needs a name first, as in {kind}('x', 8), not {name!r}")
    shape = _shape(name, shape)
    potential = POTENTIALS[kind]
    start = algebra.finite(potential.output(algebra.finite(0)) if initial is None else initial)
    if not algebra.broadcasts(start.shape, shape):
        raise InputError(f"{name} has shape {shape}, but its initial value has {start.shape}")
    outside = start[(start < potential.low) | (start > potential.high)]
    if outside.size:
        raise InputError(
            f"{name} cannot start at {outside[0]:g}; "
            f"a {kind} output lies between {potential.low:g} and {potential.high:g}"
        )
    variable = Variable(
        name=name,
        shape=shape,
        kind=kind,
        gain=None if gain is None else require_gain(f"the gain of {name}", gain),
        tau=_time_constants(name, shape, tau),
        initial=start,
        jitter=require_level(f"the jitter of {name}", jitter),
        noisy=bool(noisy),
        ascends=bool(ascends),
        limit=None
        if limit is None
        else require_between(f"the limit of {name}", limit, 1e-12, 1e12),
    )
    return Expr(Output(variable), (), shape)


def _time_constants(name: str, shape: Shape, tau: Any) -> float | Floats:
    what = f"the tau of {name}"
    if not isinstance(tau, np.ndarray | list | tuple):
        return require_taus(what, tau)
    taus = algebra.finite(tau)
    if not algebra.broadcasts(taus.shape, shape):
        raise InputError(f"{name} has shape {shape}, but its tau has {taus.shape}")
    ends = {require_taus(what, float(x)) for x in ((taus.min(), taus.max()) if taus.size else [1])}
    return ends.pop() if len(ends) == 1 else taus


def _shape(name: str, shape: Any) -> Shape:
    lengths = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if not all(isinstance(length, Integral) and int(length) >= 0 for length in lengths):
        raise InputError(f"the shape of {name} is {shape!r}; give whole numbers, such as (4, 4)")
    sizes = tuple(map(int, lengths))
    if prod(sizes) > MAX_NEURONS:
        raise InputError(f"{name} has {prod(sizes):,} neurons, and the limit is {MAX_NEURONS:,}")
    return sizes
