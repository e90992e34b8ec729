"""Probabilistic bits, after Camsari and others: Gibbs sampling, one spin after another."""

from dataclasses import dataclass

from foveate_model.dynamics.dynamics import DiscreteDynamics
from foveate_model.support.options import option
from foveate_model.support.quantities import require_between


@dataclass(frozen=True)
class PBit(DiscreteDynamics):
    """A spin is +1 with the probability 1/(1 + exp(2·field/T)), as T falls from `hot` to `cold`.

    A `temperature`, in the units of the problem's value, holds T there instead.
    """

    name = "pbit"

    temperature: float | None = option(None, require_between, least=1e-30, most=1e30)
    hot: float = 0.85
    cold: float = 0.15
