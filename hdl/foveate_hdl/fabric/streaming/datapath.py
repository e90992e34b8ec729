"""The interface of a streaming machine's memories and cells."""

from collections.abc import Iterable, Mapping
from typing import Any

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.registers import Register
from foveate_hdl.fabric.streaming.sweeps import level_layout
from foveate_hdl.fabric.streaming.wide_ram import WideRam, WideTable, load_port, write_port
from foveate_hdl.lib.component import Component
from foveate_model.machines.streaming.machine import StreamingMachine
from foveate_model.machines.words import index_bits

STATES = "state_rows"
HOST_READ_CLOCKS = 3


class Datapath(Component):
    """Makes one sweep each time that it `begins`, at the `levels` of a `SweepCounter`.

    Ports
    -----
    each of its `windows` : In(load_port); each of its `registers` : In
    finished, is_settled : Out(1)
        The next sweep may begin; and it would change nothing.
    written, count : Out
        A row that has been updated, and the neurons in it.
    host_row : In; host_states : Out
        Between runs, a row of the state memory, `HOST_READ_CLOCKS` late.
    """

    begins: Signal
    levels: Any
    finished: Signal
    is_settled: Signal
    written: Any
    count: Signal
    host_row: Signal
    host_states: Signal
    generator_seed: Any

    def __init__(
        self,
        machine: StreamingMachine[Any],
        tables: Mapping[str, WideTable],
        windows: Mapping[str, int],
        registers: Iterable[Register],
    ) -> None:
        self._tables, states = tables, tables[STATES]
        super().__init__(
            {name: In(load_port(index_bits(depth))) for name, depth in windows.items()}
            | {x.name: In(range(x.span.stop)) for x in registers if x.span}
            | {"begins": In(1), "levels": In(level_layout(machine))}
            | {"finished": Out(1), "is_settled": Out(1)}
            | {"written": Out(write_port(states)), "count": Out(range(states.items + 1))}
            | {"host_row": In(states.row_bits), "host_states": Out(states.width)}
        )

    def _memory(
        self, m: Module, name: str, *rows: Any, is_written: bool = False, reads: Any = 1
    ) -> WideRam:
        """The table behind a window, with a reader at each of these `rows`."""
        ram = WideRam(self._tables[name], readers=len(rows), is_written=is_written)
        m.submodules[f"{name}_ram"], load = ram, getattr(self, name)
        m.d.comb += [getattr(ram.load, x).eq(getattr(load, x)) for x in ("valid", "index", "word")]
        m.d.comb += [port.eq(row) for port, row in zip(ram.rows, rows, strict=True)]
        m.d.comb += ram.reads.eq(reads)
        return ram


def drive(port: Any, valid: Any, row: Any, data: Any) -> list[Any]:
    """The assignments to a `write_port`."""
    return [port.valid.eq(valid), port.row.eq(row), port.data.eq(data)]
