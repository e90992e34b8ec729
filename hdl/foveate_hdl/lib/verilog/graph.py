"""A design as a graph of words, in which no operation is written twice and none is unused."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Bit: TypeAlias = tuple[Any, int]
"""A `GraphNode` and a place in it, or None and a constant's value."""
Bits: TypeAlias = tuple[Bit, ...]
"""Lowest first."""
Conditions: TypeAlias = tuple[tuple[Bit, bool], ...]
"""Nested tests, outermost first, each with the outcome that leads on."""

ZERO, ONE = (None, 0), (None, 1)
INPUT, OUTPUT, INSTANCE = "input", "output", "instance"
REGISTER, MEMORY, READ = "register", "memory", "read"
MUX = "m"

# For the operators whose low bits need only the low bits of some operands: which those are.
_TRUNCATED = dict.fromkeys(("+", "-", "&", "|", "^", "~"), (0, 1)) | {MUX: (1, 2), "<<": (0,)}
_TESTS = ("r|", "r&", "r^", "==", "!=", *(x + y for x in "us" for y in ("<", "<=", ">", ">=")))


class NamedBits(NamedTuple):
    name: str
    bits: Bits
    is_signed: bool = False


class ClockEdge(NamedTuple):
    edge: str
    clock: Bit
    asynchronous_reset: Bit = ZERO


class Update(NamedTuple):
    """A clocked assignment to the bits from `start` of a register, or of a memory's word.

    Its `order` among those of all registers is near that of the source.
    """

    conditions: Conditions
    value: Bits
    start: int = 0
    address: Bits = ()
    order: int = 0


@dataclass(eq=False)
class GraphNode:
    """A word. Its `kind` is one of those above, or an operator as Amaranth's netlist spells it."""

    kind: str
    width: int
    scope: "ModuleScope"
    operands: tuple[Bits, ...] = ()

    @property
    def bits(self) -> Bits:
        return tuple((self, place) for place in range(self.width))

    def sources(self) -> Iterator[Bits]:
        yield from self.operands


@dataclass(eq=False)
class Storage(GraphNode):
    """A register, or a memory of `depth` words. With no `contents` it starts undefined."""

    name: str = ""
    depth: int = 1
    contents: Sequence[int] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    updates: list[tuple[ClockEdge, Update]] = field(default_factory=list)
    """A later one overrides an earlier."""

    def sources(self) -> Iterator[Bits]:
        for clocking, update in self.updates:
            yield from (clocking[1:], update.value, update.address)
            yield tuple(bit for bit, _ in update.conditions)


@dataclass(eq=False)
class CellInstance(GraphNode):
    """An instance of a `module` that is written elsewhere."""

    name: str = ""
    module: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    inputs: dict[str, Bits] = field(default_factory=dict)
    outputs: dict[str, GraphNode] = field(default_factory=dict)

    def sources(self) -> Iterator[Bits]:
        yield from self.inputs.values()


