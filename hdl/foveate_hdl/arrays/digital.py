"""An array of fixed-point neurons, so that a bare FPGA solves problems."""

from abc import ABC, abstractmethod

from amaranth import Array, Cat, Elaboratable, Module, Mux, Signal

from foveate_hdl.arrays.neuron import ControlStrobes, DigitalNeuron
from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.lib.logic import is_below
from foveate_model.machines.array_port import bias_slot
from foveate_model.machines.build import Build

_SAMPLES_IN_A_GROUP = 8


class DigitalArray(Elaboratable, ABC):
    """An array that takes steps of one τ, each in the machine's `turns`."""

    def __init__(self, build: Build, port: ArrayPort) -> None:
        self._build, self._port, self._strobes = build, port, ControlStrobes(build)
        self._cells = [DigitalNeuron(build, self._strobes) for _ in range(build.cells)]
        self._turn = Signal(range(max(build.machine.turns, 2)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for number, cell in enumerate(self._cells):
            m.submodules[f"cell_{number}"] = cell
        self._sequence(m)
        self._write(m)
        self._sample(m)
        self._wire(m)
        return m

    def _sequence(self, m: Module) -> None:
        build, port, strobes, turn = self._build, self._port, self._strobes, self._turn
        steps_left = Signal.like(port.dwell)
        is_last_step = Signal()
        spreading = Signal()
        ends_turn = Signal()
        again = Signal()
        # A cell that steps alone spreads only its own change, once the array is primed.
        spreads_all = strobes.priming | build.machine.steps_in_parallel
        is_last_turn = turn == build.machine.turns - 1
        m.d.comb += [
            strobes.spread[0].eq(spreading),
            ends_turn.eq(spreading & (~spreads_all | (strobes.slot == build.slots - 1))),
        ]
        m.d.sync += [
            strobes.prepare.eq(port.run),
            strobes.begin.eq(strobes.prepare),
            strobes.step.eq(Cat(strobes.begin | again, strobes.step)),
            strobes.spread[1:].eq(strobes.spread),
            strobes.level.eq(Mux(strobes.step[3], port.gain, port.noise)),
            strobes.is_noisy.eq(port.noise.any() & ~strobes.priming),
            is_last_step.eq(steps_left == 1),
            again.eq(0),
            port.stepped.eq(0),
        ]
        with m.If(port.run):
            m.d.sync += [
                port.busy.eq(1),
                strobes.priming.eq(1),
                steps_left.eq(port.dwell),
                turn.eq(0),
                strobes.slot.eq(bias_slot(build)),
            ]
        with m.If(strobes.step[-1]):
            m.d.sync += [spreading.eq(1), strobes.slot.eq(Mux(spreads_all, 0, turn))]
        with m.Elif(spreading):
            m.d.sync += [spreading.eq(~ends_turn), strobes.slot.eq(strobes.slot + 1)]
        with m.If(ends_turn):
            m.d.sync += [strobes.priming.eq(0), again.eq(1)]
            with m.If(~strobes.priming):
                m.d.sync += turn.eq(Mux(is_last_turn, 0, turn + 1))
            with m.If(~strobes.priming & is_last_turn):
                m.d.sync += [steps_left.eq(steps_left - 1), port.stepped.eq(1)]
                m.d.sync += [again.eq(~is_last_step), port.busy.eq(~is_last_step)]

    def _write(self, m: Module) -> None:
        port, strobes, bias = self._port, self._strobes, bias_slot(self._build)
        m.d.sync += [
            strobes.code.eq(Mux(port.set_slot == bias, -port.set_code, port.set_code)),
            strobes.code_slot.eq(port.set_slot),
        ]
        m.d.comb += [strobes.seed.eq(port.seed_word), strobes.state.eq(port.load_u)]
        for number, cell in enumerate(self._cells):
            is_set = port.set & (port.set_cell == number)
            m.d.sync += [
                cell.takes_code.eq(is_set & is_below(port.set_slot, bias + 1)),
                cell.takes_state.eq(port.load & (port.load_cell == number)),
                cell.takes_seed.eq(port.seed & (port.seed_cell == number)),
            ]

    def _sample(self, m: Module) -> None:
        port, size = self._port, _SAMPLES_IN_A_GROUP
        results = [Cat(cell.u, cell.v) for cell in self._cells]
        within = port.sample_cell[: size.bit_length() - 1]
        group = Signal.like(port.sample_cell)
        groups = [Array(results[first : first + size]) for first in range(0, len(results), size)]
        chosen = [
            Signal(len(results[0]), name=f"group_{x}", reset_less=True) for x in range(len(groups))
        ]
        with m.If(port.advance):
            m.d.sync += [
                *(one.eq(many[within]) for one, many in zip(chosen, groups, strict=True)),
                group.eq(port.sample_cell[len(within) :]),
                Cat(port.sample_u, port.sample_v).eq(Array(chosen)[group]),
            ]

    @abstractmethod
    def _wire(self, m: Module) -> None:
        """Drive each cell's `moves`, `is_linked` and `heard`."""
