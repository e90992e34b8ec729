"""Solve by spreading activation, in which the network is never built whole."""

import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

from foveate.plots.names import SOLVE_PICTURES
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import AnswerResult, reading_of
from foveate_model.machines.machine import Machine
from foveate_model.machines.virtual import VirtualMachine
from foveate_model.problems.latent import LatentNetwork, LatentSource
from foveate_model.problems.problem import Problem
from foveate_model.storage import RUN_FILE
from foveate_model.support.errors import InputError
from foveate_model.support.types import Progress
from foveate_sim.attention import choose_attention
from foveate_sim.attention.spreading import Spreading, count
from foveate_sim.paging.fabric_model import Cost


@dataclass(frozen=True, kw_only=True)
class SpreadingResult(AnswerResult):
    """`stored` is the most neurons that memory held between two visits."""

    machine: str
    attention: str
    visits: int
    stored: int

    def _summary(self) -> list[str]:
        run = f"machine {self.machine}, attention {self.attention}, visits {self.visits}"
        return [*super()._summary(), f"{run}; at most {self.stored:,} neurons stored"]


def names_spreading(attention: Any) -> bool:
    return isinstance(attention, str) and attention.lower().partition(":")[0].strip() == "spreading"


def spread(
    problem: Any,
    machine: Machine,
    attention: Any,
    *,
    visits: int | None,
    seed: int,
    folder: str | os.PathLike[str] | None,
    progress: Progress,
    **inapplicable: Any,
) -> SpreadingResult:
    """With no paged machine named, the array is twice the size of the memory."""
    started = time.perf_counter()
    if given := [name for name, value in inapplicable.items() if value is not None]:
        raise InputError(f"spreading attention takes no {given[0]}; drop it")
    attention = "spreading" if attention is None else attention
    if not names_spreading(attention):
        raise InputError("a network of latent neurons can only run with spreading attention")
    network = _latent(problem)
    if machine.kind == "full":
        machine = VirtualMachine((2 * network.usual_memory + 2,))
    mechanism = cast(Spreading, choose_attention(attention, machine))
    require_replaceable(folder, "solve")

    visits, cost, most = visits or network.visits, Cost(), 0
    for front in mechanism.run(network, machine.cells or 0, visits, seed):
        cost, most = cost + front.cost, max(most, count(front.stored))
        progress("spreading", cost.visits / visits)
    answer = network.answer(front.stored)
    result = SpreadingResult(
        seed=seed,
        seconds=time.perf_counter() - started,
        value=answer.value,
        sense=network.sense,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=asdict(cost),
        read=reading_of(problem),
        machine=str(machine),
        attention=attention,
        visits=visits,
        stored=most,
    )
    if folder is not None:
        with recorded(Path(folder), "solve", outdates=(RUN_FILE, *SOLVE_PICTURES)) as scratch:
            (scratch / records.RESULT).write_text(result.to_json())
    return result


def _latent(problem: Any) -> LatentNetwork:
    source = problem.instance if isinstance(problem, Problem) else problem
    if not isinstance(source, LatentSource):
        raise InputError(
            "spreading attention needs latent neurons, which graph matching and a bisection tree "
            "have; use queue attention for this problem"
        )
    return source.latent_network()
