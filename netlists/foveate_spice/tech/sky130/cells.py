"""The cells in transistors. Node 0 is mid-supply, so the rails lie 0.9 V to either side of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foveate_model.devices.description import Devices
from foveate_model.support.types import Floats
from foveate_spice.emit.pyspice import SubCircuit
from foveate_spice.ir.names import comment
from foveate_spice.tech.cells import INTEGRATOR, Library, new_cell, number
from foveate_spice.tech.sky130.pdk import Process, Size

RAIL = 0.9
SUPPLIES = {"vdd": RAIL, "vss": -RAIL}
IDEAL_PARTS = (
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

SINK = Size("n", 2.5, 1.5)
"""One of these carries the reference current."""
_PAIR = Size("n", 12, 0.8)
_LOAD = Size("p", 4, 0.8)
_PASS_N, _PASS_P = Size("n", 4, 0.6), Size("p", 4, 0.16)
_LOGIC_N, _LOGIC_P = Size("n", 0.9, 0.16), _PASS_P
SIZES = (SINK, _PAIR, _LOAD, _PASS_N, _PASS_P, _LOGIC_N)

_REFERENCE_AMPERES = 1e-6
_MILLER_FARADS = 0.5e-12
_PAIR_OHMS = 150e3
_OUTPUT_OHMS = 600e3
_DIVIDER_OHMS = 1e6
_DIFFUSION_MICRONS = 0.29


@dataclass(frozen=True)
class Calibration:
    """With `controls[k]` on its gain line, the sigmoid gives swing·tanh(slopes[k]·input).

    `swing` is for a `ratio` of 1 in its output amplifier. `delay` is in seconds.
    """

    controls: Sequence[float]
    slopes: Sequence[float]
    swing: float
    delay: float


UNCALIBRATED = Calibration(controls=(), slopes=(), swing=1.0, delay=0.0)
"""Enough for trying the cells one by one."""


class Transistors(Library):
    """Spin neurons and clamps, on these `models` of the process."""

    clock_levels = (-RAIL, RAIL)
    is_behavioural = False

    def __init__(
        self,
        process: Process,
        models: Sequence[str],
        devices: Devices,
        calibration: Calibration = UNCALIBRATED,
    ) -> None:
        super().__init__("sky130", devices)
        self.process, self._models, self.calibration = process, models, calibration
        self.delay = calibration.delay

    def definitions(self, used: Iterable[str]) -> str:
        process = self.process
        lines = [
            comment(f"SKY130 models at the {process.corner} corner, from the PDK."),
            comment("Copyright 2020 The SkyWater PDK Authors, under the Apache License 2.0."),
            *self._models,
            f".temp {number(process.temperature)}",
            ".global vdd vss bias\n",
            super().definitions(used),
        ]
        return "\n".join(lines)

    def supplies(self) -> Iterator[str]:
        yield from (f"V{node} {node} 0 {volts}" for node, volts in SUPPLIES.items())
        yield f"Ireference vdd bias {number(_REFERENCE_AMPERES)}"
        yield f"Mreference bias bias vss vss {geometry(SINK)}"

    def gain_unit(self, gains: Floats, scale: float) -> float:
        """A divider scales u so that the run's highest gain takes the sigmoid's steepest slope."""
        return float(gains.max() / self.calibration.slopes[-1])

    def gain_line(self, gains: Floats, scale: float) -> Floats:
        slopes = np.log(gains / self.gain_unit(gains, scale))
        return np.interp(slopes, np.log(self.calibration.slopes), self.calibration.controls)

    def _cells(self) -> list[SubCircuit]:
        return [
            self._opamp(),
            self._switch(),
            self._clamp(),
            self._integrator(),
            self._pair(),
            self._sigmoid(),
            self._spin_neuron(),
            self._amplifier(),
            self._inverter(),
            self._complement(),
        ]

    def _opamp(self) -> SubCircuit:
        cell = new_cell(
            "Two stages with a Miller capacitor, on 8 µA.", "opamp", "plus minus out", v0=0
        )
        _transistor(cell, "tail", "tail bias vss", SINK, 2)
        _transistor(cell, "minus", "mirror minus tail", _PAIR)
        _transistor(cell, "plus", "first plus tail", _PAIR)
        _transistor(cell, "diode", "mirror mirror vdd", _LOAD)
        _transistor(cell, "mirror", "first mirror vdd", _LOAD)
        _transistor(cell, "drive", "out first vdd", _LOAD, 6)
        _transistor(cell, "sink", "out bias vss", SINK, 6)
        cell.C("miller", "first", "out", number(_MILLER_FARADS))
        return cell

    def _switch(self) -> SubCircuit:
        cell = new_cell("A transmission gate.", "switch", "a b high low")
        _transistor(cell, "n", "a high b", _PASS_N)
        _transistor(cell, "p", "a low b", _PASS_P)
        return cell

    def _clamp(self) -> SubCircuit:
        purpose = "Passes a phase's currents while its clock is high, and else grounds them."
        cell = new_cell(purpose, "clamp", "input out clock")
        _transistor(cell, "up", "idle clock vdd", _LOGIC_P)
        _transistor(cell, "down", "idle clock vss", _LOGIC_N)
        cell.X("series", "switch", "input", "out", "clock", "idle")
        cell.X("shunt", "switch", "input", 0, "idle", "clock")
        return cell

    def _pair(self) -> SubCircuit:
        purpose = "A differential pair, whose tail current the control sets."
        cell = new_cell(purpose, "pair", "plus minus high low control")
        _transistor(cell, "tail", "tail control vss", SINK, 3)
        _transistor(cell, "plus", "low plus tail", _PAIR)
        _transistor(cell, "minus", "high minus tail", _PAIR)
        cell.R("low", "vdd", "low", number(_PAIR_OHMS))
        cell.R("high", "vdd", "high", number(_PAIR_OHMS))
        return cell

    def _sigmoid(self) -> SubCircuit:
        purpose = "A pair of variable gain, one of fixed gain, and one whose tanh is the output."
        cell = new_cell(purpose, "sigmoid", "input v gain", ratio=1)
        cell.X("variable", "pair", "input", 0, "high1", "low1", "gain")
        cell.X("fixed", "pair", "high1", "low1", "high2", "low2", "bias")
        cell.X("limiter", "pair", "high2", "low2", "high3", "low3", "bias")
        for side, pin, end in (("high3", "plus", 0), ("low3", "minus", "v")):
            cell.R(pin, side, pin, number(_OUTPUT_OHMS))
            cell.R(f"{pin}_end", pin, end, f"{{ratio*{number(_OUTPUT_OHMS)}}}")
        cell.X("difference", "opamp", "plus", "minus", "v")
        return cell

    def _spin_neuron(self) -> SubCircuit:
        purpose = "A neuron: an integrator, a divider that passes kin of it, and a sigmoid."
        cell = new_cell(purpose, "spin_neuron", "input u v gain", **INTEGRATOR, kin=0.1, kout=0.2)
        self._integrate(cell)
        cell.R("upper", "u", "tap", f"{{(1 - kin)*{number(_DIVIDER_OHMS)}}}")
        cell.R("lower", "tap", 0, f"{{kin*{number(_DIVIDER_OHMS)}}}")
        cell.X(
            "stage",
            "sigmoid",
            "tap",
            "v",
            "gain",
            ratio=f"{{kout/{number(self.calibration.swing)}}}",
        )
        return cell

    def _complement(self) -> SubCircuit:
        cell = new_cell("Minus a neuron's output.", "complement", "v out")
        cell.X("inverter", "inverter", "v", "out")
        return cell


def geometry(size: Size, copies: int = 1) -> str:
    """A transistor's model and dimensions, with a contacted diffusion on each side."""
    width, diffusion = size.width * 1e-6, _DIFFUSION_MICRONS * 1e-6
    area, rim = number(width * diffusion), number(2 * (width + diffusion))
    return (
        f"{size.model} w={number(width)} l={number(size.length * 1e-6)} m={copies} "
        f"ad={area} as={area} pd={rim} ps={rim} nrd=0 nrs=0"
    )


def _transistor(cell: SubCircuit, name: str, pins: str, size: Size, copies: int = 1) -> None:
    """The pins are the drain, the gate and the source."""
    body = "vss" if size.kind == "n" else "vdd"
    cell.M(name, *pins.split(), body, model=geometry(size, copies))
