"""The text of one module."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from amaranth import Const

from foveate_hdl.lib.verilog.blocks import Block, IfElse
from foveate_hdl.lib.verilog.expressions import (
    NEEDS_A_WIRE,
    Expression,
    Run,
    concatenation,
    factors,
    literal,
    operation,
    runs,
    selection,
)
from foveate_hdl.lib.verilog.graph import (
    MEMORY,
    MUX,
    READ,
    ZERO,
    Bit,
    Bits,
    CellInstance,
    ClockEdge,
    GraphNode,
    ModuleScope,
    NamedBits,
    Storage,
    Update,
)
from foveate_hdl.lib.verilog.names import Namespace

COLUMNS = 100
_RESULTS = {"+": "sum", "-": "difference", "*": "product", MUX: "choice", READ: "word"}
_RESULTS |= dict.fromkeys(("<<", "u>>", "s>>"), "shifted")


@dataclass(frozen=True, eq=False)
class VerilogWire:
    name: str
    width: int
    is_signed: bool = False

    @property
    def declaration(self) -> str:
        return "signed " * self.is_signed + f"[{self.width - 1}:0] " * (self.width > 1) + self.name


class ModuleWriter:
    """Writes a scope, given the `modules` of its children. `wires` then has each node's wire.

    A result gets a wire if the source names it, if it is read more than once, or if it is long.
    """

    def __init__(
        self, scope: ModuleScope, modules: Mapping[ModuleScope, str], *, is_top: bool
    ) -> None:
        self._is_top = is_top
        self._scope, self._modules, self._names = scope, modules, Namespace()
        self.wires: dict[GraphNode, VerilogWire] = {}
        self.instances: dict[ModuleScope | GraphNode, str] = {}
        self._places: dict[Bit, tuple[object, int]] = {}
        self._signals = {x.bits: x for x in reversed(scope.signals)}
        self._ports: dict[str, VerilogWire] = {}
        self._declarations: list[str] = []
        self._assignments: list[str] = []
        self._computed: dict[GraphNode, Expression] = {}
        self._reads: Counter[object] = Counter()

    def text(self) -> str:
        """All that follows the module's name."""
        scope, ports = self._scope, self._declare_ports()
        instances = self._declare_contents()
        blocks = self._blocks()
        outputs = [x for x in scope.outputs if not self._is_driven(x)]
        self._count_reads(blocks.values(), [x.bits for x in (*outputs, *scope.probes)])
        paragraphs = [[*self._instance(*instance)] for instance in instances]
        paragraphs += [[*self._always(*item)] for item in blocks.items()]
        results = [f"assign {x.name} = {self._read(x.bits).text};" for x in outputs]
        for node, wire in [*self.wires.items()]:
            if wire.name in self._ports and not isinstance(node, Storage):
                self._compute(node)
        for probe in scope.probes:
            results.append(f"wire {self._wire(probe).declaration} = {self._read(probe.bits).text};")
        body = [self._declarations, self._assignments + results, *paragraphs]
        lines = [line for paragraph in body if paragraph for line in ("", *paragraph)]
        return self._head(ports) + "\n".join(map(_wrapped, lines)) + "\nendmodule\n"

    def _head(self, ports: list[tuple[str, VerilogWire, str | None]]) -> str:
        """The top declares its ports after their list, as scripts written for release 1 expect."""
        if not self._is_top:
            forms = (
                f"  {way} {'wire' if start is None else 'reg'} {wire.declaration}{start or ''}"
                for way, wire, start in ports
            )
            return " (\n" + ",\n".join(forms) + "\n);"
        lines = ["(\n" + _wrapped(", ".join(self._ports)) + "\n);"]
        lines += [f"  {way} {wire.declaration};" for way, wire, _ in ports]
        lines += [
            f"  reg {wire.declaration}{start};" for _, wire, start in ports if start is not None
        ]
        return "\n".join(lines) + "\n"

    def _wire(self, signal: NamedBits) -> VerilogWire:
        return VerilogWire(self._names.claim(signal.name), len(signal.bits), signal.is_signed)

    def _place(self, bits: Bits, wire: VerilogWire) -> None:
        self._places |= {bit: (wire, place) for place, bit in enumerate(bits)}

    def _declare_ports(self) -> list[tuple[str, VerilogWire, str | None]]:
        """Gives each one's direction and wire, and if it is a register, its first value."""
        scope, own = self._scope, set(self._scope.nodes)
        ports: list[tuple[str, VerilogWire, str | None]] = []
        for port in scope.inputs:
            self._ports[port.name] = wire = self._wire(port)
            self._place(port.bits, wire)
            ports.append(("input", wire, None))
        for port in scope.outputs:
            self._ports[port.name] = wire = self._wire(port)
            node, start = port.bits[0][0], None
            if node in own and node not in self.wires and port.bits == node.bits:
                self.wires[node] = wire
                start = _first_value(node) if isinstance(node, Storage) else None
            ports.append(("output", wire, start))
        return ports

    def _is_driven(self, port: NamedBits) -> bool:
        wire, first = self._ports[port.name], port.bits[0]
        return self.wires.get(first[0]) is wire or self._places.get(first) == (wire, 0)

    def _declare_contents(self) -> list[tuple[str, dict[str, Bits], dict[str, str]]]:
        """Gives each instance's first line, its inputs and the wires of its outputs."""
        scope, instances = self._scope, []
        cells = [x for x in scope.nodes if isinstance(x, CellInstance)]
        children = [x for x in scope.children if x in self._modules]
        for node in scope.nodes:
            if isinstance(node, Storage) and node not in self.wires:
                self._declare_storage(node)
        for child in children:
            self.instances[child] = name = self._names.claim(child.name)
            inputs, outputs = {x.name: x.bits for x in child.inputs}, child.outputs
            instances.append((f"{self._modules[child]} {name}", inputs, self._take(name, outputs)))
        for cell in cells:
            self.instances[cell] = name = self._names.claim(cell.name)
            outputs = [
                self._signals.get(x.bits, NamedBits("", x.bits))._replace(name=port)
                for port, x in cell.outputs.items()
            ]
            values = ", ".join(f".{x}({_value(value)})" for x, value in cell.parameters.items())
            head = _attributes(cell.attributes) + cell.module + f" #({values})" * bool(values)
            instances.append((f"{head} {name}", cell.inputs, self._take(name, outputs)))
        return instances

    def _take(self, instance: str, outputs: list[NamedBits]) -> dict[str, str]:
        """Below the top, an output that only passes on needs no wire of its own."""
        passed = {x.bits: x.name for x in self._scope.outputs if not self._is_top}
        wires = {}
        for port in outputs:
            if port.bits in passed:
                wire = self._ports[passed[port.bits]]
            else:
                wire = self._wire(port._replace(name=f"{instance}_{port.name}"))
                self._declarations.append(f"wire {wire.declaration};")
            self._place(port.bits, wire)
            wires[port.name] = wire.name
        return wires

    def _declare_storage(self, node: Storage) -> None:
        signal = self._signals.get(node.bits) or NamedBits(
            node.name or self._owner(node), node.bits
        )
        self.wires[node] = wire = self._wire(signal)
        if node.kind != MEMORY:
            self._declarations.append(f"reg {wire.declaration}{_first_value(node)};")
            return
        marks = _attributes(node.attributes)
        self._declarations.append(f"{marks}reg {wire.declaration} [0:{node.depth - 1}];")
        if node.contents:
            words = enumerate(node.contents)
            values = (f"  {wire.name}[{k}] = {literal(x, node.width)};" for k, x in words)
            self._declarations += ["initial begin", *values, "end"]

    def _owner(self, register: GraphNode) -> str:
        """The name for a register that is only a part of a signal."""
        first = register.bits[0]
        parts = (
            f"{x}_from_{bits.index(first)}" for x, bits, _ in self._scope.signals if first in bits
        )
        return next(parts, "held")

    def _blocks(self) -> dict[ClockEdge, Block]:
        blocks: dict[ClockEdge, Block] = defaultdict(Block)
        updates = [(x, *y) for x in self._scope.nodes if isinstance(x, Storage) for y in x.updates]
        for node, clocking, update in sorted(updates, key=lambda x: x[2].order):
            blocks[clocking].add(node, update.conditions, (node, update))
        return blocks

    def _count_reads(self, blocks: Iterable[Block], words: list[Bits]) -> None:
        """Reading a part counts twice, since only a wire can be cut."""
        scope = self._scope
        words += [x.bits for child in scope.children for x in child.inputs]
        for node in scope.nodes:
            if not isinstance(node, Storage):
                words += factors(node.operands)[0] if node.kind == "*" else node.sources()
        for item in (item for block in blocks for item in _flattened(block)):
            words += [(item.test,)] if isinstance(item, IfElse) else [item.value, item.address]
        for bits in words:
            for word, _, width, _ in runs(bits, self._places):
                if isinstance(word, GraphNode):
                    self._reads[word] += 1 + (width < word.width)

    def _read(self, bits: Bits) -> Expression:
        parts = [self._run(run) for run in runs(bits, self._places)]
        return concatenation(parts) if parts else Expression("1'h0")

    def _run(self, run: Run) -> Expression:
        word: Any = run.word
        if word is None:
            return Expression(literal(run.start, run.width))
        if isinstance(word, GraphNode) and not isinstance(word, Storage):
            whole = self._compute(word)
        else:
            wire = self.wires.get(word, word)
            whole = Expression(wire.name, may_be_signed=wire.is_signed)
        if part := selection(run.start, run.width, word.width):
            whole = Expression(whole.text + part)
        return Expression(f"{{{run.times}{{{whole.text}}}}}") if run.times > 1 else whole

    def _compute(self, node: GraphNode) -> Expression:
        """A node's formula, or the wire that has it."""
        if node not in self._computed:
            formula, wire = self._formula(node), self.wires.get(node)
            signal = self._signals.get(node.bits)
            is_trivial = node.kind == "~" and node.width == 1 and " " not in formula.text
            is_shared = self._reads[node] != 1 and not is_trivial
            if wire:
                self._assignments.append(f"assign {wire.name} = {formula.text};")
            elif signal or is_shared or node.kind in NEEDS_A_WIRE or len(formula.text) > COLUMNS:
                name = _RESULTS.get(node.kind, "bits" if node.width > 1 else "test")
                self.wires[node] = wire = self._wire(signal or NamedBits(name, node.bits))
                self._assignments.append(f"wire {wire.declaration} = {formula.text};")
            self._computed[node] = Expression(wire.name, "", wire.is_signed) if wire else formula
        return self._computed[node]

    def _formula(self, node: GraphNode) -> Expression:
        if node.kind == READ:
            ((memory, _),), address = node.operands
            return Expression(f"{self.wires[memory].name}[{self._read(address).unsigned().text}]")
        if node.kind == "*":
            operands, is_signed = factors(node.operands)
            return operation("s*" if is_signed else "u*", [*map(self._read, operands)])
        return operation(node.kind, [*map(self._read, node.operands)])

    def _instance(
        self, head: str, inputs: dict[str, Bits], outputs: dict[str, str]
    ) -> Iterator[str]:
        wires = {name: self._read(bits).text for name, bits in inputs.items()} | outputs
        yield f"{head} ("
        for number, (port, wire) in enumerate(wires.items(), start=1):
            yield f"  .{port}({wire})" + "," * (number < len(wires))
        yield ");"

    def _always(self, clocking: ClockEdge, block: Block) -> Iterator[str]:
        events = f"{clocking.edge}edge {self._read((clocking.clock,)).within()}"
        if (reset := clocking.asynchronous_reset) != ZERO:
            events += f" or posedge {self._read((reset,)).within()}"
        yield f"always @({events}) begin"
        yield from self._statements(block)
        yield "end"

    def _statements(self, block: Block) -> Iterator[str]:
        for item in block.items:
            lines = self._if(item) if isinstance(item, IfElse) else [self._update(*item)]
            yield from (f"  {line}" for line in lines)

    def _update(self, node: Storage, update: Update) -> str:
        target = self.wires[node].name
        if node.kind == MEMORY:
            target += f"[{self._read(update.address).unsigned().text}]"
        part = selection(update.start, len(update.value), node.width)
        return f"{target}{part} <= {self._read(update.value).text};"

    def _if(self, branch: IfElse) -> list[str]:
        test, then, otherwise = self._read((branch.test,)), branch.then, branch.otherwise
        if not then.items:
            test, then, otherwise = Expression(f"!{test.within()}"), otherwise, then
        lines = [f"if ({test.text}) begin", *self._statements(then)]
        if len(otherwise.items) == 1 and isinstance(otherwise.items[0], IfElse):
            first, *others = self._if(otherwise.items[0])
            return [*lines, f"end else {first}", *others]
        if otherwise.items:
            lines += ["end else begin", *self._statements(otherwise)]
        return [*lines, "end"]


def _flattened(block: Block) -> Iterator[IfElse | Update]:
    for item in block.items:
        if isinstance(item, IfElse):
            yield from (item, *_flattened(item.then), *_flattened(item.otherwise))
        else:
            yield item[1]


def _first_value(register: Storage) -> str:
    return "".join(f" = {literal(x, register.width)}" for x in register.contents)


def _attributes(attributes: Mapping[str, Any]) -> str:
    return "".join(f"(* {name} = {_value(value)} *) " for name, value in attributes.items())


def _value(value: Any) -> str:
    if isinstance(value, Const):
        return literal(value.value, len(value))
    return f'"{value}"' if isinstance(value, str) else repr(value + 0)


def _wrapped(line: str) -> str:
    if len(line) <= COLUMNS - 2:
        return f"  {line}".rstrip()
    indent = " " * (len(line) - len(line.lstrip()) + 6)
    whole_words = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(f"  {line}", COLUMNS, subsequent_indent=indent, **whole_words)  # type: ignore[arg-type]
