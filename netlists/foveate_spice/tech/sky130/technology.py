"""The `sky130` technology: spins in transistors, joined by resistors and summing amplifiers."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from foveate_model.devices.description import DEFAULT_CELLS, DEFAULT_TIMEOUT, Devices
from foveate_model.devices.subcircuits import ROLES
from foveate_model.network.network import Network
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats, Progress, no_progress
from foveate_spice.ir.circuit import Circuit
from foveate_spice.ir.diagram import Amplifier, Diagram
from foveate_spice.tech.sky130.cells import RAIL, SIZES, TransistorCells
from foveate_spice.tech.sky130.characterisation import (
    calibrate_sigmoid,
    measure_clamp,
    measure_opamp,
)
from foveate_spice.tech.sky130.pdk import model_cards
from foveate_spice.tech.technology import Accuracy

_MOST_NEURONS = 200
_COLDEST, _HOTTEST = -40, 125
_CHOSEN: dict[str, Any] = {"rail": RAIL, "resistance": 1e6, "tau": 10e-6}
_MEASURED = (
    *("opamp_gain", "opamp_bandwidth", "opamp_slew", "opamp_offset_mean"),
    *("switch_resistance", "charge_injection", "leakage"),
)
_NOT_MODELLED = (
    *("opamp_bias_current", "opamp_output_resistance", "opamp_output_current", "opamp_swing"),
    *ROLES,
)


@dataclass(frozen=True)
class Sky130(TransistorCells):
    name, uses = "sky130", ("circuit", "macro")
    description = (
        "The op-amps and switches are SKY130 transistors, and a gain stage is a divider and three "
        "differential pairs."
    )
    accuracy = Accuracy(tolerance=5e-2, lag_budget=2e-2, edge_budget=1e-2, trtol=200.0)
    corners = ("tt", "ss", "ff", "sf", "fs")
    ideal_parts = (
        "resistors and capacitors, which have no parasitics and no corner",
        "the 1.8 V supply, and the mid-supply ground",
        "the 1 µA reference current",
        "the ±1 V references of the biases",
        "the clocks' sources",
        "the gain line's source, and its calibration at each corner and temperature",
        "the noise sources",
        "the setting of the starting state, and the read-out",
        "the wires",
    )

    def __post_init__(self) -> None:
        if self.corner not in self.corners:
            raise InputError(f"the corner is {self.corner!r:.60}; give {', '.join(self.corners)}")
        if not (isinstance(self.temperature, Real) and _COLDEST <= self.temperature <= _HOTTEST):
            raise InputError(
                f"the temperature is {self.temperature!r:.60}; give {_COLDEST} to {_HOTTEST} °C"
            )

    def measured(self, timeout: float = DEFAULT_TIMEOUT, progress: Progress = no_progress) -> Self:
        """The calibrated cells. Their fitted devices keep the user's spreads and bits."""
        for name in (*_CHOSEN, *_MEASURED, *_NOT_MODELLED):
            if getattr(self.devices, name) != getattr(Devices, name):
                raise InputError(f"sky130 cells have their own {name}; leave it out of the devices")
        cells = replace(self, devices=Devices.of(_CHOSEN), models=model_cards(self.corner, SIZES))
        progress("characterising", 0.0)
        figures = measure_opamp(cells, timeout) | measure_clamp(cells, timeout)
        progress("characterising", 0.3)
        rounded: dict[str, Any] = {name: float(f"{figure:.4g}") for name, figure in figures.items()}
        devices = replace(self.devices, **rounded | _CHOSEN)
        return replace(cells, devices=devices, calibration=calibrate_sigmoid(cells, timeout))

    def require_network(self, network: Network) -> None:
        if network.size > _MOST_NEURONS:
            raise _refusal(f"take {_MOST_NEURONS} neurons, and the network has {network.size:,}")
        if network.self_timed:
            raise _refusal(f"have no detector, which {network.self_timed[0]} needs")
        for variable in network.variables:
            if variable.kind != "spin" or variable.gain is not None:
                fault = "has a fixed gain" if variable.kind == "spin" else f"is {variable.kind}"
                raise _refusal(f"make only spins on the gain line, and {variable.name} {fault}")

    def require_diagram(self, diagram: Diagram, gains: Floats) -> None:
        for wire in diagram.cells():
            if not isinstance(wire.cell, Amplifier):
                cell = type(wire.cell).__name__.lower()
                raise _refusal(f"have no {cell}, which phase {wire.phase} needs")
        least, most, slopes = gains.min(), gains.max(), self.calibration.slopes
        highest = slopes[-1] / diagram.scales()[0].max(initial=1e-9)
        if most >= highest or most / least > slopes[-1] / slopes[0]:
            raise InputError(
                f"the gain runs from {least:.3g} to {most:.3g}, and these sigmoids span a factor "
                f"of {slopes[-1] / slopes[0]:.0f} below {highest:.3g}; narrow the schedule's gains"
            )

    @property
    def conditions(self) -> dict[str, Any]:
        return {"corner": self.corner, "temperature": self.temperature}

    @property
    def delay(self) -> float:
        return self.calibration.delay

    def gain_unit(self, gains: Floats, scale: float) -> float:
        """A divider scales u so that the run's highest gain takes the sigmoid's steepest slope."""
        return float(gains.max() / self.calibration.slopes[-1])

    def gain_line(self, gains: Floats, scale: float) -> Floats:
        slopes = np.log(gains / self.gain_unit(gains, scale))
        return np.interp(slopes, np.log(self.calibration.slopes), self.calibration.controls)

    def area(self, circuit: Circuit) -> float:
        """Of the transistors' gates alone."""
        sizes: list[Any] = [x.parameters for x in circuit.leaves() if x.letter == "M"]
        return math.fsum(size["w"] * size["l"] * size["m"] for size in sizes)


def _refusal(fault: str) -> InputError:
    return InputError(f"sky130 cells {fault}; use {DEFAULT_CELLS} cells")
