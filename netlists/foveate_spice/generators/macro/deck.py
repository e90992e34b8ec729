"""A deck that drives a macro through its pins alone."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from foveate_model.machines.macro import CLOCK_SECONDS, Macro
from foveate_model.support.types import Floats, Ints
from foveate_spice.generators.macro.netlist import MacroNetlist, state_nets, sum_nets
from foveate_spice.ir.circuit import GROUND, Circuit, Element
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.flatten import flattened
from foveate_spice.ir.waveforms import Change, steps
from foveate_spice.simulator.raw import Waveforms
from foveate_spice.tech.sky130.flat_deck import Process, node, transistor_deck
from foveate_spice.tech.sky130.logic_cells import memory_bit
from foveate_spice.tech.sky130.transistors import SUPPLY

EDGE = 1e-9
_WIRE_FARADS = 2e-15
"""On every net of a schematic, which has no wires of its own."""
_LONGEST_STEP = 25e-9
_RUNNING_STEP, _DECIDING_STEP, _DECISION = 3e-9, 0.05e-9, 4e-9
"""With longer steps while a latch decides, the simulator's own errors can turn its sign."""
_RADIANS = 0.7
"""How much of a sine ngspice covers in one step, at these tolerances."""


def macro_deck(
    netlist: MacroNetlist,
    circuit: Circuit,
    process: Process,
    normals_of: Callable[[Element], Floats] | None,
    changes: Sequence[Change],
    start: Mapping[str, float] | None = None,
    clock_seconds: float = CLOCK_SECONDS,
) -> Deck:
    """The `circuit` is the netlist's own or its layout's. Only the pins' `changes` drive it.

    It runs until the last of those, from the nodes' volts at the `start`, or else from power-up.
    """
    macro, deck = netlist.macro, transistor_deck(circuit, process, normals_of)
    deck.add("I", "ref", ("iref", GROUND), macro.reference_amperes)
    edges = [(at * clock_seconds, at * clock_seconds + EDGE) for at, _ in changes[1:]]
    for pin in (pin for pin in macro.pins if not pin.from_array):
        for bit, wire in enumerate(macro.wires(pin.name)):
            levels = (SUPPLY * (pins[pin.name] >> bit & 1) for _, pins in changes)
            deck.source(node(wire), steps(levels, edges))
    _add_pacing(deck, changes, clock_seconds)
    deck.resume(_powered_up(netlist) if start is None else start)
    # With a looser trtol, or with no capacitance on a net, Newton's method can flip a bit of
    # memory within one step. The option bypass would save time, but makes a held cell drift.
    deck.options(method="gear", reltol="3e-2", abstol="1e-6", vntol="1e-2")
    if circuit is netlist.top:
        deck.options(trtol=0.5, cshunt=_WIRE_FARADS)
    else:
        deck.options(trtol=1)
    deck.separate_corners(EDGE * 1e-6)
    deck.transient(EDGE, changes[-1][0] * clock_seconds, _LONGEST_STEP, uic=True)
    deck.save([*observed_nodes(macro), "bias"])
    deck.card(".save", *(f"i(v{source})" for source in ("vdd", *input_nodes(macro))))
    return deck


def _add_pacing(deck: Deck, changes: Sequence[Change], clock_seconds: float) -> None:
    deck.comment("This wave shortens ngspice's steps in a run, and more while the latches decide.")
    corners = [(0.0, 0.0)]
    for (_, before), (clock, pins) in pairwise(changes):
        if pins["sense"] > before["sense"]:
            pulse = zip((0, EDGE, _DECISION, CLOCK_SECONDS), (0, 1, 1, 0), strict=True)
            corners += [(clock * clock_seconds + delay, level) for delay, level in pulse]
    deck.source("deciding", corners)
    paces = {"run": _RUNNING_STEP, "deciding": _DECIDING_STEP}
    waves = (f"v({net})*sin({_RADIANS / step:.3g}*time)" for net, step in paces.items())
    deck.behavioural("pace", "pace", GROUND, v="+".join(waves))
    deck.capacitor("pace", "pace", GROUND, 1e-12)


def input_nodes(macro: Macro) -> list[str]:
    return [
        node(wire) for pin in macro.pins if not pin.from_array for wire in macro.wires(pin.name)
    ]


def _spin_nodes(macro: Macro) -> list[str]:
    return [node(wire) for wire in macro.wires("spin")]


def observed_nodes(macro: Macro) -> list[str]:
    return [*_state_nodes(macro), *_spin_nodes(macro)]


def drops_of(macro: Macro, waveforms: Waveforms) -> Floats:
    """The volts below the supply, for each point, each cell, and each of its two wires."""
    return np.reshape(SUPPLY - waveforms.volts(_state_nodes(macro)), (len(waveforms.times), -1, 2))


def spins_of(macro: Macro, waveforms: Waveforms) -> Ints:
    """What the output pins show at the end, as ±1."""
    return np.where(waveforms.volts(_spin_nodes(macro))[-1] > SUPPLY / 2, 1, -1)


def _state_nodes(macro: Macro) -> list[str]:
    return [net for cell in range(macro.machine.cells) for net in state_nets(cell)]


def _powered_up(netlist: MacroNetlist) -> dict[str, float]:
    """Every bit of memory holds 1, so that a word that is never written shows."""
    high = ["vdd", "load_p", "load_n"]
    for cell in range(netlist.macro.machine.cells):
        latches = (f"neuron{cell}_{net}" for net in ("high_n", "low_n", "is_low"))
        high += [*state_nets(cell), *sum_nets(cell), *latches]
    stored = memory_bit().ports.index("q")
    for block in netlist.top.elements:
        leaves = flattened(block, lambda cell: cell is memory_bit())
        high += [leaf.nets[stored] for leaf in leaves if leaf.value is memory_bit()]
    return dict.fromkeys(high, SUPPLY)
