"""The visit loop, in the order of `foveate_sim.paging.loop`, which is its bit-exact model."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal

from foveate_hdl.arrays.port import ArrayPort
from foveate_hdl.fabric import topology_of
from foveate_hdl.fabric.field import Field
from foveate_hdl.fabric.loader import CellLoader
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.scorer import Scorer
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.fabric.write_back import WriteBack
from foveate_hdl.lib.phase_generator import PhaseGenerator
from foveate_hdl.lib.ram import TablePort
from foveate_hdl.lib.steps import Step, StepRunner
from foveate_model.machines.build import PHASES, Build


class Fabric(Elaboratable):
    """The controller and passes that run the schedule, as cycles of non-overlapping `PHASES`.

    `counts` has what each of the visit's counters gains on this clock.
    """

    def __init__(
        self,
        build: Build,
        settings: HostRegisters,
        tables: Mapping[str, TablePort],
        array: ArrayPort,
    ) -> None:
        self._build, self._settings, self._array = build, settings, array
        self._phases = PhaseGenerator(
            lengths=[1] * len(PHASES), dead_clocks=build.machine.timing.dead_clocks
        )
        self.phases = dict(zip(PHASES, self._phases.phase, strict=True))
        self.visiting = Signal()
        self._is_cyclic = Signal()
        self._is_passing = Signal()
        self._scoring = Signal()
        self._storing = Signal()

        self.ticks = ticks = Ticks(build, settings, tables["tick"], self.visiting)
        kind = topology_of(build).focus
        self.focus = focus = kind(build, settings, tables, array, ticks, self._is_cyclic)
        rows, self._worklist = focus.rows, focus.worklist
        self._field = Field(build, rows, outside_only=self.phases["swap"])
        self._lines = focus.new_line_phase()
        self._scorer = Scorer(
            build, rows, self._field, ticks, focus.bids, self._scoring, self._lines
        )
        self._loader = CellLoader(build, rows, self._field, array, self.phases["swap"])
        self._store = WriteBack(rows, array, self._worklist, ticks, self._storing)
        self._steps = self._plan()
        self.counts = {
            "visits": Signal(name="new_visits"),
            "updates": Signal(range(2 * build.cells + 1), name="new_updates"),
            "scores": Signal(name="new_scores"),
            "words": Signal(3, name="new_words"),
        }

    def _plan(self) -> dict[str, list[Step]]:
        focus, ticks, array, lines = self.focus, self.ticks, self._array, self._lines
        visiting, is_passing = self.visiting, self._is_passing
        # Round robin reads no score, but the first pass also defines the memory's flags, and a
        # line phase needs them kept.
        refreshes = ~self._is_cyclic | ticks.is_fresh | self._build.line_phase
        self._decide = Signal(name="decide")
        self._rescore = Signal(name="rescore")
        return {
            "score": [
                ticks.fetch,
                *(lines.at_start(is_passing) if lines else ()),
                *focus.prepare,
                Step(self._rescore),
                Step(focus.list_all, is_passing, refreshes & ticks.rebids_all),
                Step(
                    self._worklist.new_replay("refresh"), is_passing, refreshes & ~ticks.rebids_all
                ),
            ],
            "choose": [*focus.choose, Step(self._decide)],
            "swap": [
                *(step._replace(wanted=visiting) for step in focus.move),
                Step(focus.list_swaps, is_passing | array.busy, visiting),
            ],
            "relax": [Step(array.run, array.busy, visiting)],
            "read": [
                Step(array.convert, array.busy, visiting),
                Step(focus.list_focus, is_passing, visiting),
                *(lines.after_read_back(is_passing, visiting) if lines else ()),
                ticks.count,
            ],
        }

    def elaborate(self, platform: object) -> Module:
        m = Module()
        focus, ticks, array, lines = self.focus, self.ticks, self._array, self._lines
        m.submodules.phases, m.submodules.ticks = self._phases, ticks
        m.submodules.focus, m.submodules.field = focus, self._field
        passes: dict[str, Any] = {
            "worklist": self._worklist,
            "scorer": self._scorer,
            "loader": self._loader,
            "store": self._store,
            **({"lines": lines} if lines else {}),
        }
        for name, part in passes.items():
            m.submodules[name] = part
        for place, (name, steps) in enumerate(self._steps.items()):
            m.submodules[f"{name}_steps"] = turns = StepRunner(self.phases[name], *steps)
            m.d.comb += self._phases.hold[place].eq(turns.hold)

        workers: list[Any] = [focus, focus.rows, *passes.values()]
        cyclic = self._build.machine.fabric_attentions.index("cyclic")
        m.d.comb += [
            self._phases.enable.eq(ticks.running),
            self._worklist.clear.eq(self._decide),
            self._loader.clear.eq(focus.clear),
            self._loader.cleared_cell.eq(focus.cleared_cell),
            focus.rows.pause.eq(array.pause | (lines.pause if lines else 0)),
            array.gain.eq(ticks.gain),
            array.noise.eq(ticks.noise),
            array.dwell.eq(self._settings.dwell),
        ]
        m.d.sync += [
            self._is_cyclic.eq(self._settings.attention == cyclic),
            self._is_passing.eq(Cat(x.busy for x in workers).any()),
            self._scoring.eq(self._rescore | (self._scoring & self.phases["score"])),
            self._storing.eq(focus.list_focus | (self._storing & ~self._ends_storing())),
        ]
        if lines:
            m.d.comb += lines.end.eq(self._rescore | ticks.count.start)
        with m.If(self._decide):
            m.d.sync += self.visiting.eq(self._is_cyclic | ticks.noise.any() | ~focus.is_spent)
        self._count(m)
        return m

    def _ends_storing(self) -> Any:
        return self._lines.settle if self._lines else self.ticks.count.start

    def _count(self, m: Module) -> None:
        lines, size = self._lines, self.focus.size
        updates = Mux(self._array.stepped, size, Mux(lines.settle, 2 * size, 0) if lines else 0)
        words = self._loader.words | Cat(0, self._store.stored | (lines.moved if lines else 0))
        m.d.sync += [
            self.counts["visits"].eq(self.ticks.count.start & self.visiting),
            self.counts["updates"].eq(updates),
            self.counts["scores"].eq(self._scorer.scored & ~self._is_cyclic),
            self.counts["words"].eq(words),
        ]
