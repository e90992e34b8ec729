"""What the transistor cells can build: spins, joined by resistors and summing amplifiers."""

from foveate_model.network.network import Network
from foveate_model.support.errors import InputError
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.ir.diagram import Amplifier
from foveate_spice.tech.sky130.cells import Calibration

MAX_NEURONS = 200


def require_spins(network: Network) -> None:
    if network.size > MAX_NEURONS:
        raise _refusal(f"take {MAX_NEURONS} neurons, and the network has {network.size:,}")
    for variable in network.variables:
        if variable.kind != "spin" or variable.gain is not None:
            fault = "has a fixed gain" if variable.kind == "spin" else f"is {variable.kind}"
            raise _refusal(f"make only spins on the gain line, and {variable.name} {fault}")


def require_buildable(design: CircuitDesign, calibration: Calibration) -> None:
    for wire in design.diagram.cells():
        if not isinstance(wire.cell, Amplifier):
            cell = type(wire.cell).__name__.lower()
            raise _refusal(f"have no {cell}, which phase {wire.phase} needs")
    least, most, slopes = design.gains.min(), design.gains.max(), calibration.slopes
    highest = slopes[-1] / design.diagram.scales()[0].max(initial=1e-9)
    if most >= highest or most / least > slopes[-1] / slopes[0]:
        raise InputError(
            f"the gain runs from {least:.3g} to {most:.3g}, and these sigmoids span a factor of "
            f"{slopes[-1] / slopes[0]:.0f} below {highest:.3g}; narrow the schedule's gains"
        )


def _refusal(fault: str) -> InputError:
    return InputError(f"sky130 cells {fault}; use opamp cells")
