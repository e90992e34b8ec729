"""A torus's line phase, in the arithmetic of `foveate_sim.kernels.line_phase`."""

from typing import Any

from amaranth import Array, Cat, Elaboratable, Module, Mux, Signal

from foveate_hdl.fabric.focus import Focus
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.row import ROW_CLOCKS
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.fabric.torus.rows import MeshRows
from foveate_hdl.fabric.worklist import Worklist
from foveate_hdl.lib.fixed import ONE, Fixed
from foveate_hdl.lib.pipeline import Pipeline
from foveate_hdl.lib.ram import TablePort
from foveate_hdl.lib.steps import Step
from foveate_model.machines.build import Build
from foveate_model.network.mesh import DIRECTIONS

LINES = tuple(f"line_{direction}" for direction in DIRECTIONS)


class LinePhase(Elaboratable):
    """The logic that settles the lines on some pixels' links, then recomputes their weights.

    Both ends of a link keep a copy of its line. So that each sees what the other did, settling
    makes the rows `pause` until the last is finished. `moved` pulses for each line that changes.
    `end` hands the rows back.
    """

    def __init__(
        self, build: Build, settings: HostRegisters, shares: TablePort, focus: Focus, ticks: Ticks
    ) -> None:
        self._numbers, self._settings = build.numbers, settings
        assert isinstance(focus.rows, MeshRows)
        self._focus, self._rows, self._ticks = focus, focus.rows, ticks
        self._settle_all = Signal(name="settle_all")
        self._reweigh_all = Signal(name="reweigh_all")
        self.settle = Signal()
        self._reweigh = focus.worklist.new_replay("reweigh")
        self._is_settling = Signal()
        self._is_reweighing = Signal()
        self._in_visit = Signal()
        self.pause = Signal()
        self.moved = Signal()
        self.busy = Signal()
        self.end = Signal()

        self._rests = self._find_rests()
        self._any_moved = Signal()
        self._new_lines = Array(Signal.like(self._rests.line.code, name=x) for x in LINES)
        self._ends = self._store_lines(focus.worklist)
        self._weights = self._find_weights(shares)
        self._squares, self._sums = self._add_up_squares()

    def at_start(self, is_passing: Any) -> list[Step]:
        starts = (self._settle_all, self._reweigh_all)
        return [Step(start, is_passing, self._ticks.is_fresh) for start in starts]

    def after_read_back(self, is_passing: Any, visiting: Any) -> list[Step]:
        return [Step(start, is_passing, visiting) for start in (self.settle, self._reweigh)]

    def score_term(self, clocks: int) -> Fixed:
        """μ·ΣΔl² over the steps that a row's lines have yet to take, `clocks` after its last."""
        self._sums.delay(clocks - self._rests.latency - self._squares.latency - self._sums.latency)
        total: Fixed = self._sums.total
        return total

    def _find_rests(self) -> Pipeline:
        """Where the line on each link comes to rest, and by how much that is a `change`."""
        rows, numbers = self._rows, self._numbers
        p = Pipeline(
            rows.beside,
            exists=rows.other,
            last=rows.last,
            slot=rows.slot,
            neuron=rows.neuron,
            listed=rows.record.listed,
            old=Array(rows.held[name] for name in LINES)[rows.slot],
        )
        p.step(rise=Fixed.on(numbers.output, rows.record.v - rows.held.v))
        p.step(rise=abs(p.rise))
        p.step(strain=Fixed.on(numbers.level, self._settings.sharpness) * p.rise)
        p.round("strain", numbers.state)
        p.step(excess=p.strain * p.strain)
        p.step(excess=p.excess - ONE)
        p.round("excess", numbers.state)
        p.step(line=Fixed.on(numbers.level, self._ticks.gain) * p.excess)
        twice = p.line + ONE
        p.step(line=Fixed(twice.code, twice.fraction + 1).nearest(numbers.line))
        line, whole = p.line.code, ONE.code_at(numbers.line.fraction)
        rest = Mux(line < 0, 0, Mux(line > whole, whole, line))[: len(whole)]
        p.step(line=Fixed.on(numbers.line, Mux(p.exists, rest, p.old)))
        p.step(change=p.line - Fixed.on(numbers.line, p.old))
        return p

    def _store_lines(self, worklist: Worklist) -> Pipeline:
        """Each neighbour's copy as it comes, and then the row's own four."""
        rows, p, table = self._rows, self._rests, self._rows.neurons
        self._moves = self._is_settling & p.valid & p.change.code.any()
        ends = Pipeline(self._is_settling & p.valid & p.last)
        ends.step()
        directions = list(DIRECTIONS.values())
        for slot, (across, down) in enumerate(directions):
            opposite = LINES[directions.index((-across, -down))]
            table.write(
                self._moves & (p.slot == slot), rows.address(p.neuron), **{opposite: p.line.code}
            )
        own = dict(zip(LINES, self._new_lines, strict=True))
        table.write(ends.valid, rows.address(rows.held_neuron), **own)

        for when, neuron, listed in (
            (self._moves, p.neuron, p.listed),
            (ends.valid & self._any_moved, rows.held_neuron, rows.held.listed),
        ):
            table.write(when, rows.address(neuron), stale=1)
            worklist.add(when & self._in_visit, neuron, listed, lag=1)
        return ends

    def _find_weights(self, shares: TablePort) -> Pipeline:
        rows, numbers = self._rows, self._numbers
        lines = {name: Fixed.on(numbers.line, rows.record[name]) for name in LINES}
        p = Pipeline(
            self._is_reweighing & rows.own,
            spacing=ROW_CLOCKS,
            neuron=rows.neuron,
            datum=Fixed.on(numbers.state, rows.record.datum),
        )
        p.step(**{name: line - ONE for name, line in zip(DIRECTIONS, lines.values(), strict=True)})
        p.step(intact=-sum(getattr(p, name).code for name in DIRECTIONS))
        shares.read(p.valid, p.intact[: shares.table.address_bits])
        p.delay(shares.latency)
        share = Fixed.on(numbers.share, shares.record.share)
        p.step(**{name: getattr(p, name) * share for name in DIRECTIONS})
        p.step(**{name: getattr(p, name).nearest(numbers.weight) for name in DIRECTIONS})
        p.step(**{name: getattr(p, name).clipped(numbers.weight) for name in DIRECTIONS})
        p.step(own=sum((getattr(p, name) for name in DIRECTIONS), start=ONE), datum=-p.datum)
        p.step(bias=p.datum * p.own)
        p.round("bias", numbers.state)
        weights = {name: getattr(p, name).code for name in DIRECTIONS}
        rows.neurons.write(p.valid, rows.address(p.neuron), bias=p.bias.code, **weights)
        return p

    def _add_up_squares(self) -> tuple[Pipeline, Pipeline]:
        rests, line = self._rests, self._numbers.line
        squares = Pipeline(rests.valid, last=rests.last)
        squares.step(square=rests.change * rests.change)
        self._total = Signal(2 * line.fraction + 3)
        sums = Pipeline(squares.valid & squares.last, spacing=ROW_CLOCKS)
        sums.step(total=Fixed(self._total + squares.square.code.as_unsigned(), 2 * line.fraction))
        sums.step(total=Fixed.on(self._numbers.state, self._settings.line_cost) * sums.total)
        return squares, sums

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, rests, squares = self._rows, self._rests, self._squares
        m.submodules.rests, m.submodules.ends = rests, self._ends
        m.submodules.weights = self._weights
        m.submodules.squares, m.submodules.sums = squares, self._sums
        settles, reweighs = self._settle_all | self.settle, self._reweigh_all | self._reweigh
        is_working = Cat(x.busy for x in (rests, self._ends, self._weights)).any()
        m.d.comb += [
            self._focus.list_pixels.eq(self._settle_all | self._reweigh_all),
            self._focus.list_window.eq(self.settle),
            self.pause.eq(self._is_settling & (rows.is_reading | self.busy)),
        ]
        m.d.sync += [self.busy.eq(is_working), self.moved.eq(self._moves & self._in_visit)]
        with m.If(settles | reweighs | self.end):
            m.d.sync += [self._is_settling.eq(settles), self._is_reweighing.eq(reweighs)]
            m.d.sync += self._in_visit.eq(self.settle)

        with m.If(rests.valid):
            m.d.sync += self._new_lines[rests.slot].eq(rests.line.code)
        m.d.sync += self._any_moved.eq(self._moves | (self._any_moved & ~self._ends.valid))
        with m.If(squares.valid):
            m.d.sync += self._total.eq(Mux(squares.last, 0, self._total + squares.square.code))
        return m
