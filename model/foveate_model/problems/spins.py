"""What Max-Cut, QUBO and Ising problems have in common."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from foveate_model.instance import Instance
from foveate_model.problems.scoring import above
from foveate_model.types import Floats, Ints


class SpinInstance(Instance):
    """A quadratic problem over the ±1 variable "s". A solution has 1 where s > 0, else 0."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    def variables(self) -> int:
        return self.size

    @abstractmethod
    def spin_glass(self) -> tuple[csr_array, Floats]:
        """Symmetric zero-diagonal J, and h, such that minimising ½sᵀJs + hᵀs solves the problem."""

    def decode(self, outputs: Mapping[str, Floats]) -> Ints:
        # A problem with no variables may have no "s".
        return above(outputs["s"] if self.size else np.empty(0), 0.0)
