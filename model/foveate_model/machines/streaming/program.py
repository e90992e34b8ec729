"""A problem as a streaming machine holds it: its neurons in rows, and its weights as codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from foveate_model.structure.quadratic import Quadratic
from foveate_model.support.types import Floats, Ints

EMPTY = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamingProgram:
    """`neurons` has a row for each word of the state memory, and in it the neuron at each *place*.

    A sweep updates the rows in their `order`. No two neurons of a row are linked, and the timing
    lets each see every earlier update, so a sweep is the same as one neuron at a time.

    A neuron's drive, which stands for −∂E/∂v, is its `weights` times the states, plus its bias.
    """

    quadratic: Quadratic
    neurons: Ints
    order: Ints
    weights: csr_array
    biases: Ints
    scales: Ints
    sweep_clocks: int

    @cached_property
    def places(self) -> Ints:
        """Each neuron's place, counted row by row."""
        return places_of(self.neurons)

    @cached_property
    def counts(self) -> Ints:
        """The neurons in each row."""
        counts: Ints = np.count_nonzero(self.neurons != EMPTY, axis=1)
        return counts

    def placed(self, values: Ints) -> Ints:
        """A value for each neuron, laid out as the memory is, with 0 in the empty places."""
        return np.where(self.neurons == EMPTY, 0, values[self.neurons])

    def lies_as(self, other: "StreamingProgram") -> bool:
        """Whether every neuron has the same place in both."""
        return np.array_equal(self.neurons, other.neurons)

    @property
    def zeroed_weights(self) -> float:
        """The share of the weights that round to zero."""
        links = self.quadratic.couplings.nnz
        return float((links - np.count_nonzero(self.weights.data)) / max(links, 1))

    def warnings(self) -> Iterator[str]:
        if share := self.zeroed_weights:
            yield f"{100 * share:.3g} % of the weights round to zero; raise --weight-bits"


def places_of(neurons: Ints) -> Ints:
    filled = np.flatnonzero(neurons != EMPTY)
    places: Ints = filled[np.argsort(neurons.ravel()[filled])]
    return places


def weight_codes(couplings: csr_array, scale: float) -> csr_array:
    """−`scale` times the couplings, as whole numbers that are the same from both ends."""
    codes = csr_array((couplings + couplings.T) * (-scale / 2))
    codes.data = np.round(codes.data)
    return csr_array(codes, dtype=np.int64)


def bias_codes(fields: Floats, scale: float, limits: Ints | int, weights: csr_array) -> Ints:
    """−`scale` times the fields, within ±`limits`. A neuron with no links keeps its sign."""
    codes = np.clip(np.round(-scale * fields), -limits, limits)
    is_alone = abs(weights) @ np.ones(len(fields)) == 0
    return np.where(is_alone & (codes == 0), -np.sign(fields), codes).astype(np.int64)
