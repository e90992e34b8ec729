"""The interface of a technology: its cells, their non-idealities, and their area and power."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from foveate_model.devices.description import DEFAULT_TIMEOUT, Devices
from foveate_model.network.network import Network
from foveate_model.support.types import Floats, Progress, no_progress
from foveate_spice.ir.circuit import Circuit, Statement
from foveate_spice.ir.diagram import Diagram
from foveate_spice.simulator.raw import Waveforms
from foveate_spice.tech.cells import CellLibrary

Use = Literal["circuit", "array", "sequenced circuit", "macro"]


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """How closely a technology's circuits follow the model, and what that asks of ngspice."""

    # As shares of full swing:
    tolerance: float = 1e-2
    """The cross-check's."""
    lag_budget: float = 2e-3
    """How far a signal may move while it passes through the op-amps."""
    edge_budget: float = 2e-3
    """The same during a clock edge. A sharper edge would only cost ngspice more steps."""

    method: str = "gear"
    """The trapezoidal rule is the more exact, but would ring on an op-amp's quick pole."""
    longest_step: float = 0.1
    """In τ, like an array's edge."""
    trtol: float = 8.0

    # An array's loads take most of the steps, and forget their errors, so these can be loose.
    array_edge: float = 5e-4
    array_reltol: str = "1e-3"
    array_trtol: float = 10.0
    is_paced: bool = True
    """Whether an array's deck must then shorten the steps while the cells run."""


@dataclass(frozen=True)
class Technology(CellLibrary):
    """A way to build the cells. It needs a `name`, a `description` and an `opamp`.

    Its non-idealities are its `devices`, once it is `measured`.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    """One sentence, for a report."""
    uses: ClassVar[tuple[Use, ...]] = ("circuit", "array", "sequenced circuit")
    accuracy: ClassVar[Accuracy] = Accuracy()
    has_flaws: ClassVar[bool] = True
    """Whether it takes the figures of a user's devices."""
    array_devices: ClassVar[Devices] = Devices()
    """Those of an array, and of its model, if the user gives none."""
    corners: ClassVar[tuple[str, ...]] = ()
    """If it has any, it also has the fields `corner` and `temperature`."""
    clock_levels: ClassVar[tuple[float, float]] = (0.0, 1.0)
    supplies: ClassVar[Mapping[str, float]] = {}
    """The volts of each rail whose energy counts."""
    ideal_parts: ClassVar[tuple[str, ...]] = ()
    """What that energy leaves out."""

    @classmethod
    def suits(cls, devices: Devices) -> bool:
        return True

    def measured(self, timeout: float = DEFAULT_TIMEOUT, progress: Progress = no_progress) -> Self:
        """The same, with the figures of a real op-amp and switch in its devices."""
        return self

    def require_working(self, timeout: float) -> None:
        """Refuse a part that fails when it is tried alone."""

    def require_network(self, network: Network) -> None:
        """Refuse neurons that it has no cells for, before the work of designing."""

    def require_diagram(self, diagram: Diagram, gains: Floats) -> None:
        """Refuse other cells that it lacks, and gains that it cannot reach."""

    @property
    def conditions(self) -> dict[str, Any] | None:
        """Its corner and its temperature, if it has them."""
        return None

    @property
    def delay(self) -> float:
        """The seconds that a gain stage takes."""
        return 0.0

    @property
    def least_farads(self) -> float:
        """Of an integrator's capacitor."""
        return 0.0

    @property
    def solver_options(self) -> Mapping[str, str]:
        return {"reltol": "1e-5", "abstol": "1e-9"}

    @property
    def preamble(self) -> Sequence[Statement]:
        """What a netlist must hold before its cells, such as the devices' models."""
        return ()

    def add_supplies(self, circuit: Circuit) -> None:
        for net, volts in self.supplies.items():
            circuit.source(net, volts)

    def gain_unit(self, gains: Floats, scale: float) -> float:
        """The gain of a stage with a `kin` of 1, in a run with these gains and this gain line."""
        return scale

    def gain_line(self, gains: Floats, scale: float) -> Floats:
        """The volts that set each gain."""
        return gains / scale

    def area(self, circuit: Circuit) -> float | None:
        """In square metres, if its parts have a size."""
        return None

    @classmethod
    def energy(cls, waveforms: Waveforms) -> float | None:
        """The joules that the rails gave, unless an edited deck no longer saves their currents."""
        joules = 0.0
        for net, volts in cls.supplies.items():
            if (amperes := waveforms.amperes(net)) is None:
                return None
            joules -= volts * float(np.trapezoid(amperes, waveforms.times))
        return joules
