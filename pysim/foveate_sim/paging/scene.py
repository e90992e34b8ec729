"""The scene: the view of a paged network that an attention mechanism is called with.

A mechanism is a generator function of a `Scene`. It yields one focus for each visit, and is
resumed once that focus has relaxed and been read back:

    def greedy(scene):
        while True:
            yield np.argsort(-scene.scores(), kind="stable")

A focus is an array of distinct neuron numbers, best first; the fabric keeps the first `capacity`.
An empty focus says that nothing is left to do at this gain, and moves the schedule on by a tick.
Returning ends the run. Each replica calls the mechanism afresh, so keep its state in local names.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from foveate_model.support.types import Floats, Ints
from foveate_sim.paging.fabric_model import FabricModel
from foveate_sim.paging.window import Window


class Scene:
    """The virtual network, as the fabric sees it. Its arrays are live and read-only.

    `u` holds each neuron's state and `v` its output when it was last read back. Both are flat, of
    length `size`; `variables` says which neuron is which. `capacity` is the largest focus.
    Only the built-in mechanisms use the `fabric`.
    """

    def __init__(self, fabric: FabricModel) -> None:
        self.fabric = fabric
        self.problem, self.machine = fabric.problem, fabric.machine
        self.size, self.capacity = len(fabric.u), fabric.capacity
        self.u, self.v, self._scores = map(_read_only, (fabric.u, fabric.v, fabric.scores))

    @cached_property
    def variables(self) -> dict[str, Ints]:
        """The neuron numbers of each variable, in its shape: `variables["V"][2]` is V's row 2.

        Multipliers are neurons like any others: they move only in the focus, and take room in it.
        """
        return self.fabric.variables

    @property
    def gain(self) -> float:
        """That of the coming visit."""
        return self.fabric.gain

    @property
    def noise(self) -> float:
        """σ in the coming visit."""
        return self.fabric.noise

    @property
    def couplings(self) -> csr_array:
        """Row i has an entry for each neuron that drives neuron i: the paper's Nbr."""
        return self.fabric.couplings

    def scores(self, neurons: ArrayLike | None = None) -> Floats:
        """How far each neuron stands to lower the energy: the paper's −E;ᵢ, so the greatest wins.

        With `neurons`, only theirs, in the same shape. Each stale score that is read is evaluated
        and counted, so a mechanism pays for what it looks at and no more.
        """
        if neurons is None:
            self.fabric.refresh()
            return self._scores
        chosen = np.asarray(neurons, dtype=np.int64)
        self.fabric.refresh(chosen.ravel())
        return self._scores[chosen]

    def refresh(self) -> Ints:
        """Evaluate all stale scores and say whose they were, to keep a structure up to date."""
        return self.fabric.refresh()

    def window(self, x: int, y: int) -> Ints:
        """The only kind of focus that a torus takes: its window, with the origin nearest (x, y)."""
        return self._window.neurons_at(int(x), int(y))

    @cached_property
    def _window(self) -> Window:
        return Window(self.machine)


Attention: TypeAlias = Callable[[Scene], Iterator[Any]]


def _read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view
