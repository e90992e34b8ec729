"""The energy and the winner count of a network's state, from a model or from a circuit."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from foveate_model.language import graph
from foveate_model.language.expr import Expr
from foveate_model.network.network import Interval, Network, Stage
from foveate_model.support.types import Floats


class Energy:
    """An objective, with the potentials of the variables that are free in it."""

    def __init__(
        self, network: Network, objective: Expr, parameters: Mapping[str, float] | None = None
    ) -> None:
        self._network, self._parameters = network, parameters or {}
        self._objective = objective
        self._free = graph.variables([objective], free=True)

    @cached_property
    def _program(self) -> graph.Program:
        return graph.Program([self._objective])

    def objective(self, u: Floats, gain: float, held: Floats | None = None) -> float:
        held = u if held is None else held
        return float(self._network.evaluate(self._program, u, held, gain, self._parameters)[0])

    def __call__(self, u: Floats, gain: float, held: Floats | None = None) -> float:
        potentials = (x.potential_energy(u[self._network.slices[x]], gain) for x in self._free)
        return self.objective(u, gain, held) + sum(potentials)


class WinnerCount:
    """Collects the phases that end with other than their expected number of winners."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._misses: dict[Stage, list[tuple[Interval, int]]] = {}

    def observe(self, interval: Interval, u: Floats, held: Floats) -> None:
        """Look at the state in which an interval ended."""
        if interval.stage.phase.winners is not None:
            outputs, expected = interval.stage.phase.winners
            levels = interval.gain, interval.parameters
            (values,) = self._network.evaluate(graph.Program([outputs]), u, held, *levels)
            if (found := int(np.count_nonzero(values > 0.5))) != expected:
                self._misses.setdefault(interval.stage, []).append((interval, found))

    def warnings(self) -> list[str]:
        return [
            f"{misses[0][0]} ended with {misses[0][1]} winners, not {stage.phase.winners[1]}"
            + (f", and the count was wrong {len(misses)} times in all" if misses[1:] else "")
            + "; lengthen the phases that choose them, or part the scores further"
            for stage, misses in self._misses.items()
            if stage.phase.winners is not None
        ]
