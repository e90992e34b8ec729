"""Spreading activation (Part II, eq. 93): a front of activity moves through latent neurons.

Memory holds only outputs that are not near zero, so there is no array of all neurons to page.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from foveate_model.machines.machine import MAX_NEURONS
from foveate_model.network.noise import Noise
from foveate_model.problems.latent import LatentNetwork, Outputs
from foveate_model.support.errors import InputError
from foveate_model.support.options import option
from foveate_model.support.quantities import require_between, require_count
from foveate_sim.attention.mechanism import LatentMechanism
from foveate_sim.paging.fabric_model import Cost
from foveate_sim.reference import Reference

_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Spreading(LatentMechanism):
    """At most `memory` neurons are stored, and none whose output is within `epsilon` of zero."""

    name = "spreading"

    memory: int | None = option(None, require_count, most=MAX_NEURONS)
    epsilon: float = option(0.005, require_between, least=1e-30, most=1)

    def run(
        self, network: LatentNetwork, capacity: int, visits: int, seed: int
    ) -> Iterator[tuple[Outputs, Cost]]:
        memory = self.memory or network.usual_memory
        if capacity <= memory:
            raise InputError(
                f"the array must hold the {memory} stored neurons and some of their neighbours, "
                f"and has {capacity}; use virtual:{2 * memory}, or spreading:memory=N"
            )
        stored = self._truncated(network.start(), memory)
        for visit in range(visits):
            focus = _with_neighbours(network, stored, capacity)
            problem = network.relaxation(focus, visit / max(visits - 1, 1))
            reference = Reference(problem, Noise(seed, visit), _TOLERANCE)
            *_, last = reference.run()
            v = problem.network.all_outputs(last.states[-1], last.interval.gain)
            relaxed = {
                name: dict(zip(focus[name], outputs.tolist(), strict=True))
                for name, outputs in problem.network.by_name(v).items()
            }
            loaded, stored = count(stored), self._truncated(relaxed, memory)
            yield stored, Cost(reference.updates, 0, 1, loaded + count(stored))

    def _truncated(self, outputs: Outputs, memory: int) -> Outputs:
        entries = ((name, k, v) for name, part in outputs.items() for k, v in part.items())
        kept: Outputs = {name: {} for name in outputs}
        for name, neuron, v in heapq.nlargest(memory, entries, key=lambda entry: abs(entry[2])):
            if abs(v) > self.epsilon:
                kept[name][neuron] = v
        return kept


def count(outputs: Outputs) -> int:
    return sum(map(len, outputs.values()))


def _with_neighbours(network: LatentNetwork, stored: Outputs, capacity: int) -> Outputs:
    focus = {name: dict(part) for name, part in stored.items()}
    for name, neuron in network.neighbours(stored):
        if count(focus) >= capacity:
            break
        focus[name].setdefault(neuron, 0.0)
    return focus
