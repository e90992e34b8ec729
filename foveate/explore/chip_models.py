"""Runs of one problem on the mismatched chips of a lot, on the fast simulator.

A lot is all the chips that one seed draws. Yields and sweeps both run their chips through here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any, ClassVar

import numpy as np

from foveate.build.design import Design, design_of, given, machine_of, take
from foveate.build.jobs import PlannedJob, RunOptions, plan_job
from foveate.build.macros import plan_macro
from foveate.build.prediction import predict
from foveate.build.results import FabricResult
from foveate.build.streaming import plan_run
from foveate.verify.arrays.chips import chip_array
from foveate.verify.arrays.circuit import design_array
from foveate.verify.circuits.designing import circuit_problem, design_for, rounding_warnings
from foveate.verify.circuits.lots import Lot
from foveate.verify.macro.anneal import MacroAnneal
from foveate.verify.macro.array_model import MacroArrayModel
from foveate.verify.macro.measurement import MacroMeasurement
from foveate_model.devices.description import DEFAULT_TIMEOUT, Devices
from foveate_model.dynamics import parse_dynamics
from foveate_model.machines.compatibility import refuse_options
from foveate_model.machines.machine import Machine
from foveate_model.machines.macro_port import MacroPort
from foveate_model.machines.timing import Timing
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Progress, no_progress
from foveate_sim.kernels.lanes import LANES, WIDE_LANES
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import Batch
from foveate_sim.solvers.steppers.ising import ISING_STEPPERS
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.tech import technology_for
from foveate_spice.tech.ideal import IdealParts

Values = list[float | None]
"""Each chip's value, or None where its answer is infeasible."""


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """One chip's run. Its fields are part of a sweep's stored format. Times are the hardware's.

    `visits` are those that it is allowed. `words` move between memory and array, and `updates` are
    a digital array's steps. It lasted `taus` of the model's time, in which the simulator took so
    many `steps` of all the neurons. A run of the first format has neither.
    """

    value: float | None
    seconds: float = 0.0
    dwell_seconds: float = 0.0
    clocks: int = 0
    visits: int | None = None
    words: int = 0
    updates: int = 0
    zeroed_weights: float = 0.0
    taus: float | None = None
    steps: float | None = None


@dataclass
class ChipModel(ABC):
    """A problem on the chips of one machine. Only a paged machine has a `job`.

    The `options` are a `Design`'s, a run's, and `tau`. The `chips` of one call lie among
    `chips_at_once`, counted from a multiple of that, and take no longer to run than one.
    """

    chips_at_once: ClassVar[int]
    usual_chips: ClassVar[int]
    """Those of a yield."""
    has_trims: ClassVar[bool] = True

    machine: str | Design
    source: Solvable
    devices: Devices | None
    lot: int
    options: Mapping[str, Any]
    progress: Progress = no_progress

    problem: Problem = field(init=False)
    tau: float = field(init=False)
    job: PlannedJob | None = field(init=False, default=None)

    @abstractmethod
    def __post_init__(self) -> None:
        """Design the hardware, which is the slow part."""

    @classmethod
    def replaying_seed(cls, chip: int, seed: int, stride: int = 1) -> int:
        """The seed with which `cosimulate` repeats a chip's run. Chips run at once share one."""
        return seed if cls.chips_at_once > 1 else seed + chip * stride

    @abstractmethod
    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        """Each chip has noise of its own. Where that takes a seed each, they are `stride` apart."""

    @abstractmethod
    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        """The same runs on ideal parts."""

    @abstractmethod
    def warnings(self) -> tuple[str, ...]: ...

    def trimming_obstacle(self) -> str | None:
        """Why the chips cannot be trimmed, if they cannot."""
        return None


def chip_model_for(machine: Machine) -> type[ChipModel]:
    if machine.is_streaming:
        return StreamingChips
    return PagedChips if machine.is_paged else FixedChips


