"""The macro's circuit: control logic, and a neuron and its couplers for each cell."""

from collections.abc import Sequence
from functools import cached_property

from foveate_model.machines.macro import GAIN_BITS, NOISE_BITS, REFERENCE_CODE, Macro
from foveate_spice.ir.circuit import Circuit, Element, new_cell
from foveate_spice.ir.names import bus, indexed
from foveate_spice.tech.sky130 import analog_cells as analog
from foveate_spice.tech.sky130 import logic_cells as logic
from foveate_spice.tech.sky130.transistors import size_of

ANALOG_PINS = ("vdd", "vss", "iref")
_MOST_COPIES = 8
"""Of a unit in one leaf, which keeps each of them near a tap."""


def state_nets(cell: int) -> list[str]:
    """The cell's u is the first of these voltages less the second."""
    return [f"u{cell}_{side}" for side in "pn"]


def sum_nets(cell: int) -> list[str]:
    return [f"sum{cell}_{side}" for side in "pn"]


def comparator_nets(cell: int) -> list[str]:
    """The two that race when the cell is sensed. Each is active low."""
    return [f"neuron{cell}_{side}_n" for side in ("high", "low")]


def place(parent: Circuit, name: str, cell: Circuit, *nets: str) -> None:
    """Add an instance. Its ports after those given join the nets of their own names."""
    parent.instance(name, cell, *nets, *cell.ports[len(nets) :])


def add_sinks(parent: Circuit, name: str, bits: Sequence[str], tail: str) -> None:
    """A binary DAC that draws its current from `tail`."""
    for power, bit in enumerate(bits):
        for part, units in enumerate(shares(1 << power)):
            place(parent, indexed(name, power, part), analog.current_sink(units), bit, tail)


def add_gain_dac(parent: Circuit, bits_n: Sequence[str]) -> None:
    """A binary DAC, active low, that copies the reference into the gain line."""
    for part, units in enumerate(shares(REFERENCE_CODE)):
        place(parent, indexed("reference", part), analog.source_diode(units))
    for power, bit in enumerate(bits_n):
        for part, units in enumerate(shares(1 << power)):
            place(parent, indexed("gain_source", power, part), analog.current_source(units), bit)


def shares(units: int) -> list[int]:
    return [min(_MOST_COPIES, units - taken) for taken in range(0, units, _MOST_COPIES)]


def _complemented(lines: Sequence[str]) -> list[str]:
    return [net for line in lines for net in (line, f"{line}_n")]


def _decoding(lines: Sequence[str], address: int) -> list[str]:
    """The address lines, true or complemented, that are all high for this address."""
    return [line if address >> bit & 1 else f"{line}_n" for bit, line in enumerate(lines)]


