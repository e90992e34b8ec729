"""The cells in transistors. Node 0 is mid-supply, so the rails lie 0.9 V to either side of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from foveate_spice.ir.circuit import GROUND, Card, Circuit, Comment, Statement, new_cell
from foveate_spice.ir.names import number
from foveate_spice.tech.cells import INTEGRATOR, new_opamp
from foveate_spice.tech.sky130.transistors import Size, add_transistor
from foveate_spice.tech.technology import Technology

RAIL = 0.9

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


@dataclass(frozen=True)
class Calibration:
    """The sigmoid's measured curves. The defaults are enough for measuring them.

    With `controls[k]` on its gain line, it gives swing·tanh(slopes[k]·input).
    `swing` is for a `ratio` of 1 in its output amplifier. `delay` is in seconds.
    """

    controls: Sequence[float] = ()
    slopes: Sequence[float] = ()
    swing: float = 1.0
    delay: float = 0.0


@dataclass(frozen=True)
class TransistorCells(Technology):
    """Spin neurons and clamps, on the PDK's `models` for a corner. The temperature is in °C."""

    is_transistor_level = True
    clock_levels = (-RAIL, RAIL)
    supplies: ClassVar[Mapping[str, float]] = {"vdd": RAIL, "vss": -RAIL}

    corner: str = "tt"
    temperature: float = 27.0
    models: Sequence[str] = ()
    calibration: Calibration = Calibration()

    @property
    def preamble(self) -> Sequence[Statement]:
        return [
            Comment(f"SKY130 models at the {self.corner} corner, from the PDK."),
            Comment("Copyright 2020 The SkyWater PDK Authors, under the Apache License 2.0."),
            *(Card((model,)) for model in self.models),
            Card((".temp", self.temperature)),
            Card((".global", *self.supplies, "bias")),
        ]

    def add_supplies(self, circuit: Circuit) -> None:
        super().add_supplies(circuit)
        add_current_reference(circuit, "reference", "bias", _REFERENCE_AMPERES)

    @cached_property
    def opamp(self) -> Circuit:
        cell = new_opamp("Two stages with a Miller capacitor, on 8 µA.")
        add_transistor(cell, "tail", "tail bias vss", SINK, 2)
        add_transistor(cell, "minus", "mirror minus tail", _PAIR)
        add_transistor(cell, "plus", "first plus tail", _PAIR)
        add_transistor(cell, "diode", "mirror mirror vdd", _LOAD)
        add_transistor(cell, "mirror", "first mirror vdd", _LOAD)
        add_transistor(cell, "drive", "out first vdd", _LOAD, 6)
        add_transistor(cell, "sink", "out bias vss", SINK, 6)
        cell.capacitor("miller", "first", "out", _MILLER_FARADS)
        return cell

    @cached_property
    def switch(self) -> Circuit:
        cell = new_cell("switch", "a b high low", "A transmission gate.")
        add_transistor(cell, "n", "a high b", _PASS_N)
        add_transistor(cell, "p", "a low b", _PASS_P)
        return cell

    def _add_switches(self, clamp: Circuit) -> None:
        add_transistor(clamp, "up", "idle clock vdd", _LOGIC_P)
        add_transistor(clamp, "down", "idle clock vss", _LOGIC_N)
        clamp.instance("series", self.switch, "input", "out", "clock", "idle")
        clamp.instance("shunt", self.switch, "input", GROUND, "idle", "clock")

    @cached_property
    def pair(self) -> Circuit:
        purpose = "A differential pair, whose tail current the control sets."
        cell = new_cell("pair", "plus minus high low control", purpose)
        add_transistor(cell, "tail", "tail control vss", SINK, 3)
        add_transistor(cell, "plus", "low plus tail", _PAIR)
        add_transistor(cell, "minus", "high minus tail", _PAIR)
        cell.resistor("low", "vdd", "low", _PAIR_OHMS)
        cell.resistor("high", "vdd", "high", _PAIR_OHMS)
        return cell

    @cached_property
    def sigmoid(self) -> Circuit:
        purpose = "A pair of variable gain, one of fixed gain, and one whose tanh is the output."
        cell = new_cell("sigmoid", "input v gain", purpose, ratio=1)
        cell.instance("variable", self.pair, "input", GROUND, "high1", "low1", "gain")
        cell.instance("fixed", self.pair, "high1", "low1", "high2", "low2", "bias")
        cell.instance("limiter", self.pair, "high2", "low2", "high3", "low3", "bias")
        for side, pin, end in (("high3", "plus", GROUND), ("low3", "minus", "v")):
            cell.resistor(pin, side, pin, _OUTPUT_OHMS)
            cell.resistor(f"{pin}_end", pin, end, f"{{ratio*{number(_OUTPUT_OHMS)}}}")
        cell.instance("difference", self.opamp, "plus", "minus", "v")
        return cell

    @cached_property
    def neurons(self) -> Mapping[str, Circuit]:
        purpose = "A neuron: an integrator, a divider that passes kin of it, and a sigmoid."
        cell = new_cell("spin_neuron", "input u v gain", purpose, **INTEGRATOR, kin=0.1, kout=0.2)
        self._add_integrator(cell)
        cell.resistor(
            "upper", self._stage_input(cell), "tap", f"{{(1 - kin)*{number(_DIVIDER_OHMS)}}}"
        )
        cell.resistor("lower", "tap", GROUND, f"{{kin*{number(_DIVIDER_OHMS)}}}")
        ratio = f"{{kout/{number(self.calibration.swing)}}}"
        cell.instance("stage", self.sigmoid, "tap", "v", "gain", ratio=ratio)
        return {"spin": cell}

    @cached_property
    def complement(self) -> Circuit:
        cell = new_cell("complement", "v out", "Minus a neuron's output.")
        cell.instance("inverter", self.inverter, "v", "out")
        return cell


def add_current_reference(circuit: Circuit, name: str, net: str, amperes: float) -> None:
    """Give `net` the voltage at which a `SINK` carries this current."""
    circuit.add("I", name, ("vdd", net), amperes)
    add_transistor(circuit, name, f"{net} {net} vss", SINK)
