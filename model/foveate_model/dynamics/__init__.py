"""The dynamics, by name. `dynamics.py` has their interface."""

from foveate_model.dynamics.bifurcation import Bifurcation
from foveate_model.dynamics.cim import CoherentIsingMachine
from foveate_model.dynamics.cosm import Cosm
from foveate_model.dynamics.dynamics import Dynamics, NetworkFunction, OwnDynamics
from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.dynamics.memcomputing import Memcomputing
from foveate_model.dynamics.oscillator import Oscillator
from foveate_model.dynamics.pbit import PBit
from foveate_model.support.options import parse_part

DYNAMICS: dict[str, type[Dynamics]] = {
    dynamics.name: dynamics
    for dynamics in (
        Hopfield,
        Oscillator,
        Bifurcation,
        CoherentIsingMachine,
        PBit,
        Cosm,
        Memcomputing,
    )
}
QUADRATIC_DYNAMICS = tuple(name for name, x in DYNAMICS.items() if x.serves_spins)

DynamicsChoice = str | NetworkFunction | Dynamics


def parse_dynamics(choice: DynamicsChoice) -> Dynamics:
    """What `NAME` or `NAME:option=value` stands for, or the user's own function."""
    if isinstance(choice, Dynamics):
        return choice
    return OwnDynamics(choice) if callable(choice) else parse_part(choice, DYNAMICS)
