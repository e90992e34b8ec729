"""A problem's circuit with its sources and its analysis: a deck that runs under `ngspice -b`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.sequencing.nodes import clock_node, settled_node
from foveate_spice.emit.spice import deck_text
from foveate_spice.generators.fixed.constraint_cells import inner_wires
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.generators.fixed.netlist import build_circuit, heading, negated
from foveate_spice.ir.circuit import Circuit
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.diagram import ONE
from foveate_spice.ir.waveforms import Waveform

_SAVED_PER_LINE = 6


@dataclass(frozen=True)
class Stimulus:
    """The volts on each node that controls a circuit, until `end` seconds, and a `note` on them."""

    note: str
    sources: Mapping[str, Waveform]
    end: float


def write_deck(design: CircuitDesign) -> str:
    """The whole run, on ideal clocks. A self-timed phase lasts as long as in the trial run."""
    return deck_text(build_deck(design, build_circuit(design), _own_stimulus(design), {}))


def build_deck(
    design: CircuitDesign, circuit: Circuit, stimulus: Stimulus, carried: Mapping[str, float]
) -> Deck:
    """If any volts are `carried` over from an earlier run, they must be those of every node."""
    deck = Deck(circuit.name, header=circuit.header, body=list(circuit.body))
    deck.comment(heading("Stimulus"))
    deck.comment(stimulus.note)
    design.technology.add_supplies(deck)
    deck.source(ONE.name, 1)
    deck.source(negated(ONE), -1)
    for net, corners in stimulus.sources.items():
        deck.source(net, corners)
    deck.comment(heading("Analysis"))
    _add_analysis(deck, design, stimulus.end, is_resumed=bool(carried))
    deck.resume(carried)
    return deck


def _own_stimulus(design: CircuitDesign) -> Stimulus:
    clocking, intervals, diagram = design.clocking, design.intervals, design.diagram
    gains, (low, high) = design.gains, design.technology.clock_levels
    volts = design.technology.gain_line(gains, diagram.gain.scale)
    sources = {diagram.gain.name: clocking.level(intervals, volts)}
    for name, line in diagram.parameters.items():
        values = np.array([interval.parameters[name] for interval in intervals])
        sources[line.name] = clocking.level(intervals, values / line.scale)
    for stage in design.problem.network.stages:
        corners = clocking.clock(intervals, stage)
        sources[clock_node(stage.number)] = [(t, high if level else low) for t, level in corners]
    noises = clocking.noise(intervals, design.problem.schedule, design.noise, len(diagram.neurons))
    for neuron, corners in zip(diagram.neurons, noises, strict=True):
        if (wire := neuron.noise) is not None:
            sources[wire.name] = [(t, level / wire.scale) for t, level in corners]
    note = (
        f"The gain starts at {gains[0]:.6g}, which is {volts[0]:.6g} V on its line, "
        f"and ends at {gains[-1]:.6g}, which is {volts[-1]:.6g} V."
    )
    return Stimulus(note, sources, clocking.end(intervals))


def _add_analysis(deck: Deck, design: CircuitDesign, end: float, *, is_resumed: bool) -> None:
    clocking, technology, neurons = design.clocking, design.technology, design.diagram.neurons
    accuracy, network = technology.accuracy, design.problem.network
    # Errors in charge count against that of an integrator at 0.1 V, however near zero it is.
    farads = (np.min(x.tau) * clocking.tau / design.unit_ohms(x) for x in network.variables)
    charge = 0.1 * min(farads)
    deck.options(method=accuracy.method, **technology.solver_options, chgtol=f"{charge:.3g}")
    # A gain stage magnifies the errors in its integrator's voltage.
    gain, staged = design.gains.max(), (x for x in neurons if x.variable.leaks)
    steepest = max([8.0, *(x.variable.own_gain(gain) * x.state.scale for x in staged)])
    deck.options(trtol=f"{accuracy.trtol / steepest:.3g}")
    deck.separate_corners(clocking.edge * 1e-9)
    step = accuracy.longest_step * clocking.tau
    deck.transient(step, end, uic=is_resumed or not technology.has_real_opamp)
    if technology.is_transistor_level:
        deck.comment("The transistors start at their operating point, around these voltages.")
        for neuron, u in zip(neurons, design.start, strict=True):
            deck.start_at({f"{neuron.name}_in": 0, neuron.state.name: u / neuron.state.scale})
    if technology.supplies:
        deck.card(".save", *(f"i(v{net})" for net in technology.supplies))
    inner = inner_wires(design.problem, design.diagram)
    nets = [clock_node(stage.number) for stage in network.stages]
    nets += [settled_node(stage.number) for stage in network.self_timed]
    nets += [wire.name for wire in design.diagram.signals() if wire not in inner]
    for k in range(0, len(nets), _SAVED_PER_LINE):
        deck.save(nets[k : k + _SAVED_PER_LINE])
    for neuron in neurons:
        deck.measure(f"{neuron.name}_final", neuron.output.name, end - clocking.dead_time / 2)
