"""The pins of an analog array, driven from the fabric's port."""

from typing import Any

from amaranth import Cat, Const, EnableInserter, Module, Signal
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Member, Out, Signature

from foveate_hdl.arrays.converter import Converter
from foveate_hdl.arrays.port import array_members, enabled_cells
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import is_below, one_hot_mux
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.streams import send
from foveate_model.machines.array_port import array_port, cells_by_converter, converter_of
from foveate_model.machines.build import Build
from foveate_model.machines.latencies import AnalogLatencies

# The fabric's pipelines do not stall, so a queue pauses it while there is room for all they hold.
_QUEUE_DEPTH, _PAUSE_LEVEL = 64, 16
_QUEUE_LATENCY = 3
_SAMPLE_STEPS = 2


def array_pins(build: Build) -> dict[str, Member]:
    return {x.name: (In if x.from_array else Out)(x.width) for x in array_port(build)}


class AnalogInterface(Component):
    """The driver of an analog array's `pins`, each of which comes straight from a flip-flop.

    Loads and samples go to their converters in order, one a clock at most.
    """

    fabric: Any
    advance: Signal
    pins: Any

    def __init__(self, build: Build) -> None:
        self._build = build
        self._converters = [Converter(build) for _ in range(build.machine.timing.converters)]
        super().__init__({**array_members(build), "pins": Out(Signature(array_pins(build)))})

    @staticmethod
    def latencies(build: Build) -> AnalogLatencies:
        timing = build.machine.timing
        return AnalogLatencies(
            setting=_QUEUE_LATENCY,
            load=_QUEUE_LATENCY + 1,
            load_job=Converter.load_clocks(timing),
            release=Converter.release_latency(timing),
            start=1 + timing.dac_clocks,
            convert=2,
            sample_job=Converter.sample_clocks(timing),
            sample=Converter.result_latency(timing) + _SAMPLE_STEPS,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port, pins = self.fabric, self.pins
        m.d.comb += [pins.array_gain.eq(port.gain), pins.array_noise.eq(port.noise)]
        for pin in self._build.machine.switch_pins:
            m.d.comb += getattr(pins, pin.name).eq(getattr(port.switches, pin.name))
        self._connect_converters(m)

        setting = Cat(pins.array_set_cell, pins.array_set_slot, pins.array_set_code)
        offer = pins.array_set_valid, pins.array_set_ready, setting
        m.submodules.settings = settings = self._queue(m, port.settings, _QUEUE_DEPTH, *offer)
        # A swap loads each cell once at most, so this queue is never full.
        is_waiting = Signal()
        is_taken = Signal()
        load = Signal.like(port.loads.payload)
        offer = is_waiting, is_taken, load
        m.submodules.loads = loads = self._queue(m, port.loads, self._build.cells + 1, *offer)

        is_working = Cat(
            *(queue.level.any() for queue in (settings, loads)),
            *(converter.busy for converter in self._converters),
            pins.array_set_valid,
            is_waiting,
            self._hand_out_jobs(m, *offer),
            self._give_samples(m),
            self._run(m),
        )
        m.d.sync += port.pause.eq(~is_below(settings.level, _PAUSE_LEVEL))
        with m.If(self.advance):
            m.d.sync += port.busy.eq(is_working.any())
        return m

    def _queue(self, m: Module, source: Any, depth: int, valid: Any, ready: Any, head: Any) -> Any:
        queue = SyncFIFOBuffered(width=len(source.payload.as_value()), depth=depth)
        m.d.comb += [
            queue.w_en.eq(source.valid & self.advance),
            queue.w_data.eq(source.payload),
            queue.r_en.eq(~valid | ready),
        ]
        with m.If(queue.r_en):
            m.d.sync += valid.eq(queue.r_rdy)
        with m.If(queue.r_en & queue.r_rdy):
            m.d.sync += head.eq(queue.r_data)
        return queue

    def _connect_converters(self, m: Module) -> None:
        pins, words, converters = self.pins, self._build.machine.words, self._converters
        for number, converter in enumerate(converters):
            m.submodules[f"converter_{number}"] = converter
            u = pins.array_adc_u.word_select(number, words.state_bits)
            v = pins.array_adc_v.word_select(number, words.output_bits)
            m.d.comb += converter.adc_codes.eq(Cat(u, v))
        for name in ("dac_valid", "dac_code", "adc_start", "adc_ready"):
            m.d.comb += getattr(pins, f"array_{name}").eq(Cat(getattr(x, name) for x in converters))
        for name in ("dac_ready", "adc_valid"):
            m.d.comb += Cat(getattr(x, name) for x in converters).eq(getattr(pins, f"array_{name}"))
        own = [converters[converter_of(self._build, cell)] for cell in range(self._build.cells)]
        m.d.sync += [
            pins.array_load.eq(Cat(x.loading & (x.cell == cell) for cell, x in enumerate(own))),
            pins.array_select.eq(Cat(x.selecting & (x.cell == cell) for cell, x in enumerate(own))),
        ]

    def _hand_out_jobs(self, m: Module, is_waiting: Any, is_taken: Any, load: Any) -> Any:
        """Give each load, or each enabled cell to sample, to its converter. Gives whether busy."""
        build, port, converters = self._build, self.fabric, self._converters
        is_counting = Signal()
        counted = Signal.like(load.cell)
        cell = Signal.like(load.cell)
        code = Signal.like(load.u)
        is_load = Signal()
        wanted = Signal(len(converters))
        is_free = ~(wanted & ~Cat(converter.jobs.ready for converter in converters)).any()
        m.d.comb += is_taken.eq(is_free)

        def converter_for(number: Any) -> Any:
            masks = (sum(1 << x for x in served) for served in cells_by_converter(build))
            return Cat(Const(mask, build.cells).bit_select(number, 1) for mask in masks)

        with m.If(is_free):
            m.d.sync += [wanted.eq(0), is_load.eq(is_waiting), code.eq(load.u)]
            with m.If(is_waiting):
                m.d.sync += [cell.eq(load.cell), wanted.eq(converter_for(load.cell))]
            with m.Elif(is_counting):
                m.d.sync += [counted.eq(counted + 1), is_counting.eq(counted != build.cells - 1)]
                with m.If(enabled_cells(build, port.switches).bit_select(counted, 1)):
                    m.d.sync += [cell.eq(counted), wanted.eq(converter_for(counted))]
        with m.If(port.convert & self.advance):
            m.d.sync += [counted.eq(0), is_counting.eq(1)]
        for converter, is_wanted in zip(converters, wanted, strict=True):
            m.d.comb += send(converter.jobs, is_wanted, is_load=is_load, cell=cell, code=code)
        return is_counting | wanted.any()

    def _give_samples(self, m: Module) -> Any:
        """Pass on each result as it comes. Gives whether one is on its way."""
        numbers, results = self._build.numbers, [x.results for x in self._converters]
        full = Signal(len(results))
        first = Signal(len(results))
        m.d.comb += [full.eq(Cat(x.valid for x in results)), first.eq(full & -full)]
        m.d.comb += [x.ready.eq(bit & self.advance) for x, bit in zip(results, first, strict=True)]
        p = Pipeline(full.any())
        p.step(
            cell=one_hot_mux(zip(first, (x.payload.cell for x in results), strict=True)),
            codes=one_hot_mux(zip(first, (x.payload.codes for x in results), strict=True)),
        )
        # An ADC may give the most negative code, which the fabric's words leave out.
        u, v = p.codes[: numbers.state.bits].as_signed(), p.codes[numbers.state.bits :].as_signed()
        p.step(
            u=Fixed.on(numbers.state, u).clipped(numbers.state).code,
            v=Fixed.on(numbers.output, v).clipped(numbers.output).code,
        )
        p.require_latency(_SAMPLE_STEPS)
        m.d.comb += send(self.fabric.samples, p.valid, cell=p.cell, u=p.u, v=p.v)
        m.submodules.sampling = EnableInserter(self.advance)(p)
        return p.busy

    def _run(self, m: Module) -> Any:
        """Let the cells' DACs settle, then run for the dwell. Gives whether that is under way."""
        port, run = self.fabric, self.pins.array_run
        is_settling = Signal()
        left = Signal.like(port.dwell)
        is_over = Signal()

        def wait(clocks: Any) -> None:
            m.d.sync += [left.eq(clocks), is_over.eq(clocks == 1)]

        m.d.sync += port.stepped.eq(0)
        with m.If(port.run):
            wait(Const(self._build.machine.timing.dac_clocks))
            m.d.sync += is_settling.eq(1)
        with m.Elif(is_over & is_settling):
            wait(port.dwell)
            m.d.sync += [is_settling.eq(0), run.eq(1)]
        with m.Elif(is_over & run):
            m.d.sync += [run.eq(0), port.stepped.eq(1)]
        with m.Elif(is_settling | run):
            m.d.sync += [left.eq(left - 1), is_over.eq(left == 2)]
        return is_settling | run
