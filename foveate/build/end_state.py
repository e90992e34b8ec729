"""What a run leaves in a machine, as the host reads it and as the bit-exact model predicts it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foveate.build.jobs import PlannedJob
from foveate.build.prediction import ModelRun
from foveate.build.results import FabricResult, fabric_result, streaming_result
from foveate_hdl.host.host import Host
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.machines.streaming.run import GAIN
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats
from foveate_sim.fabric.streaming import StreamingModel

AnyJob = PlannedJob | StreamingJob


@dataclass(frozen=True)
class EndState:
    """The `memory`, by what it holds, and the `counters` at the end of a `job`."""

    job: AnyJob
    memory: Mapping[str, NDArray[Any]]
    counters: Mapping[str, int]

    @classmethod
    def of_machine(cls, job: AnyJob, host: Host) -> Self:
        if isinstance(job, StreamingJob):
            return cls(job, {"states": job.states(host.entries)}, host.counters())
        return cls(job, _paged_memory(*host.memory(job)), host.counters())

    @classmethod
    def of_model(cls, job: AnyJob) -> Self:
        """A paged machine's clocks are left out, since its cycle model is only close."""
        if isinstance(job, StreamingJob):
            model, rows = StreamingModel(job.run), job.run.program.order
            for _ in model.advance():
                pass
            states = np.zeros_like(job.run.states)
            states[rows] = model.states[rows]
            return cls(job, {"states": states}, model.counters)
        run = ModelRun(job)
        for _ in run.visits:
            pass
        fabric = run.fabric
        return cls(job, _paged_memory(fabric.u, fabric.v, fabric.lines), vars(fabric.cost))

    @property
    def network(self) -> tuple[Problem, Floats, float]:
        """The problem, its network's state and the last gain."""
        job, memory = self.job, self.memory
        if isinstance(job, StreamingJob):
            return job.run.problem, job.run.state(memory["states"]), GAIN
        state = job.mapping.state(memory["outputs"], job.last_gain, memory.get("lines"))
        return job.mapping.problem, state, job.last_gain

    def result(self, seconds: float) -> FabricResult:
        """The answer is scored from the problem's own data."""
        if isinstance(self.job, StreamingJob):
            return streaming_result(self.job.run, self.memory["states"], self.counters, seconds)
        return fabric_result(self.job, self.network[1], self.counters, seconds)

    def differences(self, model: Self) -> Iterator[str]:
        for name, words in model.memory.items():
            if wrong := np.count_nonzero(self.memory[name] != words):
                yield f"{wrong:,} of the {name} that the host reads differ from the model's"
        for name, count in model.counters.items():
            if self.counters[name] != count:
                yield f"the machine counts {self.counters[name]:,} {name}, and the model {count:,}"


def _paged_memory(u: Floats, v: Floats, lines: Floats | None) -> dict[str, Floats]:
    return {"states": u, "outputs": v} | ({} if lines is None else {"lines": lines})
