"""Solve problems on a built machine, through any bus."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from foveate.build.design import Design, formulate_within
from foveate.runs.results import AnswerResult, reading_of
from foveate_hdl.host.host import Host, Read, Write
from foveate_hdl.host.job import Job
from foveate_hdl.host.quantisation import quantisation_warnings
from foveate_model.machines.build import Build
from foveate_model.machines.compatibility import require_fabric_attention
from foveate_model.machines.mapping import map_problem
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import skipped_levels
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.instance import INFEASIBLE
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.quantities import require_count, require_dwell, require_positive
from foveate_model.support.types import Floats
from foveate_sim.attention import choose_attention

_MOST_VISITS = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class FabricResult(AnswerResult):
    """The machine's own answer and counters. The other fields replay the run."""

    clocks: int
    machine: str
    array: str
    attention: str | None
    visits: int | None
    dwell: float | None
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
    """`read(address)` and `write(address, word)` move 32 bits at a byte's offset in the map."""

    def __init__(self, design: Design, read: Read, write: Write) -> None:
        self._build, self._host = design.build, Host(design.build, read, write)
        self._job: Job | None = None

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
        seed: int = 0,
    ) -> None:
        """Quantise the problem and write it, with its schedule. The options are `solve`'s."""
        self._require_idle()
        self._began, self._job = time.perf_counter(), None
        job = plan_job(self._build, problem, attention, visits, dwell, cycles, seed)
        self._host.load(job)
        self._job, self._attention = job, attention or job.attention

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
        state, seconds = (
            job.mapping.state(v, job.last_gain, lines),
            time.perf_counter() - self._began,
        )
        return fabric_result(job, self._attention, state, self._host.counters(), seconds)

    def _loaded(self) -> Job:
        if self._job is None:
            raise InputError("the machine holds no problem; load one first")
        return self._job

    def _require_idle(self) -> None:
        if self.busy:
            raise InputError("the machine is running; wait until it is not busy, or stop it")


def fabric_result(
    job: Job, attention: str, state: Floats | None, counters: Mapping[str, int], seconds: float
) -> FabricResult:
    """A machine that has hung leaves no `state`."""
    problem = job.mapping.problem
    answer = INFEASIBLE if state is None else problem.answer(state, job.last_gain)
    return FabricResult(
        seed=job.noise.seed,
        read=reading_of(problem),
        seconds=seconds,
        value=answer.value,
        sense=problem.sense,
        feasible=answer.feasible,
        solution=answer.solution,
        cost={name: counters.get(name, 0) for name in ("updates", "scores", "visits", "words")},
        warnings=(*quantisation_warnings(job), *shortfalls(job)),
        clocks=counters.get("clocks", 0),
        machine=str(job.build.machine),
        array=job.build.array,
        attention=attention,
        visits=job.visits,
        dwell=job.dwell,
        cycles=job.ticks,
    )


def shortfalls(job: Job) -> Iterator[str]:
    """Warnings that a job is too short for its problem, or for its schedule."""
    if job.visits * len(job.cells) < job.mapping.size:
        yield f"{job.visits:,} visits are too few to reach every neuron; give more"
    else:
        yield from skipped_levels(job.schedule, job.ticks)


def plan_job(
    build: Build,
    problem: Solvable,
    attention: str | None = None,
    visits: int | None = None,
    dwell: float | None = None,
    cycles: int | None = None,
    seed: int = 0,
) -> Job:
    """What is not given is as on the simulator."""
    neurons = build.words if build.is_torus else build.neurons
    mapping = map_problem(formulate_within(problem, neurons), build.machine, build.stepper)
    schedule, usual_dwell, sweeps = mapping.defaults
    if visits is None:
        visits = build.visits_in(sweeps, mapping.size)
    return Job(
        build=build,
        mapping=mapping,
        schedule=schedule if cycles is None else replace(schedule, cycles=cycles),
        visits=require_count("the number of visits", visits, most=_MOST_VISITS),
        dwell=usual_dwell if dwell is None else require_dwell("the dwell", dwell),
        noise=Noise(seed),
        **_mechanism(build, attention),
    )


def _mechanism(build: Build, attention: str | None) -> dict[str, Any]:
    """The fabric has some of the simulator's mechanisms, and some of their options."""
    choice = build.machine.fabric_attentions[0] if attention is None else attention
    name = str(choice).partition(":")[0].strip().lower()
    require_fabric_attention(build.machine, name)
    options, usual = (vars(choose_attention(x, build.machine)) for x in (choice, name))
    allowed = {option: ([value], f"only {value:g}") for option, value in usual.items()}
    allowed |= {"ageing": ([0, 1], "0 or 1"), "jump": ([*range(1, 256)], "1, 2, … 255")}
    for option, value in options.items():
        values, remedy = allowed[option]
        if value not in values:
            raise InputError(f"{name} attention's {option} is {value:g}; the fabric takes {remedy}")
    return {
        "attention": name,
        "jump": int(options.get("jump", 1)),
        "ages": bool(options.get("ageing")),
    }
