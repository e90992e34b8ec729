"""An array as one subcircuit, with no stimulus."""

from collections import Counter
from itertools import chain

from foveate_model.machines.array_port import converter_of
from foveate_spice.emit.spice import netlist_text
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.ir.circuit import GROUND, Circuit, Comment, Value
from foveate_spice.ir.names import bus, indexed, number

NAME = "foveate_array"
FILE, FLAT_FILE = "array.cir", "array_flat.cir"
START = "u0"
"""With a cell's index, the parameter that gives its first voltage."""
_MOST_PORTS = 1000


def node(cell: int, name: str) -> str:
    """Inside the subcircuit: a cell's `u`, its `v`, or its integrator's `in`."""
    return f"cell{cell}_{name}"


def output(design: ArrayDesign, cell: int) -> str:
    return node(cell, "u" if design.build.line_phase else "v")


def is_too_wide(design: ArrayDesign) -> bool:
    """Whether it has more ports than ngspice allows, so that decks must take the `FLAT_FILE`."""
    return sum(map(len, design.ports.values())) > _MOST_PORTS


class ArrayNetlist:
    """An array's `circuit`, and the files that hold it."""

    def __init__(self, design: ArrayDesign) -> None:
        self._design, self._cells, build = design, design.technology, design.build
        self._clocks: set[str] = set()
        notes = (
            f"Foveate: the array of {build.machine}, with {self._cells.name} cells.",
            f"One tau is {number(design.tau)} s, and one clock {number(design.clock)} s.",
            "A cell starts at the volts of its u0 parameter.",
        )
        self.circuit = Circuit(
            NAME,
            ports=list(chain(*design.ports.values())),
            parameters=dict.fromkeys(bus(START, build.cells), 0),
            header=[*map(Comment, notes), *self._cells.preamble],
        )
        links: list[list[tuple[wiring.Link, float]]] = [[] for _ in range(build.cells)]
        for link, weight in zip(design.links, design.unit_chip.links, strict=True):
            links[link.cell].append((link, weight))
        for cell, own in enumerate(links):
            self.circuit.comment(f"Cell {cell}")
            self._add_neuron(cell)
            self._add_converter_switches(cell)
            for link, weight in own:
                self._add_link(link, weight)

    @property
    def counts(self) -> Counter[str]:
        """Of each cell, and of plain resistors."""
        return Counter("resistor" if x.kind == "R" else x.kind for x in self.circuit.elements)

    def files(self) -> dict[str, str]:
        files = {FILE: netlist_text(self.circuit, as_subcircuit=True)}
        if is_too_wide(self._design):
            files[FLAT_FILE] = netlist_text(self.circuit)
        return files

    def _add_neuron(self, cell: int) -> None:
        design, chip, neurons = self._design, self._design.unit_chip, self._cells.neurons
        junction, inlet, u, v = (node(cell, x) for x in ("junction", "in", "u", "v"))
        values: dict[str, Value] = {"c": chip.farads[cell], "u0": f"{{{indexed(START, cell)}}}"}
        if design.devices.opamp_offset:
            values["vos"] = chip.offsets[cell]
        if design.build.line_phase:
            self._place(cell, "neuron", neurons["linear"], inlet, u, **values)
        else:
            values["kin"] = design.gain_scale * design.state_scale
            if design.devices.sigmoid_offset:
                values["vstage"] = chip.sigmoid_offsets[cell]
            self._place(cell, "neuron", neurons["spin"], inlet, u, v, wiring.GAIN, **values)

        clock = wiring.RUN
        for enable in wiring.enables(design.build, cell):
            source, clock = clock, f"{clock}_and_{enable.removeprefix('array_')}"
            if clock not in self._clocks:
                self._clocks.add(clock)
                self._place(cell, enable, self._cells.enabler, source, clock, enable)
        self._place(cell, "clamp", self._cells.clamp, junction, inlet, clock)

        for role, source, weights in (
            ("leak", u, chip.leaks),
            ("bias", wiring.bias_port(design.build, cell), chip.biases),
            ("noise", indexed(wiring.NOISE, cell), chip.noises),
        ):
            self.circuit.resistor(node(cell, role), source, junction, design.ohms / weights[cell])

    def _add_converter_switches(self, cell: int) -> None:
        design, u, v = self._design, node(cell, "u"), output(self._design, cell)
        lane = converter_of(design.build, cell)
        nets = indexed(wiring.DAC, lane), u, node(cell, "in"), indexed(wiring.LOAD, cell)
        self._place(cell, "loader", self._cells.loader, *nets, r=design.load_ohms)
        for name, source, line in (("read_u", u, wiring.ADC_U), ("read_v", v, wiring.ADC_V)):
            nets = source, indexed(line, lane), indexed(wiring.SELECT, cell), GROUND
            self._place(cell, name, self._cells.switch, *nets)

    def _add_link(self, link: wiring.Link, weight: float) -> None:
        cell, signal = link.cell, output(self._design, link.source)
        if link.join is not None:
            source, signal = signal, node(cell, f"heard{link.slot}")
            self._place(cell, f"seam{link.slot}", self._cells.gate, source, signal, link.join)
        nets = signal, node(cell, "junction"), link.weight
        self._place(cell, f"link{link.slot}", self._cells.link, *nets, r=self._design.ohms / weight)

    def _place(self, cell: int, name: str, part: Circuit, *nets: str, **values: Value) -> None:
        self.circuit.instance(node(cell, name), part, *nets, **values)
