"""The visit loop, in the order of `foveate_sim.paging.loop`, which is its bit-exact model."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.wiring import Out, connect, flipped

from foveate_hdl.arrays.analog import AnalogInterface
from foveate_hdl.arrays.digital import DigitalArray
from foveate_hdl.arrays.port import array_signature
from foveate_hdl.fabric import topology_of
from foveate_hdl.fabric.field import FieldAdder
from foveate_hdl.fabric.loader import CellLoader
from foveate_hdl.fabric.registers import HostRegisters
from foveate_hdl.fabric.scorer import Scorer
from foveate_hdl.fabric.ticks import Ticks
from foveate_hdl.fabric.write_back import WriteBack
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.phase_generator import PhaseGenerator
from foveate_hdl.lib.ram import TablePort
from foveate_hdl.lib.steps import Step, StepRunner
from foveate_hdl.lib.streams import connect_while
from foveate_model.machines.build import PHASES, Build
from foveate_model.machines.latencies import Latencies

# A pass's last clock, its unit's `busy`, and the register that gathers those of all units.
_GATHERING_CLOCKS = 3


class Fabric(Component):
    """The controller and units that run the schedule on an `array`, in non-overlapping `phases`.

    `counts` has what each of the visit's counters gains on this clock.
    """

    array: Any

    def __init__(
        self, build: Build, settings: HostRegisters, tables: Mapping[str, TablePort]
    ) -> None:
        super().__init__({"array": Out(array_signature(build))})
        self._build, self._settings, self._neurons = build, settings, tables["neuron"]
        self._phases = PhaseGenerator(
            lengths=[1] * len(PHASES), dead_clocks=build.machine.timing.dead_clocks
        )
        self.phases = dict(zip(PHASES, self._phases.phase, strict=True))
        self._visiting = Signal()
        self.ticks = Ticks(build, settings, tables["tick"], self._visiting)

        topology = topology_of(build)
        self._focus = topology.focus(rows := topology.rows, settings, tables, self.ticks)
        self._adder, self._scorer = FieldAdder(rows), Scorer(rows)
        self._write_back = WriteBack(rows)
        self._loader = CellLoader(rows, setting_clocks=_setting_clocks(build))
        self.counts = {
            "visits": Signal(name="new_visits"),
            "updates": Signal(range(2 * build.cells + 1), name="new_updates"),
            "scores": Signal(name="new_scores"),
            "words": Signal(3, name="new_words"),
        }

    @staticmethod
    def latencies(build: Build) -> Latencies:
        """What its units state, and those of its array, for the cycle model."""
        topology = topology_of(build)
        return Latencies(
            step_overhead=StepRunner.overhead,
            least_job=StepRunner.least_job,
            gathering=_GATHERING_CLOCKS,
            fetch=Ticks.fetch_latency,
            field=FieldAdder.latency(topology.rows),
            scorer=Scorer.latency(build),
            load=CellLoader.load_latency,
            loader=CellLoader.latency(_setting_clocks(build)),
            write_back=WriteBack.latency,
            array=(AnalogInterface if build.array == "analog" else DigitalArray).latencies(build),
            focus=topology.focus.latencies(topology.rows, topology.read_latencies()),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.phases, m.submodules.ticks = self._phases, self.ticks
        units = {
            "focus": self._focus,
            "adder": self._adder,
            "scorer": self._scorer,
            "loader": self._loader,
            "write_back": self._write_back,
        }
        for name, unit in units.items():
            m.submodules[name] = unit
        is_passing = Signal()
        m.d.sync += is_passing.eq(Cat(unit.busy for unit in units.values()).any())
        m.d.comb += self._focus.is_working.eq(is_passing | self.array.busy)
        self._join_units(m)
        self._sequence(m)
        self._count(m)
        return m

    def _join_units(self, m: Module) -> None:
        focus, adder, scorer, loader = self._focus, self._adder, self._scorer, self._loader
        array, ticks, is_swapping = self.array, self.ticks, self.phases["swap"]
        connect(m, focus.beats, adder.beats)
        connect(m, adder.fields, focus.fields)

        connect(m, focus.to_score, scorer.fields)
        connect(m, scorer.bids, focus.bids)
        m.d.comb += scorer.line_score.eq(focus.line_score)
        for name in ("gain", "rate", "sweeps", "is_fresh", "rescores_all"):
            m.d.comb += getattr(scorer, name).eq(getattr(ticks, name))

        connect_while(m, is_swapping, focus.beats, loader.beats)
        connect_while(m, is_swapping, adder.fields, loader.fields)
        connect(m, focus.cleared, loader.cleared)
        connect(m, focus.switches, flipped(array.switches))
        connect(m, loader.loads, flipped(array.loads))
        connect(m, loader.settings, flipped(array.settings))
        m.d.comb += [
            focus.pause.eq(array.pause),
            array.gain.eq(ticks.gain),
            array.noise.eq(ticks.noise),
            array.dwell.eq(self._settings.dwell),
        ]

        connect_while(m, is_swapping, focus.beats, self._write_back.beats)
        connect(m, flipped(array.samples), self._write_back.samples)
        connect(m, self._write_back.results, focus.results)

    def _sequence(self, m: Module) -> None:
        focus, ticks, array, visiting = self._focus, self.ticks, self.array, self._visiting
        decide, run, convert = (Signal(name=name) for name in ("decide", "run", "convert"))
        plan = {
            "score": [ticks.fetch, *focus.steps["score"]],
            "choose": [*focus.steps["choose"], Step(decide)],
            "swap": [*focus.steps["swap"]],
            "relax": [Step(run, array.busy, visiting)],
            "read": [Step(convert, focus.is_working, visiting), *focus.steps["read"], ticks.count],
        }
        for place, (name, steps) in enumerate(plan.items()):
            m.submodules[f"{name}_steps"] = runner = StepRunner(self.phases[name], *steps)
            m.d.comb += self._phases.hold[place].eq(runner.hold)
        m.d.comb += [
            self._phases.enable.eq(ticks.running),
            focus.visiting.eq(visiting),
            array.run.eq(run),
            array.convert.eq(convert),
        ]
        cyclic = self._build.machine.fabric_attentions.index("cyclic")
        m.d.sync += focus.ranks.eq(self._settings.attention != cyclic)
        with m.If(decide):
            m.d.sync += visiting.eq(~focus.ranks | ticks.noise.any() | ~focus.is_spent)

    def _count(self, m: Module) -> None:
        focus, bids = self._focus, self._scorer.bids
        updates = Mux(self.array.stepped, focus.size, Mux(focus.lines_settle, 2 * focus.size, 0))
        words = self._loader.words | Cat(0, self._write_back.results.valid | focus.line_moved)
        m.d.sync += [
            self.counts["visits"].eq(self.ticks.count.start & self._visiting),
            self.counts["updates"].eq(updates),
            self.counts["scores"].eq(bids.valid & bids.payload.was_stale),
            self.counts["words"].eq(words),
        ]

    def probes(self) -> dict[str, Any]:
        """What a bench watches, by name."""
        array, neurons, bids = self.array, self._neurons, self._scorer.bids
        load, setting = array.loads.payload, array.settings.payload
        return {
            **{name: getattr(array, name) for name in ("gain", "noise", "run")},
            **{"load": array.loads.valid, "load_cell": load.cell, "load_u": load.u},
            "set": array.settings.valid,
            **{f"set_{name}": setting[name] for name in ("cell", "slot", "code")},
            **{
                pin.name.removeprefix("array_"): getattr(array.switches, pin.name)
                for pin in self._build.machine.switch_pins
            },
            "bid_valid": bids.valid,
            "bid_address": self._focus.address(bids.payload.neuron),
            "bid_value": bids.payload.value,
            "bid_was_stale": bids.payload.was_stale,
            "read": neurons.is_reading,
            "write": Cat(neurons.is_writing.values()),
            "write_address": neurons.write_address,
            **{f"write_{column}": data for column, data in neurons.write_data.items()},
            "visited": self.counts["visits"],
        }


def _setting_clocks(build: Build) -> int:
    """A digital array takes a setting at once."""
    return AnalogInterface.latencies(build).setting if build.array == "analog" else 0
