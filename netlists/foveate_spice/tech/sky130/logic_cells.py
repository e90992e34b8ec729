"""The digital leaf cells of a macro: gates and a bit of memory."""

from functools import cache

from foveate_spice.ir.circuit import Circuit, new_cell
from foveate_spice.ir.names import bus
from foveate_spice.tech.sky130.transistors import Size, add_transistor

_N, _P = Size("n", 0.42, 0.15), Size("p", 0.84, 0.15)
_STRONG_N = Size("n", 0.84, 0.15)
_KEEPER = Size("p", 0.42, 0.5)
"""Weak enough for one access transistor to overpower it at every corner."""


@cache
def inverter() -> Circuit:
    cell = new_cell("inverter", "a y vdd vss", "y = not a")
    add_transistor(cell, "down", "y a vss", _N)
    add_transistor(cell, "up", "y a vdd", _P)
    return cell


@cache
def driver(copies: int) -> Circuit:
    cell = new_cell(f"driver_x{copies}", "a y vdd vss", "y = not a, for a long line")
    add_transistor(cell, "down", "y a vss", _STRONG_N, copies)
    add_transistor(cell, "up", "y a vdd", _P, copies)
    return cell


@cache
def nand(width: int) -> Circuit:
    inputs = bus("a", width)
    cell = new_cell(f"nand{width}", f"{' '.join(inputs)} y vdd vss", "y = not all of a")
    chain = ["y", *bus("between", width - 1), "vss"]
    for k, gate in enumerate(inputs):
        add_transistor(cell, f"down{k}", f"{chain[k]} {gate} {chain[k + 1]}", _STRONG_N)
        add_transistor(cell, f"up{k}", f"y {gate} vdd", _P)
    return cell


@cache
def nor2() -> Circuit:
    cell = new_cell("nor2", "a b y vdd vss", "y = neither a nor b")
    add_transistor(cell, "down_a", "y a vss", _N)
    add_transistor(cell, "down_b", "y b vss", _N)
    add_transistor(cell, "up_a", "y a between", _P)
    add_transistor(cell, "up_b", "between b vdd", _P)
    return cell


@cache
def memory_bit() -> Circuit:
    purpose = "Six transistors of static memory, which take d while word is high"
    cell = new_cell("memory_bit", "word d d_n q q_n vdd vss", purpose)
    add_transistor(cell, "access", "d word q", _N)
    for side, other in (("q", "q_n"), ("q_n", "q")):
        add_transistor(cell, f"down_{side}", f"{side} {other} vss", _N)
        add_transistor(cell, f"up_{side}", f"{side} {other} vdd", _KEEPER)
    add_transistor(cell, "access_n", "q_n word d_n", _N)
    return cell
