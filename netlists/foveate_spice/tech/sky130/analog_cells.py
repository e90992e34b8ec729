"""The analog leaf cells of a macro. Signals are differential currents and voltages below vdd."""

from functools import cache

from foveate_spice.ir.circuit import Circuit, new_cell
from foveate_spice.tech.sky130.transistors import Size, add_transistor

SINK = Size("n", 0.42, 4)
"""The unit of current. It is long, so that it stays out of weak inversion and matches."""
_SOURCE = Size("p", 1, 1)
PAIR = Size("n", 3, 0.6)
"""In weak inversion, where a differential pair's law is tanh."""
LOAD = Size("p", 1, 2)
_CAPACITOR = Size("n", 3.5, 4)
_SWITCH_N, _SWITCH_P = Size("n", 0.42, 0.15), Size("p", 1.68, 0.15)
SENSE_INPUT = Size("n", 4, 0.5)
"""Large, so that its capacitance outweighs the wires', which are not symmetric."""
_SENSE_TAIL = Size("n", 0.42, 3)
"""Weak, since uneven capacitance matters less the more slowly a latch decides."""
_LATCH_P, _SAMPLER = Size("p", 0.84, 0.5), Size("p", 0.42, 0.15)


@cache
def current_sink(units: int) -> Circuit:
    purpose = "While on is high, draws so many unit currents from tail"
    cell = new_cell(f"sink_x{units}", "on tail bias vss", purpose)
    add_transistor(cell, "switch", "tail on drain", _SWITCH_N)
    add_transistor(cell, "units", "drain bias vss", SINK, units)
    return cell


@cache
def sink_diode(units: int) -> Circuit:
    cell = new_cell(f"sink_diode_x{units}", "bias vss", "Turns a current into the sinks' bias")
    add_transistor(cell, "units", "bias bias vss", SINK, units)
    return cell


@cache
def current_source(units: int) -> Circuit:
    purpose = "While on_n is low, copies so many units of the reference into bias"
    cell = new_cell(f"source_x{units}", "on_n bias iref vdd", purpose)
    add_transistor(cell, "switch", "bias on_n drain", _SWITCH_P)
    add_transistor(cell, "units", "drain iref vdd", _SOURCE, units)
    return cell


@cache
def source_diode(units: int) -> Circuit:
    cell = new_cell(f"source_diode_x{units}", "iref vdd", "Takes the reference current")
    add_transistor(cell, "units", "iref iref vdd", _SOURCE, units)
    return cell


@cache
def series_switch() -> Circuit:
    cell = new_cell("series_switch", "on a b vss", "Joins a and b while on is high")
    add_transistor(cell, "switch", "a on b", _SWITCH_N)
    return cell


@cache
def steering() -> Circuit:
    purpose = "Draws tail's current from sum_p, or from sum_n if negative is high"
    cell = new_cell("steering", "negative positive tail sum_p sum_n vss", purpose)
    add_transistor(cell, "positive", "sum_p positive tail", _SWITCH_N)
    add_transistor(cell, "negative", "tail negative sum_n", _SWITCH_N)
    return cell


@cache
def multiplier() -> Circuit:
    purpose = "Splits tail's current between the sums as tanh of the input, with either sign"
    cell = new_cell("pairs", "negative positive tail in_p in_n sum_p sum_n vss", purpose)
    for sign, (same, other) in (("positive", "pn"), ("negative", "np")):
        add_transistor(cell, f"{sign}_switch", f"{sign}_tail {sign} tail", _SWITCH_N)
        add_transistor(cell, f"{sign}_p", f"sum_{same} in_p {sign}_tail", PAIR)
        add_transistor(cell, f"{sign}_n", f"sum_{other} in_n {sign}_tail", PAIR)
    return cell


@cache
def loads() -> Circuit:
    cell = new_cell("loads", "sum_p sum_n vdd vss", "Two transistors in triode: the leak")
    for side in "pn":
        add_transistor(cell, side, f"sum_{side} vss vdd", LOAD)
    return cell


@cache
def capacitor() -> Circuit:
    cell = new_cell("capacitor", "top vss", "A gate in inversion, of about 220 fF")
    add_transistor(cell, "gate", "vss top vss", _CAPACITOR, copies=2)
    return cell


@cache
def clamp() -> Circuit:
    cell = new_cell(
        "clamp", "on_n a_p a_n b_p b_n vdd", "Joins two pairs of wires while on_n is low"
    )
    for side in "pn":
        add_transistor(cell, side, f"a_{side} on_n b_{side}", _SWITCH_P)
    return cell


@cache
def comparator() -> Circuit:
    """A memory's sense amplifier. A StrongARM latch has no gain with inputs so near the supply."""
    # The ports' order is that of their tracks, so vss shields the pair from sense.
    inputs = new_cell("comparator_inputs", "sense vss high_n low_n", "The pair that decides")
    latch = new_cell("comparator_latch", "sense in_p in_n high_n low_n vdd", "Samplers and keepers")
    add_transistor(inputs, "tail", "tail sense vss", _SENSE_TAIL)
    for side, own, other in (("p", "low_n", "high_n"), ("n", "high_n", "low_n")):
        add_transistor(inputs, side, f"{other} {own} tail", SENSE_INPUT)
        add_transistor(latch, f"sampler_{side}", f"{own} sense in_{side}", _SAMPLER)
        add_transistor(latch, f"up_{side}", f"{other} {own} vdd", _LATCH_P)
    purpose = "When sense rises, high_n falls if in_p is above in_n, and otherwise low_n falls"
    cell = new_cell("comparator", "sense in_p in_n high_n low_n vdd vss", purpose)
    for name, part in (("latch", latch), ("inputs", inputs)):
        cell.instance(name, part, *part.ports)
    return cell
