"""The coarse steppers for quadratic problems: one for each dynamics."""

from collections.abc import Callable
from typing import Any

from foveate_model.dynamics.bifurcation import Bifurcation
from foveate_model.dynamics.cim import CoherentIsingMachine
from foveate_model.dynamics.cosm import Cosm
from foveate_model.dynamics.oscillator import Oscillator
from foveate_model.dynamics.pbit import PBit
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_sim.solvers.steppers.ising.base import IsingStepper
from foveate_sim.solvers.steppers.ising.bifurcation import BifurcationStepper
from foveate_sim.solvers.steppers.ising.cim import CimStepper
from foveate_sim.solvers.steppers.ising.cosm import CosmStepper
from foveate_sim.solvers.steppers.ising.oscillator import OscillatorStepper
from foveate_sim.solvers.steppers.ising.pbit import PBitStepper

ISING_STEPPERS: dict[type, Callable[[SpinGlass, Any], IsingStepper[Any]]] = {
    Oscillator: OscillatorStepper,
    Bifurcation: BifurcationStepper,
    CoherentIsingMachine: CimStepper,
    PBit: PBitStepper,
    Cosm: CosmStepper,
}
"""By the dynamics. Hopfield's is chosen by the network's structure, since it serves others too."""
