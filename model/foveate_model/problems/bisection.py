"""The search tree of Part II, eq. 94: an infinite network that finds a root by bisection.

Node 1 is the whole interval, and node i has the halves 2i and 2i + 1.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language.expr import phase
from foveate_model.language.neurons import binary
from foveate_model.network.schedule import Schedule
from foveate_model.problems.instance import INFEASIBLE, Answer
from foveate_model.problems.latent import LatentNetwork, Outputs
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_positive

_DEEPEST = 52
_GAIN = 8.0
_COUNT_WEIGHT = 0.1
_COUNT_TAU = 0.01
# A node turns on only if its parent is on and the function changes sign across it.
_THRESHOLD = 0.5


class Bisection(LatentNetwork):
    """A node's `a` is on while the search includes it, and its `m`·n counts the neurons below."""

    sense = "min"

    def __init__(
        self, function: Callable[[float], float], low: float, high: float, tolerance: float
    ) -> None:
        self._function, self._low = function, float(low)
        self._width = require_positive("the interval's length", high - low)
        halvings = math.log2(self._width / require_positive("the tolerance", tolerance))
        if halvings > _DEEPEST:
            raise InputError(
                f"the tolerance {tolerance:g} is below what a float resolves; raise it"
            )
        if not self._straddles(1):
            raise InputError(
                f"the function has one sign at {low:g} and at {high:g}; bracket a root"
            )
        self.visits = max(math.ceil(halvings), 1)
        self.usual_memory = 2 * (self.visits + 1) + 2

    def _ends(self, node: int) -> tuple[float, float]:
        first = 1 << (node.bit_length() - 1)
        left, right = (self._low + self._width * ((x - first) / first) for x in (node, node + 1))
        return left, right

    def _sign(self, x: float) -> float:
        if math.isnan(value := float(self._function(x))):
            raise InputError(f"the function is nan at {x:g}; define it on the whole interval")
        return float(np.sign(value))

    def _straddles(self, node: int) -> bool:
        """f(left)·f(right) < 0, with a zero given to one side so that one half inherits it."""
        first = self._sign(self._low)
        left, right = (x > self._low and self._sign(x) * first <= 0 for x in self._ends(node))
        return right and not left

    def start(self) -> Outputs:
        return {"a": {1: 1.0}, "m": {1: 2 / self.usual_memory}}

    def neighbours(self, stored: Outputs) -> Iterator[tuple[str, int]]:
        for parent in sorted(stored["a"], reverse=True):
            yield from (
                (name, node) for node in (parent, 2 * parent, 2 * parent + 1) for name in "am"
            )

    def relaxation(self, focus: Outputs, progress: float) -> Problem:
        a = binary("a", len(focus["a"]), gain=_GAIN, initial=list(focus["a"].values()), jitter=0)
        n = self.usual_memory
        shares = list(focus["m"].values())
        m = n * binary(
            "m", len(shares), gain=_GAIN, tau=_COUNT_TAU * n**2, initial=shares, jitter=0
        )
        nodes = sorted({*focus["a"], *focus["m"]})
        signs = np.array([-1.0 if self._straddles(node) else 1.0 for node in focus["a"]])
        is_root = np.equal(list(focus["a"]), 1)
        parents = _selection([node // 2 for node in focus["a"]], focus["a"]) @ a + is_root
        search = (signs * parents * a).sum() + _THRESHOLD * a.sum()

        def counters(of: Iterable[int]) -> csr_array:
            return _selection(list(of), focus["m"])

        own = counters(nodes) @ m
        below = (counters(2 * x for x in nodes) + counters(2 * x + 1 for x in nodes)) @ m
        errors = _selection(nodes, focus["a"]) @ a + own.apply("tanh") ** 2 + below - own
        total = (counters([1]) @ m).sum() / n
        energy = search + _COUNT_WEIGHT / 2 * (errors @ errors + (total - 1) ** 2)
        return Problem(phase(energy, "spread", duration=4), Schedule(cycles=1))

    def answer(self, stored: Outputs) -> Answer:
        """The middle of the deepest interval that is on, scored by |f| there."""
        on = [node for node, output in stored["a"].items() if output > 0.5]
        if not on:
            return INFEASIBLE
        low, high = self._ends(max(on))
        root = (low + high) / 2
        if not math.isfinite(miss := abs(float(self._function(root)))):
            return INFEASIBLE  # the sign changes at a pole
        return Answer({"root": root, "interval": (low, high)}, miss)


def _selection(nodes: list[int], neurons: Iterable[int]) -> csr_array:
    """The map from a variable in the focus to its value at each node, which outside is zero."""
    places = {node: place for place, node in enumerate(neurons)}
    rows = [row for row, node in enumerate(nodes) if node in places]
    columns = [places[nodes[row]] for row in rows]
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(nodes), len(places)))
