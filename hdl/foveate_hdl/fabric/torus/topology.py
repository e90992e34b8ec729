"""A torus's tables and registers, which hold a mesh with each neuron's weights in its record."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
from amaranth import signed

from foveate_hdl.fabric.registers import Register, one_to
from foveate_hdl.fabric.streams import RowFormat, keeps_copies
from foveate_hdl.fabric.tables import Entries, consecutive, neuron_columns, paired
from foveate_hdl.fabric.topology import Topology
from foveate_hdl.fabric.torus.array import DigitalTorus
from foveate_hdl.fabric.torus.focus import TorusFocus
from foveate_hdl.fabric.torus.lines import LINES
from foveate_hdl.fabric.torus.target import MOST_JUMP
from foveate_hdl.lib.ram import Columns, MemoryTable
from foveate_model.machines.mapping import MachineMapping
from foveate_model.machines.words import codes
from foveate_model.network.mesh import DIRECTIONS
from foveate_model.support.types import Floats, Ints


class TorusTopology(Topology):
    focus, digital_array = TorusFocus, DigitalTorus
    windows: ClassVar[Mapping[str, str]] = {
        "neuron_across": "the weights of its west and east neighbours",
        "neuron_down": "the weights of its north and south neighbours",
        "neuron_datum": "a pixel's grey level",
        **{f"neuron_{x}": f"the {x.removeprefix('line_')} line of a pixel" for x in LINES},
        "share_weight": "entry n: λ / (1 + λn/64)",
    }

    def tables(self) -> list[MemoryTable]:
        """Unless banks hold them, a record has its bid, and whether v `moved` in its last visit."""
        build, numbers = self.build, self.build.numbers
        weight = signed(numbers.weight.bits)
        columns: Columns = {
            "across": {"west": weight, "east": weight},
            "down": {"north": weight, "south": weight},
            **neuron_columns(build, None if self._is_banked else "moved"),
            **({} if self._is_banked else {"bid": {"bid": numbers.bid.bits - 1}}),
        }
        shares = []
        if build.line_phase:
            columns |= {"datum": {"datum": signed(numbers.state.bits)}}
            columns |= {line: {line: numbers.line.bits - 1} for line in LINES}
            share = {"weight": {"share": numbers.share.bits - 1}}
            shares.append(MemoryTable("share", len(self._intact_lines), share))
        return [MemoryTable("neuron", build.machine.neurons, columns), *shares]

    @property
    def rows(self) -> RowFormat:
        links = len(DIRECTIONS)
        return RowFormat(
            build=self.build,
            neurons=self.tables()[0],
            label_bits=sum(axis.neuron_bits for axis in self.build.machine.axes),
            most_links=links,
            lanes=links if self._is_banked else 1,
            spacing=1 if self._is_banked else 1 + links,
        )

    @property
    def _is_banked(self) -> bool:
        """A line phase works on one link a clock."""
        return keeps_copies(self.build) and not self.build.line_phase

    def registers(self) -> list[Register]:
        across, down = self.build.machine.axes
        jump = "jump if a block bids over so many times the best roll"
        registers = [
            Register("width", 7, "the mesh's width", one_to(across.neurons)),
            Register("height", 8, "the mesh's height", one_to(down.neurons)),
            Register("periodic", 9, "bit 0: x wraps round; bit 1: y does", range(4)),
            Register("jump", 10, jump, one_to(MOST_JUMP)),
        ]
        if self.build.line_phase:
            words = range(self.build.numbers.state.greatest_code + 1)
            registers.append(Register("line_cost", 11, "μ, as a state", words))
            registers.append(Register("sharpness", 12, "√(λ/μ), as a level", words))
        return registers

    def macros(self) -> list[tuple[str, str, str]]:
        return [("NEURON(x, y)", f"((y) * {self._row_stride}u + (x))", "a neuron's entry")]

    def addresses(self, mapping: MachineMapping) -> Ints:
        neurons, width = np.arange(mapping.size), mapping.machine.axes[0].neurons
        return neurons // width * self._row_stride + neurons % width

    def cells(self, mapping: MachineMapping) -> Ints:
        across, down = mapping.machine.axes
        cells: Ints = np.arange(down.span)[:, None] * across.cells + np.arange(across.span)
        return cells.ravel()

    def settings(self, mapping: MachineMapping, jump: int) -> dict[str, int]:
        across, down = mapping.machine.axes
        periodic = across.periodic + 2 * down.periodic
        settings = {"width": across.neurons, "height": down.neurons, "periodic": periodic}
        if mapping.line_process:
            _, line_cost, sharpness = mapping.line_constants
            settings["line_cost"] = codes(line_cost, self.build.numbers.state).item()
            settings["sharpness"] = codes(sharpness, self.build.numbers.level).item()
        return settings | {"jump": jump}

    def contents(self, mapping: MachineMapping) -> dict[str, Entries]:
        if mapping.line_process:
            return self._line_process(mapping)
        addresses, (exists, entries) = self.addresses(mapping), mapping.links_by_direction()
        weights = np.zeros(exists.shape, dtype=np.int64)
        weights[exists] = codes(mapping.couplings.data[entries], self.build.numbers.weight)
        west, east, north, south = weights.T
        return {
            "neuron_across": (addresses, paired(west, east)),
            "neuron_down": (addresses, paired(north, south)),
        }

    def lines(self, mapping: MachineMapping, read: Callable[[str], Ints]) -> Floats | None:
        if not mapping.line_process:
            return None
        exists, entries = mapping.links_by_direction()
        lines = np.empty(len(entries))
        lines[entries] = np.transpose([read(f"neuron_{line}") for line in LINES])[exists]
        return lines / self.build.numbers.line.scale

    def _line_process(self, mapping: MachineMapping) -> dict[str, Entries]:
        """The fabric works out the weights and biases itself, from lines that all start broken."""
        numbers, addresses = self.build.numbers, self.addresses(mapping)
        broken = addresses, codes(np.ones(mapping.size), numbers.line)
        stiffness = mapping.line_constants[0]
        shares = stiffness / (1 + stiffness * self._intact_lines)
        return {
            "neuron_datum": (addresses, codes(-mapping.biases, numbers.state)),
            **{f"neuron_{line}": broken for line in LINES},
            "share_weight": consecutive(codes(shares, numbers.share)),
        }

    @property
    def _intact_lines(self) -> Floats:
        """Every value that the sum of 1 − line over a pixel's links can take."""
        scale = self.build.numbers.line.scale
        return np.arange(len(LINES) * scale + 1) / scale

    @property
    def _row_stride(self) -> int:
        """A row in memory is as wide as the widest mesh."""
        return self.build.machine.axes[0].neurons
