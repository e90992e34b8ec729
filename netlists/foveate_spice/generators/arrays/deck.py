"""The deck of one visit: the array's subcircuit, and a source on each of its inputs."""

import math
from collections.abc import Sequence
from itertools import chain

from foveate_model.support.types import Floats
from foveate_spice.generators.arrays import netlist, wiring
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.stimulus import PortStimulus
from foveate_spice.ir.circuit import GROUND
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.names import bus, number
from foveate_spice.ir.waveforms import steps
from foveate_spice.tech.cells import PULL_DOWN_OHMS

_INSTANCE = "array"
_BRIEF = 1e-2
# In τ. ngspice's shortest step is a fixed share of this, so it cannot be endless.
_LONGEST_STEP = 20
# The pacing wave turns by _PACE·(_LEAST_GAIN + gain) radians in one τ.
_PACE, _LEAST_GAIN = 2.0, 4.0


def probe(design: ArrayDesign, node: str) -> str:
    """A node of the array, as the deck names it."""
    return node if netlist.is_too_wide(design) else f"x{_INSTANCE}.{node}"


def seconds(design: ArrayDesign, stimulus: PortStimulus, clock: float) -> float:
    return (clock - stimulus.start) * design.clock


def build_deck(
    design: ArrayDesign,
    title: str,
    stimulus: PortStimulus,
    capacitors: Floats,
    moments: Sequence[float],
) -> Deck:
    """The `capacitors` start at these volts. ngspice computes a point at each of the `moments`,
    which are clocks, and ends at the last.
    """
    deck, cells = Deck(f"Foveate: {title}"), range(design.build.cells)
    deck.comment(f"Time 0 is the fabric's clock {stimulus.start}. Run this with `ngspice -b`.")
    _add_array(deck, design, capacitors)
    deck.comment("The fabric's wires, the DACs and the noise.")
    for port in stimulus.first:
        _add_source(deck, design, stimulus, port)
    deck.comment("The ADCs' inputs.")
    for line in (lines := design.ports[wiring.ADC_U] + design.ports[wiring.ADC_V]):
        deck.resistor(line, line, GROUND, PULL_DOWN_OHMS)
    _add_analysis(deck, design, stimulus, moments)
    inner = [netlist.node(cell, name) for name in ("u", "in") for cell in cells]
    inner += [netlist.output(design, cell) for cell in cells]
    deck.save([*(probe(design, x) for x in dict.fromkeys(inner)), *lines])
    return deck


def _add_array(deck: Deck, design: ArrayDesign, capacitors: Floats) -> None:
    starts = dict(zip(bus(netlist.START, len(capacitors)), design.starts(capacitors), strict=True))
    if netlist.is_too_wide(design):
        deck.card(".include", netlist.FLAT_FILE)
        for name, volts in starts.items():
            deck.card(".param", **{name: volts})
    else:
        deck.card(".include", netlist.FILE)
        deck.add("X", _INSTANCE, list(chain(*design.ports.values())), netlist.NAME, **starts)


def _add_source(deck: Deck, design: ArrayDesign, stimulus: PortStimulus, port: str) -> None:
    """ngspice slows down at each corner of a V source, but not at those of a B source."""
    if port not in stimulus.steps:
        deck.source(port, stimulus.first[port])
        return
    edge = design.edge * design.clock
    # The run's edges are centred on their moments. Any other step is brief and follows its moment,
    # so that ngspice's point there has the old value.
    delay, edge = (-edge / 2, edge) if port == wiring.RUN else (edge * _BRIEF, edge * _BRIEF)
    clocks, levels = zip(*stimulus.steps[port], strict=True)
    begins = (seconds(design, stimulus, clock) + delay for clock in clocks)
    corners = steps([stimulus.first[port], *levels], [(t, t + edge) for t in begins])
    if port == wiring.RUN:
        deck.source(port, corners)
    else:
        corners.append((corners[-1][0] + design.clock, levels[-1]))
        deck.behavioural(port, port, GROUND, v=corners)


def _add_analysis(
    deck: Deck, design: ArrayDesign, stimulus: PortStimulus, moments: Sequence[float]
) -> None:
    accuracy = design.technology.accuracy
    times = sorted({0.0, *(seconds(design, stimulus, clock) for clock in moments)})
    deck.comment("ngspice stops at these corners, and strides over the holds between them.")
    deck.source("moments", [(time, 0.0) for time in times])
    if accuracy.is_paced:
        _add_pacing(deck, design, stimulus)
    deck.options(
        method=accuracy.method,
        reltol=accuracy.array_reltol,
        trtol=accuracy.array_trtol,
        abstol="1e-9",
        chgtol=f"{design.tau / design.ohms / design.state_scale:.3g}",
    )
    deck.separate_corners(design.edge * design.clock * 1e-6)
    deck.transient(design.clock, times[-1], _LONGEST_STEP * design.tau, uic=True)


def _add_pacing(deck: Deck, design: ArrayDesign, stimulus: PortStimulus) -> None:
    deck.comment("This wave shortens its steps in a run, where the gain magnifies their errors.")
    gain = (
        1.0 if design.build.line_phase else stimulus.at(wiring.GAIN, math.inf) * design.gain_scale
    )
    radians = number(_PACE * (_LEAST_GAIN + gain) / design.tau)
    deck.behavioural("pace", "pace", GROUND, v=f"v({wiring.RUN})*sin({radians}*time)")
    deck.capacitor("pace", "pace", GROUND, 10 * design.tau / design.ohms)
