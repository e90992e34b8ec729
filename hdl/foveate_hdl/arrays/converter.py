"""One DAC and one ADC, and the timing of the switches between them and a cell."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.lib.component import Unit
from foveate_hdl.lib.streams import stalling_stream
from foveate_model.machines.build import Build
from foveate_model.machines.timing import Timing
from foveate_model.machines.words import index_bits


class Converter(Unit):
    """A converter pair that serves one `cell` at a time, and leaves the dead time after each.

    Each of its `jobs` is a load or a sample. To load, it hands the DAC the `code`, then keeps
    `loading` high while that settles. To sample, it raises `selecting`, starts the ADC after the
    dead time, and listens once the latency is over. The `codes` then wait in `results`.
    """

    def __init__(self, build: Build) -> None:
        self._timing, words = build.machine.timing, build.machine.words
        cell, both = index_bits(build.cells), words.state_bits + words.output_bits
        super().__init__(
            jobs=In(stalling_stream(is_load=1, cell=cell, code=words.state_bits)),
            results=Out(stalling_stream(cell=cell, codes=both)),
            cell=Out(cell),
            dac_code=Out(words.state_bits),
            adc_codes=In(both),
            **{name: In(1) for name in ("dac_ready", "adc_valid")},
            **{x: Out(1) for x in ("loading", "selecting", "dac_valid", "adc_start", "adc_ready")},
        )

    @staticmethod
    def load_clocks(timing: Timing) -> int:
        """Take the job, offer the code, settle, and rest."""
        return 2 + timing.dac_clocks + timing.dead_clocks

    @staticmethod
    def release_latency(timing: Timing) -> int:
        """Take the job, offer the code, settle, and open the switch, a register further on."""
        return 2 + timing.dac_clocks + 1

    @staticmethod
    def result_latency(timing: Timing) -> int:
        """Take the job, select, convert, and listen."""
        return 1 + (timing.dead_clocks + 1) + timing.adc_clocks + 1

    @classmethod
    def sample_clocks(cls, timing: Timing) -> int:
        """It also rests until it has seen the result leave."""
        return cls.result_latency(timing) + max(timing.dead_clocks, 2)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timing, jobs, results = self._timing, self.jobs, self.results
        codes = Signal.like(self.adc_codes, reset_less=True)
        m.d.comb += jobs.ready.eq(~self.busy)
        m.d.comb += [results.payload.cell.eq(self.cell), results.payload.codes.eq(codes)]
        left = Signal(range(max(timing.dead_clocks + 1, timing.dac_clocks, timing.adc_clocks) + 1))
        is_over = ~left.any()

        def wait(clocks: int, then: str, *changes: Any) -> None:
            m.d.sync += [left.eq(clocks - 1), *changes]
            m.next = then

        m.d.sync += self.adc_start.eq(0)
        with m.If(~is_over):
            m.d.sync += left.eq(left - 1)
        with m.If(results.ready):
            m.d.sync += results.valid.eq(0)
        with m.FSM():
            with m.State("idle"):
                with m.If(jobs.valid):
                    m.d.sync += [self.cell.eq(jobs.payload.cell), self.busy.eq(1)]
                with m.If(jobs.valid & jobs.payload.is_load):
                    m.d.sync += [self.dac_valid.eq(1), self.dac_code.eq(jobs.payload.code)]
                    m.next = "offer"
                # The switches themselves are a register further on, and so a clock later.
                with m.Elif(jobs.valid):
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
                m.d.sync += [codes.eq(self.adc_codes), results.valid.eq(1)]
                wait(timing.dead_clocks, "rest", self.adc_ready.eq(0), self.selecting.eq(0))
            with m.State("rest"), m.If(is_over & ~results.valid):
                m.d.sync += self.busy.eq(0)
                m.next = "idle"
        return m
