"""From a block diagram to a deck that runs by itself under `ngspice -b`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from foveate_model.language.notation import TEXT, Printer
from foveate_model.machines.sequencing.nodes import clock_node
from foveate_spice.emit.pyspice import Netlist
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.generators.fixed.nominal import as_built
from foveate_spice.generators.fixed.timing import Waveform
from foveate_spice.ir.diagram import (
    ONE,
    Amplifier,
    Hold,
    Inputs,
    Latch,
    Multiplier,
    Neuron,
    Shaper,
    Wire,
)
from foveate_spice.ir.names import comment
from foveate_spice.tech.cells import MACROMODEL_OPTIONS, number
from foveate_spice.tech.loading import amplifier_ohms
from foveate_spice.tech.sky130.cells import SUPPLIES

_LONGEST_STEP = {"ideal": 0.05, "opamp": 0.1, "sky130": 0.1}
_STEP_TOLERANCE = {"ideal": 0.05, "opamp": 8.0, "sky130": 200.0}
# The trapezoidal rule is the more exact, but would ring on an op-amp's quick pole.
_METHOD = {"ideal": "trap", "opamp": "gear", "sky130": "gear"}


@dataclass(frozen=True)
class Stimulus:
    """The volts on each node that controls a circuit, until `end` seconds, and a `note` on them."""

    note: str
    sources: Mapping[str, Waveform]
    end: float


def write_deck(design: CircuitDesign) -> str:
    """The whole run, on ideal clocks."""
    advice = "Run it with `ngspice -b`. After an edit, compare it with `foveate check`."
    return complete_deck(design, write_circuit(design, advice), _own_stimulus(design))


def write_circuit(design: CircuitDesign, advice: str) -> str:
    """A deck's header, cells and network, which no stimulus changes."""
    writer = _DeckWriter(design)
    network = [*writer.neurons(), *writer.cells(), *writer.inverters()]
    cells = design.library.definitions(writer.used)
    return "\n".join([*_header(design, advice), _heading("Cells"), cells, *network])


def complete_deck(
    design: CircuitDesign, circuit: str, stimulus: Stimulus, *more: str, is_resumed: bool = False
) -> str:
    """With `more` lines at the end of the analysis, which set every node if the run is resumed."""
    sections = [
        circuit,
        _heading("Stimulus"),
        *design.library.supplies(),
        _sources(stimulus),
        _heading("Analysis"),
        *_analysis(design, stimulus.end, is_resumed),
        *more,
        ".end",
    ]
    return "\n".join(sections) + "\n"


