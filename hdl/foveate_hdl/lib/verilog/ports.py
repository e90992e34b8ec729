"""The ports of the modules below the top, named after the signals that cross them."""

from collections.abc import Iterator
from itertools import groupby

from foveate_hdl.lib.verilog.graph import Bit, Bits, ModuleScope, NamedBits
from foveate_hdl.lib.verilog.names import Namespace


def assign_ports(top: ModuleScope) -> None:
    scopes = list(top.walk())
    entering: dict[ModuleScope, dict[Bit, None]] = {scope: {} for scope in scopes}
    leaving: dict[ModuleScope, dict[Bit, None]] = {scope: {} for scope in scopes}
    lineage = {top: [top]}
    for scope in scopes:
        lineage |= {child: [*lineage[scope], child] for child in scope.children}
    for scope in scopes:
        foreign = (
            x for bits in words_read(scope) for x in bits if x[0] and x[0].scope is not scope
        )
        for bit in dict.fromkeys(foreign):
            down, up = lineage[scope], lineage[bit[0].scope]
            for crossed, way, other in ((entering, down, up), (leaving, up, down)):
                for boundary in way:
                    if boundary not in other:
                        crossed[boundary][bit] = None
    for scope in scopes[1:]:
        names = Namespace()
        scope.inputs, scope.outputs = (
            [x._replace(name=names.claim(x.name)) for x in _grouped(crossed[scope], scope.signals)]
            for crossed in (entering, leaving)
        )


def words_read(scope: ModuleScope) -> Iterator[Bits]:
    yield from (x.bits for x in (*scope.outputs, *scope.probes))
    for node in scope.nodes:
        yield from node.sources()


def _grouped(bits: dict[Bit, None], signals: list[NamedBits]) -> list[NamedBits]:
    """Whole signals where they will do, the widest first, and then parts. In the source's order."""
    left, ports = dict(bits), []
    widest_first = sorted(enumerate(signals), key=lambda x: -len(x[1].bits))
    for number, signal in widest_first:
        if all(x in left for x in signal.bits) and len({*signal.bits}) == len(signal.bits):
            ports.append((number, signal))
            for bit in signal.bits:
                del left[bit]
    for number, (name, word, _) in [*widest_first, (len(signals), NamedBits("net", tuple(left)))]:
        taken = [(place, left.pop(bit, True) is None) for place, bit in enumerate(word)]
        for is_taken, run in groupby(taken, key=lambda x: x[1]):
            if is_taken:
                (start, _), *others = run
                part = word[start : start + 1 + len(others)]
                ports.append((number, NamedBits(f"{name}_from_{start}" if start else name, part)))
    ports.sort(key=lambda x: (x[1].name != "clk", x[1].name != "rst", x[0]))
    return [port for _, port in ports]
