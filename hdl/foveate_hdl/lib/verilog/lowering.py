"""From Amaranth's netlist to a graph. No other file reads that, which is private to Amaranth."""

from collections.abc import Iterator, Sequence
from functools import reduce
from importlib import import_module
from itertools import accumulate, groupby, pairwise
from typing import Any

from amaranth import Value
from amaranth.lib.wiring import In

from foveate_hdl.lib.component import Component
from foveate_hdl.lib.ram import NO_RW_CHECK
from foveate_hdl.lib.verilog.blocks import Block, IfElse
from foveate_hdl.lib.verilog.graph import (
    INPUT,
    INSTANCE,
    MEMORY,
    MUX,
    ONE,
    OUTPUT,
    READ,
    REGISTER,
    ZERO,
    Bit,
    Bits,
    CellInstance,
    ClockEdge,
    Conditions,
    GraphNode,
    ModuleScope,
    NamedBits,
    Storage,
    Update,
    constant,
    prune,
)
from foveate_hdl.lib.verilog.names import plain

# The type stubs omit both.
ir: Any = import_module("amaranth.hdl._ir")
nir: Any = import_module("amaranth.hdl._nir")

PROBE = "probe_"
_CLOCK_PORTS = ("clk", "rst")
_LONGEST_INDEX = 12


def ports_of(component: Component) -> Iterator[tuple[str, Any, bool]]:
    """Each port's name and signal, and whether it is an input."""
    signature: Any = component.signature
    for path, member, value in signature.flatten(component):
        yield plain("_".join(map(str, path))), Value.cast(value), member.flow == In


def lowered(component: Component, platform: object = None) -> ModuleScope:
    ports = {
        name: (signal, ir.PortDirection.Input if is_input else ir.PortDirection.Output)
        for name, signal, is_input in ports_of(component)
    }
    design = ir.Fragment.get(component, platform).prepare(ports=ports)
    top = NetlistReader(ir.build_netlist(design)).read({x[0]: x[1] for x in design.ports})
    prune(top)
    return top


