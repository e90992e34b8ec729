"""A machine to build, from the user's options."""

from dataclasses import fields, replace
from typing import Any

from foveate_model.machines import parse_machine
from foveate_model.machines.build import Build, usual_words
from foveate_model.machines.compatibility import require_fabric, require_options
from foveate_model.machines.machine import MOST_WORDS
from foveate_model.machines.mapping import map_problem
from foveate_model.machines.timing import Timing
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import Instance
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.settings import require_known

_ON_CHIP = MOST_WORDS["internal"]


class Design:
    """A `machine` such as "torus:8x8" or "crossbar:16", with all that is fixed when it is built.

    Its capacity is a torus's `mesh`, or a crossbar's `neurons` and `links`; by default just enough
    for the `problem`, if there is one. The other options are the word widths, the weights' range
    and the timing, which docs/fabric.md lists.
    """

    def __init__(
        self,
        machine: str,
        *,
        problem: Solvable | None = None,
        mesh: str | None = None,
        neurons: int | None = None,
        links: int | None = None,
        array: str = "analog",
        memory: str = "internal",
        membrane: bool | None = None,
        **options: float,
    ) -> None:
        bare = require_fabric(parse_machine(machine))
        sizes = {"mesh": mesh, "neurons": neurons, "links": links}
        require_options(bare, membrane=membrane, **sizes)
        sizes = {name: size for name, size in sizes.items() if size is not None}
        needed, has_lines = None, False
        if problem is not None:
            problem = formulate_within(problem, bare.most_neurons(memory, **sizes))
            mapping = map_problem(problem, bare, "coarse")
            needed, has_lines = mapping.machine, mapping.line_process is not None
        line_phase = has_lines if membrane is None else membrane
        words, timing = _settings(options, usual_words(array, line_phase), Timing())
        sized = replace(bare.with_capacity(needed, **sizes), words=words, timing=timing)
        self.build = Build(machine=sized, array=array, memory=memory, line_phase=line_phase)
        if needed is not None:
            self.build.require_room(needed, has_lines)

    def __str__(self) -> str:
        return str(self.build)


def formulate_within(problem: Solvable, neurons: int) -> Problem:
    """A large problem takes long to formulate and fit, so one of more `neurons` is refused."""
    instance = problem.instance if isinstance(problem, Problem) else problem
    if isinstance(instance, Instance):
        needed = instance.footprint().sites
        if needed > max(neurons, _ON_CHIP):
            raise InputError(
                f"the problem has {needed:,} neurons, and this machine can hold {neurons:,}; "
                "use `foveate solve`, or for a mesh a large enough torus with --memory external"
            )
    return formulate(problem)


def _settings(options: dict[str, float], *defaults: Any) -> list[Any]:
    """Each of the `defaults`, with those of the options that are its fields."""
    names = [[field.name for field in fields(default)] for default in defaults]
    known = [name for group in names for name in group]
    require_known("design option", options, known)
    return [
        replace(default, **{name: options[name] for name in group if name in options})
        for default, group in zip(defaults, names, strict=True)
    ]
