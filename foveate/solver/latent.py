"""Solve a network of latent neurons, which is never built whole."""

import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from foveate.plots.names import SOLVE_PICTURES
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import AnswerResult, answer_fields
from foveate_model.machines.compatibility import refuse_options, require_attention
from foveate_model.machines.machine import Machine
from foveate_model.machines.virtual import VirtualMachine
from foveate_model.problems.latent import LatentNetwork, LatentSource
from foveate_model.problems.problem import Problem
from foveate_model.storage import RUN_FILE
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of
from foveate_model.support.types import Progress
from foveate_sim.attention import MECHANISMS, parse_attention
from foveate_sim.attention.mechanism import LatentMechanism
from foveate_sim.attention.spreading import count
from foveate_sim.paging.fabric_model import Cost


@dataclass(frozen=True, kw_only=True)
class SpreadingResult(AnswerResult):
    """The answer of a latent network. `stored` is the most neurons held between two visits."""

    machine: str
    attention: str
    visits: int
    stored: int

    def _summary(self) -> list[str]:
        run = f"machine {self.machine}, attention {self.attention}, visits {self.visits}"
        return [*super()._summary(), f"{run}; at most {self.stored:,} neurons stored"]


def is_latent(problem: Any, attention: Any) -> bool:
    """Whether the problem or the attention asks for a network that is never built whole."""
    mechanism = parse_attention(attention) if isinstance(attention, str) else None
    return isinstance(problem, LatentNetwork) or isinstance(mechanism, LatentMechanism)


def solve_latent(
    problem: Any,
    machine: Machine,
    attention: Any,
    seed: int,
    folder: str | os.PathLike[str] | None,
    progress: Progress,
    visits: int | None,
    **inapplicable: Any,
) -> SpreadingResult:
    """With no paged machine named, the array is twice the size of the memory."""
    started = time.perf_counter()
    names = [name for name, x in MECHANISMS.items() if issubclass(x, LatentMechanism)]
    attention = names[0] if attention is None else attention
    mechanism = parse_attention(attention) if isinstance(attention, str) else None
    if not isinstance(mechanism, LatentMechanism):
        raise InputError(f"a network of latent neurons can only run with {one_of(names)} attention")
    refuse_options(f"{mechanism.name} attention", "drop it", **inapplicable)
    source = problem.instance if isinstance(problem, Problem) else problem
    if not isinstance(source, LatentSource):
        raise InputError(
            f"{mechanism.name} attention needs latent neurons, which graph matching and a "
            "bisection tree have; use queue attention for this problem"
        )
    network = source.latent_network()
    if not machine.is_programmable:
        machine = VirtualMachine((2 * network.usual_memory + 2,))
    require_attention(machine, mechanism.name)
    require_replaceable(folder, "solve")

    visits, cost, most = visits or network.visits, Cost(), 0
    for stored, spent in mechanism.run(network, machine.cells, visits, seed):
        cost, most = cost + spent, max(most, count(stored))
        progress(mechanism.name, cost.visits / visits)
    result = SpreadingResult(
        **answer_fields(problem, network.answer(stored)),
        seed=seed,
        seconds=time.perf_counter() - started,
        cost=asdict(cost),
        machine=str(machine),
        attention=attention,
        visits=visits,
        stored=most,
    )
    if folder is not None:
        with recorded(Path(folder), "solve", outdates=(RUN_FILE, *SOLVE_PICTURES)) as scratch:
            (scratch / records.RESULT).write_text(result.to_json())
    return result