class NetlistReader:
    """Makes each cell's nodes when they are first needed, and connects the clocked ones last."""

    def __init__(self, netlist: Any) -> None:
        self._netlist, self._cells = netlist, netlist.cells
        self._scopes: list[ModuleScope] = []
        self._outputs: dict[int, Bits] = {}
        self._nodes: dict[int, Any] = {}
        for module in netlist.modules:
            parent = None if module.parent is None else self._scopes[module.parent]
            self._scopes.append(scope := ModuleScope(module.name[-1], parent))
            if parent:
                parent.children.append(scope)

    def read(self, ports: dict[str, Any]) -> ModuleScope:
        top, pins = self._scopes[0], self._cells[0]
        self._outputs[0] = ZERO, ONE
        for name, (_, width) in pins.ports_i.items():
            bits = GraphNode(INPUT, width, top).bits
            self._outputs[0] += bits
            top.inputs.append(NamedBits(name, bits, ports[name].shape().signed))
        top.inputs.sort(key=lambda port: port.name not in _CLOCK_PORTS)
        for step in (self._declare, self._connect):
            for number, cell in enumerate(self._cells[1:], start=1):
                step(number, cell, self._scopes[cell.module_idx])
        for name, nets in pins.ports_o.items():
            top.outputs.append(NamedBits(name, self._bits(nets), ports[name].shape().signed))
        for number, scope in enumerate(self._scopes):
            for signal in self._signals(number):
                (scope.probes if signal.name.startswith(PROBE) else scope.signals).append(signal)
        return top

    def _signals(self, module: int) -> Iterator[NamedBits]:
        """With their fields. A register's own comes before those that only repeat it."""

        def is_register(signal: Any) -> bool:
            cell = self._cells[self._netlist.signals[signal][0] >> 16]
            is_here = isinstance(cell, nir.FlipFlop) and cell.module_idx == module
            return is_here and cell.src_loc is signal.src_loc

        names = [x for x in self._netlist.modules[module].signal_names.items() if len(x[0])]
        for signal, name in sorted(names, key=lambda x: not is_register(x[0])):
            for path, field in self._netlist.signal_fields[signal].items():
                if bits := self._bits(field.value):
                    yield NamedBits("_".join([name, *map(str, path)]), bits, field.signed)

    def _bits(self, nets: Sequence[int]) -> Bits:
        """A net is its cell's number and then 16 bits of its place. Nets 0 and 1 are constants."""
        outputs = self._outputs
        return tuple((outputs.get(x >> 16) or self._compute(x >> 16))[x & 0xFFFF] for x in nets)

    def _bit(self, net: int) -> Bit:
        return self._bits([net])[0]

    def _declare(self, number: int, cell: Any, scope: ModuleScope) -> None:
        node: GraphNode
        if isinstance(cell, nir.FlipFlop):
            node = Storage(REGISTER, len(cell.data), scope, contents=[cell.init])
        elif isinstance(cell, nir.SyncReadPort):
            node = Storage(REGISTER, cell.width, scope)
        elif isinstance(cell, nir.Memory):
            node = Storage(MEMORY, cell.width, scope, name=cell.name, depth=cell.depth)
            node.attributes = cell.attributes
            node.contents = () if NO_RW_CHECK in cell.attributes else cell.init
        elif isinstance(cell, nir.Instance) and not cell.ports_io:
            node = CellInstance(INSTANCE, 1, scope, name=cell.name, module=cell.type)
            node.parameters, node.attributes = cell.parameters, cell.attributes
            node.outputs = {
                x: GraphNode(OUTPUT, width, scope) for x, (_, width) in cell.ports_o.items()
            }
        else:
            return
        scope.nodes.append(node)
        words = node.outputs.values() if isinstance(node, CellInstance) else [node]
        self._nodes[number], self._outputs[number] = node, sum((x.bits for x in words), ())

    def _connect(self, number: int, cell: Any, scope: ModuleScope) -> None:
        node: Any = self._nodes.get(number)
        if isinstance(cell, nir.FlipFlop):
            clocking = ClockEdge(cell.clk_edge, self._bit(cell.clk), self._bit(cell.arst))
            updates = [*self._register_updates(cell, node)]
            if (reset := clocking.asynchronous_reset) != ZERO:
                updates = [x._replace(conditions=((reset, False), *x.conditions)) for x in updates]
                updates.insert(0, Update(((reset, True),), constant(cell.init, node.width)))
            node.updates = [(clocking, update) for update in updates]
        elif isinstance(cell, nir.SyncReadPort):
            clocking, address = ClockEdge(cell.clk_edge, self._bit(cell.clk)), self._bits(cell.addr)
            if (reads := _possible([(self._bit(cell.en), True)])) is not None:
                node.updates.append((clocking, Update(reads, self._word(cell, scope))))
                for write in (
                    x for k in cell.transparent_for for x in self._writes(self._cells[k])
                ):
                    meets = (scope.operate("==", address, write.address)[0], True)
                    if (both := _possible([*reads, *write.conditions, meets])) is not None:
                        node.updates.append((clocking, Update(both, write.value, write.start)))
        elif isinstance(cell, nir.SyncWritePort):
            clocking = ClockEdge(cell.clk_edge, self._bit(cell.clk))
            self._nodes[cell.memory].updates += [(clocking, x) for x in self._writes(cell)]
        elif isinstance(node, CellInstance):
            node.inputs = {name: self._bits(nets) for name, nets in cell.ports_i.items()}
        elif isinstance(cell, nir.Operator | nir.Part | nir.AsyncReadPort | nir.Matches):
            self._outputs.get(number) or self._compute(number)  # in order, to recurse less
        elif not isinstance(cell, nir.Memory | nir.AssignmentList | nir.PriorityMatch):
            raise NotImplementedError(f"no Verilog is written for {cell!r}")

    def _register_updates(self, cell: Any, node: GraphNode) -> Iterator[Update]:
        source = self._cells[cell.data[0] >> 16] if cell.data else None
        is_own = isinstance(source, nir.AssignmentList) and source.src_loc is cell.src_loc
        whole = [cell.data[0] & ~0xFFFF | k for k in range(len(cell.data))]
        if source is None or not is_own or list(cell.data) != whole:
            yield Update((), self._bits(cell.data))
            return
        if (default := self._bits(source.default)) != node.bits:
            yield Update((), default)
        orders = accumulate((x.cond for x in source.assignments), max)
        for x, order in zip(source.assignments, orders, strict=True):
            if (conditions := self._conditions(x.cond)) is not None and x.value:
                yield Update(conditions, self._bits(x.value), x.start, order=order)

    def _writes(self, port: Any) -> Iterator[Update]:
        data, address, start = self._bits(port.data), self._bits(port.addr), 0
        for enable, run in groupby(self._bits(port.en)):
            stop = start + len(list(run))
            if (conditions := _possible([(enable, True)])) is not None:
                yield Update(conditions, data[start:stop], start, address)
            start = stop

    def _word(self, port: Any, scope: ModuleScope) -> Bits:
        memory = self._nodes[port.memory]
        scope.nodes.append(node := GraphNode(READ, port.width, scope))
        node.operands = memory.bits[:1], self._bits(port.addr)
        return node.bits

    def _conditions(self, net: int) -> Conditions | None:
        """The tests that lead to an assignment, or None if nothing can."""
        cell, place = self._cells[net >> 16], net & 0xFFFF
        if not isinstance(cell, nir.PriorityMatch):
            return _possible([(self._bit(net), True)])
        if (outer := self._conditions(cell.en)) is None:
            return None
        tests = self._bits(cell.inputs[: place + 1])
        return _possible([*outer, *((bit, k == place) for k, bit in enumerate(tests))])

    def _compute(self, number: int) -> Bits:
        cell = self._cells[number]
        scope: ModuleScope = self._scopes[cell.module_idx]
        if isinstance(cell, nir.Operator):
            kind = "r|" if cell.operator == "b" else cell.operator
            bits = scope.operate(kind, *map(self._bits, cell.inputs))
        elif isinstance(cell, nir.Matches):
            bits = _matches(scope, self._bits(cell.value), cell.patterns)
        elif isinstance(cell, nir.Part):
            bits = self._part(cell, scope)
        elif isinstance(cell, nir.AsyncReadPort):
            bits = self._word(cell, scope)
        else:
            bits = self._looked_up(cell, scope) or self._assigned(cell, scope)
        self._outputs[number] = bits
        return bits

    def _part(self, cell: Any, scope: ModuleScope) -> Bits:
        value, offset = self._bits(cell.value), self._bits(cell.offset)
        size: int = cell.width
        value += (value[-1] if cell.value_signed else ZERO,) * (size - len(value))
        if not offset:
            return value[:size]
        width = len(offset) + (cell.stride - 1).bit_length()
        terms = [
            ((ZERO,) * k + offset + (ZERO,) * width)[:width]
            for k in range(cell.stride.bit_length())
            if cell.stride >> k & 1
        ]
        shift = reduce(lambda a, b: scope.operate("+", a, b), terms)
        return scope.operate("s>>" if cell.value_signed else "u>>", value, shift)[:size]

    def _looked_up(self, cell: Any, scope: ModuleScope) -> Bits | None:
        """An `Array`'s element, by a balanced tree of multiplexers. None for any other choice."""
        match = self._cells[cell.assignments[0].cond >> 16]
        if not isinstance(match, nir.PriorityMatch) or match.en != 1:
            return None
        first, width = cell.assignments[0].cond, len(cell.default)
        shape = [(first + k, 0, width) for k in range(len(match.inputs))]
        if [(x.cond, x.start, len(x.value)) for x in cell.assignments] != shape:
            return None
        index, default, entries = None, cell.default, dict[int, Any]()
        for net, assignment in zip(match.inputs, cell.assignments, strict=True):
            if net == 1:
                default = assignment.value
                break
            test = self._cells[net >> 16]
            if not isinstance(test, nir.Matches) or index not in (None, test.value):
                return None
            if "-" in "".join(test.patterns) or not 0 < len(index := test.value) <= _LONGEST_INDEX:
                return None
            entries = {int(x, 2): assignment.value for x in test.patterns} | entries
        if index is None:
            return None
        words = [self._bits(entries.get(k, default)) for k in range(1 << len(index))]
        for bit in self._bits(index):
            pairs = zip(words[1::2], words[::2], strict=True)
            words = [scope.operate(MUX, (bit,), *pair) for pair in pairs]
        return words[0]

    def _assigned(self, cell: Any, scope: ModuleScope) -> Bits:
        """Each run of bits that is assigned as a whole gets multiplexers of its own."""
        default = self._bits(cell.default)
        updates = [
            Update(conditions, self._bits(x.value), x.start)
            for x in cell.assignments
            if (conditions := self._conditions(x.cond)) is not None
        ]
        edges = {0, len(default), *(x.start + k for x in updates for k in (0, len(x.value)))}
        bits: Bits = ()
        for start, stop in pairwise(sorted(edges)):
            block = Block()
            for x in updates:
                if x.start <= start < x.start + len(x.value):
                    block.add(None, x.conditions, x.value[start - x.start : stop - x.start])
            bits += _after(scope, block, default[start:stop])
        return bits


def _possible(tests: Sequence[tuple[Bit, bool]]) -> Conditions | None:
    """Without those of constants, or None if one of those fails."""
    if any(node is None and value != outcome for (node, value), outcome in tests):
        return None
    return tuple(test for test in tests if test[0][0] is not None)


def _matches(scope: ModuleScope, value: Bits, patterns: Sequence[str]) -> Bits:
    tests: Bits = ()
    for pattern in patterns:
        digits = [(bit, x) for bit, x in zip(value, reversed(pattern), strict=True) if x != "-"]
        wanted = tuple((None, int(x)) for _, x in digits)
        tests += scope.operate("==", tuple(bit for bit, _ in digits), wanted)
    return scope.operate("r|", tests)


def _after(scope: ModuleScope, block: Block, value: Bits) -> Bits:
    for item in block.items:
        if isinstance(item, IfElse):
            ways = [_after(scope, way, value) for way in (item.then, item.otherwise)]
            value = scope.operate(MUX, (item.test,), *ways)
        else:
            value = item
    return value
