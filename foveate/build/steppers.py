"""A design's bit-exact model as a stepper, so that it has replicas and time limits like others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from foveate.build.design import Design
from foveate.build.jobs import PlannedJob, RunOptions, plan_job
from foveate.build.prediction import ModelRun
from foveate.build.results import FabricResult, streaming_result
from foveate.build.streaming import plan_run
from foveate_model.machines.streaming.run import GAIN, StreamingRun, settled_memory
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_sim.fabric.streaming import StreamingModel
from foveate_sim.paging.checkpoint import Checkpoint
from foveate_sim.solvers.steppers.base import Batch, BatchReport, Stepper

_LONGEST_RUN = 100  # times the usual, where there is time to spare


@dataclass(frozen=True)
class DesignReport(BatchReport):
    """A run's report, with the `outcome` that a host would read and the `memory` to resume from."""

    outcome: FabricResult = field(kw_only=True)
    memory: Mapping[str, Any] = field(kw_only=True, default_factory=dict)


class DesignStepper(Stepper):
    """A stepper of a design's bit-exact model. Replica 0 is the run that the hardware makes."""

    lanes = 1

    def __init__(self, problem: Problem, usual_length: int) -> None:
        super().__init__(problem)
        self.usual_length, self.useful_length = usual_length, _LONGEST_RUN * usual_length


class FabricStepper(DesignStepper):
    """A paged machine, whose run's length is in visits."""

    name, is_compiled = "paged", False

    def __init__(self, design: Design, problem: Problem, run: RunOptions) -> None:
        self._job = plan_job(design, problem, **vars(run))
        super().__init__(self._job.mapping.problem, self._job.visits)

    def start(self, seed: int, first: int, length: int) -> "FabricBatch":
        return FabricBatch(self, replace(self._job, visits=length, noise=Noise(seed, first)))


class FabricBatch(Batch):
    def __init__(self, stepper: FabricStepper, job: PlannedJob) -> None:
        self.stepper, self._job, self._model, self.gain = stepper, job, ModelRun(job), job.last_gain

    def advance(self, slices: int = 1) -> Iterator[float]:
        yield from (done.progress for done in self._model.visits if done.progress < 1)
        yield 1.0

    def state(self, lane: int) -> Floats:
        return self._model.end_state().network[1]

    def report(self) -> DesignReport:
        outcome = self._model.end_state().result()
        steps = outcome.cost["updates"] // max(self.stepper.size, 1)
        taus = outcome.cost["visits"] * self._job.dwell
        return DesignReport(None, outcome.cycles, outcome.warnings, steps, taus, outcome=outcome)


class StreamingStepper(DesignStepper):
    """A streaming machine, whose run's length is in sweeps. From a `start`, it descends."""

    name = "coarse"

    def __init__(self, design: Design, problem: Problem, start: Checkpoint | None) -> None:
        self._plan = partial(plan_run, design, problem, start=start)
        usual = self._plan()
        super().__init__(problem, usual.sweeps)
        self.dynamics = usual.machine.rule.name

    def start(self, seed: int, first: int, length: int) -> "StreamingBatch":
        return StreamingBatch(self, self._plan(cycles=length, seed=seed, replica=first))


class StreamingBatch(Batch):
    gain = GAIN

    def __init__(self, stepper: StreamingStepper, run: StreamingRun) -> None:
        self.stepper, self._run, self._model = stepper, run, StreamingModel(run)

    def advance(self, slices: int = 1) -> Iterator[float]:
        sweeps, counters = self._run.sweeps, self._model.counters
        for _ in self._model.advance(max(sweeps // slices, 1)):
            if counters["sweeps"] < sweeps:
                yield counters["sweeps"] / sweeps
        yield 1.0

    def state(self, lane: int) -> Floats:
        return self._run.state(self._model.states)

    def report(self) -> DesignReport:
        run, model = self._run, self._model
        outcome = streaming_result(run, model.states, model.counters, seconds=0.0)
        memory, sweeps = settled_memory(run.program, model.stale), model.counters["sweeps"]
        return DesignReport(
            None, run.sweeps, outcome.warnings, sweeps, outcome=outcome, memory=memory
        )
