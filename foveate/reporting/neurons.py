"""A run's neurons as they are wired: found in its circuit, or else taken from its model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from foveate.reporting.formatting import number_range, si
from foveate_model.machines.sequencing.nodes import clock_node
from foveate_model.problems.problem import Problem
from foveate_spice.ir.circuit import Circuit, Comment, Element

_NEURON = re.compile(r"(spin|binary|exponential|linear)_neuron")
_TAU = re.compile(r"One tau is (\S+) s")
_VARIABLE = "==== Variable "


@dataclass(frozen=True)
class Branch:
    """One input of a neuron: a resistor or a link, behind a switch if it has a `control`."""

    source: str
    value: str
    role: Literal["weight", "link", "leak", "bias", "noise", "load"]
    control: str | None = None


@dataclass(frozen=True)
class Junction:
    """A summing node, which a clamp passes to the integrator while its `clock` is high."""

    clock: str
    branches: Sequence[Branch]


@dataclass(frozen=True)
class WiredNeuron:
    """One neuron's parts and nets, as its schematic shows them.

    `loads` reach the integrator with no clamp. `reads` are a node, an ADC's line and a control.
    `parts` are its elements of the circuit, and `undrawn` names those that fit none of the fields.
    """

    name: str
    kind: str
    state: str
    output: str
    gain: str
    capacitor: str
    junctions: Sequence[Junction]
    offset: str | None = None
    loads: Sequence[Branch] = ()
    reads: Sequence[tuple[str, str, str]] = ()
    parts: Sequence[Element] = ()
    undrawn: Sequence[str] = ()


def model_neurons(problem: Problem, is_paged: bool) -> Iterator[WiredNeuron]:
    """One for each variable that moves, with symbols for its values."""
    for variable in problem.network.variables:
        clocks = [
            clock_node(stage.number) + (" and gate" if motion.gate is not None else "")
            for stage in problem.network.stages
            for motion in stage.motions
            if motion.variable is variable
        ]
        branches = [Branch("each term of ∂E/∂v", "R/|weight|", "weight")]
        if variable.leaks:
            branches.append(Branch("u", "R", "leak"))
        if variable.noisy and problem.schedule.noises().any():
            branches.append(Branch("σ·ξ", "R", "noise"))
        if clocks:
            junctions = [Junction(x, branches) for x in (["in focus"] if is_paged else clocks)]
            taus = number_range(variable.tau)
            capacitor = "C = τ/R" if taus == "1" else f"C = {taus} τ/R"
            gain = "gain" if variable.gain is None else f"gain {variable.gain:g}"
            yield WiredNeuron(variable.name, variable.kind, "u", "v", gain, capacitor, junctions)


class NeuronFinder:
    """An index of a circuit's elements by net. `tau` is as the circuit's comments state it."""

    def __init__(self, circuit: Circuit) -> None:
        self.tau: str | None = None
        self._on: dict[str, list[Element]] = defaultdict(list)
        self._variables: list[list[Element]] = [[]]
        for part in (*circuit.header, *circuit.body):
            match part:
                case Comment(text) if text.startswith(_VARIABLE):
                    self._variables.append([])
                case Comment(text) if stated := _TAU.match(text):
                    self.tau = self.tau or _quantity(stated[1], "s")
                case Element():
                    for net in dict.fromkeys(part.nets):
                        self._on[net].append(part)
                    if _NEURON.fullmatch(part.kind) and len(part.nets) in (2, 4):
                        self._variables[-1].append(part)

    def neurons(self) -> Iterator[WiredNeuron]:
        """Of each variable, the first that has a clamp."""
        for parts in self._variables:
            if moving := next((x for x in parts if self._at(x.nets[0], "clamp", 3)), None):
                yield self._neuron(moving)

    def _at(self, node: str, kind: str, pins: int) -> list[Element]:
        return [x for x in self._on[node] if x.kind == kind and len(x.nets) == pins]

    def _neuron(self, cell: Element) -> WiredNeuron:
        inlet, u, v, gain = cell.nets if len(cell.nets) == 4 else (*cell.nets, cell.nets[1], "")
        drawn, junctions, loads = [cell], [], []
        clamps = self._at(inlet, "clamp", 3)
        for clamp in clamps:
            node, _, clock = clamp.nets
            branches = list(self._branches(node))
            junctions.append(Junction(clock, [branch for branch, _ in branches]))
            drawn += [clamp, *(part for _, parts in branches for part in parts)]
        for loader in self._at(inlet, "loader", 4):
            ohms, control = _value(loader, "r", "Ω"), loader.nets[3]
            loads += [Branch(source, ohms, "load", control) for source in loader.nets[:2]]
            drawn.append(loader)
        readers = [x for node in dict.fromkeys((u, v)) for x in self._at(node, "switch", 4)]
        drawn += readers
        summing = [inlet, *(clamp.nets[0] for clamp in clamps)]
        others = [part for node in summing for part in self._on[node] if part not in drawn]
        return WiredNeuron(
            name=cell.name.removesuffix("_neuron"),
            kind=cell.kind.removesuffix("_neuron"),
            state=u,
            output=v,
            gain=gain,
            capacitor=_value(cell, "c", "F"),
            junctions=junctions,
            offset=_value(cell, "vos", "V") if "vos" in cell.parameters else None,
            loads=loads,
            reads=[(x.nets[0], x.nets[1], x.nets[2]) for x in readers],
            parts=[*drawn, *others],
            undrawn=[part.letter.lower() + part.name for part in others],
        )

    def _branches(self, junction: str) -> Iterator[tuple[Branch, list[Element]]]:
        for link in self._at(junction, "link", 3):
            source, ohms = link.nets[0], _value(link, "r", "Ω")
            seams = [x for x in self._at(source, "gate", 3) if x.nets[1] == source]
            source, _, control = seams[0].nets if seams else (source, None, None)
            yield Branch(source, ohms, "link", control), [*seams, link]
        for resistor in self._at(junction, "R", 2):
            source = resistor.nets[resistor.nets[0] == junction]
            yield Branch(source, _value(resistor, "r", "Ω"), _role(resistor.name)), [resistor]


def _role(name: str) -> Literal["weight", "leak", "bias", "noise"]:
    for role in ("leak", "bias", "noise"):
        if name.endswith(f"_{role}"):
            return role
    return "weight"


def _value(part: Element, key: str, unit: str) -> str:
    return _quantity(
        str(part.parameters.get(key, part.value if part.kind == "R" else "default")), unit
    )


def _quantity(text: str, unit: str) -> str:
    """An edited deck may have suffixes or formulas, which are shown as they are written."""
    try:
        return si(float(text), unit)
    except (ValueError, OverflowError):
        return text