class FixedChips(ChipModel):
    """Chips of a problem's own `circuit`. Chip k has the start and the noise of replica k."""

    chips_at_once, usual_chips = LANES, 1000

    def __post_init__(self) -> None:
        machine, options, parts = self.machine, self.options, technology_for(devices=self.devices)
        sequencer = machine.keywords if isinstance(machine, Design) else options
        self._tau_clocks = sequencer.get("tau_clocks") or Timing.tau_clocks
        self.problem, tau = circuit_problem(self.source, options.get("cycles")), options.get("tau")
        self.circuit, _ = design_for(self.problem, parts, self.lot, tau, self.progress)
        self.tau, self._chips = self.circuit.clocking.tau, Lot(self.circuit)
        self._stepper = self._chips.stepper

    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        made = self._chips.batch(chips[0] - chips[0] % LANES)
        made = self._chips.tester.trimmed(made) if trim else made
        batch = self._stepper.start_on(made, seed, self.problem.schedule.cycles)
        intervals = self.circuit.intervals
        seconds = self.circuit.clocking.end(intervals)
        return [
            RunRecord(
                value=value,
                seconds=seconds,
                dwell_seconds=intervals[-1].end * self.tau,
                clocks=round(seconds / self.tau * self._tau_clocks),
                zeroed_weights=made[chip % LANES].zeroed_weights,
                taus=intervals[-1].end,
                steps=batch.report().steps_taken,
            )
            for chip, value in zip(chips, self._final_values(batch, chips), strict=True)
        ]

    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        first, cycles = chips[0] - chips[0] % LANES, self.problem.schedule.cycles
        return self._final_values(self._ideal.start(seed, first, cycles), chips)

    def warnings(self) -> tuple[str, ...]:
        return *self.problem.warnings(), *rounding_warnings(
            self.circuit.devices, self.circuit.nominal
        )

    def trimming_obstacle(self) -> str | None:
        try:
            _ = self._chips.tester
        except InputError as reason:
            return str(reason)
        return None

    @cached_property
    def _ideal(self) -> Any:
        return choose_stepper(self.problem, "circuit")

    def _final_values(self, batch: Batch, chips: Sequence[int]) -> Values:
        for _ in batch.advance():
            pass
        return [self.problem.answer(batch.readout(x % LANES), batch.gain).value for x in chips]


class PagedChips(ChipModel):
    """Chips of a paged machine's array. With no devices it is digital, and its runs are untimed."""

    chips_at_once, usual_chips = 1, 100
    job: PlannedJob

    def __post_init__(self) -> None:
        options, devices = dict(self.options), self.devices
        refuse_options(
            machine_of(self.machine), "set it in the devices", tau=options.pop("tau", None)
        )
        self.problem, self._run = formulate(self.source), vars(take(options, RunOptions()))
        self._options = options
        self.job, self._array = self._plan(devices), None
        if devices is not None:
            if (array := self.job.build.array) != "analog":
                raise InputError(f"a {array} array has no devices; use --array analog")
            self._array = design_array(self.job.build, None, devices, self.lot, 0)
            self.tau = self._array.tau

    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        (chip,) = chips
        array = self._array and _remembered(replace(self._array, chip=chip, trim=trim))
        return [_run_paged(self.job, array, self.replaying_seed(chip, seed, stride))]

    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        return [_run_paged(*self._ideal, self.replaying_seed(chip, seed)).value for chip in chips]

    def warnings(self) -> tuple[str, ...]:
        return tuple(self.job.shortfalls())

    @cached_property
    def _ideal(self) -> tuple[PlannedJob, ArrayDesign]:
        """Its weights are not narrowed to the devices' DACs."""
        job = self._plan(None)
        return job, design_array(job.build, IdealParts.name, None, self.lot, 0)

    def _plan(self, devices: Devices | None) -> PlannedJob:
        design = design_of(self.machine, self._options, problem=self.problem, devices=devices)
        return plan_job(design, self.problem, **self._run)


@dataclass
class PagedMacroChips(ChipModel):
    """Macros of transistors behind a paged machine's fabric, on the model of their cells."""

    chips_at_once, usual_chips, has_trims = 1, 100, False
    job: PlannedJob = field(init=False)

    measurement: MacroMeasurement = field(kw_only=True)

    def __post_init__(self) -> None:
        options = dict(self.options)
        run = take(options, RunOptions())
        self.problem, design, run = plan_macro(self.source, self.machine, options, run)
        self.job, self._port = plan_job(design, self.problem, **vars(run)), MacroPort(design.build)
        self._chip = replace(self.measurement.chip, lot=self.lot)
        self.tau = max(self.measurement.taus)

    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        (chip,) = chips
        return [self._run(chip, self.replaying_seed(chip, seed, stride))]

    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        return [self._run(None, self.replaying_seed(chip, seed)).value for chip in chips]

    def warnings(self) -> tuple[str, ...]:
        return tuple(self.job.shortfalls())

    def _run(self, chip: int | None, seed: int) -> RunRecord:
        job, taus = replace(self.job, noise=Noise(seed)), np.array(self.measurement.taus)
        array = MacroArrayModel(job, self._chip.figures, taus, self._chip.errors([chip]))
        return _paged_record(job, predict(job, array, self._port), self._port.clock_seconds)


