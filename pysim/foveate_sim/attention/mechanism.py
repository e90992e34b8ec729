"""The interface of a built-in attention mechanism: its options, and how it chooses each focus."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from foveate_model.problems.latent import LatentNetwork, Outputs
from foveate_model.support.errors import InputError
from foveate_model.support.options import NamedPart
from foveate_model.support.types import Ints
from foveate_sim.paging.fabric_model import Cost
from foveate_sim.paging.scene import Scene


@dataclass(frozen=True)
class Mechanism(NamedPart, ABC):
    """A frozen dataclass whose fields are each an `option`."""

    kind = "attention"
    reads_scores: ClassVar[bool] = True
    needs_partition: ClassVar[bool] = False
    """Whether it cuts the network into blocks, which takes memory."""
    rolls: ClassVar[bool] = False
    """Whether it searches the windows near the last one."""

    @abstractmethod
    def __call__(self, scene: Scene) -> Iterator[Ints]:
        """Yield one focus for each visit, as `foveate_sim.paging.scene` describes."""


class LatentMechanism(Mechanism):
    """One for a network that is never built whole, so that there is no `Scene` of it."""

    def __call__(self, scene: Scene) -> Iterator[Ints]:
        raise InputError(f"{self.name} attention runs only in solve; use queue attention here")

    @abstractmethod
    def run(
        self, network: LatentNetwork, capacity: int, visits: int, seed: int
    ) -> Iterator[tuple[Outputs, Cost]]:
        """Yield what memory holds after each visit, and the cost of that visit."""
