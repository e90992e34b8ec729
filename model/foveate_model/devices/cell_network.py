"""The cells between a circuit's neurons as data, so that a chip can draw their errors too."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from foveate_model.language.functions import FUNCTIONS
from foveate_model.support.csr import entry_rows
from foveate_model.support.types import Bools, Floats, Ints

EXACT, DRAWN = -2, -1
"""Among a `CellNetwork`'s `parts`: a mere wire, and a resistor with a draw of its own."""


class CellInputs(NamedTuple):
    """What the cells may read, in the model's units and in the order of their signals."""

    outputs: Floats
    held_outputs: Floats
    one: Floats
    parameters: Floats
    gain: Floats
    states: Floats
    held_states: Floats
    noises: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class CellNetwork:
    """Nodes that each give a function of a weighted sum of earlier signals, times one more.

    The signals are in volts: the `CellInputs` over their `scales`, and then the nodes. A node needs
    only those of lower `layers`. The last nodes are the junctions' totals of all that is not
    their links, leak, noise or bias.
    """

    stored_since = 5

    scales: Floats
    weights: csr_array
    parts: Ints
    """For each weight: `EXACT`, `DRAWN`, or the number of the link whose resistor it is."""

    # For each node:
    functions: tuple[str, ...]
    """From `FUNCTIONS`, or empty."""
    factors: Ints
    layers: Ints
    is_amplifier: Bools
    """Its weights share a feedback resistor, and its op-amp's offset acts through them all."""
    has_offset: Bools
    """An amplifier has; any other node then has it in series with its one input."""

    @property
    def first_node(self) -> int:
        return len(self.scales)

    def by_node(self, values: Floats) -> Floats:
        """The total of a value for each weight."""
        nodes = entry_rows(self.weights)
        return np.bincount(nodes, values, len(self.factors)).astype(np.float64)


class CellEvaluator:
    """A network's nodes with these `weights`, in the order of its own, and added `constants`."""

    def __init__(self, cells: CellNetwork, weights: Floats, constants: Floats) -> None:
        pattern, self._cells = cells.weights, cells
        matrix = csr_array((weights, pattern.indices, pattern.indptr), pattern.shape)
        groups: dict[tuple[int, str], list[int]] = {}
        for node, kind in enumerate(zip(cells.layers.tolist(), cells.functions, strict=True)):
            groups.setdefault(kind, []).append(node)
        self._steps = [
            (cells.first_node + np.array(x), matrix[x], constants[x], function, cells.factors[x])
            for (_, function), x in sorted(groups.items())
        ]

    def __call__(self, inputs: CellInputs) -> Floats:
        """All the signals."""
        signals = np.append(
            np.concatenate(inputs) / self._cells.scales, np.zeros(len(self._cells.factors))
        )
        for places, weights, constants, function, factors in self._steps:
            totals = weights @ signals + constants
            totals = FUNCTIONS[function].numpy(totals) if function else totals
            signals[places] = totals * signals[factors]
        return signals
