"""A run's neurons as they are wired: read from its netlist, or else taken from its model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from foveate.reporting.formatting import si
from foveate_model.machines.sequencing.nodes import clock_node
from foveate_model.problems.problem import Problem
from foveate_spice.generators.arrays.netlist import NAME as ARRAY

_NEURON = re.compile(r"(spin|binary|exponential|linear)_neuron")
_TAU = re.compile(r"^\* One tau is (\S+) s", re.MULTILINE)
_VARIABLE = "* ==== Variable "


@dataclass(frozen=True)
class Branch:
    """From a node, through a switch if it has a `control`, and through a resistor or a link."""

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
    """`loads` reach the integrator with no clamp. `reads` are a node, an ADC's line and a control.

    `lines` are its part of the netlist, and `undrawn` names the parts that fit none of the fields.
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
    lines: Sequence[str] = ()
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
            capacitor = "C = τ/R" if variable.tau == 1 else f"C = {variable.tau:g} τ/R"
            gain = "gain" if variable.gain is None else f"gain {variable.gain:g}"
            yield WiredNeuron(variable.name, variable.kind, "u", "v", gain, capacitor, junctions)


@dataclass(frozen=True, slots=True)
class _DeckElement:
    """`kind` is the cell of a subcircuit's instance, and else the element's letter."""

    line: str
    name: str
    kind: str
    nodes: Sequence[str]
    values: Mapping[str, str]


class Netlist:
    """The elements of a deck or of an array, outside the cells' definitions, and its `tau`."""

    def __init__(self, text: str) -> None:
        stated = _TAU.search(text)
        self.tau = stated and _quantity(stated[1], "s")
        self._on: dict[str, list[_DeckElement]] = defaultdict(list)
        self._variables: list[list[_DeckElement]] = [[]]
        depth = 0
        for line in re.sub(r"\n\+", " ", text).split("\n")[1:]:
            words = re.sub(r"\s*=\s*", "=", re.split(r";|\s\$", line)[0]).lower().split() or ["*"]
            if line.startswith(_VARIABLE):
                self._variables.append([])
            elif words[0] in (".subckt", ".control"):
                depth += words[1:2] != [ARRAY]
            elif words[0] in (".ends", ".endc"):
                depth = max(depth - 1, 0)
            elif depth == 0 and words[0][0].isalpha() and len(words) > 3:
                self._add(line, words)

    def _add(self, line: str, words: Sequence[str]) -> None:
        name, *plain = (word for word in words if "=" not in word or word is words[0])
        values = dict(word.split("=", 1) for word in words[1:] if "=" in word)
        if name[0] == "x" and plain:
            part = _DeckElement(line, name, plain[-1], plain[:-1], values)
        else:
            part = _DeckElement(line, name, name[0], plain[:2], {"r": " ".join(plain[2:])} | values)
        for node in dict.fromkeys(part.nodes):
            self._on[node].append(part)
        if _NEURON.fullmatch(part.kind) and len(part.nodes) in (2, 4):
            self._variables[-1].append(part)

    def neurons(self) -> Iterator[WiredNeuron]:
        """Of each variable, the first that has a clamp."""
        for parts in self._variables:
            if moving := next((x for x in parts if self._at(x.nodes[0], "clamp", 3)), None):
                yield self._neuron(moving)

    def _at(self, node: str, kind: str, pins: int) -> list[_DeckElement]:
        return [x for x in self._on[node] if x.kind == kind and len(x.nodes) == pins]

    def _neuron(self, cell: _DeckElement) -> WiredNeuron:
        inlet, u, v, gain = cell.nodes if len(cell.nodes) == 4 else (*cell.nodes, cell.nodes[1], "")
        drawn, junctions, loads = [cell], [], []
        clamps = self._at(inlet, "clamp", 3)
        for clamp in clamps:
            node, _, clock = clamp.nodes
            branches = list(self._branches(node))
            junctions.append(Junction(clock, [branch for branch, _ in branches]))
            drawn += [clamp, *(part for _, parts in branches for part in parts)]
        for loader in self._at(inlet, "loader", 4):
            ohms, control = _value(loader, "r", "Ω"), loader.nodes[3]
            loads += [Branch(source, ohms, "load", control) for source in loader.nodes[:2]]
            drawn.append(loader)
        readers = [x for node in dict.fromkeys((u, v)) for x in self._at(node, "switch", 4)]
        drawn += readers
        names = {part.name for part in drawn}
        summing = [inlet, *(clamp.nodes[0] for clamp in clamps)]
        others = [part for node in summing for part in self._on[node] if part.name not in names]
        return WiredNeuron(
            name=cell.name[1:].removesuffix("_neuron"),
            kind=cell.kind.removesuffix("_neuron"),
            state=u,
            output=v,
            gain=gain,
            capacitor=_value(cell, "c", "F"),
            junctions=junctions,
            offset=_value(cell, "vos", "V") if "vos" in cell.values else None,
            loads=loads,
            reads=[(x.nodes[0], x.nodes[1], x.nodes[2]) for x in readers],
            lines=[part.line for part in (*drawn, *others)],
            undrawn=[part.name for part in others],
        )

    def _branches(self, junction: str) -> Iterator[tuple[Branch, list[_DeckElement]]]:
        for link in self._at(junction, "link", 3):
            source, ohms = link.nodes[0], _value(link, "r", "Ω")
            seams = [x for x in self._at(source, "gate", 3) if x.nodes[1] == source]
            source, _, control = seams[0].nodes if seams else (source, None, None)
            yield Branch(source, ohms, "link", control), [*seams, link]
        for resistor in self._at(junction, "r", 2):
            source = resistor.nodes[resistor.nodes[0] == junction]
            yield Branch(source, _value(resistor, "r", "Ω"), _role(resistor.name)), [resistor]


def _role(name: str) -> Literal["weight", "leak", "bias", "noise"]:
    for role in ("leak", "bias", "noise"):
        if name.endswith(f"_{role}"):
            return role
    return "weight"


def _value(part: _DeckElement, key: str, unit: str) -> str:
    return _quantity(part.values.get(key, "default"), unit)


def _quantity(text: str, unit: str) -> str:
    """An edited deck may have suffixes or formulas, which are shown as they are written."""
    try:
        return si(float(text), unit)
    except (ValueError, OverflowError):
        return text
