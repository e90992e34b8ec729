"""The cells that are made of a technology's op-amp and switch, and of behavioural sources.

A behavioural source is only ever one cell's transfer function.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from foveate_model.devices.description import Devices
from foveate_spice.ir.circuit import GROUND, Circuit, new_cell
from foveate_spice.ir.names import number
from foveate_spice.tech.loading import amplifier_ohms

HOLD_FARADS = 1e-9
# Far above a closed switch, and far below an open one.
PULL_DOWN_OHMS = 1e8
INTEGRATOR = {"c": 1e-8, "u0": 0.0, "vos": 0.0}
_OPEN_OHMS = 1e13
_HOLD_OHMS = 40.0
_EDGE_FARADS = 1e-9
SENSOR_OHMS = 1e6
SENSOR_LAG = 0.05
"""A motion sensor's time constant, as a share of the time between two readings."""

# Outside its phase a shaper may see any voltage, so each formula is finite everywhere.
SHAPERS = {
    "tanh": "tanh(X)",
    "logcosh": "(abs(X) + ln((1 + exp(-2*abs(X)))/2))",
    "exp": "exp(min(X, 40))",
    "log": "ln(max(X, 1e-12))",
    "reciprocal": "(X < 0 ? -1 : 1)/max(abs(X), 1e-9)",
    "sqrt": "sqrt(max(X, 1e-12))",
    "sin": "sin(X)",
    "cos": "cos(X)",
    "relu": "max(X, 0)",
    "step": "(X > 0 ? 1 : 0)",
}
_GAIN_STAGES = {"spin": "tanh(X)", "binary": "(1 + tanh(X))/2", "exponential": SHAPERS["exp"]}


