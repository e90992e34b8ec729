"""A nested clocked sum as a list of steps, with loops over them."""

from collections import defaultdict
from typing import NamedTuple

from foveate_model.language.expr import Clocked, Phase
from foveate_model.support.errors import InputError

MAX_STEPS = 1024


class Loop(NamedTuple):
    first_step: int
    repeat: int
    depth: int


class Steps:
    """A sequencer's program. A step is a phase as written in the sum, however often it repeats.

    `loops` has those that end at each step, innermost first.
    """

    def __init__(self, objective: Clocked) -> None:
        self.phases: list[Phase] = []
        self.loops: dict[int, list[Loop]] = defaultdict(list)
        self._lay_out(objective, depth=0)

    def _lay_out(self, objective: Clocked, depth: int) -> None:
        first_step, is_loop = len(self.phases), objective.repeat > 1
        for part in objective.parts:
            if isinstance(part, Clocked):
                self._lay_out(part, depth + is_loop)
            elif len(self.phases) < MAX_STEPS:
                self.phases.append(part)
            else:
                raise InputError(
                    f"the clocked sum writes out over {MAX_STEPS} phases, which is a sequencer's "
                    "limit; fold those that recur into clocked(…, repeat=n)"
                )
        if is_loop:
            self.loops[len(self.phases) - 1].append(Loop(first_step, objective.repeat, depth))
