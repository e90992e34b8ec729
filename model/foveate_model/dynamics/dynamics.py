"""The interface of a dynamics: a neuron's state and its equation of motion."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

from scipy.sparse import csr_array

from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.problem import Problem, Readout, constrained_instance
from foveate_model.structure import Unrecognised
from foveate_model.support.errors import InputError
from foveate_model.support.options import NamedPart
from foveate_model.support.types import Floats

NetworkFunction = Callable[[csr_array, Floats], tuple[Problem, Expr]]
"""From J and h to a network that lowers ½sᵀJs + hᵀs, and an expression whose signs are s."""


@dataclass(frozen=True)
class Dynamics(NamedPart, ABC):
    """A neuron's state and its equation of motion, as a frozen dataclass of their constants.

    Those are in units of the typical field. `benchmarks/recipes.py` chose them on generated graphs.
    """

    kind = "dynamics"
    steppers: ClassVar[tuple[str, ...]] = ("coarse", "circuit", "reference")
    """Those that can run it, the fastest first."""
    serves_spins: ClassVar[bool] = True
    """Whether it solves quadratic problems."""
    is_as_written: ClassVar[bool] = False
    """Whether it runs the problem's own network."""

    @property
    def has_deck(self) -> bool:
        return "circuit" in self.steppers

    @abstractmethod
    def formulate(self, source: Solvable) -> Problem:
        """The network, written in the language, that solves the problem by this dynamics."""

    def spin_glass(self, source: Solvable) -> SpinGlass:
        try:
            if constrained_instance(source):
                raise Unrecognised("it has clauses or constraints")
            return SpinGlass.of(source)
        except Unrecognised as reason:
            raise InputError(
                f"{self} dynamics needs a quadratic problem over spins or bits, and here {reason}; "
                "use hopfield dynamics"
            ) from None


class ContinuousDynamics(Dynamics):
    """One whose differential equations are written in the language, for any quadratic problem."""

    @abstractmethod
    def network(self, couplings: csr_array, fields: Floats) -> tuple[Problem, Expr]:
        """A `NetworkFunction`. The field on a spin has a root mean square of 1."""

    def formulate(self, source: Solvable) -> Problem:
        glass = self.spin_glass(source)
        network, spins = self.network(glass.scaled.couplings, glass.scaled.fields)
        readout = Readout(str(self), glass.problem, spins.sensed)
        return replace(network, instance=glass.problem.instance, readout=readout)


class DiscreteDynamics(Dynamics):
    """A rule that moves in steps, which only its kernel states."""

    steppers = ("coarse",)

    def formulate(self, source: Solvable) -> Problem:
        raise InputError(
            f"{self.name} dynamics is discrete, so it has no deck, no cycles and no stepper but "
            "coarse; solve it on that, for some steps, or use a continuous one, such as oscillator"
        )


@dataclass(frozen=True)
class OwnDynamics(ContinuousDynamics):
    """The user's own function."""

    name = "own"
    steppers = ("circuit", "reference")

    function: NetworkFunction

    def __str__(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def network(self, couplings: csr_array, fields: Floats) -> tuple[Problem, Expr]:
        match self.function(couplings.copy(), fields.copy()):
            case (Problem() as problem, Expr() as spins) if spins.size == len(fields):
                for variable in graph.variables([spins]):
                    if variable not in problem.network.slices:
                        raise InputError(
                            f"the spins of {self} read {variable.name}, which is not in its network"
                        )
                return problem, spins
            case other:
                raise InputError(
                    f"{self} returned {other!r:.200}; return a Problem, and an expression whose "
                    f"signs are the {len(fields):,} spins"
                )
