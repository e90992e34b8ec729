"""An array of fixed-point neurons, so that a bare FPGA solves problems."""

from abc import ABC, abstractmethod
from typing import Any

from amaranth import Array, Cat, Const, EnableInserter, Module, Mux, Signal
from amaranth.lib.wiring import In, connect

from foveate_hdl.arrays.neuron import SPREAD_CLOCKS, STEP_CLOCKS, DigitalNeuron, strobes_signature
from foveate_hdl.arrays.port import array_members, enabled_cells
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.logic import is_below
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.raster import Raster
from foveate_hdl.lib.streams import send, steady_stream
from foveate_hdl.lib.verilog import add_copies
from foveate_model.machines.array_port import bias_slot
from foveate_model.machines.build import Build
from foveate_model.machines.latencies import DigitalLatencies
from foveate_model.machines.words import index_bits

_SAMPLES_IN_A_GROUP = 8
_SAMPLE_STEPS = 2


class DigitalArray(Component, ABC):
    """An array that takes steps of one τ, each in the machine's `turns`.

    Each of the `seeds` is a `word` for a `cell`'s noise generator, and stays for a clock more.
    """

    fabric: Any
    advance: Signal
    seeds: Any

    def __init__(self, build: Build) -> None:
        self._build, self._strobes = build, strobes_signature(build).create(path=("strobes",))
        self._cells = [DigitalNeuron(build) for _ in range(build.cells)]
        self._turn = Signal(range(max(build.machine.turns, 2)))
        seeds = steady_stream(cell=index_bits(build.cells), word=32)
        super().__init__({**array_members(build), "seeds": In(seeds)})

    @staticmethod
    def latencies(build: Build) -> DigitalLatencies:
        """A turn is a step of the cells that move, and the spreading of each slot's change.

        A run takes as long to begin as its last turn saves by not waiting for that.
        """
        one_slot = STEP_CLOCKS + SPREAD_CLOCKS
        every_slot = one_slot + build.slots - 1
        turn = every_slot if build.machine.steps_in_parallel else one_slot
        return DigitalLatencies(
            priming=every_slot, step=build.machine.turns * turn, sample=1 + _SAMPLE_STEPS
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        add_copies(m, platform, "cell", self._cells)
        for cell in self._cells:
            connect(m, self._strobes, cell.strobes)
        is_running, is_sampling = self._sequence(m), self._sample(m)
        self._write(m)
        self._wire(m)
        m.d.comb += self.fabric.busy.eq(is_running | is_sampling)
        return m

    def _sequence(self, m: Module) -> Signal:
        """Gives whether the array runs."""
        build, port, strobes, turn = self._build, self.fabric, self._strobes, self._turn
        step, is_running = strobes.step, Signal(name="is_running")
        steps_left = Signal.like(port.dwell)
        is_last_step = Signal()
        spreading = Signal()
        ends_turn = Signal()
        ending = Signal(SPREAD_CLOCKS - 1)
        # A cell that steps alone spreads only its own change, once the array is primed.
        spreads_all = strobes.priming | build.machine.steps_in_parallel
        is_last_turn = turn == build.machine.turns - 1
        begins_turn = strobes.begin | (ending[-1] & is_running)
        m.d.comb += ends_turn.eq(spreading & (~spreads_all | (strobes.slot == build.slots - 1)))
        m.d.comb += strobes.spread[0].eq(spreading)
        m.d.sync += [
            strobes.prepare.eq(port.run),
            strobes.begin.eq(strobes.prepare),
            strobes.step.eq(Cat(begins_turn, strobes.step)),
            strobes.spread[1:].eq(strobes.spread),
            strobes.level.eq(Mux(begins_turn, port.gain, Mux(step[0], -port.noise, port.noise))),
            # Any last noise comes off, the next goes on, and a link adds its pull.
            strobes.accumulates.eq((step[2] & ~strobes.priming) | step[4] | strobes.spread[2]),
            strobes.is_noisy.eq(port.noise.any() & ~strobes.priming),
            is_last_step.eq(steps_left == 1),
            ending.eq(Cat(ends_turn, ending)),
            port.stepped.eq(0),
        ]
        with m.If(port.run):
            m.d.sync += [
                is_running.eq(1),
                strobes.priming.eq(1),
                steps_left.eq(port.dwell),
                turn.eq(0),
                strobes.slot.eq(bias_slot(build)),
            ]
        with m.If(strobes.step[STEP_CLOCKS - 1]):
            m.d.sync += [spreading.eq(1), strobes.slot.eq(Mux(spreads_all, 0, turn))]
        with m.Elif(spreading):
            m.d.sync += [spreading.eq(~ends_turn), strobes.slot.eq(strobes.slot + 1)]
        with m.If(ends_turn):
            m.d.sync += strobes.priming.eq(0)
            with m.If(~strobes.priming):
                m.d.sync += turn.eq(Mux(is_last_turn, 0, turn + 1))
            with m.If(~strobes.priming & is_last_turn):
                m.d.sync += [steps_left.eq(steps_left - 1), port.stepped.eq(1)]
                m.d.sync += is_running.eq(~is_last_step)
        return is_running

    def _write(self, m: Module) -> None:
        strobes, bias, seeds = self._strobes, bias_slot(self._build), self.seeds
        loads, settings = self.fabric.loads, self.fabric.settings
        setting = settings.payload
        m.d.sync += [
            strobes.code.eq(Mux(setting.slot == bias, -setting.code, setting.code)),
            strobes.code_slot.eq(setting.slot),
            strobes.state.eq(loads.payload.u),
        ]
        m.d.comb += strobes.seed.eq(seeds.payload.word)
        is_set = settings.valid & is_below(setting.slot, bias + 1)
        for number, cell in enumerate(self._cells):
            m.d.sync += [
                cell.takes_code.eq(is_set & (setting.cell == number)),
                cell.takes_state.eq(loads.valid & (loads.payload.cell == number)),
                cell.takes_seed.eq(seeds.valid & (seeds.payload.cell == number)),
            ]

    def _sample(self, m: Module) -> Signal:
        """Go through the cells, one a clock. Gives whether that is under way."""
        build, port, size = self._build, self.fabric, _SAMPLES_IN_A_GROUP
        scan = Raster(Const(build.cells - 1, index_bits(build.cells)))
        m.d.comb += [scan.start.eq(port.convert), scan.advance.eq(scan.valid)]
        results = [Cat(cell.u, cell.v) for cell in self._cells]
        within = scan.x[: size.bit_length() - 1]
        groups = {
            f"group_{first // size}": Array(results[first : first + size])[within]
            for first in range(0, len(results), size)
        }
        p = Pipeline(scan.valid, cell=scan.x)
        p.step(is_enabled=enabled_cells(build, port.switches).bit_select(scan.x, 1), **groups)
        p.step(result=Array(getattr(p, name) for name in groups)[p.cell[len(within) :]])
        p.require_latency(_SAMPLE_STEPS)
        u, v = p.result[: build.numbers.state.bits], p.result[build.numbers.state.bits :]
        m.d.comb += send(port.samples, p.valid & p.is_enabled, cell=p.cell, u=u, v=v)

        m.submodules.scan = EnableInserter(self.advance)(scan)
        m.submodules.sampling = EnableInserter(self.advance)(p)
        is_sampling = Signal()
        with m.If(self.advance):
            m.d.sync += is_sampling.eq(p.busy)
        return is_sampling

    @abstractmethod
    def _wire(self, m: Module) -> None:
        """Drive each cell's `moves`, `is_linked` and `heard`."""
