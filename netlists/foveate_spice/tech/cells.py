"""The subcircuits of a deck. A behavioural source is only ever one cell's transfer function."""

import math
from collections.abc import Iterable, Iterator

from foveate_model.devices.description import Devices
from foveate_model.devices.subcircuits import Subcircuit
from foveate_model.support.types import Floats
from foveate_spice.emit.pyspice import SubCircuit
from foveate_spice.ir.names import comment
from foveate_spice.tech.loading import amplifier_ohms, output_limit
from foveate_spice.tech.own_parts import enclosed, enclosure, outer_pins

# A voltage gain as large as this makes would drown ngspice's short steps in rounding.
_IDEAL_TRANSCONDUCTANCE = 1e5
_IDEAL_HEADROOM = 20
_IDEAL_SWITCH_OHMS = 1e-3
_OPEN_SWITCH_OHMS = 1e13
HOLD_FARADS = 1e-9
_HOLD_OHMS = 40.0
# Any value makes the same op-amp, but a smaller one spoils ngspice's pivots and doubles its time.
_TRANSCONDUCTANCE = 1e-3
_EDGE_FARADS = 1e-9
_LEAST_OUTPUT_OHMS = 1.0
_STARTING_SIEMENS = 1e-3
MACROMODEL_OPTIONS = "reltol=1e-4 abstol=1e-9 itl1=500 itl4=100"
"""Vendors' op-amps need more of Newton's iterations, and may not converge on a finer tolerance."""
INTEGRATOR = {"c": 1e-8, "u0": 0.0, "vos": 0.0}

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


def number(value: float) -> str:
    """Plain digits: SPICE reads unit suffixes in its own way."""
    return f"{value:.12g}"


