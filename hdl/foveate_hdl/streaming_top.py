"""A whole streaming machine: its schedule, its datapath and its port to the host."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib.wiring import Out

from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.streaming.datapath import HOST_READ_CLOCKS, STATES, Datapath
from foveate_hdl.fabric.streaming.stages import SELECT_CLOCKS, selected
from foveate_hdl.fabric.streaming.sweeps import SweepCounter
from foveate_hdl.host.register_map import COUNTER_BITS, WORD_BITS
from foveate_hdl.host.streaming_map import StreamingMap
from foveate_hdl.host.wishbone import HostPort, wishbone_pins
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import delayed
from foveate_hdl.lib.ram import Ram, TablePort
from foveate_model.machines.streaming.machine import StreamingMachine


class StreamingTop(Component):
    """A streaming machine's top module. docs/host.md describes its bus.

    Nothing reads the wires named `probe_…`, which are there for a bench or a waveform viewer.
    """

    busy: Signal
    done: Signal

    def __init__(self, *, machine: StreamingMachine[Any]) -> None:
        self.machine, self.layout = machine, StreamingMap(machine)
        self.name = f"foveate_{machine.kind}"
        super().__init__(wishbone_pins(self.layout.address_bits) | {"busy": Out(1), "done": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, layout = Module(), self.layout
        m.submodules.sweeps = sweeps = SweepCounter(self.machine)
        m.submodules.datapath = datapath = layout.topology.datapath()
        m.submodules.tick_table = ticks = Ram(layout.tables["tick"])
        latency = HOST_READ_CLOCKS + SELECT_CLOCKS
        m.submodules.state_table = states = TablePort(layout.tables["state"], latency)
        settings, written = HostRegisters(layout.registers.values()), datapath.written
        gains = {
            "visits": written.valid,
            "updates": datapath.count & written.valid.replicate(len(datapath.count)),
            "sweeps": sweeps.begins,
        }
        gains = {x: delayed(m, gain, f"more_{x}", resets=True) for x, gain in gains.items()}
        readings: dict[str, Any] = {"signature": Const(layout.signature, WORD_BITS)}
        for name, gain in (gains | {"clocks": self.busy}).items():
            counter = Signal(COUNTER_BITS, name=name)
            m.d.sync += counter.eq(Mux(sweeps.starts, 0, counter + gain))
            readings |= {f"{name}_low": counter[:WORD_BITS], f"{name}_high": counter[WORD_BITS:]}
        m.submodules.host = host = HostPort(
            layout,
            self,
            settings=settings,
            readings=readings | {"status": Cat(self.busy, self.done)},
            tables={"tick": ticks, "state": states},
            busy=self.busy,
            advance=Const(1),
        )
        ticks.read(sweeps.running, sweeps.next_tick[: ticks.table.address_bits])
        m.d.comb += [
            self.busy.eq(sweeps.running),
            self.done.eq(sweeps.done),
            sweeps.control.eq(settings.control),
            sweeps.ticks.eq(settings.ticks),
            sweeps.entry.eq(ticks.record),
            sweeps.finished.eq(datapath.finished),
            sweeps.is_settled.eq(datapath.is_settled),
            datapath.begins.eq(sweeps.begins),
            datapath.levels.eq(sweeps.levels),
            states.record.eq(self._read_back(m, host, datapath)),
        ]
        for register in layout.topology.registers():
            m.d.comb += getattr(datapath, register.name).eq(settings.signals[register.name])
        index, word = delayed(m, host.index, "load_index"), delayed(m, host.data, "load_word")
        for name in layout.windows:
            if name in datapath.signature.members:
                port = getattr(datapath, name)
                valid = delayed(m, host.writes(name), f"loads_{name}", resets=True)
                m.d.comb += [port.valid.eq(valid), port.index.eq(index), port.word.eq(word)]

        probes = {"write": written.valid, "row": written.row, "states": written.data}
        for name, value in (probes | {"sweep": sweeps.begins}).items():
            m.d.comb += Signal(len(value), name=f"probe_{name}").eq(value)
        return m

    def _read_back(self, m: Module, host: HostPort, datapath: Datapath) -> Any:
        """The host's index stays put for a whole access, so its slice needs no delay."""
        table = self.layout.topology.tables[STATES]
        m.d.comb += datapath.host_row.eq(host.index)
        number = host.index[table.row_bits :]
        choices = [
            (
                delayed(m, number == k, f"reads_slice_{k}"),
                datapath.host_states[k * WORD_BITS :][:WORD_BITS],
            )
            for k in range(table.slices)
        ]
        return selected(m, choices, "slice")
