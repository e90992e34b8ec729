"""One direction of a window of cells over a mesh of neurons."""

from dataclasses import dataclass

from foveate_model.machines.words import index_bits


@dataclass(frozen=True)
class Axis:
    """One direction of a torus: a ring of `cells` under a line of `neurons`.

    Neuron n always lives in cell n mod `cells`. The window is the run of neurons that the cells
    hold, and its origin is the first of them.
    """

    cells: int
    neurons: int
    periodic: bool

    @property
    def span(self) -> int:
        """The window's length. Cells beyond it are surplus."""
        return min(self.cells, self.neurons)

    @property
    def seamless(self) -> bool:
        """Whether the ring of cells is exactly the ring of neurons."""
        return self.periodic and self.neurons == self.cells

    @property
    def wraps(self) -> bool:
        """Whether the window can lie across the mesh's edge with no two neurons in one cell."""
        return self.periodic and self.neurons > self.cells and self.neurons % self.cells == 0

    @property
    def last_origin(self) -> int:
        return self.neurons - (1 if self.wraps else self.span)

    @property
    def blocks(self) -> int:
        """The windows that cover the line when laid end to end."""
        return -(-self.neurons // self.cells)

    @property
    def cell_bits(self) -> int:
        return index_bits(self.cells)

    @property
    def neuron_bits(self) -> int:
        return index_bits(self.neurons)
