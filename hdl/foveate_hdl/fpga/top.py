"""The top level of an FPGA: a machine, its serial bridge, its PLL and its reset."""

from collections.abc import Sequence

from amaranth import ClockDomain, ClockSignal, Instance, Module, ResetSignal, Shape, Signal
from amaranth.lib.cdc import FFSynchronizer  # type: ignore[import-untyped]
from amaranth.lib.wiring import In, Out

from foveate_hdl.fpga import pll
from foveate_hdl.fpga.link.bridge import Bridge
from foveate_hdl.lib.component import Component

# An iCE40's block RAM is not ready for some microseconds after configuration.
RESET_CLOCKS = 256


class FpgaTop(Component):
    """A Wishbone slave, the `core`, behind a serial line, which may carry `bursts`.

    It is reset for `RESET_CLOCKS` after configuration. If it `has_pll`, its clock is made by the
    module `pll.MODULE`, and the reset lasts until that has been locked for so long.

    Ports
    -----
    clk, uart_rx, uart_tx : In(1), In(1), Out(1)
    the core's own, but for `wb_*`
        `phase_*` comes out only beside `array_*`, since nothing else outside could use it.
    each name in `held_high` : Out(1)
    """

    clk: Signal
    uart_rx: Signal
    uart_tx: Signal

    def __init__(
        self,
        core: Component,
        *,
        clocks_per_bit: int,
        bursts: bool = True,
        has_pll: bool = False,
        held_high: Sequence[str] = (),
    ) -> None:
        self._core, self._clocks_per_bit, self._bursts = core, clocks_per_bit, bursts
        self._has_pll, self._held_high = has_pll, held_high
        ports = core.signature.members
        has_array = any(name.startswith("array_") for name in ports)
        inner = ("wb_",) if has_array else ("wb_", "phase_")
        self._outer = {name: ports[name] for name in ports if not name.startswith(inner)}
        super().__init__(
            {"clk": In(1), "uart_rx": In(1), "uart_tx": Out(1)}
            | self._outer
            | {name: Out(1) for name in held_high}
        )

    @property
    def pins(self) -> list[str]:
        """One name for each wire, as a constraint file spells it."""
        names = []
        for name, port in self.signature.members.items():
            width = Shape.cast(port.shape).width
            names += [name] if width == 1 else [f"{name}[{bit}]" for bit in range(width)]
        return names

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._clock_and_reset(m)
        m.submodules.core = core = self._core
        m.submodules.bridge = bridge = Bridge(
            address_bits=Shape.cast(core.signature.members["wb_adr"].shape).width,
            clocks_per_bit=self._clocks_per_bit,
            bursts=self._bursts,
        )
        m.d.comb += [bridge.uart_rx.eq(self.uart_rx), self.uart_tx.eq(bridge.uart_tx)]
        for name, port in core.signature.members.items():
            if name.startswith("wb_") or name in self._outer:
                inside = getattr(core, name)
                outside = getattr(self if name in self._outer else bridge, name)
                m.d.comb += inside.eq(outside) if port.flow == In else outside.eq(inside)
        m.d.comb += [getattr(self, name).eq(1) for name in self._held_high]
        return m

    def _clock_and_reset(self, m: Module) -> None:
        m.domains.sync = ClockDomain()
        age = Signal(range(RESET_CLOCKS), reset_less=True)
        awake = Signal(reset_less=True)
        m.d.comb += ResetSignal().eq(~awake)
        with m.If(~awake):
            m.d.sync += [age.eq(age + 1), awake.eq(age == RESET_CLOCKS - 1)]
        if not self._has_pll:
            m.d.comb += ClockSignal().eq(self.clk)
            return
        locked = Signal()
        is_steady = Signal()
        ports = {"i_oscillator": self.clk, "o_clock": ClockSignal(), "o_locked": locked}
        m.submodules.pll = Instance(pll.MODULE, **ports)
        m.submodules.lock_synchroniser = FFSynchronizer(locked, is_steady)
        with m.If(~is_steady):
            m.d.sync += [age.eq(0), awake.eq(0)]
