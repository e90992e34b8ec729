"""The driver, which solves problems on a built machine through any bus, and its result."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foveate.build.design import Design
from foveate.build.jobs import PlannedJob, RunOptions, plan_job
from foveate.runs.results import AnswerResult, answer_fields
from foveate_hdl.host.host import Host, Read, Write
from foveate_hdl.host.quantisation import quantisation_warnings
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.instance import INFEASIBLE
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.quantities import require_positive
from foveate_model.support.types import Floats


@dataclass(frozen=True, kw_only=True)
class FabricResult(AnswerResult):
    """A machine's own answer and counters. The other fields replay the run.

    Only a paged machine has `attention`, `visits` and `dwell`.
    """

    clocks: int
    machine: str
    array: str
    attention: str | None = None
    visits: int | None = None
    dwell: float | None = None
    cycles: int

    def _summary(self) -> list[str]:
        run = ("machine", "array", "attention", "visits", "dwell", "cycles", "seed")
        counts = {**self.cost, "clocks": self.clocks}
        return [
            *super()._summary(),
            ", ".join(f"{name} {getattr(self, name)}" for name in run),
            "cost: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()),
        ]


class Driver:
    """The host's software for a built machine.

    `read(address)` and `write(address, word)` move 32 bits at a byte's offset in the register map.
    """

    def __init__(self, design: Design, read: Read, write: Write) -> None:
        self._design, self._host = design, Host(design.build, read, write)
        self._job: PlannedJob | None = None

    def solve(self, problem: Solvable, *, timeout: float = 3600.0, **options: Any) -> FabricResult:
        """`load`, `start`, wait for up to `timeout` seconds, and give the `result`."""
        timeout = require_positive("the time limit", timeout)
        self.load(problem, **options)
        self.start()
        deadline = time.monotonic() + timeout
        while self.busy:
            if time.monotonic() > deadline:
                self.stop()
                raise ToolError(f"the machine did not finish in {timeout:g} s; raise the timeout")
        return self.result()

    def load(
        self,
        problem: Solvable,
        *,
        attention: str | None = None,
        visits: int | None = None,
        dwell: float | None = None,
        cycles: int | None = None,
        seed: int = RunOptions.seed,
    ) -> None:
        """Quantise the problem and write it, with its schedule. The options are `solve`'s."""
        self._require_idle()
        self._began, self._job = time.perf_counter(), None
        run = RunOptions(attention, visits, dwell, cycles, seed)
        job = plan_job(self._design, problem, **vars(run))
        self._host.load(job)
        self._job = job

    def start(self) -> None:
        self._loaded()
        self._host.start()

    def stop(self) -> None:
        """End the run after the present visit."""
        self._host.stop()

    @property
    def busy(self) -> bool:
        return self._host.is_busy

    def result(self) -> FabricResult:
        """Read the memory and the counters, and score the answer from the problem's own data."""
        job = self._loaded()
        self._require_idle()
        _, v, lines = self._host.memory(job)
        state, counters = job.mapping.state(v, job.last_gain, lines), self._host.counters()
        return fabric_result(job, state, counters, time.perf_counter() - self._began)

    def _loaded(self) -> PlannedJob:
        if self._job is None:
            raise InputError("the machine holds no problem; load one first")
        return self._job

    def _require_idle(self) -> None:
        if self.busy:
            raise InputError("the machine is running; wait until it is not busy, or stop it")


def fabric_result(
    job: PlannedJob, state: Floats | None, counters: Mapping[str, int], seconds: float
) -> FabricResult:
    """A machine that has hung leaves no `state`."""
    problem = job.mapping.problem
    answer = INFEASIBLE if state is None else problem.answer(state, job.last_gain)
    return FabricResult(
        **answer_fields(problem, answer),
        seed=job.noise.seed,
        seconds=seconds,
        cost={name: counters.get(name, 0) for name in ("updates", "scores", "visits", "words")},
        warnings=(*quantisation_warnings(job), *job.shortfalls()),
        clocks=counters.get("clocks", 0),
        machine=str(job.build.machine),
        array=job.build.array,
        attention=job.mechanism,
        visits=job.visits,
        dwell=job.dwell,
        cycles=job.ticks,
    )
