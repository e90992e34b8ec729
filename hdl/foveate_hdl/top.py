"""A whole machine: the fabric, its memory, its array and its port to the host."""

from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Signal
from amaranth.lib.wiring import Out, connect

from foveate_hdl.arrays.analog import AnalogInterface, array_pins
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.visits import Fabric
from foveate_hdl.host.register_map import COUNTER_BITS, WORD_BITS, RegisterMap
from foveate_hdl.host.wishbone import HostPort, wishbone_pins
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.external import LATENCY, ExternalMemory, memory_pins
from foveate_hdl.lib.ram import Ram, TablePort
from foveate_hdl.lib.streams import send
from foveate_model.machines.build import PHASES, Build


class Top(Component):
    """A machine's top module. docs/fabric.md describes its ports, and docs/host.md its bus.

    Nothing reads the wires named `probe_…`, which are there for a bench or a waveform viewer.
    """

    busy: Signal
    done: Signal

    def __init__(self, *, build: Build) -> None:
        self.build, self.layout = build, RegisterMap(build)
        self.name = f"foveate_{build.machine.kind}"
        ports = wishbone_pins(self.layout.address_bits) | {"busy": Out(1), "done": Out(1)}
        ports |= {f"phase_{name}": Out(1) for name in PHASES}
        if build.array == "analog":
            ports |= array_pins(build)
        if build.memory == "external":
            ports |= memory_pins(self.layout.problem_memory)
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), Module()
        build, layout, advance = self.build, self.layout, Signal(init=1)
        is_external = build.memory == "external"
        tables: dict[str, TablePort] = {
            name: TablePort(table, LATENCY)
            if is_external and table is self.layout.problem_memory
            else Ram(table)
            for name, table in layout.tables.items()
        }
        settings = HostRegisters(layout.registers.values())
        core.submodules.fabric = fabric = Fabric(build, settings, tables)
        counters = self._count(m, fabric, advance)
        readings: dict[str, Any] = {
            "signature": Const(layout.signature, WORD_BITS),
            "status": Cat(self.busy, self.done),
            **{f"{name}_low": counter[:WORD_BITS] for name, counter in counters.items()},
            **{f"{name}_high": counter[WORD_BITS:] for name, counter in counters.items()},
        }
        m.submodules.host = host = HostPort(
            layout,
            self,
            settings=settings,
            readings=readings,
            tables=tables,
            busy=self.busy,
            advance=advance,
        )
        for name, port in tables.items():
            core.submodules[f"{name}_table"] = port

        m.submodules.core = EnableInserter(advance)(core) if is_external else core
        if is_external:
            port = tables[self.layout.problem_memory.name]
            m.submodules.external = ExternalMemory(port, self, advance)
        m.submodules.array = array = self._array(m, host)
        connect(m, fabric.array, array.fabric)
        m.d.comb += [
            array.advance.eq(advance),
            self.busy.eq(fabric.ticks.running),
            self.done.eq(fabric.ticks.done),
            *(getattr(self, f"phase_{name}").eq(phase) for name, phase in fabric.phases.items()),
        ]
        for name, value in (fabric.probes() | counters | {"advance": advance}).items():
            m.d.comb += Signal(len(value), name=f"probe_{name}").eq(value)
        return m

    def _array(self, m: Module, host: HostPort) -> Any:
        if self.build.array == "digital":
            digital = self.layout.topology.digital_array(self.build)
            m.d.comb += send(digital.seeds, host.seeds, cell=host.index, word=host.data)
            return digital
        analog = AnalogInterface(self.build)
        for name, member in array_pins(self.build).items():
            outer, inner = getattr(self, name), getattr(analog.pins, name)
            m.d.comb += outer.eq(inner) if member.flow == Out else inner.eq(outer)
        return analog

    def _count(self, m: Module, fabric: Fabric, advance: Any) -> dict[str, Signal]:
        counters = {}
        for name, gain in (fabric.counts | {"clocks": self.busy}).items():
            counters[name] = counter = Signal(COUNTER_BITS, name=name)
            with m.If(fabric.ticks.starts):
                m.d.sync += counter.eq(0)
            with m.Elif(advance | (name == "clocks")):
                m.d.sync += counter.eq(counter + gain)
        return counters
