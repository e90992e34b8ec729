"""A circuit as data: ports, parameters, and elements on named nets, some of them other circuits."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from foveate_spice.ir.waveforms import Waveform

GROUND = "0"

Value = float | str | Waveform
"""A number in SI units, a formula or a name in SPICE's syntax, or a source's corners."""


@dataclass(frozen=True, slots=True)
class Element:
    """A device, with SPICE's `letter` for its kind. An instance has X, and its cell as `value`.

    A cell or a model that is defined elsewhere is given by its name.
    """

    letter: str
    name: str
    nets: tuple[str, ...]
    value: Value | Circuit | None
    parameters: Mapping[str, Value]

    @property
    def kind(self) -> str:
        """An instance's cell, and else the letter."""
        if isinstance(self.value, Circuit):
            return self.value.name
        return str(self.value) if self.letter == "X" else self.letter


@dataclass(frozen=True, slots=True)
class Card:
    """Any other statement: a directive such as `.tran`, or text from someone else's file."""

    words: tuple[Value, ...]
    parameters: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Comment:
    """A remark for the netlist's reader. It may hold any text of the user's."""

    text: str


Statement = Element | Card | Comment


@dataclass(eq=False)
class Circuit:
    """A cell, or the top of a netlist. `parameters` has the defaults that an instance may override.

    `models` has the kind and the parameters of each device model that is its own. A top's `header`
    stands before the definitions of its cells.
    """

    name: str
    ports: Sequence[str] = ()
    parameters: Mapping[str, float] = field(default_factory=dict)
    body: list[Statement] = field(default_factory=list)
    models: dict[str, tuple[str, Mapping[str, Value]]] = field(default_factory=dict)
    header: Sequence[Statement] = ()

    def add(
        self,
        letter: str,
        name: str,
        nets: Sequence[str],
        value: Value | Circuit | None = None,
        /,
        **parameters: Value,
    ) -> None:
        """Add a device by its SPICE letter, with its nets in SPICE's order."""
        self.body.append(Element(letter, name, tuple(nets), value, parameters))

    def resistor(self, name: str, a: str, b: str, ohms: Value) -> None:
        self.add("R", name, (a, b), ohms)

    def capacitor(self, name: str, a: str, b: str, farads: Value, **parameters: Value) -> None:
        self.add("C", name, (a, b), farads, **parameters)

    def source(self, net: str, volts: Value) -> None:
        """Hold a net at a voltage, by a source of the same name."""
        self.add("V", net, (net, GROUND), volts)

    def behavioural(self, name: str, a: str, b: str, **formula: Value) -> None:
        """A source of the volts `v` from a to b, or of the current `i` out of a and into b."""
        self.add("B", name, (a, b), **formula)

    def instance(self, name: str, cell: Circuit, *nets: str, **parameters: Value) -> None:
        if len(nets) != len(cell.ports):
            raise ValueError(f"{name} has {len(nets)} nets for the ports of {cell.name}")
        if unknown := parameters.keys() - cell.parameters.keys():
            raise ValueError(f"{name} sets {min(unknown)}, which is no parameter of {cell.name}")
        self.add("X", name, nets, cell, **parameters)

    def card(self, *words: Value, **parameters: Value) -> None:
        self.body.append(Card(words, parameters))

    def comment(self, text: str) -> None:
        self.body.append(Comment(text))

    @property
    def elements(self) -> list[Element]:
        return [x for x in self.body if isinstance(x, Element)]

    def cells(self) -> list[Circuit]:
        """Every cell within it, each once and after those that it is made of."""
        found: dict[str, Circuit] = {}
        for own in dict.fromkeys(x.value for x in self.elements if isinstance(x.value, Circuit)):
            for cell in (*own.cells(), own):
                if found.setdefault(cell.name, cell) is not cell:
                    raise ValueError(f"two cells in {self.name} are named {cell.name}")
        return list(found.values())

    def leaves(self, whole: Collection[str] = ()) -> Iterator[Element]:
        """The elements with every instance opened up, except those of the cells named `whole`."""
        for element in self.elements:
            if isinstance(element.value, Circuit) and element.kind not in whole:
                yield from element.value.leaves(whole)
            else:
                yield element

    def mapped(self, change: Callable[[Statement], Statement]) -> Circuit:
        """A copy of the whole hierarchy, with each statement changed."""
        copies: dict[Circuit, Circuit] = {}

        def relinked(statement: Statement) -> Statement:
            if isinstance(statement, Element) and isinstance(statement.value, Circuit):
                return replace(statement, value=copies[statement.value])
            return statement

        for cell in (*self.cells(), self):
            copies[cell] = replace(cell, body=[change(relinked(x)) for x in cell.body])
        return copies[self]


def new_cell(name: str, ports: str, purpose: str, **defaults: float) -> Circuit:
    """An empty cell. Its `ports` are separated by spaces, and its `purpose` becomes a comment."""
    return Circuit(name, ports.split(), defaults, [Comment(purpose)])