class _DeckWriter:
    """Writes the network block by block, and notes the cells and inverters that it calls for."""

    def __init__(self, design: CircuitDesign) -> None:
        self._design = design
        self._gain_unit = design.library.gain_unit(design.gains, design.diagram.gain.scale)
        self.used: set[str] = set()
        self._inverted: dict[Wire, None] = {}

    def neurons(self) -> Iterator[str]:
        design, chip = self._design, self._design.chip
        neurons = design.diagram.neurons
        pairs = zip(as_built(neurons, chip) if chip else neurons, self._integrators(), strict=True)
        for variable, group in groupby(pairs, key=lambda pair: pair[0].variable):
            members = list(group)
            first = members[0][0]
            ohms = design.unit_ohms(variable)
            yield _heading(f"Variable {variable.name}: {variable.kind} neurons")
            yield comment(
                f"One volt is {number(first.state.scale)} of u and {number(first.output.scale)} "
                f"of v. A weight w on a voltage is a resistor of {number(ohms)}/|w| ohms."
            )
            for neuron, values in members:
                yield self._neuron(neuron, values, ohms)

    def _integrators(self) -> Iterator[dict[str, float]]:
        design, layout, chip = self._design, self._design.layout, self._design.chip
        columns = {"c": (chip or layout).farads, "u0": design.start / layout.scales[0]}
        if chip and design.devices.opamp_offset:
            columns["vos"] = chip.offsets
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def _neuron(self, neuron: Neuron, values: dict[str, float], ohms: float) -> str:
        variable, name = neuron.variable, neuron.name
        block = Netlist()
        block.raw_spice = "\n" + comment(f"Neuron {neuron.state.meaning}")
        pins = [f"{name}_in", neuron.state.name]
        if variable.leaks:
            gain = self._design.diagram.gain if variable.gain is None else ONE
            pins += [neuron.output.name, gain.name]
            values["kin"] = variable.own_gain(self._gain_unit) * neuron.state.scale
            values["kout"] = 1 / neuron.output.scale
        self._place(block, f"{name}_neuron", f"{variable.kind}_neuron", pins, **values)
        for drive in neuron.drives:
            junction = f"{name}_phase{drive.stage.number}"
            clock = clock_node(drive.stage.number) if drive.latch is None else drive.latch.name
            self._place(block, f"{junction}_clamp", "clamp", [junction, f"{name}_in", clock])
            roles = {neuron.noise: "noise", ONE: "bias"}
            roles |= {neuron.state: "leak"} if variable.leaks else {}
            self._weigh(block, junction, drive.inputs, ohms, roles)
        return str(block).rstrip()

    def cells(self) -> Iterator[str]:
        block = Netlist()
        for wire in self._design.diagram.cells():
            cell, name = wire.cell, wire.name
            pins = [source.name for source in cell.inputs] + [name] if cell else []
            match cell:
                case Amplifier(inputs):
                    self._place(block, name, "amplifier", [f"{name}_junction", name])
                    ohms = amplifier_ohms(self._design.devices)
                    self._weigh(block, f"{name}_junction", inputs, ohms, {ONE: "bias"})
                case Multiplier(_, factor):
                    self._place(block, name, "multiplier", pins, k=factor)
                case Shaper(_, function, before, after):
                    self._place(block, name, f"{function}_shaper", pins, kin=before, kout=after)
                case Hold():
                    self._place(block, name, "hold", [*pins, clock_node(wire.phase)])
                case Latch(_, threshold, side):
                    pins.append(clock_node(wire.phase))
                    self._place(block, name, "latch", pins, threshold=threshold, side=side)
        if block.elements:
            yield _heading("Sums, products, functions and holds, named by kind, phase and number")
            yield str(block).rstrip()

    def inverters(self) -> Iterator[str]:
        block = Netlist()
        sigmoids = {x.output for x in self._design.diagram.neurons if x.variable.is_sigmoid}
        for wire in self._inverted:
            cell = "complement" if wire in sigmoids else "inverter"
            self._place(block, _negative(wire), cell, [wire.name, _negative(wire)])
        if block.elements:
            yield _heading("Negated signals, for the negative weights")
            yield str(block).rstrip()

    def _place(self, block: Any, name: str, cell: str, pins: list[str], **values: float) -> None:
        self.used.add(cell)
        block.X(name, cell, *pins, **{key: number(value) for key, value in values.items()})

    def _weigh(
        self, block: Any, junction: str, inputs: Inputs, ohms: float, roles: dict[Any, str]
    ) -> None:
        for wire, weight in inputs.items():
            if weight < 0 and wire is not ONE:
                self._inverted[wire] = None
            role = roles.get(wire, f"weight_{wire.name}")
            source = wire.name if weight > 0 else _negative(wire)
            block.R(f"{junction}_{role}", source, junction, number(ohms / abs(weight)))


def _negative(wire: Wire) -> str:
    return f"{wire.name}_negated"


def _heading(text: str) -> str:
    return "\n" + comment(f"==== {text} ====")


