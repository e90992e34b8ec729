"""What a run leaves in a machine or in its bit-exact model, and how two such ends differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foveate.build.jobs import PlannedJob
from foveate.build.results import FabricResult, fabric_result, streaming_result
from foveate_hdl.host.host import Host
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.machines.streaming.run import GAIN, StreamingRun
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats, Ints

AnyJob = PlannedJob | StreamingJob


@dataclass(frozen=True)
class EndState:
    """The `memory`, by what it holds, and the `counters` at the end of a `run`."""

    run: PlannedJob | StreamingRun
    memory: Mapping[str, NDArray[Any]]
    counters: Mapping[str, int]

    @classmethod
    def of_machine(cls, job: AnyJob, host: Host) -> Self:
        if isinstance(job, StreamingJob):
            return cls.streaming(job.run, job.states(host.entries), host.counters())
        return cls.paged(job, *host.memory(job), host.counters())

    @classmethod
    def paged(
        cls,
        job: PlannedJob,
        u: Floats,
        v: Floats,
        lines: Floats | None,
        counters: Mapping[str, int],
    ) -> Self:
        memory = {"states": u, "outputs": v} | ({} if lines is None else {"lines": lines})
        return cls(job, memory, counters)

    @classmethod
    def streaming(cls, run: StreamingRun, states: Ints, counters: Mapping[str, int]) -> Self:
        """A row that the problem does not use counts as zeros, since no host reads it."""
        used, rows = np.zeros_like(run.states), run.program.order
        used[rows] = states[rows]
        return cls(run, {"states": used}, counters)

    @property
    def network(self) -> tuple[Problem, Floats, float]:
        """The problem, its network's state and the last gain."""
        run, memory = self.run, self.memory
        if isinstance(run, StreamingRun):
            return run.problem, run.state(memory["states"]), GAIN
        state = run.mapping.state(memory["outputs"], run.last_gain, memory.get("lines"))
        return run.mapping.problem, state, run.last_gain

    @property
    def exact_counters(self) -> dict[str, int]:
        """All but a paged machine's clocks, to which its cycle model is only close."""
        is_streaming = isinstance(self.run, StreamingRun)
        return {name: x for name, x in self.counters.items() if is_streaming or name != "clocks"}

    def result(self, seconds: float = 0.0) -> FabricResult:
        """The answer is scored from the problem's own data."""
        if isinstance(self.run, StreamingRun):
            return streaming_result(self.run, self.memory["states"], self.counters, seconds)
        return fabric_result(self.run, self.network[1], self.counters, seconds)

    def differences(self, model: Self) -> Iterator[str]:
        for name, words in model.memory.items():
            if wrong := np.count_nonzero(self.memory[name] != words):
                yield f"{wrong:,} of the {name} that the host reads differ from the model's"
        for name, count in model.exact_counters.items():
            if self.counters[name] != count:
                yield f"the machine counts {self.counters[name]:,} {name}, and the model {count:,}"
