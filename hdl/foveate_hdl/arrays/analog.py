"""The pins of an analog array, driven from the fabric's port."""

from functools import reduce
from operator import and_
from typing import Any

from amaranth import Cat, Const, Elaboratable, Module, Signal
from amaranth.lib.fifo import SyncFIFOBuffered

from foveate_hdl.arrays.converter import Converter
from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.array_port import cells_by_converter, converter_of
from foveate_model.machines.build import Build

# The fabric's pipelines do not stall, so a queue pauses it while there is room for all they hold.
_QUEUE_DEPTH, _PAUSE_LEVEL = 64, 16


class AnalogInterface(Elaboratable):
    """The driver of an analog array's `pins`, each of which comes straight from a flip-flop."""

    def __init__(self, build: Build, port: ArrayPort, pins: Any) -> None:
        self._build, self._port, self._pins = build, port, pins
        self._converters = [Converter(build) for _ in range(build.machine.timing.converters)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        port, pins = self._port, self._pins
        m.d.comb += [pins.array_gain.eq(port.gain), pins.array_noise.eq(port.noise)]
        m.d.comb += [getattr(pins, name).eq(switches) for name, switches in port.switches.items()]
        self._connect_converters(m)

        sets = Cat(pins.array_set_cell, pins.array_set_slot, pins.array_set_code)
        setting = Cat(port.set_cell, port.set_slot, port.set_code)
        queues = [
            self._queue(
                m, "sets", port.set, setting, pins.array_set_valid, pins.array_set_ready, sets
            )
        ]
        is_waiting = Signal()
        is_taken = Signal()
        cell = Signal.like(port.load_cell)
        code = Signal.like(port.load_u)
        loading = Cat(port.load_cell, port.load_u)
        queues.append(
            self._queue(m, "loads", port.load, loading, is_waiting, is_taken, Cat(cell, code))
        )
        is_sampling = self._hand_out_jobs(m, is_waiting, is_taken, cell, code)
        self._keep_samples(m)

        is_working = Cat(
            *(queue.level.any() for queue in queues),
            *(~converter.is_idle for converter in self._converters),
            *(pins.array_set_valid, is_waiting, is_sampling, self._run(m)),
        )
        m.d.sync += [
            port.pause.eq(Cat(queue.level >= _PAUSE_LEVEL for queue in queues).any()),
            port.busy.eq(is_working.any()),
        ]
        return m

    def _queue(
        self, m: Module, name: str, push: Any, item: Any, valid: Any, ready: Any, head: Any
    ) -> Any:
        m.submodules[name] = queue = SyncFIFOBuffered(width=len(item), depth=_QUEUE_DEPTH)
        m.d.comb += [
            queue.w_en.eq(push & self._port.advance),
            queue.w_data.eq(item),
            queue.r_en.eq(~valid | ready),
        ]
        with m.If(queue.r_en):
            m.d.sync += valid.eq(queue.r_rdy)
        with m.If(queue.r_en & queue.r_rdy):
            m.d.sync += head.eq(queue.r_data)
        return queue

    def _connect_converters(self, m: Module) -> None:
        pins, words, converters = self._pins, self._build.machine.words, self._converters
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

    def _hand_out_jobs(
        self, m: Module, is_waiting: Any, is_taken: Any, load_cell: Any, load_code: Any
    ) -> Any:
        """Give each load, or each enabled cell to sample, to its converter. Gives whether busy."""
        build, port, converters = self._build, self._port, self._converters
        cells = range(build.cells)
        is_counting = Signal()
        counted = Signal.like(load_cell)
        cell = Signal.like(load_cell)
        code = Signal.like(load_code)
        is_load = Signal()
        wanted = Signal(len(converters))
        is_free = ~(wanted & ~Cat(converter.is_idle for converter in converters)).any()
        m.d.comb += is_taken.eq(is_free)

        def converter_for(number: Any) -> Any:
            masks = (sum(1 << x for x in served) for served in cells_by_converter(build))
            return Cat(Const(mask, build.cells).bit_select(number, 1) for mask in masks)

        with m.If(is_free):
            m.d.sync += [wanted.eq(0), is_load.eq(is_waiting), code.eq(load_code)]
            with m.If(is_waiting):
                m.d.sync += [cell.eq(load_cell), wanted.eq(converter_for(load_cell))]
            with m.Elif(is_counting):
                m.d.sync += [counted.eq(counted + 1), is_counting.eq(counted != cells[-1])]
                with m.If(self._enabled().bit_select(counted, 1)):
                    m.d.sync += [cell.eq(counted), wanted.eq(converter_for(counted))]
        with m.If(port.convert):
            m.d.sync += [counted.eq(0), is_counting.eq(1)]
        for converter, is_wanted in zip(converters, wanted, strict=True):
            m.d.comb += [
                converter.load.eq(is_wanted & is_load),
                converter.sample.eq(is_wanted & ~is_load),
                converter.job_cell.eq(cell),
                converter.job_code.eq(code),
            ]
        return is_counting | wanted.any()

    def _enabled(self) -> Any:
        switches = self._port.switches
        wires = map(self._build.machine.enables, range(self._build.cells))
        return Cat(reduce(and_, (switches[pin][bit] for pin, bit in cell)) for cell in wires)

    def _keep_samples(self, m: Module) -> None:
        port, converters = self._port, self._converters
        numbers = self._build.numbers
        m.submodules.samples = samples = DualPortRam(len(converters[0].result), self._build.cells)
        full = Signal(len(converters))
        m.d.comb += full.eq(Cat(converter.full for converter in converters))
        m.d.comb += Cat(converter.stored for converter in converters).eq(full & -full)  # the first
        is_new = Signal()
        cell = Signal.like(port.sample_cell)
        u = Signal.like(port.sample_u)
        v = Signal.like(port.sample_v)
        m.d.sync += [
            is_new.eq(full.any()),
            Cat(cell, u, v).eq(one_hot_mux((x.stored, Cat(x.cell, x.result)) for x in converters)),
        ]
        # An ADC may give the most negative code, which the fabric's words leave out.
        pairs = (numbers.state, u), (numbers.output, v)
        clipped = Cat(Fixed.on(grid, code).clipped(grid).code for grid, code in pairs)
        m.d.comb += samples.write(cell, clipped, is_new)
        m.d.comb += samples.read(port.sample_cell, port.advance)
        with m.If(port.advance):
            m.d.sync += Cat(port.sample_u, port.sample_v).eq(samples.read_data)

    def _run(self, m: Module) -> Any:
        """Let the cells' DACs settle, then run for the dwell. Gives whether that is under way."""
        port, run = self._port, self._pins.array_run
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
