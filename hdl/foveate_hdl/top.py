"""A whole machine: the fabric, its memory, its array and its port to the host."""

from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.arrays.analog import AnalogInterface
from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.visits import Fabric
from foveate_hdl.host.register_map import COUNTER_BITS, WORD_BITS, RegisterMap
from foveate_hdl.host.wishbone import HostPort, wishbone_pins
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.external import LATENCY, ExternalMemory, memory_pins
from foveate_hdl.lib.ram import Ram, TablePort
from foveate_model.machines.array_port import array_port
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
            ports |= {x.name: (In if x.from_array else Out)(x.width) for x in array_port(build)}
        if build.memory == "external":
            ports |= memory_pins(self.layout.problem_memory)
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), Module()
        build, layout, array = self.build, self.layout, ArrayPort(self.build)
        is_external = build.memory == "external"
        tables: dict[str, TablePort] = {
            name: TablePort(table, LATENCY)
            if is_external and table is self.layout.problem_memory
            else Ram(table)
            for name, table in layout.tables.items()
        }
        settings = HostRegisters(layout.registers.values())
        core.submodules.fabric = fabric = Fabric(build, settings, tables, array)
        counters = self._count(m, fabric, array.advance)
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
            advance=array.advance,
        )
        for name, port in tables.items():
            core.submodules[f"{name}_table"] = port

        m.submodules.core = EnableInserter(array.advance)(core) if is_external else core
        if is_external:
            port = tables[self.layout.problem_memory.name]
            m.submodules.external = ExternalMemory(port, self, array.advance)
        if build.array == "analog":
            m.submodules.array = AnalogInterface(build, array, self)
        else:
            m.submodules.array = layout.topology.digital_array(build, array)
        m.d.comb += [
            self.busy.eq(fabric.ticks.running),
            self.done.eq(fabric.ticks.done),
            *(getattr(self, f"phase_{name}").eq(phase) for name, phase in fabric.phases.items()),
            array.seed.eq(host.seeds),
            array.seed_cell.eq(host.index),
            array.seed_word.eq(host.data),
        ]
        self._probe(m, fabric, array, tables["neuron"], counters)
        return m

    def _count(self, m: Module, fabric: Fabric, advance: Any) -> dict[str, Signal]:
        counters = {}
        for name, gain in (fabric.counts | {"clocks": self.busy}).items():
            counters[name] = counter = Signal(COUNTER_BITS, name=name)
            with m.If(fabric.ticks.starts):
                m.d.sync += counter.eq(0)
            with m.Elif(advance | (name == "clocks")):
                m.d.sync += counter.eq(counter + gain)
        return counters

    def _probe(
        self,
        m: Module,
        fabric: Fabric,
        array: ArrayPort,
        neurons: TablePort,
        counters: dict[str, Signal],
    ) -> None:
        bids = fabric.focus.bids
        watched: dict[str, Any] = {
            **{name: getattr(array, name) for name in _ARRAY_PROBES},
            **{name.removeprefix("array_"): switches for name, switches in array.switches.items()},
            **{f"bid_{name}": getattr(bids, name) for name in ("valid", "value")},
            "bid_address": fabric.focus.rows.address(bids.neuron),
            "read": neurons.is_reading,
            "write": Cat(neurons.is_writing.values()),
            "write_address": neurons.write_address,
            **{f"write_{column}": data for column, data in neurons.write_data.items()},
            **counters,
            "visited": fabric.counts["visits"],
        }
        for name, value in watched.items():
            m.d.comb += Signal(len(value), name=f"probe_{name}").eq(value)


_ARRAY_PROBES = (
    *("advance", "gain", "noise", "run"),
    *("load", "load_cell", "load_u"),
    *("set", "set_cell", "set_slot", "set_code"),
)
