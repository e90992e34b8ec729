"""A problem: an objective, the schedule to run it on, and how to read its answer."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from foveate_model.language.expr import Clocked, Expr, clocked
from foveate_model.network.network import Network, forceless_terms
from foveate_model.network.observers import Energy
from foveate_model.network.schedule import Schedule, skipped_levels
from foveate_model.problems.instance import INFEASIBLE, Answer, Instance, Sense
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_non_negative
from foveate_model.support.types import Floats


@dataclass(frozen=True, eq=False)
class Problem:
    """An objective, clocked or not, with its schedule.

    With a `cycle_cost`, a run stops after the first cycle that does not lower the energy by more
    than that (Part II, eq. 30). A problem that came from a file or from data has an `instance`,
    which decodes and scores its answer. Any other answers with its outputs and its energy there.
    """

    objective: Expr | Clocked
    schedule: Schedule = field(default_factory=Schedule)
    cycle_cost: float | None = field(default=None, kw_only=True)
    instance: Instance | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.objective, Expr | Clocked):
            raise InputError(f"expected an expression or a clocked sum, not {self.objective!r:.60}")
        if not isinstance(self.schedule, Schedule):
            raise InputError(f"expected a Schedule, not {self.schedule!r:.60}")
        if self.cycle_cost is not None:
            object.__setattr__(
                self, "cycle_cost", require_non_negative("a cycle's cost", self.cycle_cost)
            )

    @cached_property
    def network(self) -> Network:
        return Network(clocked(self.objective))

    @cached_property
    def energy(self) -> Energy:
        return Energy(self.network, self.network.energy)

    @property
    def sense(self) -> Sense:
        return "min" if self.instance is None else self.instance.sense

    def warnings(self) -> tuple[str, ...]:
        """Warnings of what is written but will have no effect on a run of the whole schedule."""
        return (*skipped_levels(self.schedule), *forceless_terms(self.network))

    def answer(self, u: Floats, gain: float, v: Floats | None = None) -> Answer:
        """Decode a final state. A circuit gives its own outputs v."""
        outputs = self.network.by_name(self.network.all_outputs(u, gain) if v is None else v)
        if self.instance is not None:
            return self.instance.answer(outputs)
        with np.errstate(all="ignore"):
            value = self.energy.objective(u, gain)
        return Answer(outputs, value) if np.isfinite(value) else INFEASIBLE

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which holds functions that cannot be pickled."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def _repr_latex_(self) -> str:
        return self.objective._repr_latex_()