class Library:
    """The cells for one choice of parts. Pins are inputs first, then the output, then controls."""

    clock_levels = (0.0, 1.0)
    is_behavioural = True
    delay = 0.0
    """The seconds that a gain stage takes."""

    def __init__(self, name: str, devices: Devices) -> None:
        self.name, self.devices = name, devices
        self._is_ideal = name == "ideal"

    def definitions(self, used: Iterable[str]) -> str:
        """The text of these cells and of the cells inside them."""
        cells, needed = self._cells(), set(used)
        for cell in reversed(cells):
            if cell.name in needed:
                needed |= {part.subcircuit_name for part in cell.elements if part.PREFIX == "X"}
        own = [x for x in (self.devices.opamp, self.devices.switch) if x and x.part in needed]
        return "\n".join([*map(enclosed, own), *(str(x) for x in cells if x.name in needed)])

    @property
    def needs_operating_point(self) -> bool:
        """Whether its op-amps have inner nodes that no starting voltage is known for."""
        return not self.is_behavioural or self.devices.opamp is not None

    def supplies(self) -> Iterator[str]:
        """Behavioural cells need none."""
        return iter(())

    def gain_unit(self, gains: Floats, scale: float) -> float:
        """The gain of a stage with a `kin` of 1, in a run with these gains and this gain line."""
        return scale

    def gain_line(self, gains: Floats, scale: float) -> Floats:
        """The volts that set each gain."""
        return gains / scale

    def _cells(self) -> list[SubCircuit]:
        """Each comes after those that it is made of."""
        return [
            self._opamp(),
            self._switch(),
            self._injector(),
            self._clamp(),
            self._integrator(),
            *map(self._neuron, ("linear", *_GAIN_STAGES)),
            self._amplifier(),
            self._inverter(),
            self._complement(),
            self._multiplier(),
            *map(self._shaper, SHAPERS),
            self._hold(),
            self._latch(),
        ]

    def _limited(self, formula: str) -> str:
        # Even ideal cells need some bound, or ngspice's first guesses at their outputs overflow.
        rail = number(self.devices.rail * (_IDEAL_HEADROOM if self._is_ideal else 1))
        return f"max(-{rail}, min({rail}, {formula}))"

    def _opamp(self) -> SubCircuit:
        if self._is_ideal:
            cell = new_cell(
                "An ideal op-amp: it gives whatever current levels its inputs.",
                "opamp",
                "plus minus out",
                v0=0,
            )
            cell.VCCS("gain", 0, "out", "plus", "minus", number(_IDEAL_TRANSCONDUCTANCE))
            return cell
        devices = self.devices
        if devices.opamp is not None:
            cell = new_cell("Your op-amp, on its supplies.", "opamp", "plus minus out", v0=0)
            return self._around(devices.opamp, cell)
        cell = new_cell("An op-amp with one pole, starting at v0.", "opamp", "plus minus out", v0=0)
        farads = _TRANSCONDUCTANCE / (2 * math.pi * devices.opamp_bandwidth)
        if devices.opamp_slew is None:
            cell.VCCS("input", 0, "pole", "plus", "minus", number(_TRANSCONDUCTANCE))
        else:
            most, current = (
                number(devices.opamp_slew * farads),
                f"{_TRANSCONDUCTANCE}*v(plus, minus)",
            )
            cell.B("input", 0, "pole", i=f"max(-{most}, min({most}, {current}))")
        cell.R("gain", "pole", 0, number(devices.opamp_gain / _TRANSCONDUCTANCE))
        cell.C("pole", "pole", 0, number(farads), raw_spice="ic={v0}")
        # Limiting the pole and not the output lets it leave a rail at once.
        swing = number(output_limit(devices))
        cell.B("rails", "pole", 0, i=f"v(pole) - max(-{swing}, min({swing}, v(pole)))")
        ohms, amperes = devices.opamp_output_resistance, devices.opamp_output_current
        if ohms or amperes:
            drive = f"v(pole, out)/{number(max(ohms, _LEAST_OUTPUT_OHMS))}"
            most = number(amperes or 0)
            cell.B("output", 0, "out", i=f"{most}*tanh({drive}/{most})" if amperes else drive)
        else:
            cell.VCVS("output", "out", 0, "pole", 0, 1)
        if devices.opamp_bias_current:
            cell.I("bias", "minus", 0, number(devices.opamp_bias_current))
        return cell

    def _switch(self) -> SubCircuit:
        cell = new_cell(
            "Closed while v(high) - v(low) exceeds vt.", "switch", "a b high low", vt=0.5
        )
        if (own := self.devices.switch) is not None:
            for pin, sign in (("control", 1), ("control_bar", -1)):
                if pin in own.pins:
                    swing = number(2 * sign * self.devices.rail)
                    cell.B(pin, pin, 0, v=f"{swing}*(v(high, low) - vt)")
            return self._around(own, cell)
        closed = _IDEAL_SWITCH_OHMS if self._is_ideal else self.devices.switch_resistance
        cell.S("contact", "a", "b", "high", "low", model="contact")
        cell.model("contact", "sw", vt="{vt}", ron=number(closed), roff=number(_OPEN_SWITCH_OHMS))
        return cell

    def _around(self, own: Subcircuit, cell: SubCircuit) -> SubCircuit:
        """Put the user's part into the cell that it stands for."""
        for pin, sign in (("vdd", 1), ("vss", -1)):
            if pin in own.pins:
                cell.V(pin, pin, 0, number(sign * self.devices.rail))
        cell.X("own", enclosure(own), *outer_pins(own))
        return cell

    def _injector(self) -> SubCircuit:
        cell = new_cell(
            "The charge that a switch leaves as its clock falls.", "injector", "out clock"
        )
        cell.C("edge", "clock", "edge", number(_EDGE_FARADS))
        cell.R("edge", "edge", 0, 1)
        share = number(self.devices.charge_injection / _EDGE_FARADS)
        cell.B("charge", 0, "out", i=f"{share}*max(-v(edge), 0)")
        return cell

    def _clamp(self) -> SubCircuit:
        purpose = "Passes a phase's currents while its clock is high, and else grounds them."
        cell = new_cell(purpose, "clamp", "input out clock")
        if self.devices.opamp is None or self.devices.switch is not None:
            cell.X("series", "switch", "input", "out", "clock", 0)
            cell.X("shunt", "switch", "input", 0, 0, "clock", vt=-0.5)
        else:
            # ngspice chases a jump in current with steps so short that rounding ruins a macromodel.
            # So this hands the current over during the clock's edge, and never grounds the output.
            cell.R("closed", "input", "closed", number(self.devices.switch_resistance))
            cell.V("meter", "closed", "metered", 0)
            cell.B("level", "metered", 0, v="v(clock)*v(out)")
            cell.B("current", 0, "out", i="v(clock)*i(Vmeter)")
        # The user's own parts bring their own flaws, which the devices' figures only describe.
        if self.devices.charge_injection and self.devices.switch is None:
            cell.X("injector", "injector", "out", "clock")
        return cell

    def _integrator(self) -> SubCircuit:
        devices = self.devices
        cell = new_cell("c*du/dt is minus the current in.", "integrator", "input u", **INTEGRATOR)
        plus, start, mean = "0", "u0", number(devices.opamp_offset_mean)
        adds_mean = self.is_behavioural and devices.opamp is None
        if devices.opamp_offset or (devices.opamp_offset_mean and adds_mean):
            plus, start = "plus", f"u0 - vos - ({mean})"
            cell.V("offset", plus, 0, f"{{vos + ({mean})}}" if adds_mean else "{vos}")
        cell.X("opamp", "opamp", plus, "input", "u", v0="{u0}")
        cell.C("state", "u", "input", "{c}", raw_spice=f"ic={{{start}}}")
        if devices.opamp is not None:
            # At the operating point the capacitor is open, so this closes the loop in its place.
            pull = f"{_STARTING_SIEMENS}*(v(u, input) - ({start}))"
            cell.B("start", "u", "input", i=f"time > 0 ? 0 : {pull}")
        if devices.leakage and self.is_behavioural and devices.switch is None:
            cell.I("leakage", 0, "input", number(devices.leakage))
        return cell

    def _neuron(self, kind: str) -> SubCircuit:
        name = f"{kind}_neuron"
        if kind == "linear":
            cell = new_cell("A neuron whose output is its state.", name, "input u", **INTEGRATOR)
        else:
            purpose = "A neuron: an integrator, and a gain stage that the gain pin steers."
            cell = new_cell(purpose, name, "input u v gain", **INTEGRATOR, kin=1, kout=1)
            formula = "kout*" + _GAIN_STAGES[kind].replace("X", "kin*v(gain)*v(u)")
            cell.B("stage", "v", 0, v=self._limited(formula) if kind == "exponential" else formula)
        self._integrate(cell)
        return cell

    def _integrate(self, neuron: SubCircuit) -> None:
        neuron.X("integrator", "integrator", "input", "u", **{x: f"{{{x}}}" for x in INTEGRATOR})

    def _amplifier(self) -> SubCircuit:
        cell = new_cell("Minus the current in, times the unit resistor.", "amplifier", "input out")
        cell.X("opamp", "opamp", 0, "input", "out")
        cell.R("feedback", "out", "input", number(amplifier_ohms(self.devices)))
        return cell

    def _inverter(self) -> SubCircuit:
        cell = new_cell(
            "Minus its input, for the weights of the other sign.", "inverter", "input out"
        )
        cell.R("input", "input", "sum", number(amplifier_ohms(self.devices)))
        cell.X("amplifier", "amplifier", "sum", "out")
        return cell

    def _complement(self) -> SubCircuit:
        purpose = "The other output of a sigmoid stage, which is a differential pair."
        cell = new_cell(purpose, "complement", "v out")
        cell.VCVS("mirror", "out", 0, "v", 0, -1)
        return cell

    def _multiplier(self) -> SubCircuit:
        cell = new_cell("A four-quadrant multiplier.", "multiplier", "a b out", k=1)
        cell.B("product", "out", 0, v=self._limited("k*v(a)*v(b)"))
        return cell

    def _shaper(self, function: str) -> SubCircuit:
        cell = new_cell(
            f"kout*{function}(kin*input).", f"{function}_shaper", "input out", kin=1, kout=1
        )
        formula = "kout*" + SHAPERS[function].replace("X", "(kin*v(input))")
        cell.B("shape", "out", 0, v=self._limited(formula))
        return cell

    def _hold(self) -> SubCircuit:
        cell = new_cell("Follows its input while the clock is low.", "hold", "input out clock")
        cell.X("track", "switch", "input", "tracked", 0, "clock", vt=-0.5)
        cell.R("inrush", "tracked", "store", number(_HOLD_OHMS))
        cell.C("store", "store", 0, number(HOLD_FARADS))
        cell.X("buffer", "opamp", "store", "out", "out")
        return cell

    def _latch(self) -> SubCircuit:
        purpose = "The clock, if the input lay beyond the threshold when it rose."
        cell = new_cell(purpose, "latch", "input out clock", threshold=0.5, side=1)
        cell.X("hold", "hold", "input", "held", "clock")
        cell.B("compare", "out", 0, v="side*(v(held) - threshold) > 0 ? v(clock) : 0")
        return cell


def new_cell(purpose: str, name: str, pins: str, **defaults: float) -> SubCircuit:
    cell = SubCircuit(name, *pins.split(), **defaults)
    cell.raw_spice = comment(purpose)
    return cell
