"""From a block diagram to the circuit of cells and resistors, which no stimulus changes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby, repeat

import numpy as np

from foveate_model.language.notation import TEXT, Printer
from foveate_model.machines.sequencing.nodes import clock_node, settled_node
from foveate_spice.generators.fixed.constraint_cells import constraint_groups
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.generators.fixed.nominal import as_built
from foveate_spice.ir.circuit import Circuit, Comment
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
from foveate_spice.ir.grouping import add_groups
from foveate_spice.ir.names import number
from foveate_spice.tech.cells import SENSOR_LAG, SENSOR_OHMS
from foveate_spice.tech.loading import amplifier_ohms

_ADVICE = "Run it with `ngspice -b`. After an edit, compare it with `foveate check`."


def build_circuit(design: CircuitDesign, advice: str = _ADVICE) -> Circuit:
    """Its header gives the reader this `advice`."""
    builder = _CircuitBuilder(design, advice)
    builder.add_neurons()
    builder.add_cells()
    builder.add_inverters()
    builder.add_detectors()
    builder.add_groups()
    return builder.circuit


class _CircuitBuilder:
    """Adds the network block by block, and notes the inverters that it calls for."""

    def __init__(self, design: CircuitDesign, advice: str) -> None:
        self._design, self._cells = design, design.technology
        self._gain_unit = self._cells.gain_unit(design.gains, design.diagram.gain.scale)
        self._inverted: dict[Wire, None] = {}
        size, seed = design.problem.network.size, design.noise.seed
        title = f"Foveate: {size} neurons, {self._cells.name} cells, seed {seed}"
        header = [*map(Comment, _notes(design, advice)), *self._cells.preamble]
        self.circuit = Circuit(title, header=header)
        self._groups = constraint_groups(design.problem, design.diagram)
        self._nodes = design.cell_nodes if design.chip else None

    def _home(self, wire: Wire, *nets: str) -> Circuit:
        """Where the parts go that drive a wire, or these other nets for it."""
        if (group := self._groups.get(wire)) is None:
            return self.circuit
        group.outputs.update(nets or [wire.name])
        return group.circuit

    def add_neurons(self) -> None:
        design, chip = self._design, self._design.chip
        neurons = design.diagram.neurons
        built = as_built(neurons, chip, self._nodes) if chip else neurons
        pairs = zip(built, self._integrators(), strict=True)
        for variable, group in groupby(pairs, key=lambda pair: pair[0].variable):
            members = list(group)
            first = members[0][0]
            ohms = design.unit_ohms(variable)
            self.circuit.comment(heading(f"Variable {variable.name}: {variable.kind} neurons"))
            self.circuit.comment(
                f"One volt is {number(first.state.scale)} of u and {number(first.output.scale)} "
                f"of v. A weight w on a voltage is a resistor of {number(ohms)}/|w| ohms."
            )
            for neuron, values in members:
                self._add_neuron(neuron, values, ohms)

    def _integrators(self) -> Iterator[dict[str, float]]:
        design, nominal, chip = self._design, self._design.nominal, self._design.chip
        columns = {"c": (chip or nominal).farads, "u0": design.start / nominal.scales[0]}
        if chip and design.devices.opamp_offset:
            columns["vos"] = chip.offsets
        if chip and design.devices.sigmoid_offset:
            columns["vstage"] = chip.sigmoid_offsets
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def _add_neuron(self, neuron: Neuron, values: dict[str, float], ohms: float) -> None:
        variable, name, home = neuron.variable, neuron.name, self._home(neuron.state)
        place = home.instance
        home.comment(f"Neuron {neuron.state.meaning}")
        nets = [f"{name}_in", neuron.state.name]
        if variable.leaks:
            gain = self._design.diagram.gain if variable.gain is None else ONE
            nets += [neuron.output.name, gain.name]
            values["kin"] = variable.own_gain(self._gain_unit) * neuron.state.scale
            values["kout"] = 1 / neuron.output.scale
        else:
            values.pop("vstage", None)
        place(f"{name}_neuron", self._cells.neurons[variable.kind], *nets, **values)
        for drive in neuron.drives:
            junction = f"{name}_phase{drive.stage.number}"
            clock = clock_node(drive.stage.number) if drive.latch is None else drive.latch.name
            place(f"{junction}_clamp", self._cells.clamp, junction, f"{name}_in", clock)
            roles = {neuron.noise: "noise", ONE: "bias"}
            roles |= {neuron.state: "leak"} if variable.leaks else {}
            self._add_weights(home, junction, drive.inputs, ohms, roles)

    def add_cells(self) -> None:
        if wires := self._design.diagram.cells():
            title = "Sums, products, functions and holds, named by kind, phase and number"
            self.circuit.comment(heading(title))
        for wire in wires:
            self._add_cell(wire, self._home(wire))

    def _add_cell(self, wire: Wire, home: Circuit) -> None:
        cells, chip, place = self._cells, self._design.chip, home.instance
        cell, name, clock = wire.cell, wire.name, clock_node(wire.phase)
        nets = [source.name for source in cell.inputs] + [name] if cell else []
        drawn, offsets = self._nodes.of_cell(wire, chip) if self._nodes and chip else ([], [])
        ratios = chain(drawn, repeat(1.0))
        match cell:
            case Amplifier(inputs):
                place(name, cells.amplifier, f"{name}_junction", name, **self._offsets(offsets))
                built = {x: weight * next(ratios) for x, weight in inputs.items()}
                ohms = amplifier_ohms(cells.devices)
                self._add_weights(home, f"{name}_junction", built, ohms, {ONE: "bias"})
            case Multiplier(_, factor):
                errors = self._offsets(offsets, ("vosb", "vosa"))
                place(name, cells.multiplier, *nets, k=factor * next(ratios), **errors)
            case Shaper(_, function, before, after):
                gains = {"kin": before, "kout": after * next(ratios)}
                place(name, cells.shapers[function], *nets, **gains, **self._offsets(offsets))
            case Hold():
                place(name, cells.hold, *nets, clock, **self._offsets(offsets))
            case Latch(_, threshold, side):
                place(name, cells.latch, *nets, clock, threshold=threshold, side=side)

    def _offsets(self, volts: Sequence[float], names: Sequence[str] = ("vos",)) -> dict[str, float]:
        return dict(zip(names, volts, strict=False)) if self._design.devices.opamp_offset else {}

    def add_inverters(self) -> None:
        if self._inverted:
            self.circuit.comment(heading("Negated signals, for the negative weights"))
        design, cells, chip = self._design, self._cells, self._design.chip
        sigmoids = {x.output for x in design.diagram.neurons if x.variable.is_sigmoid}
        for wire in self._inverted:
            ratios, volts = (
                self._nodes.of_inverter(wire, chip) if self._nodes and chip else ([], [])
            )
            gain = {"k": ratios[0]} if ratios and design.devices.resistor_mismatch else {}
            cell, name = cells.complement if wire in sigmoids else cells.inverter, negated(wire)
            self._home(wire, name).instance(
                name, cell, wire.name, name, **gain, **self._offsets(volts)
            )

    def add_groups(self) -> None:
        """The sources of the stimulus, and the probes of the neurons, need their nets outside."""
        if groups := list({x.name: x for x in self._groups.values()}.values()):
            self.circuit.comment(heading("A cell for each clause and each constraint"))
            stages, neurons = self._design.problem.network.stages, self._design.diagram.neurons
            kept = {ONE.name, negated(ONE), *(clock_node(stage.number) for stage in stages)}
            kept |= {wire.name for x in neurons for wire in (x.state, x.output, x.noise) if wire}
            add_groups(self.circuit, groups, kept)

    def add_detectors(self) -> None:
        """A sensor watches the state itself, so that no offset can keep a phase from ending."""
        design, place = self._design, self.circuit.instance
        for stage in design.problem.network.self_timed:
            self.circuit.comment(heading(f"The detector of {stage}"))
            line, lag = f"moving{stage.number}", SENSOR_LAG * stage.phase.poll
            for neuron, u in zip(design.diagram.neurons, design.start, strict=True):
                if any(drive.stage is stage for drive in neuron.drives):
                    state = neuron.state
                    values = {
                        "c": lag * design.clocking.tau / SENSOR_OHMS,
                        "threshold": lag * (stage.phase.settle or 0) / neuron.tau / state.scale,
                        "u0": u / state.scale,
                    }
                    name = f"{neuron.name}_sensor{stage.number}"
                    place(name, self._cells.motion_sensor, state.name, line, **values)
            node = settled_node(stage.number)
            place(node, self._cells.detector, line, node)

    def _add_weights(
        self,
        home: Circuit,
        junction: str,
        inputs: Inputs,
        ohms: float,
        roles: Mapping[Wire | None, str],
    ) -> None:
        for wire, weight in inputs.items():
            if weight < 0 and wire is not ONE:
                self._inverted[wire] = None
            role = roles.get(wire, f"weight_{wire.name}")
            source = wire.name if weight > 0 else negated(wire)
            home.resistor(f"{junction}_{role}", source, junction, ohms / abs(weight))


def negated(wire: Wire) -> str:
    """The net that carries minus this wire's voltage."""
    return f"{wire.name}_negated"


def heading(text: str) -> str:
    return f"==== {text} ===="


def _notes(design: CircuitDesign, advice: str) -> Iterator[str]:
    network, clocking = design.problem.network, design.clocking
    if chip := design.chip:
        trims = "trimmed" if np.any(chip.trims) else "untrimmed"
        yield f"Chip {chip.number}, {trims}: the parts have their values as built."
    yield advice
    tau, dead_time = number(clocking.tau), number(clocking.dead_time)
    yield f"One tau is {tau} s, and phases are {dead_time} s apart."
    printer = Printer(TEXT, [stage.phase.objective for stage in network.stages])
    for stage in network.stages:
        timing = stage.phase.timing.replace("τ", "tau")
        yield f"{clock_node(stage.number)} is {stage}, for {timing}:"
        yield f"    {printer.expression(stage.phase.objective)}"
    for line in design.diagram.parameters.values():
        yield f"{line.name} is {line.meaning}, of which one volt is {number(line.scale)}."
    yield heading("Cells")
