"""The cells that make a neuron programmable."""

from foveate_spice.emit.pyspice import SubCircuit
from foveate_spice.tech.cells import Library, new_cell, number

# Far above a closed switch, and far below an open one.
PULL_DOWN_OHMS = 1e8


class ArrayLibrary(Library):
    def _cells(self) -> list[SubCircuit]:
        return [*super()._cells(), self._link(), self._gate(), self._enabler(), self._loader()]

    def _link(self) -> SubCircuit:
        purpose = "A multiplying DAC: the current that r ohms would pass from weight*input."
        cell = new_cell(purpose, "link", "input out weight", r=1)
        # Links take most of ngspice's time, and each further operation here adds much to it.
        cell.B("product", 0, "out", i="v(weight)*v(input)", raw_spice="m={1/r}")
        return cell

    def _gate(self) -> SubCircuit:
        cell = new_cell("Its input while the control is high, else 0.", "gate", "input out control")
        cell.X("switch", "switch", "input", "out", "control", 0)
        cell.R("rest", "out", 0, number(PULL_DOWN_OHMS))
        return cell

    def _enabler(self) -> SubCircuit:
        cell = new_cell("An AND gate, which can drive a clamp.", "enabler", "clock out enable")
        cell.X("gate", "gate", "clock", "gated", "enable")
        cell.VCVS("buffer", "out", 0, "gated", 0, 1)
        return cell

    def _loader(self) -> SubCircuit:
        purpose = "While load is high, makes an integrator an inverter of the DAC's voltage."
        cell = new_cell(purpose, "loader", "dac u input load", r=1)
        for side in ("dac", "u"):
            cell.X(side, "switch", side, f"from_{side}", "load", 0)
            cell.R(side, f"from_{side}", "input", "{r}")
        return cell