class MacroNetlist:
    """The `top` circuit, and its `floorplan`: columns of its instances, each from the bottom up."""

    def __init__(self, macro: Macro) -> None:
        self.macro, machine = macro, macro.machine
        self._data = ["data_sign", *bus("data", macro.bias_bits - 1)]
        self._cell_lines = bus("cell_line", len(macro.wires("cell_address")))
        self._slot_lines = bus("slot_line", len(macro.wires("slot_address")))
        self._has_joins = any(coupler.join for coupler in machine.wiring())
        ports = [wire for pin in macro.pins for wire in macro.wires(pin.name)]
        self.top = Circuit(macro.name, [*ports, *ANALOG_PINS])
        place(self.top, "control", self._control)
        self.floorplan = [self.top.elements, *([] for _ in range(machine.shape[0]))]
        for cell in range(machine.cells):
            self.floorplan[1 + cell % machine.shape[0]] += self._add_cell(cell)

    @property
    def shielded_pairs(self) -> list[list[list[str]]]:
        """The differential pairs that a digital edge would upset, in groups from left to right.

        The sums keep the comparators, which swing from rail to rail, away from the held states.
        """
        cells = range(self.macro.machine.cells)
        return [[*map(nets_of, cells)] for nets_of in (comparator_nets, sum_nets, state_nets)]

    @property
    def transistors(self) -> int:
        return sum(size_of(transistor)[1] for transistor in self.top.leaves())

    def _add_cell(self, cell: int) -> list[Element]:
        macro, top, before = self.macro, self.top, len(self.top.body)
        selected, sums = f"cell{cell}_n", sum_nets(cell)
        place(
            top,
            f"neuron{cell}",
            self._neuron,
            *(*state_nets(cell), *sums, selected, f"slot{macro.bias_slot}_n"),
            *(macro.wires("dither")[cell], macro.wires("spin")[cell]),
            *_decoding(self._cell_lines, cell),
            *map(macro.wire, macro.machine.enables(cell)),
        )
        for link in (link for link in macro.machine.wiring() if link.cell == cell):
            join = [macro.wire(link.join)] if link.join else []
            nets = *state_nets(link.source), *sums, selected, f"slot{link.slot}_n", *join
            place(top, f"coupler{cell}_{link.slot}", self._coupler, *nets)
        return top.elements[before:]

    def _add_word(self, cell: Circuit, bits: int) -> list[str]:
        """Memory for `negative`, `positive`, and the bits of the magnitude, which it returns."""
        place(cell, "select", logic.nor2(), "cell_n", "slot_n", "word")
        magnitude = bus("q", bits - 1)
        stored = [("negative", "positive"), *((bit, f"{bit}_n") for bit in magnitude)]
        for line, nets in zip(self._data, stored, strict=False):
            place(cell, f"bit_{nets[0]}", logic.memory_bit(), "word", line, f"{line}_n", *nets)
        return magnitude

    @cached_property
    def _coupler(self) -> Circuit:
        bits = self.macro.weight_bits
        ports = ["in_p in_n sum_p sum_n cell_n slot_n", *["join"] * self._has_joins]
        ports += [*_complemented(self._data[:bits]), "bias vdd vss"]
        purpose = "A multiplying DAC and its weight: draws weight·tanh(input) from the sums"
        cell = new_cell("coupler", " ".join(ports), purpose)
        add_sinks(cell, "weight", self._add_word(cell, bits), "dac" if self._has_joins else "tail")
        if self._has_joins:
            place(cell, "seam", analog.series_switch(), "join", "dac", "tail")
        place(cell, "pairs", analog.multiplier())
        return cell

    @cached_property
    def _neuron(self) -> Circuit:
        address, noise = bus("address", len(self._cell_lines)), bus("noise_line", NOISE_BITS)
        enables = bus("enable", len(self.macro.machine.enables(0)))
        ports = ["u_p u_n sum_p sum_n cell_n slot_n dither spin", *address, *enables]
        ports += [*_complemented(self._data), *noise, "run_line sense_line load_line_n"]
        ports += ["load_p load_n bias vdd vss"]
        purpose = "A leaky integrator with its bias, dither, clamp and latch"
        cell = new_cell("neuron", " ".join(ports), purpose)
        place(cell, "decoder", logic.nand(len(address)), *address, "cell_n")
        place(cell, "running", logic.nand(1 + len(enables)), "run_line", *enables, "running_n")
        place(cell, "loading", logic.nor2(), "cell_n", "load_line_n", "loading")
        place(cell, "loading_n", logic.inverter(), "loading", "loading_n")
        place(cell, "dither_n", logic.inverter(), "dither", "dither_n")
        place(cell, "dither_p", logic.inverter(), "dither_n", "dither_p")
        place(cell, "output", logic.inverter(), "is_low", "spin")
        add_sinks(cell, "bias", self._add_word(cell, self.macro.bias_bits), "bias_tail")
        place(cell, "bias_sign", analog.steering(), "negative", "positive", "bias_tail")
        add_sinks(cell, "noise", noise, "noise_tail")
        place(cell, "noise_sign", analog.steering(), "dither_p", "dither_n", "noise_tail")
        for part, units in enumerate(shares(self.macro.machine.slots)):
            place(cell, indexed("diode", part), analog.sink_diode(units))
        for side in "pn":
            place(cell, f"capacitor_{side}", analog.capacitor(), f"u_{side}")
        # Without these inverters, the last result would load the comparator unevenly.
        for side, other in (("high", "low"), ("low", "high")):
            place(cell, f"latch_{side}", logic.nor2(), side, f"is_{side}", f"is_{other}")
            place(cell, f"buffer_{side}", logic.inverter(), f"{side}_n", side)
        # It samples the sums, so that its own charge comes from the loads and not from the state.
        place(cell, "comparator", analog.comparator(), "sense_line", "sum_p", "sum_n")
        place(cell, "loader", analog.clamp(), "loading_n", "load_p", "load_n", "u_p", "u_n")
        place(cell, "leak", analog.loads())
        place(cell, "clamp", analog.clamp(), "running_n", "sum_p", "sum_n", "u_p", "u_n")
        return cell

    @cached_property
    def _control(self) -> Circuit:
        macro, wires = self.macro, self.macro.wires
        inputs = ["cell_address", "all_cells", "slot_address", "all_slots", "sign", "magnitude"]
        inputs += ["write", "load", "gain", "noise", "run", "sense"]
        slots = [f"slot{slot}_n" for slot in range(macro.bias_slot + 1)]
        noise = bus("noise_line", NOISE_BITS)
        ports = [wire for name in inputs for wire in wires(name)]
        ports += [*_complemented([*self._data, *self._cell_lines]), *slots, *noise]
        ports += ["run_line sense_line load_line_n load_p load_n bias", *ANALOG_PINS]
        purpose = "Line drivers, the slots' decoder, and the DACs that set the gain and load states"
        cell = new_cell("control", " ".join(ports), purpose)

        # A data line must overpower the memory of a whole row or column at once. Until it has,
        # that memory drags its complement down, so neither line may be driven from the other.
        strong = logic.driver(-(-max(macro.machine.cells, len(slots)) // 4))
        for pin, line in zip([*wires("sign"), *wires("magnitude")], self._data, strict=True):
            place(cell, f"{line}_n", strong, pin, f"{line}_n")
            place(cell, f"{line}_input", logic.inverter(), pin, f"{line}_input_n")
            place(cell, line, strong, f"{line}_input_n", line)
        for name, lines in (("cell", self._cell_lines), ("slot", self._slot_lines)):
            place(cell, f"one_{name}", logic.inverter(), f"all_{name}s", f"one_{name}")
            for pin, line in zip(wires(f"{name}_address"), lines, strict=True):
                place(cell, f"{line}_n", logic.nand(2), pin, f"one_{name}", f"{line}_n")
                place(cell, line, logic.nand(2), f"{line}_n", f"one_{name}", line)
        buffered = {name: f"{name}_line" for name in ("write", "run", "sense")}
        for pin, line in (buffered | dict(zip(wires("noise"), noise, strict=True))).items():
            place(cell, f"{line}_n", logic.inverter(), pin, f"{line}_n")
            place(cell, line, strong, f"{line}_n", line)
        place(cell, "load_line_n", strong, "load", "load_line_n")
        for slot, selected in enumerate(slots):
            gates = ["write_line", *_decoding(self._slot_lines, slot)]
            place(cell, selected, logic.nand(len(gates)), *gates, selected)

        gain = bus("gain_n", GAIN_BITS)
        for pin, line in zip(wires("gain"), gain, strict=True):
            place(cell, line, logic.inverter(), pin, line)
        add_gain_dac(cell, gain)
        add_sinks(cell, "state", self._data[1:], "state_tail")
        # A current lowers a wire, so a positive state draws from the negative one.
        sign = "data_sign", "data_sign_n", "state_tail", "load_n", "load_p"
        place(cell, "state_sign", analog.steering(), *sign)
        place(cell, "state_loads", analog.loads(), "load_p", "load_n")
        return cell
