"""A machine to build, from the user's options."""

import math
from dataclasses import fields, replace
from typing import Any

from foveate_hdl.host.job import require_room
from foveate_model.machines.build import (
    ATTENTIONS,
    DEFAULT_NEURONS,
    LINKS_PER_NEURON,
    MOST_WORDS,
    Build,
    usual_words,
)
from foveate_model.machines.machine import DEFAULT_MESH, Machine, Timing
from foveate_model.machines.mapping import fit
from foveate_model.network.mesh import Mesh
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.problems.instance import Instance
from foveate_model.problems.membrane import Membrane
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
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
        bare = _require_fabric(Machine.parse(str(machine)))
        own = {"mesh": mesh, "membrane": membrane}, {"neurons": neurons, "links": links}
        for name, value in own[bare.kind == "torus"].items():
            if value is not None and value is not False:
                other = "crossbar:N" if bare.kind == "torus" else "torus:WxH"
                raise InputError(f"{bare} takes no {name}; drop that, or use {other}")
        fitted = None
        if problem is not None:
            problem = formulate_within(problem, most_neurons(bare, mesh, memory))
            fitted = fit(problem, bare, "coarse")
        membrane = bool(fitted and fitted.membrane) if membrane is None else membrane
        words, timing = _settings(options, usual_words(array, membrane), Timing())

        capacity: dict[str, Any] = {}
        if bare.kind == "torus":
            needed = fitted and fitted.machine.mesh
            room = Mesh(needed.width, needed.height) if needed and mesh is None else None
            bare = replace(bare, mesh=room or Mesh.parse(DEFAULT_MESH if mesh is None else mesh))
        else:
            if neurons is None:
                neurons = max(fitted.size, 1) if fitted else DEFAULT_NEURONS
            neurons = require_count("the number of neurons", neurons, most=_ON_CHIP)
            usual = fitted.couplings.nnz if fitted else neurons * min(LINKS_PER_NEURON, neurons - 1)
            capacity = {"neurons": neurons, "links": max(usual, 1) if links is None else links}
        self.build = Build(
            machine=replace(bare, words=words, timing=timing),
            array=array,
            memory=memory,
            membrane=membrane,
            **capacity,
        )
        if fitted:
            require_room(self.build, fitted)

    def __str__(self) -> str:
        return str(self.build)


def most_neurons(machine: Machine, mesh: str | None, memory: str) -> int:
    """No problem with more can fit. Only a torus keeps its neurons in an external memory."""
    if _require_fabric(machine).kind != "torus" or memory != "external":
        return _ON_CHIP
    if mesh is None:
        return min(MOST_WORDS["external"], _ON_CHIP * math.prod(machine.shape))
    room = Mesh.parse(mesh)
    return room.width * room.height


def formulate_within(problem: Solvable, neurons: int) -> Problem:
    """A large problem takes long to formulate and fit, so one of more `neurons` is refused."""
    instance = problem.instance if isinstance(problem, Problem) else problem
    if isinstance(instance, Instance):
        # A membrane's lines are kept with its pixels.
        needed = instance.image.size if isinstance(instance, Membrane) else instance.variables
        if needed > max(neurons, _ON_CHIP):
            raise InputError(
                f"the problem has {needed:,} neurons, and this machine can hold {neurons:,}; "
                "use `foveate solve`, or for a mesh a large enough torus with --memory external"
            )
    return formulate(problem)


def _require_fabric(machine: Machine) -> Machine:
    if machine.kind in ATTENTIONS:
        return machine
    if machine.neurons is None:
        raise InputError(f"{machine} has no fabric; use torus:WxH or crossbar:N")
    side = math.ceil(math.sqrt(machine.neurons))
    raise InputError(
        f"{machine} has no Verilog; the nearest machines that have are "
        f"crossbar:{machine.neurons} and torus:{side}x{side}"
    )


def _settings(options: dict[str, float], *defaults: Any) -> list[Any]:
    """Each of the `defaults`, with those of the options that are its fields."""
    names = [[field.name for field in fields(default)] for default in defaults]
    known = [name for group in names for name in group]
    require_known("design option", options, known)
    return [
        replace(default, **{name: options[name] for name in group if name in options})
        for default, group in zip(defaults, names, strict=True)
    ]
