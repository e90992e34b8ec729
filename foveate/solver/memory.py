"""Estimate a run's peak memory before its network is built, and refuse one that needs too much."""

from typing import Any

from foveate_model.dynamics.dynamics import Dynamics
from foveate_model.language import graph
from foveate_model.language.expr import Clocked, Expr, clocked
from foveate_model.machines.machine import FabricMachine, Machine
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.instance import Footprint, Instance
from foveate_model.problems.limits import MAX_MEMORY
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_sim.attention import parse_attention

_INTERPRETER = 300_000_000

# Peak bytes, as `benchmarks/memory.py` measures them, for each unit of a `Footprint`.
# The reference stepper takes over any permutation that is too large for the circuit stepper.
_BYTES = {
    "coarse": (245, 33, 440, 455, 440, 250, 130),
    "circuit": (540, 53, 790, 3000, 350, 1500, 700),
    "reference": (300, 23, 320, 720, 350, 900, 400),
    "other dynamics, coarse": (600, 60, 900, 0, 0, 250, 130),
    "other dynamics, circuit": (1700, 100, 2000, 0, 0, 4000, 2500),
    "other dynamics, reference": (1500, 60, 1400, 0, 0, 2500, 1500),
    "mesh fabric": (370, 28, 530, 860, 0, 0, 0),
    "fabric": (215, 62, 475, 0, 0, 0, 0),
    "partitioned fabric": (350, 130, 900, 0, 0, 0, 0),
    "paged circuit": (770, 33, 990, 3700, 550, 0, 0),
    "paged reference": (430, 23, 540, 1450, 550, 0, 0),
}


def require_memory(
    source: Solvable,
    machine: Machine,
    stepper: str,
    attention: Any = None,
    dynamics: Dynamics | None = None,
) -> None:
    """`stepper` is the one that will run, or the least demanding of those that might."""
    size, most = size_and_limit(source, machine, stepper, attention, dynamics)
    if size > most:
        how = machine if machine.is_paged else f"the {stepper} stepper"
        is_leanest = not machine.is_paged and stepper == "coarse"
        remedy = "" if is_leanest else ", or the coarse stepper on the full machine"
        if dynamics is not None and not dynamics.is_as_written:
            how, remedy = f"{dynamics} dynamics on {how}", ", or hopfield dynamics"
        raise InputError(
            f"{size:,} variables or pixels are past the limit of {most:,} that {how} can run in "
            f"{MAX_MEMORY / 1e9:g} GB; use a smaller problem{remedy}"
        )


def size_and_limit(
    source: Solvable,
    machine: Machine,
    stepper: str,
    attention: Any = None,
    dynamics: Dynamics | None = None,
) -> tuple[int, int]:
    """The problem's variables or pixels, and the most that fit in a problem like it."""
    kind = _kind_of_run(machine, stepper, attention)
    if dynamics is not None and not dynamics.is_as_written and not machine.is_paged:
        kind = f"other dynamics, {kind}"
    size, needed = _estimate(source, _BYTES[kind])
    return size, (MAX_MEMORY - _INTERPRETER) * size // needed if needed else size


def _kind_of_run(machine: Machine, stepper: str, attention: Any) -> str:
    if not machine.is_paged:
        return stepper
    if not isinstance(machine, FabricMachine):
        return "paged reference" if stepper == "reference" else "paged circuit"
    if "mesh" in machine.options:
        return "mesh fabric"
    is_partitioned = isinstance(attention, str) and parse_attention(attention).needs_partition
    return "partitioned fabric" if is_partitioned else "fabric"


def _estimate(source: Solvable, costs: tuple[int, ...]) -> tuple[int, int]:
    """The size, and its bytes. A written objective counts as a graph with no edges."""
    if isinstance(source, Problem):
        source = source.objective if source.instance is None else source.instance
    footprint = source.footprint() if isinstance(source, Instance) else Footprint()
    if isinstance(source, Expr | Clocked):
        objectives = [phase.objective for phase in clocked(source).phases()]
        footprint = Footprint(sum(variable.size for variable in graph.variables(objectives)))
    return footprint.sites, sum(cost * count for cost, count in zip(costs, footprint, strict=True))