@dataclass(frozen=True)
class CellLibrary(ABC):
    """A technology's cells, each of which it may override. Ports are inputs, output, controls."""

    is_transistor_level: ClassVar[bool] = False
    headroom: ClassVar[float] = 1
    """The rails that a behavioural cell's output may reach."""

    devices: Devices

    @property
    def has_real_opamp(self) -> bool:
        """A real part brings its own flaws, which the devices' figures only describe. It also has
        inner nodes that no starting voltage is known for.
        """
        return self.is_transistor_level

    @property
    def has_real_switch(self) -> bool:
        return self.is_transistor_level

    @property
    def has_offset_source(self) -> bool:
        devices = self.devices
        return bool(devices.opamp_offset or (devices.opamp_offset_mean and not self.has_real_opamp))

    @property
    def switch_ohms(self) -> float:
        return self.devices.switch_resistance

    @cached_property
    @abstractmethod
    def opamp(self) -> Circuit:
        """Start it with `new_opamp`."""

    @cached_property
    def switch(self) -> Circuit:
        cell = new_switch()
        cell.add("S", "contact", cell.ports, "contact")
        cell.models["contact"] = "sw", {"vt": "{vt}", "ron": self.switch_ohms, "roff": _OPEN_OHMS}
        return cell

    @cached_property
    def injector(self) -> Circuit:
        purpose = "The charge that a switch leaves as its clock falls."
        cell = new_cell("injector", "out clock", purpose)
        cell.capacitor("edge", "clock", "edge", _EDGE_FARADS)
        cell.resistor("edge", "edge", GROUND, 1)
        share = number(self.devices.charge_injection / _EDGE_FARADS)
        cell.behavioural("charge", GROUND, "out", i=f"{share}*max(-v(edge), 0)")
        return cell

    @cached_property
    def clamp(self) -> Circuit:
        purpose = "Passes a phase's currents while its clock is high, and else grounds them."
        cell = new_cell("clamp", "input out clock", purpose)
        self._add_switches(cell)
        if self.devices.charge_injection and not self.has_real_switch:
            cell.instance("injector", self.injector, "out", "clock")
        return cell

    def _add_switches(self, clamp: Circuit) -> None:
        clamp.instance("series", self.switch, "input", "out", "clock", GROUND)
        clamp.instance("shunt", self.switch, "input", GROUND, GROUND, "clock", vt=-0.5)

    @cached_property
    def integrator(self) -> Circuit:
        cell = new_cell("integrator", "input u", "c*du/dt is minus the current in.", **INTEGRATOR)
        cell.instance("opamp", self.opamp, self._plus_input(cell), "input", "u", v0="{u0}")
        cell.capacitor("state", "u", "input", "{c}", ic=f"{{{self._starting_volts}}}")
        if self.devices.leakage and not self.has_real_switch:
            cell.add("I", "leakage", (GROUND, "input"), self.devices.leakage)
        return cell

    def _plus_input(self, cell: Circuit) -> str:
        """The net of an op-amp's grounded input: behind a source of `vos`, if there are offsets."""
        if not self.has_offset_source:
            return GROUND
        mean, cell.parameters = (
            number(self.devices.opamp_offset_mean),
            {**cell.parameters, "vos": 0.0},
        )
        offset = "{vos}" if self.has_real_opamp else f"{{vos + ({mean})}}"
        cell.add("V", "offset", ("plus", GROUND), offset)
        return "plus"

    def _offset_input(self, cell: Circuit, net: str, parameter: str = "vos") -> str:
        """The volts that a behavioural cell sees on an input."""
        if not self.devices.opamp_offset:
            return f"v({net})"
        cell.parameters = {**cell.parameters, parameter: 0.0}
        return f"(v({net}) + {parameter})"

    @property
    def _starting_volts(self) -> str:
        """On an integrator's capacitor."""
        mean = number(self.devices.opamp_offset_mean)
        return f"u0 - vos - ({mean})" if self.has_offset_source else "u0"

    @cached_property
    def neurons(self) -> Mapping[str, Circuit]:
        """By the kind of variable."""
        purpose = "A neuron whose output is its state."
        cells = {"linear": new_cell("linear_neuron", "input u", purpose, **INTEGRATOR)}
        purpose = "A neuron: an integrator, and a gain stage that the gain pin steers."
        for kind, function in _GAIN_STAGES.items():
            cell = new_cell(
                f"{kind}_neuron", "input u v gain", purpose, **INTEGRATOR, kin=1, kout=1
            )
            formula = "kout*" + function.replace("X", f"kin*v(gain)*v({self._stage_input(cell)})")
            formula = self._limited(formula) if kind == "exponential" else formula
            cell.behavioural("stage", "v", GROUND, v=formula)
            cells[kind] = cell
        for cell in cells.values():
            self._add_integrator(cell)
        return cells

    def _stage_input(self, neuron: Circuit) -> str:
        """The net that its gain stage sees: u, behind a source of `vstage` if there are offsets."""
        if not self.devices.sigmoid_offset:
            return "u"
        neuron.parameters = {**neuron.parameters, "vstage": 0.0}
        neuron.add("V", "stage", ("seen", "u"), "{vstage}")
        return "seen"

    def _add_integrator(self, neuron: Circuit) -> None:
        passed = {name: f"{{{name}}}" for name in INTEGRATOR}
        neuron.instance("integrator", self.integrator, "input", "u", **passed)

    @cached_property
    def amplifier(self) -> Circuit:
        cell = new_cell("amplifier", "input out", "Minus the current in, times the unit resistor.")
        cell.instance("opamp", self.opamp, self._plus_input(cell), "input", "out")
        cell.resistor("feedback", "out", "input", amplifier_ohms(self.devices))
        return cell

    @cached_property
    def inverter(self) -> Circuit:
        cell = new_cell("inverter", "input out", "Minus its input, for weights of the other sign.")
        cell.parameters, ohms = {**self.amplifier.parameters}, amplifier_ohms(self.devices)
        offset = {name: f"{{{name}}}" for name in cell.parameters}
        if is_drawn := bool(self.devices.resistor_mismatch):
            cell.parameters = {**cell.parameters, "k": 1.0}
        cell.resistor("input", "input", "sum", f"{{{number(ohms)}/k}}" if is_drawn else ohms)
        cell.instance("amplifier", self.amplifier, "sum", "out", **offset)
        return cell

    @cached_property
    def complement(self) -> Circuit:
        purpose = "The other output of a sigmoid stage, which is a differential pair."
        cell = new_cell("complement", "v out", purpose)
        cell.add("E", "mirror", ("out", GROUND, "v", GROUND), -1)
        return cell

    @cached_property
    def multiplier(self) -> Circuit:
        cell = new_cell("multiplier", "a b out", "A four-quadrant multiplier.", k=1)
        a, b = (self._offset_input(cell, net, f"vos{net}") for net in "ab")
        cell.behavioural("product", "out", GROUND, v=self._limited(f"k*{a}*{b}"))
        return cell

    @cached_property
    def shapers(self) -> Mapping[str, Circuit]:
        """By the name of the function."""
        cells = {}
        for name, function in SHAPERS.items():
            purpose = f"kout*{name}(kin*input)."
            cells[name] = new_cell(f"{name}_shaper", "input out", purpose, kin=1, kout=1)
            formula = "kout*" + function.replace(
                "X", f"(kin*{self._offset_input(cells[name], 'input')})"
            )
            cells[name].behavioural("shape", "out", GROUND, v=self._limited(formula))
        return cells

    def _limited(self, formula: str) -> str:
        return clipped(formula, self.devices.rail * self.headroom)

    @cached_property
    def hold(self) -> Circuit:
        cell = new_cell("hold", "input out clock", "Follows its input while the clock is low.")
        cell.instance("track", self.switch, "input", "tracked", GROUND, "clock", vt=-0.5)
        cell.resistor("inrush", "tracked", "store", _HOLD_OHMS)
        cell.capacitor("store", "store", GROUND, HOLD_FARADS)
        if self.devices.opamp_offset:
            cell.parameters = {"vos": 0.0}
            cell.add("V", "offset", ("plus", "store"), "{vos}")
        cell.instance("buffer", self.opamp, "plus" if cell.parameters else "store", "out", "out")
        return cell

    @cached_property
    def latch(self) -> Circuit:
        purpose = "The clock, if the input lay beyond the threshold when it rose."
        cell = new_cell("latch", "input out clock", purpose, threshold=0.5, side=1)
        cell.instance("hold", self.hold, "input", "held", "clock")
        cell.behavioural(
            "compare", "out", GROUND, v="side*(v(held) - threshold) > 0 ? v(clock) : 0"
        )
        return cell

    @cached_property
    def motion_sensor(self) -> Circuit:
        purpose = "Feeds the line while its input leads a lagging copy by more than the threshold."
        cell = new_cell("motion_sensor", "input line", purpose, c=1e-12, threshold=1e-4, u0=0)
        cell.resistor("lag", "input", "copy", SENSOR_OHMS)
        cell.capacitor("lag", "copy", GROUND, "{c}", ic="{u0}")
        moves = "abs(v(input) - v(copy)) > threshold"
        cell.behavioural("compare", GROUND, "line", i=f"{moves} ? {number(1 / SENSOR_OHMS)} : 0")
        return cell

    @cached_property
    def detector(self) -> Circuit:
        cell = new_cell("detector", "line out", "A wired NOR: high while no sensor feeds the line.")
        cell.resistor("line", "line", GROUND, SENSOR_OHMS)
        cell.behavioural("compare", "out", GROUND, v="v(line) < 0.5 ? 1 : 0")
        return cell

    # The cells that make an array's neurons programmable:

    @cached_property
    def link(self) -> Circuit:
        purpose = "A multiplying DAC: the current that r ohms would pass from weight*input."
        cell = new_cell("link", "input out weight", purpose, r=1)
        # Links take most of ngspice's time, and each further operation here adds much to it.
        cell.behavioural("product", GROUND, "out", i="v(weight)*v(input)", m="{1/r}")
        return cell

    @cached_property
    def gate(self) -> Circuit:
        cell = new_cell("gate", "input out control", "Its input while the control is high, else 0.")
        cell.instance("switch", self.switch, "input", "out", "control", GROUND)
        cell.resistor("rest", "out", GROUND, PULL_DOWN_OHMS)
        return cell

    @cached_property
    def enabler(self) -> Circuit:
        cell = new_cell("enabler", "clock out enable", "An AND gate, which can drive a clamp.")
        cell.instance("gate", self.gate, "clock", "gated", "enable")
        cell.add("E", "buffer", ("out", GROUND, "gated", GROUND), 1)
        return cell

    @cached_property
    def loader(self) -> Circuit:
        purpose = "While load is high, makes an integrator an inverter of the DAC's voltage."
        cell = new_cell("loader", "dac u input load", purpose, r=1)
        for side in ("dac", "u"):
            cell.instance(side, self.switch, side, f"from_{side}", "load", GROUND)
            cell.resistor(side, f"from_{side}", "input", "{r}")
        return cell


def new_opamp(purpose: str) -> Circuit:
    """An empty op-amp, whose output may start at v0."""
    return new_cell("opamp", "plus minus out", purpose, v0=0)


def new_switch() -> Circuit:
    return new_cell("switch", "a b high low", "Closed while v(high) - v(low) exceeds vt.", vt=0.5)


def clipped(formula: str, limit: float) -> str:
    return f"max(-{number(limit)}, min({number(limit)}, {formula}))"
