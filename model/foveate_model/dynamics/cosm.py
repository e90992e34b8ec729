"""Cosm, after Zick, Shukla and Marakov: phases that each edge pushes by a fixed angle."""

from dataclasses import dataclass

from foveate_model.dynamics.dynamics import DiscreteDynamics


@dataclass(frozen=True)
class Cosm(DiscreteDynamics):
    """An edge of weight w moves its ends by α·|w|: apart if w > 0, and together if w < 0.

    A field is an edge to a fixed phase. α starts where the edges of one vertex would move it by
    `degrees`, in root mean square, and falls to the share `last` of that. After every `period`
    sweeps, the phases in two opposite quarters of the circle, drawn at random, all turn by `turn`
    times the push of a typical edge.
    """

    name = "cosm"

    degrees: float = 65.0
    last: float = 0.03
    turn: float = 1.15
    period: int = 4