@dataclass(eq=False)
class ModuleScope:
    """One place in the hierarchy. Its `probes` are kept though nothing reads them."""

    name: str
    parent: "ModuleScope | None"
    children: list["ModuleScope"] = field(default_factory=list)
    nodes: list[GraphNode] = field(default_factory=list)
    signals: list[NamedBits] = field(default_factory=list)
    probes: list[NamedBits] = field(default_factory=list)
    inputs: list[NamedBits] = field(default_factory=list)
    outputs: list[NamedBits] = field(default_factory=list)
    _made: dict[tuple[str, tuple[Bits, ...]], Bits] = field(default_factory=dict)

    def walk(self) -> Iterator["ModuleScope"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def operate(self, kind: str, *operands: Bits) -> Bits:
        """An operator's result, which needs no new node if it is known or was made before."""
        if (key := (kind, operands)) not in self._made:
            if (bits := self._folded(kind, operands)) is None:
                width = 1 if kind in _TESTS else len(operands[kind == MUX])
                self.nodes.append(node := GraphNode(kind, width, self, operands))
                bits = node.bits
            self._made[key] = bits
        return self._made[key]

    def _folded(self, kind: str, operands: tuple[Bits, ...]) -> Bits | None:
        first = operands[0]
        if kind in ("r|", "r&"):
            neutral, decisive = (ZERO, ONE) if kind == "r|" else (ONE, ZERO)
            rest = (decisive,) if decisive in first else tuple(x for x in first if x != neutral)
            if len(rest) <= 1:
                return rest or (neutral,)
            return None if rest == first else self.operate(kind, rest)
        if kind == "==":
            return self._equality(*operands)
        if kind == MUX:
            if first == (ONE,) or operands[1] == operands[2]:
                return operands[1]
            if operands[1:] == ((ONE,), (ZERO,)):
                return first
            return operands[2] if first == (ZERO,) else None
        if kind in ("~", "-") and len(operands) == 1 and not any(node for node, _ in first):
            value = sum(digit << place for place, (_, digit) in enumerate(first))
            return constant(~value + (kind == "-"), len(first))
        if kind in ("&", "|", "^") and len(operands) == 2:
            bits = [_bitwise(kind, *pair) for pair in zip(*operands, strict=True)]
            return None if None in bits else tuple(filter(None, bits))
        return None if first else constant(kind.endswith("=") and kind != "!=", kind in _TESTS)

    def _equality(self, left: Bits, right: Bits) -> Bits | None:
        pairs = [pair for pair in zip(left, right, strict=True) if pair[0] != pair[1]]
        if not pairs or any(a[0] is None and b[0] is None for a, b in pairs):
            return (ZERO,) if pairs else (ONE,)
        if len(pairs) == 1 and pairs[0][1][0] is None:
            return pairs[0][:1] if pairs[0][1] == ONE else self.operate("~", pairs[0][:1])
        return None if len(pairs) == len(left) else self.operate("==", *zip(*pairs, strict=True))


def constant(value: int, width: int) -> Bits:
    return tuple((None, value >> place & 1) for place in range(width))


def _bitwise(kind: str, a: Bit, b: Bit) -> Bit | None:
    neutral = ONE if kind == "&" else ZERO
    if neutral in (a, b):
        return b if a == neutral else a
    decisive = {"&": ZERO, "|": ONE}.get(kind)
    return decisive if decisive in (a, b) else None


def prune(top: ModuleScope) -> None:
    """Drop the nodes that nothing needs, and the top bits of sums and the like that go unread."""
    scopes, needed, pending = list(top.walk()), dict[GraphNode, int](), dict[GraphNode, None]()
    # A signal keeps its declared width, so that it can lend the node its name.
    declared: dict[GraphNode, int] = {}
    for scope in scopes:
        for _, bits, _ in scope.signals:
            if (node := bits[0][0]) and node.scope is scope and bits == node.bits[: len(bits)]:
                declared.setdefault(node, len(bits))

    def need(words: Iterable[Bits]) -> None:
        for bits in words:
            for node, place in bits:
                if node and place >= needed.get(node, 0):
                    least = declared.get(node, 0) if node.kind in _TRUNCATED else node.width
                    needed[node], pending[node] = max(place + 1, least), None

    need(x.bits for x in top.outputs)
    for scope in scopes:
        need(x.bits for x in scope.probes)
        need(x.bits for x in scope.nodes if x.kind == INSTANCE)
    while pending:
        node, _ = pending.popitem()
        need(_truncated(node, needed[node]) if node.kind in _TRUNCATED else node.sources())
    for scope in scopes:
        scope.nodes = [node for node in scope.nodes if node in needed]
        for node in scope.nodes:
            if node.kind in _TRUNCATED:
                node.width, node.operands = needed[node], _truncated(node, needed[node])


def _truncated(node: GraphNode, width: int) -> tuple[Bits, ...]:
    return tuple(
        bits[:width] if number in _TRUNCATED[node.kind] else bits
        for number, bits in enumerate(node.operands)
    )