def _header(design: CircuitDesign, advice: str) -> Iterator[str]:
    network, clocking = design.problem.network, design.clocking
    yield f"Foveate: {network.size} neurons, {design.library.name} cells, seed {design.noise.seed}"
    if chip := design.chip:
        trims = "trimmed" if np.any(chip.trims) else "untrimmed"
        yield comment(
            f"Chip {chip.number}, {trims}: the neurons' parts have their values as built."
        )
    yield comment(advice)
    yield comment(
        f"One tau is {number(clocking.tau)} s, and phases are {number(clocking.dead_time)} s apart."
    )
    printer = Printer(TEXT, [stage.phase.objective for stage in network.stages])
    for stage in network.stages:
        yield comment(f"{clock_node(stage.number)} is {stage}, for {stage.phase.duration:g} tau:")
        yield comment(f"    {printer.expression(stage.phase.objective)}")


def _own_stimulus(design: CircuitDesign) -> Stimulus:
    clocking, intervals, diagram = design.clocking, design.intervals, design.diagram
    gains, (low, high) = design.gains, design.library.clock_levels
    volts = design.library.gain_line(gains, diagram.gain.scale)
    sources = {diagram.gain.name: clocking.gain(intervals, volts)}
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


def _sources(stimulus: Stimulus) -> str:
    block = Netlist()
    block.raw_spice = comment(stimulus.note)
    block.V(ONE.name, ONE.name, 0, 1)
    block.V(_negative(ONE), _negative(ONE), 0, -1)
    for node, corners in stimulus.sources.items():
        block.V(node, node, 0, pwl(corners))
    return str(block).rstrip()


def pwl(corners: Waveform) -> str:
    pairs = [f"{time:.15g} {volts:.9g}" for time, volts in corners]
    return "pwl(" + "\n+ ".join(" ".join(pairs[k : k + 4]) for k in range(0, len(pairs), 4)) + ")"


def _analysis(design: CircuitDesign, end: float, is_resumed: bool) -> Iterator[str]:
    clocking, cells = design.clocking, design.library.name
    step = number(_LONGEST_STEP[cells] * clocking.tau)
    # Errors in charge count against that of an integrator at 0.1 V, however near zero it is.
    variables = design.problem.network.variables
    charge = 0.1 * min(x.tau * clocking.tau / design.unit_ohms(x) for x in variables)
    # A gain stage magnifies the errors in its integrator's voltage.
    gain = design.gains.max()
    staged = (x for x in design.diagram.neurons if x.variable.leaks)
    steepest = max([8.0, *(x.variable.own_gain(gain) * x.state.scale for x in staged)])
    accuracy = MACROMODEL_OPTIONS if design.devices.opamp else "reltol=1e-5 abstol=1e-9"
    yield f".options method={_METHOD[cells]} {accuracy} chgtol={charge:.3g}"
    yield f".options trtol={_STEP_TOLERANCE[cells] / steepest:.3g}"
    # If a step ends within minbreak of a source's corner, ngspice 39 misses all its later corners.
    yield f".options minbreak={clocking.edge * 1e-9:.3g}"
    is_settled = design.library.needs_operating_point and not is_resumed
    yield f".tran {step} {end:.15g} 0 {step}{'' if is_settled else ' uic'}"
    if not design.library.is_behavioural:
        yield comment("The transistors start at their operating point, around these voltages.")
        for neuron, u in zip(design.diagram.neurons, design.start, strict=True):
            state = neuron.state
            yield f".ic v({neuron.name}_in)=0 v({state.name})={number(u / state.scale)}"
        yield ".save " + " ".join(f"i(v{node})" for node in SUPPLIES)
    clocks = [clock_node(stage.number) for stage in design.problem.network.stages]
    nodes = [f"v({name})" for name in clocks + [wire.name for wire in design.diagram.signals()]]
    for k in range(0, len(nodes), 6):
        yield ".save " + " ".join(nodes[k : k + 6])
    for neuron in design.diagram.neurons:
        moment = number(end - clocking.dead_time / 2)
        yield f".meas tran {neuron.name}_final find v({neuron.output.name}) at={moment}"


def carried_over(volts: Mapping[str, float]) -> Iterator[str]:
    """The cards that start a deck where an earlier one ended."""
    if volts:
        yield comment("The nodes as the last run left them. With uic, these charge the capacitors.")
    yield from (f".ic v({node})={value:.17g}" for node, value in volts.items())
