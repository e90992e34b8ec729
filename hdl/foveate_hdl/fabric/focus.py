"""What the visit loop asks of a torus or a crossbar."""

from collections.abc import Sequence

from amaranth import Elaboratable, Signal

from foveate_hdl.fabric.row import Rows
from foveate_hdl.fabric.scorer import Bids
from foveate_hdl.parts.steps import Step
from foveate_model.build import Build
from foveate_model.machine import index_bits


class Focus(Elaboratable):
    """Ranks the `bids`, chooses the next focus, and seats it in the array.

    The steps to `prepare` come before each score refresh. Those to `choose` leave `is_spent` high
    if no bid is above zero, and those to `seat` move the focus, so that it holds `size` neurons.
    Three strobes ask the `rows` for every neuron, for the cells that a swap may concern, and for
    the whole focus. It is `busy` while it takes in bids. A crossbar's move also has each
    newcomer's cell cleared.
    """

    rows: Rows
    prepare: Sequence[Step]
    choose: Sequence[Step]
    seat: Sequence[Step]

    def __init__(self, build: Build) -> None:
        self.bids = Bids(build)
        self.busy = Signal()
        self.is_spent = Signal()
        self.size = Signal(range(build.cells + 1))
        self.list_all = Signal()
        self.list_swaps = Signal()
        self.list_focus = Signal()
        self.clear = Signal()
        self.cleared_cell = Signal(index_bits(build.cells))
