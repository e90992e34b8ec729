"""The adapter from a fabric's array pins to those of a macro of transistors."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.arrays.converter import Converter
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import one_hot_index, xorshift
from foveate_model.machines.array_port import array_port, clear_slot
from foveate_model.machines.latencies import AdapterLatencies
from foveate_model.machines.macro import (
    GREATEST_GAIN,
    SENSE_CLOCKS,
    STEP_CLOCKS,
    macro_pin,
)
from foveate_model.machines.macro_port import PREFIX, MacroPort
from foveate_model.machines.words import Grid, codes
from foveate_model.network.noise import Noise

NAME = "foveate_macro_adapter"
_STROBE_CLOCKS, _HANDSHAKE_CLOCKS = 3, 2


class MacroAdapter(Component):
    """It runs on the macro's clock, and each `macro_…` output comes straight from a flip-flop.

    When the gain first leaves 0, it clears the macro's memory and charges its gain line. A word
    then takes five clocks to write. The `noise` seeds the dither.
    """

    def __init__(self, *, port: MacroPort, noise: Noise) -> None:
        self._port, self._build, self._noise = port, port.build, noise
        pins = {x.name: (Out if x.from_array else In)(x.width) for x in array_port(port.build)}
        super().__init__(pins | {x.name: (In if x.from_array else Out)(x.width) for x in port.pins})

    @staticmethod
    def latencies(port: MacroPort) -> AdapterLatencies:
        return AdapterLatencies(
            waking=sum(port.macro.start_up_clocks),
            setting=_STROBE_CLOCKS + _HANDSHAKE_CLOCKS,
            clearing=2 * _STROBE_CLOCKS + _HANDSHAKE_CLOCKS,
            load=Converter.load_clocks(port.build.machine.timing) + 1,
        )

    def _array(self, name: str) -> Any:
        return getattr(self, f"array_{name}")

    def _macro(self, name: str) -> Any:
        return getattr(self, PREFIX + name)

    def _drive(self, m: Module, **values: Any) -> None:
        m.d.sync += [self._macro(name).eq(value) for name, value in values.items()]

    def elaborate(self, platform: object) -> Module:
        m, numbers = Module(), self._build.numbers
        charging, settling = self._port.macro.start_up_clocks
        waking = Signal(range(charging + settling + 1))
        gain = _converted(self._array("gain"), numbers.level, self._port.gain)
        with m.If(waking.any()):
            m.d.sync += waking.eq(waking - 1)
        self._drive(
            m,
            gain=Mux(waking > settling, GREATEST_GAIN, gain),
            noise=_converted(self._array("noise"), numbers.noise, self._port.noise),
            run=self._array("run"),
            **{macro_pin(x.name): getattr(self, x.name) for x in self._build.machine.switch_pins},
        )
        self._write_and_load(m, waking)
        self._dither(m)
        self._read(m)
        return m

    def _write_and_load(self, m: Module, waking: Signal) -> None:
        """The address and the word are steady for a clock before each strobe, and for one after."""
        array, macro, build = self._array, self._macro, self._build
        is_clearing = Signal()
        is_unlinking = Signal()

        def offer(word: Any) -> None:
            self._drive(m, sign=word < 0, magnitude=abs(word))

        def in_steps(code: Any) -> Any:
            state = build.numbers.state
            return _converted(code[: state.bits].as_signed(), state, self._port.word)

        with m.FSM():
            with m.State("asleep"), m.If(array("gain").any()):
                m.d.sync += [waking.eq(sum(self._port.macro.start_up_clocks)), is_clearing.eq(1)]
                self._drive(m, all_slots=1)
                m.next = "strobe"
            with m.State("idle"), m.If(~waking.any() & ~array("set_ready")):
                cell, slot, code = (array(f"set_{name}") for name in ("cell", "slot", "code"))
                with m.If(array("dac_valid")):
                    m.d.sync += array("dac_ready").eq(1)
                    offer(in_steps(array("dac_code")))
                    m.next = "address"
                with m.Elif(array("set_valid")):
                    unlinks = slot == clear_slot(build)
                    weight = code[: build.numbers.weight.bits].as_signed()
                    is_bias = slot == self._port.macro.bias_slot
                    offer(Mux(unlinks, 0, Mux(is_bias, in_steps(code), weight)))
                    m.d.sync += is_unlinking.eq(unlinks)
                    self._drive(m, cell_address=cell, all_cells=0, all_slots=unlinks)
                    self._drive(m, slot_address=Mux(unlinks, cell, slot))
                    m.next = "strobe"
            with m.State("strobe"):
                self._drive(m, write=1)
                m.next = "release"
            with m.State("release"):
                self._drive(m, write=0)
                m.next = "written"
            with m.State("written"):
                m.next = "strobe"
                with m.If(is_clearing & (macro("cell_address") != build.cells - 1)):
                    self._drive(m, cell_address=macro("cell_address") + 1)
                with m.Elif(is_unlinking):  # the cell's own links are gone; now those from it
                    m.d.sync += is_unlinking.eq(0)
                    self._drive(m, all_cells=1, all_slots=0)
                with m.Else():
                    m.d.sync += [array("set_ready").eq(~is_clearing), is_clearing.eq(0)]
                    m.next = "idle"
            with m.State("address"), m.If(array("load").any()):
                self._drive(m, cell_address=one_hot_index(array("load")), all_cells=0)
                m.next = "load"
            with m.State("load"):
                self._drive(m, load=array("load").any())
                with m.If(~array("load").any()):
                    m.next = "idle"
        for ready in (array("set_ready"), array("dac_ready")):
            with m.If(ready):
                m.d.sync += ready.eq(0)

    def _dither(self, m: Module) -> None:
        """New bits as a run begins, and every `STEP_CLOCKS` through it."""
        seeds = self._noise.generators(self._port.generators).tolist()
        generators = [Signal(32, init=x, name=f"generator_{k}") for k, x in enumerate(seeds)]
        clock = Signal(range(STEP_CLOCKS))
        is_running = self._array("run")
        m.d.sync += clock.eq(Mux(is_running & (clock != STEP_CLOCKS - 1), clock + 1, 0))
        with m.If(is_running & (clock == 0) & self._macro("noise").any()):
            m.d.sync += [generator.eq(xorshift(generator)) for generator in generators]
            self._drive(m, dither=Cat(generators))

    def _read(self, m: Module) -> None:
        """As the run ends, every comparator decides. An ADC's result is then a sign."""
        array, numbers = self._array, self._build.numbers
        ran = Signal(SENSE_CLOCKS + 2)
        m.d.sync += ran.eq(Cat(array("run"), ran))
        self._drive(m, sense=ran[:SENSE_CLOCKS].any() & ~array("run"))
        m.d.sync += array("adc_valid").eq(~ran.any())
        is_high = (array("select") & self._macro("spin")).any()
        grids = numbers.state, numbers.output
        for name, value, grid in zip("uv", self._port.latched, grids, strict=True):
            code = codes(value, grid).item()
            m.d.sync += array(f"adc_{name}").eq(Mux(is_high, code, -code))


def _converted(code: Any, source: Grid, target: Grid) -> Any:
    return Fixed.on(source, code).nearest(target).clipped(target).code
