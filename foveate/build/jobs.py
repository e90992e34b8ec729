"""Planning a problem's run on a paged machine: its mapping, schedule, length and attention."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from foveate.build.design import Design, formulate_within
from foveate_hdl.host.job import Job
from foveate_model.machines.compatibility import require_fabric_attention
from foveate_model.machines.machine import FabricMachine
from foveate_model.machines.mapping import map_problem
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import skipped_levels
from foveate_model.problems.formulations import Solvable
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_dwell
from foveate_sim.attention import parse_attention

_MOST_VISITS = 2**32 - 1


@dataclass(frozen=True)
class RunOptions:
    """The options of one run. What is None is as on the simulator."""

    attention: str | None = None
    visits: int | None = None
    dwell: float | None = None
    cycles: int | None = None
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class PlannedJob(Job):
    """A job, with its attention `mechanism` as the user wrote it, such as "rolling:jump=2"."""

    mechanism: str

    def shortfalls(self) -> Iterator[str]:
        """Warnings that it is too short for its problem, or for its schedule."""
        if self.visits * len(self.cells) < self.mapping.size:
            yield f"{self.visits:,} visits are too few to reach every neuron; give more"
        else:
            yield from skipped_levels(self.schedule, self.ticks)


def plan_job(design: Design, problem: Solvable, **options: Any) -> PlannedJob:
    """The `options` are the fields of `RunOptions`."""
    build, run = design.build, RunOptions(**options)
    problem = formulate_within(problem, build.machine.neurons)
    mapping = map_problem(problem, build.machine, build.stepper)
    schedule, usual_dwell, sweeps = mapping.defaults
    visits = build.visits_in(sweeps, mapping.size) if run.visits is None else run.visits
    return PlannedJob(
        build=build,
        mapping=mapping,
        schedule=schedule if run.cycles is None else replace(schedule, cycles=run.cycles),
        visits=require_count("the number of visits", visits, most=_MOST_VISITS),
        dwell=usual_dwell if run.dwell is None else require_dwell("the dwell", run.dwell),
        noise=Noise(run.seed),
        **_attention(build.machine, run.attention),
    )


def _attention(machine: FabricMachine, attention: str | None) -> dict[str, Any]:
    """The fabric has some of the simulator's mechanisms, and some of their options."""
    choice = machine.fabric_attentions[0] if attention is None else attention
    mechanism = parse_attention(choice)
    require_fabric_attention(machine, name := mechanism.name)
    options, usual = vars(mechanism), vars(parse_attention(name))
    allowed = {option: ([value], f"only {value:g}") for option, value in usual.items()}
    allowed |= {"ageing": ([0, 1], "0 or 1"), "jump": ([*range(1, 256)], "1, 2, … 255")}
    for option, value in options.items():
        values, remedy = allowed[option]
        if value not in values:
            raise InputError(f"{name} attention's {option} is {value:g}; the fabric takes {remedy}")
    jump, ages = int(options.get("jump", 1)), bool(options.get("ageing"))
    return {"mechanism": choice, "attention": name, "jump": jump, "ages": ages}
