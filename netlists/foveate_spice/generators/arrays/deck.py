"""The deck of one visit: the array's subcircuit, and a source on each of its inputs."""

import math
from collections.abc import Iterable, Iterator, Sequence

from foveate_model.support.types import Floats
from foveate_spice.generators.arrays import netlist, wiring
from foveate_spice.generators.arrays.cells import PULL_DOWN_OHMS
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.stimulus import PortStimulus
from foveate_spice.generators.fixed.deck import pwl
from foveate_spice.ir.names import comment
from foveate_spice.tech.cells import number

_INSTANCE = "xarray"
_BRIEF = 1e-2
# In τ. ngspice's shortest step is a fixed share of this, so it cannot be endless.
_LONGEST_STEP = 20
# The pacing wave turns by _PACE·(_LEAST_GAIN + gain) radians in one τ.
_PACE, _LEAST_GAIN = 2.0, 4.0
# Loads take most of the steps, and forget their errors, so op-amps' tolerances can be loose.
_ACCURACY = {
    "ideal": "method=trap reltol=1e-6 trtol=0.02",
    "opamp": "method=gear reltol=1e-3 trtol=10",
}


def probe(design: ArrayDesign, node: str) -> str:
    """A node of the array, as the deck names it."""
    return node if netlist.is_too_wide(design) else f"{_INSTANCE}.{node}"


def saved_nodes(design: ArrayDesign) -> list[str]:
    cells, groups = range(design.build.cells), design.ports
    inner = [netlist.node(cell, name) for name in ("u", "in") for cell in cells]
    inner += [netlist.output(design, cell) for cell in cells]
    return [
        *(probe(design, x) for x in dict.fromkeys(inner)),
        *groups[wiring.ADC_U],
        *groups[wiring.ADC_V],
    ]


def write_deck(
    design: ArrayDesign,
    title: str,
    stimulus: PortStimulus,
    capacitors: Floats,
    moments: Sequence[float],
    more_cards: Iterable[str] = (),
) -> str:
    """The `capacitors` start at these volts. ngspice computes a point at each of the `moments`,
    which are clocks, and ends at the last.
    """
    groups = design.ports
    lines = [
        f"Foveate: {title}",
        comment(f"Time 0 is the fabric's clock {stimulus.start}. Run this with `ngspice -b`."),
        *_array(design, capacitors),
        comment("The fabric's wires, the DACs and the noise."),
        *(_source(design, stimulus, name) for name in stimulus.first),
        comment("The ADCs' inputs."),
        *(
            f"R{line} {line} 0 {number(PULL_DOWN_OHMS)}"
            for line in groups[wiring.ADC_U] + groups[wiring.ADC_V]
        ),
        *_analysis(design, stimulus, moments),
        *more_cards,
        ".end\n",
    ]
    return "\n".join(lines)


def seconds(design: ArrayDesign, stimulus: PortStimulus, clock: float) -> float:
    return (clock - stimulus.start) * design.clock


def _array(design: ArrayDesign, capacitors: Floats) -> Iterator[str]:
    starts = [f"{netlist.start(k)}={number(x)}" for k, x in enumerate(design.starts(capacitors))]
    if netlist.is_too_wide(design):
        yield f".include {netlist.FLAT_FILE}"
        yield from (f".param {start}" for start in starts)
        return
    yield f".include {netlist.FILE}"
    yield _INSTANCE.capitalize()
    for words in (*design.ports.values(), [netlist.NAME], starts):
        yield from netlist.continued(words)


def _source(design: ArrayDesign, stimulus: PortStimulus, name: str) -> str:
    """ngspice slows down at each corner of a V source, but not at those of a B source."""
    level = stimulus.first[name]
    if name not in stimulus.steps:
        return f"V{name} {name} 0 {number(level)}"
    corners, edge = [(0.0, level)], design.edge * design.clock
    # The run's edges are centred on their moments. Any other step is brief and follows its moment,
    # so that ngspice's point there has the old value.
    delay, edge = (-edge / 2, edge) if name == wiring.RUN else (edge * _BRIEF, edge * _BRIEF)
    for clock, volts in stimulus.steps[name]:
        begins = seconds(design, stimulus, clock) + delay
        corners += [(begins, level), (begins + edge, volts)]
        level = volts
    if name == wiring.RUN:
        return f"V{name} {name} 0 {pwl(corners)}"
    corners.append((corners[-1][0] + design.clock, level))
    pairs = [f", {time:.15g}, {volts:.9g}" for time, volts in corners]
    return "\n".join([f"B{name} {name} 0 v=pwl(time", *netlist.continued(pairs)]) + ")"


def _analysis(
    design: ArrayDesign, stimulus: PortStimulus, moments: Sequence[float]
) -> Iterator[str]:
    times = sorted({0.0, *(seconds(design, stimulus, clock) for clock in moments)})
    yield comment("ngspice stops at these corners, and strides over the holds between them.")
    yield f"Vmoments moments 0 {pwl([(time, 0.0) for time in times])}"
    if design.cells != "ideal":
        yield from _pace(design, stimulus)
    charge = design.tau / design.ohms / design.state_scale
    yield f".options {_ACCURACY[design.cells]} abstol=1e-9 chgtol={charge:.3g}"
    # If a step ends within minbreak of a source's corner, ngspice 39 misses all its later corners.
    yield f".options minbreak={design.edge * design.clock * 1e-6:.3g}"
    longest = number(_LONGEST_STEP * design.tau)
    yield f".tran {number(design.clock)} {times[-1]:.15g} 0 {longest} uic"
    yield ".save"
    yield from netlist.continued([f"v({node})" for node in saved_nodes(design)])


def _pace(design: ArrayDesign, stimulus: PortStimulus) -> Iterator[str]:
    yield comment("This wave shortens its steps in a run, where the gain magnifies their errors.")
    gain = (
        1.0 if design.build.line_phase else stimulus.at(wiring.GAIN, math.inf) * design.gain_scale
    )
    radians = number(_PACE * (_LEAST_GAIN + gain) / design.tau)
    yield f"Bpace pace 0 v=v({wiring.RUN})*sin({radians}*time)"
    yield f"Cpace pace 0 {number(10 * design.tau / design.ohms)}"
