"""What a streaming machine's cells store under each dynamics, and how that becomes spins."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from foveate_model.dynamics.cosm import Cosm
from foveate_model.dynamics.hopfield import Hopfield
from foveate_model.machines.streaming.words import RAIL, SIGNS
from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.types import Bools, Ints

DIAMETERS = 8


@dataclass(frozen=True)
class CellRule(ABC):
    """A dynamics in fixed point. A neuron's state is a signed code of `state_bits`."""

    name: ClassVar[str]
    state_bits: ClassVar[int]
    rail: ClassVar[int]
    """What a link of weight 1 adds to a neuron's drive at most."""
    descends: ClassVar[bool]
    """Whether it has sweeps that only lower the energy, and so come to rest."""

    @abstractmethod
    def generators(self, cells: int) -> int:
        """The random generators that so many cells need."""

    @abstractmethod
    def start(self, words: Ints) -> Ints:
        """A first state for each of these random 32-bit words."""

    @abstractmethod
    def spins(self, states: Ints, quadratic: Quadratic) -> Bools:
        """Whether each neuron is read as +1."""


class HopfieldRule(CellRule):
    """v ← clip(noise − carry·v + gain·drive), where the drive is −∂E/∂v."""

    name, state_bits, rail, descends = Hopfield.name, 4, RAIL, True

    def generators(self, cells: int) -> int:
        return -(-cells // SIGNS)

    def start(self, words: Ints) -> Ints:
        """A step to either side of zero."""
        return -(words >> 31)

    def spins(self, states: Ints, quadratic: Quadratic) -> Bools:
        return states >= 0

    def at_rails(self, spins: Bools) -> Ints:
        return np.where(spins, RAIL // 2, -RAIL // 2)


class CosmRule(CellRule):
    """A phase that each link moves by a fixed step, away from its other end or towards it."""

    name, state_bits, rail, descends = Cosm.name, 10, 16, False

    def generators(self, cells: int) -> int:
        return 1

    def start(self, words: Ints) -> Ints:
        return (words >> 32 - self.state_bits) - (1 << self.state_bits - 1)

    def spins(self, states: Ints, quadratic: Quadratic) -> Bools:
        """The best cut of the circle along some diameters. The side of phase 0 is +1."""

        def energy(is_high: Bools) -> float:
            s = np.where(is_high, 1.0, -1.0)
            return float(s @ (quadratic.couplings @ s / 2 + quadratic.fields))

        half = 1 << self.state_bits - 1
        turns = (2 * np.arange(DIAMETERS) + 1) * half // (2 * DIAMETERS)
        cuts: list[Bools] = [(states + turn) & half == 0 for turn in turns]
        return min(cuts, key=energy)


HOPFIELD, COSM = HopfieldRule(), CosmRule()
RULES: dict[str, CellRule] = {rule.name: rule for rule in (HOPFIELD, COSM)}
