"""One DAC and one ADC, and the timing of the switches between them and a cell."""

from typing import Any

from amaranth import Elaboratable, Module, Signal

from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits


class Converter(Elaboratable):
    """A converter pair that serves one `cell` at a time, and leaves the dead time after each.

    To load, it hands the DAC a code, then keeps `loading` high while that settles. To sample, it
    raises `selecting`, starts the ADC after the dead time, and listens once the latency is over.
    The result then stays `full` until it is `stored`.
    """

    def __init__(self, build: Build) -> None:
        self._timing, words = build.machine.timing, build.machine.words
        self.load = Signal()
        self.sample = Signal()
        self.is_idle = Signal(init=1)
        self.job_cell = Signal(index_bits(build.cells))
        self.job_code = Signal(words.state_bits)
        self.cell = Signal.like(self.job_cell)
        self.loading = Signal()
        self.selecting = Signal()
        self.dac_valid = Signal()
        self.dac_ready = Signal()
        self.dac_code = Signal(words.state_bits)
        self.adc_start = Signal()
        self.adc_valid = Signal()
        self.adc_ready = Signal()
        self.adc_codes = Signal(words.state_bits + words.output_bits)
        self.full = Signal()
        self.stored = Signal()
        self.result = Signal.like(self.adc_codes)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timing = self._timing
        left = Signal(range(max(timing.dead_clocks + 1, timing.dac_clocks, timing.adc_clocks) + 1))
        is_over = ~left.any()

        def wait(clocks: int, then: str, *changes: Any) -> None:
            m.d.sync += [left.eq(clocks - 1), *changes]
            m.next = then

        m.d.sync += self.adc_start.eq(0)
        with m.If(~is_over):
            m.d.sync += left.eq(left - 1)
        with m.If(self.stored):
            m.d.sync += self.full.eq(0)
        with m.FSM():
            with m.State("idle"):
                with m.If(self.load | self.sample):
                    m.d.sync += [self.cell.eq(self.job_cell), self.is_idle.eq(0)]
                with m.If(self.load):
                    m.d.sync += [self.dac_valid.eq(1), self.dac_code.eq(self.job_code)]
                    m.next = "offer"
                # The switches themselves are a register further on, and so a clock later.
                with m.Elif(self.sample):
                    wait(timing.dead_clocks + 1, "select", self.selecting.eq(1))
            with m.State("offer"), m.If(self.dac_ready):
                wait(timing.dac_clocks, "settle", self.dac_valid.eq(0), self.loading.eq(1))
            with m.State("settle"), m.If(is_over):
                wait(timing.dead_clocks, "rest", self.loading.eq(0))
            with m.State("select"), m.If(is_over):
                wait(timing.adc_clocks, "convert", self.adc_start.eq(1))
            with m.State("convert"), m.If(is_over):
                m.d.sync += self.adc_ready.eq(1)
                m.next = "listen"
            with m.State("listen"), m.If(self.adc_valid):
                m.d.sync += [self.result.eq(self.adc_codes), self.full.eq(1)]
                wait(timing.dead_clocks, "rest", self.adc_ready.eq(0), self.selecting.eq(0))
            with m.State("rest"), m.If(is_over & ~self.full):
                m.d.sync += self.is_idle.eq(1)
                m.next = "idle"
        return m