class StreamingChips(ChipModel):
    """Copies of a streaming machine, which differ only in their seeds. Its runs are untimed."""

    chips_at_once, usual_chips, has_trims = 1, 100, False

    def __post_init__(self) -> None:
        options, self.problem = dict(self.options), formulate(self.source)
        self._cycles = take(options, RunOptions()).cycles
        self._design = design_of(self.machine, options)

    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        (chip,) = chips
        own = self.replaying_seed(chip, seed, stride)
        run = plan_run(self._design, self.problem, cycles=self._cycles, seed=own)
        result = predict(run)
        return [
            RunRecord(
                value=result.value,
                clocks=result.clocks,
                updates=result.cost["updates"],
                zeroed_weights=run.program.zeroed_weights,
                steps=result.cost["sweeps"],
            )
        ]

    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        return [self.run([chip], seed, trim=False)[0].value for chip in chips]

    def warnings(self) -> tuple[str, ...]:
        return ()


class DiscreteChips(ChipModel):
    """A digital machine with a cell for every spin, which runs the `dynamics` of its options.

    Nothing builds one. Its clocks are an estimate: one for each group of cells that can move at
    once. Chip k is replica k.
    """

    chips_at_once, usual_chips, has_trims = WIDE_LANES, 1000, False

    def __post_init__(self) -> None:
        dynamics = parse_dynamics(self.options["dynamics"])
        self.problem = formulate(self.source)
        self.stepper = ISING_STEPPERS[type(dynamics)](dynamics.spin_glass(self.source), dynamics)
        self._steps = self.options.get("steps") or self.stepper.usual_length

    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        steps, stepper = self._steps, self.stepper
        clocks, updates = steps * stepper.turns, steps * stepper.size
        values = self.flawless(chips, seed)
        return [RunRecord(value=x, clocks=clocks, updates=updates, steps=steps) for x in values]

    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        stepper, values = self.stepper, []
        for number, own in groupby(chips, lambda chip: chip // stepper.lanes):
            batch = stepper.start(seed, number * stepper.lanes, self._steps)
            for _ in batch.advance():
                pass
            values += [stepper.answer(batch.state(x % stepper.lanes), 1.0).value for x in own]
        return values

    def warnings(self) -> tuple[str, ...]:
        return ()


class AnnealedChips(ChipModel):
    """Macros of transistors, each of which anneals a problem that fits, with its own dither."""

    chips_at_once, usual_chips, has_trims = 250, 1000, False

    def __post_init__(self) -> None:
        options = given(**self.options, devices=self.devices)
        cells = options.pop("cells")
        self._anneal = anneal = MacroAnneal.plan(
            self.source, self.machine, cells, self.lot, **options
        )
        self._taus = anneal.chip.measure_taus(anneal.steps(0)[0].gain, DEFAULT_TIMEOUT)
        self.problem, self.tau = anneal.problem, float(self._taus.max())

    def run(self, chips: Sequence[int], seed: int, trim: bool, stride: int = 1) -> list[RunRecord]:
        zeroed = self._anneal.program.zeroed_weights
        return [RunRecord(value=x, zeroed_weights=zeroed) for x in self._values(chips, True)]

    def flawless(self, chips: Sequence[int], seed: int) -> Values:
        return self._values(chips, mismatch=False)

    def warnings(self) -> tuple[str, ...]:
        return self._anneal.warnings()

    def _values(self, chips: Sequence[int], mismatch: bool) -> Values:
        spins = self._anneal.model(self._taus, chips, mismatch).spins()
        return [self._anneal.answer(own).value for own in spins]


@lru_cache(4)
def _remembered(array: ArrayDesign) -> ArrayDesign:
    """An equal chip whose parts are already drawn, since one chip's runs follow one another."""
    return array


def _run_paged(job: PlannedJob, array: ArrayDesign | None, seed: int) -> RunRecord:
    job = replace(job, noise=Noise(seed))
    result = predict(job, chip_array(array, job) if array else None)
    return _paged_record(job, result, array.clock if array else 0.0)


def _paged_record(job: PlannedJob, result: FabricResult, clock: float) -> RunRecord:
    """`clock` is an analog array's period. A digital array has none of its own."""
    return RunRecord(
        value=result.value,
        seconds=result.clocks * clock,
        dwell_seconds=result.cost["visits"] * job.dwell_count * clock,
        clocks=result.clocks,
        visits=job.visits,
        words=result.cost["words"],
        updates=0 if clock else result.cost["updates"],
        zeroed_weights=job.lost_weights,
        taus=result.cost["visits"] * job.dwell,
        steps=result.cost["updates"] / max(job.mapping.size, 1),
    )
