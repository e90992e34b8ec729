"""An array as one subcircuit, with no stimulus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from foveate_model.machines.array_port import converter_of
from foveate_spice.emit.pyspice import Netlist
from foveate_spice.generators.arrays import wiring
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.wiring import port
from foveate_spice.ir.names import comment
from foveate_spice.tech.cells import number

NAME = "foveate_array"
FILE, FLAT_FILE = "array.cir", "array_flat.cir"
_MOST_PORTS = 1000
_WORDS_PER_LINE = 4


def node(cell: int, name: str) -> str:
    """Inside the subcircuit: a cell's `u`, its `v`, or its integrator's `in`."""
    return f"cell{cell}_{name}"


def output(design: ArrayDesign, cell: int) -> str:
    return node(cell, "u" if design.build.line_phase else "v")


def start(cell: int) -> str:
    """The parameter that gives a cell's first voltage."""
    return f"u0_{cell}"


def is_too_wide(design: ArrayDesign) -> bool:
    """Whether it has more ports than ngspice allows, so that decks must take the `FLAT_FILE`."""
    return sum(map(len, design.ports.values())) > _MOST_PORTS


def continued(words: Sequence[str]) -> Iterator[str]:
    for first in range(0, len(words), _WORDS_PER_LINE):
        yield "+ " + " ".join(words[first : first + _WORDS_PER_LINE])


class ArrayNetlist:
    """`counts` says how many of each cell, and of plain resistors, the array holds."""

    def __init__(self, design: ArrayDesign) -> None:
        self._design, self.counts = design, Counter[str]()
        self._clocks: set[str] = set()
        self._blocks = [Netlist() for _ in range(design.build.cells)]
        for cell in range(design.build.cells):
            self._neuron(cell)
            self._converters(cell)
        weighed = zip(design.links, design.parts.links, strict=True)
        for cell, group in groupby(weighed, key=lambda pair: pair[0].cell):
            for link, weight in group:
                self._link(cell, link, weight)

    def files(self) -> dict[str, str]:
        design, build = self._design, self._design.build
        preamble = [
            comment(f"Foveate: the array of {build.machine}, with {design.cells} cells."),
            comment(f"One tau is {number(design.tau)} s, and one clock {number(design.clock)} s."),
            comment("A cell starts at the volts of its u0 parameter."),
            design.library.definitions(self.counts),
        ]
        header = [
            f".subckt {NAME}",
            *(line for group in design.ports.values() for line in continued(group)),
            *continued([f"{start(cell)}=0" for cell in range(build.cells)]),
        ]
        body = [f"\n* Cell {cell}\n{str(block).strip()}" for cell, block in enumerate(self._blocks)]
        files = {FILE: [*preamble, *header, *body, f".ends {NAME}"]}
        if is_too_wide(design):
            files[FLAT_FILE] = [*preamble, *body]
        return {name: "\n".join(lines) + "\n" for name, lines in files.items()}

    def _neuron(self, cell: int) -> None:
        design, chip = self._design, self._design.parts
        junction, inlet, u, v = (node(cell, x) for x in ("junction", "in", "u", "v"))
        values: dict[str, float | str] = {"c": chip.farads[cell], "u0": f"{{{start(cell)}}}"}
        if design.devices.opamp_offset:
            values["vos"] = chip.offsets[cell]
        if design.build.line_phase:
            self._place(cell, "neuron", "linear_neuron", [inlet, u], **values)
        else:
            values["kin"] = design.gain_scale * design.state_scale
            self._place(cell, "neuron", "spin_neuron", [inlet, u, v, wiring.GAIN], **values)

        clock = wiring.RUN
        for enable in wiring.enables(design.build, cell):
            source, clock = clock, f"{clock}_and_{enable.removeprefix('array_')}"
            if clock not in self._clocks:
                self._clocks.add(clock)
                self._place(cell, enable, "enabler", [source, clock, enable])
        self._place(cell, "clamp", "clamp", [junction, inlet, clock])

        for role, source, weights in (
            ("leak", u, chip.leaks),
            ("bias", wiring.bias_port(design.build, cell), chip.biases),
            ("noise", port(wiring.NOISE, cell), chip.noises),
        ):
            self.counts["resistor"] += 1
            ohms = number(design.ohms / weights[cell])
            self._blocks[cell].R(node(cell, role), source, junction, ohms)

    def _converters(self, cell: int) -> None:
        design, u = self._design, node(cell, "u")
        lane = converter_of(design.build, cell)
        pins = [port(wiring.DAC, lane), u, node(cell, "in"), port(wiring.LOAD, cell)]
        self._place(cell, "loader", "loader", pins, r=design.load_ohms)
        for name, source, line in (
            ("u", u, wiring.ADC_U),
            ("v", output(design, cell), wiring.ADC_V),
        ):
            pins = [source, port(line, lane), port(wiring.SELECT, cell), "0"]
            self._place(cell, f"read_{name}", "switch", pins)

    def _link(self, cell: int, link: wiring.Link, weight: float) -> None:
        heard = output(self._design, link.source)
        if link.join is not None:
            source, heard = heard, node(cell, f"heard{link.slot}")
            self._place(cell, f"seam{link.slot}", "gate", [source, heard, link.join])
        pins = [heard, node(cell, "junction"), link.weight]
        self._place(cell, f"link{link.slot}", "link", pins, r=self._design.ohms / weight)

    def _place(
        self, cell: int, name: str, kind: str, pins: list[str], **values: float | str
    ) -> None:
        self.counts[kind] += 1
        texts = {key: x if isinstance(x, str) else number(x) for key, x in values.items()}
        self._blocks[cell].X(node(cell, name), kind, *pins, **texts)
