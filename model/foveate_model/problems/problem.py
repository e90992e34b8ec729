"""A problem: an objective, the schedule to run it on, and how to read its answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np

from foveate_model.language.expr import Clocked, Expr, clocked
from foveate_model.network.network import Network, forceless_terms
from foveate_model.network.observers import Energy
from foveate_model.network.schedule import Schedule, skipped_levels
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.constrained.monitor import ConstraintMonitor
from foveate_model.problems.constrained.multipliers import BITS
from foveate_model.problems.constrained.written import written_program
from foveate_model.problems.instance import INFEASIBLE, Answer, Instance, Sense
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_choice, require_non_negative
from foveate_model.support.types import Bools, Floats

HOPFIELD = "hopfield"
"""The name of the dynamics that every objective has as it is written."""


@dataclass(frozen=True, eq=False)
class Readout:
    """How the network of another `dynamics` answers the `original` quadratic problem.

    Each of the original's neurons is at its upper limit where `spins` is above 0.
    """

    stored_since = 4

    dynamics: str
    original: "Problem"
    spins: Expr


@dataclass(frozen=True, eq=False)
class Problem:
    """An objective, clocked or not, with its schedule.

    With a `cycle_cost`, a run stops after the first cycle that does not lower the energy by more
    than that (Part II, eq. 30). A problem that came from a file or from data has an `instance`,
    which decodes and scores its answer. Any other answers with its outputs and its energy there.

    With `constraints`, a list or a dict by name, or with the `sense` "max", the objective is a
    polynomial over bits and spins. It then becomes an instance, with that instance's network.
    """

    objective: Expr | Clocked
    schedule: Schedule = field(default_factory=Schedule)
    cycle_cost: float | None = field(default=None, kw_only=True)
    constraints: Any = field(default=None, kw_only=True, repr=False, metadata={"stored": False})
    sense: Sense = field(default="min", kw_only=True, metadata={"stored": False})
    instance: Instance | None = field(default=None, kw_only=True, repr=False)
    readout: Readout | None = field(default=None, kw_only=True, repr=False, metadata={"since": 4})
    standard_objective: Clocked | None = field(
        default=None, kw_only=True, repr=False, metadata={"stored": False}
    )

    def __post_init__(self) -> None:
        is_maximised = require_choice("the sense", self.sense, ("min", "max")) == "max"
        if self.instance is None and (is_maximised or self.constraints is not None):
            self._take_network_of(
                written_program(self.objective, self.constraints, maximize=is_maximised)
            )
        elif self.constraints is not None:
            raise InputError("this problem has its network; give constraints to a new Problem")
        if self.instance is not None:
            object.__setattr__(self, "sense", self.instance.sense)
        if not isinstance(self.objective, Expr | Clocked):
            raise InputError(f"expected an expression or a clocked sum, not {self.objective!r:.60}")
        if not isinstance(self.schedule, Schedule):
            raise InputError(f"expected a Schedule, not {self.schedule!r:.60}")
        if self.cycle_cost is not None:
            object.__setattr__(
                self, "cycle_cost", require_non_negative("a cycle's cost", self.cycle_cost)
            )

    def _take_network_of(self, instance: Instance) -> None:
        objective, schedule = instance.formulation()
        schedule = schedule if self.schedule == Schedule() else self.schedule
        own = {"objective": objective, "standard_objective": objective, "schedule": schedule}
        vars(self).update(own, instance=instance, constraints=None)

    @cached_property
    def network(self) -> Network:
        network, given = Network(clocked(self.objective)), self.schedule.parameters
        for name in network.parameters:
            if name not in given:
                raise InputError(
                    f"the parameter {name} has no values; "
                    f"give the problem a Schedule(parameters={{{name!r}: (first, last)}})"
                )
        for name in given:
            if name not in network.parameters:
                raise InputError(
                    f"the schedule ramps {name!r:.60}, which is no parameter of the objective; "
                    "drop it, or use it there"
                )
        return network

    @cached_property
    def energy(self) -> Energy:
        return Energy(self.network, self.network.energy, self.schedule.last_parameters)

    def monitor(self, states: Floats) -> ConstraintMonitor | None:
        """A new one for replicas that start in these columns, if the problem has constraints."""
        if not isinstance(self.instance, ConstrainedInstance):
            return None
        (bits,) = (place for x, place in self.network.slices.items() if x.name == BITS)
        return ConstraintMonitor(self.instance.system, bits, states)

    @property
    def is_standard(self) -> bool:
        """Whether the objective is still the one that its instance gave."""
        return self.objective is self.standard_objective and self.cycle_cost is None

    @property
    def dynamics(self) -> str:
        return HOPFIELD if self.readout is None else self.readout.dynamics

    @property
    def kept_state(self) -> Literal["last", "best"]:
        """Whether a run answers with its last state, or with the best that a monitor sampled."""
        return "best" if isinstance(self.instance, ConstrainedInstance) else "last"

    def answering_state(self, states: Sequence[Floats]) -> int:
        """Which of the states that a run's phases end in gives its answer."""
        columns = np.transpose(states)
        if (monitor := self.monitor(columns)) is None:
            return len(states) - 1
        monitor.sample(columns)
        return int(monitor.ranks.argmin())

    def warnings(self) -> tuple[str, ...]:
        """Warnings of what is written but will have no effect on a run of the whole schedule."""
        return (*skipped_levels(self.schedule), *forceless_terms(self.network))

    def answer(self, u: Floats, gain: float, v: Floats | None = None) -> Answer:
        """Decode a final state. A circuit gives its own outputs v."""
        if self.readout is not None:
            return self.readout.original.corner_answer(self.spins(u, gain, v))
        outputs = self._outputs(u, gain, v)
        if self.instance is not None:
            return self.instance.answer(outputs)
        with np.errstate(all="ignore"):
            value = self.energy.objective(u, gain)
        return Answer(outputs, value) if np.isfinite(value) else INFEASIBLE

    def spins(self, u: Floats, gain: float, v: Floats | None = None) -> Bools:
        """Whether each of a quadratic problem's own neurons is up."""
        if self.readout is None:
            return u > 0
        known = self._outputs(u, gain, v) | self.schedule.last_parameters
        return self.readout.spins.evaluate(known, gain).ravel() > 0

    def _outputs(self, u: Floats, gain: float, v: Floats | None) -> dict[str, Floats]:
        return self.network.by_name(self.network.all_outputs(u, gain) if v is None else v)

    def progress_measure(self, u: Floats, gain: float) -> float:
        """The objective; or under another dynamics, the value of the answer, signed to fall."""
        if self.readout is None:
            return self.energy.objective(u, gain)
        return self.answer(u, gain).cost(self.sense)

    def corner_answer(self, is_up: Bools) -> Answer:
        """With each neuron's output at its upper limit, or its lower. Multipliers take no part."""
        if isinstance(self.instance, ConstrainedInstance):
            return self.instance.corner_answer(is_up)
        return self.answer(np.where(is_up, np.inf, -np.inf), 1.0)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which holds functions that cannot be pickled."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def _repr_latex_(self) -> str:
        return self.objective._repr_latex_()


def constrained_instance(source: object) -> ConstrainedInstance | None:
    """The instance with constraints that this is, or whose own network it is."""
    instance = source.instance if isinstance(source, Problem) and source.is_standard else source
    return instance if isinstance(instance, ConstrainedInstance) else None
