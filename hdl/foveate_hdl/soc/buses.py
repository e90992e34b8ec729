"""The buses that a machine can have, and a top module with one of them and an interrupt."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.registers import DONE
from foveate_hdl.lib.component import Component
from foveate_hdl.soc.axi_lite import AxiLiteBridge
from foveate_hdl.streaming_top import StreamingTop
from foveate_hdl.top import Top

_WISHBONE = "wb_"


@dataclass(frozen=True)
class SocBus:
    """A kind of port by which an SoC reaches a machine.

    `master` is the testbench's template for it. With a `bridge` it always has the interrupt.
    """

    description: str
    master: str
    bridge: Callable[[int], Component] | None = None


USUAL_BUS = "wishbone"
BUSES = {
    USUAL_BUS: SocBus("wb_* is a classic Wishbone slave, with word addresses", "wishbone.v.j2"),
    "axi-lite": SocBus(
        "s_axi_* is an AXI4-Lite slave, with byte addresses", "axi_lite.v.j2", AxiLiteBridge
    ),
}


class SocTop(Component):
    """A `machine` behind a `bus`, with all its other ports, and with `irq`.

    That rises a clock after `done`. It falls once the host has read a `status` that says done, or
    has started another run.
    """

    irq: Signal

    def __init__(self, machine: Top | StreamingTop, bus: SocBus) -> None:
        self._machine = machine
        self._bridge = bus.bridge and bus.bridge(machine.layout.address_bits)
        ports: dict[str, Any] = dict(machine.signature.members)
        if self._bridge:
            ports = dict(self._bridge.signature.members) | ports
            ports = {name: pin for name, pin in ports.items() if not name.startswith(_WISHBONE)}
        super().__init__(ports | {"irq": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine: Any = self._machine
        m.submodules.machine = machine
        for name, pin in machine.signature.members.items():
            outer = self if name in self.signature.members else self._bridge
            m.d.comb += _joined(outer, machine, name, pin)
        if bridge := self._bridge:
            m.submodules.bridge = bridge
            for name, pin in bridge.signature.members.items():
                if name in self.signature.members:
                    m.d.comb += _joined(self, bridge, name, pin)

        is_at_status = machine.wb_adr == machine.layout.registers["status"].address
        shows_done = (
            machine.wb_ack & ~machine.wb_we & is_at_status & (machine.wb_dat_r & DONE).any()
        )
        was_done = Signal()
        m.d.sync += was_done.eq(machine.done)
        m.d.sync += self.irq.eq(machine.done & ~shows_done & (self.irq | ~was_done))
        return m


def _joined(outer: Any, inner: Any, name: str, pin: Any) -> Any:
    outside, inside = getattr(outer, name), getattr(inner, name)
    return inside.eq(outside) if pin.flow == In else outside.eq(inside)
