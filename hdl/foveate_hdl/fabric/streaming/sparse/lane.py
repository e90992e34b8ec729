"""A lane, which adds up one link on every clock from its own copy of the state."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streaming.stages import output, product
from foveate_hdl.fabric.streaming.wide_ram import READ_CLOCKS, WideTable, write_port
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import delayed
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.streaming.sparse import Sparse

LANE_CLOCKS = READ_CLOCKS + 3


class LinkLane(Component):
    """`total` includes a link `LANE_CLOCKS` after its `source` and `weight`.

    `restarts`, a clock before that, makes the link the first of a new sum.
    """

    source: Signal
    weight: Signal
    restarts: Signal
    write: Any
    total: Signal

    def __init__(self, machine: Sparse, states: WideTable) -> None:
        self._states = states
        super().__init__(
            {"source": In(range(states.depth * states.items)), "weight": In(machine.weight_bits)}
            | {"restarts": In(1), "write": In(write_port(states))}
            | {"total": Out(signed(machine.sum_bits))}
        )

    def elaborate(self, platform: object) -> Module:
        m, states, write = Module(), self._states, self.write
        m.submodules.states = copy = DualPortRam(states.width, states.depth)
        within = len(self.source) - states.row_bits
        m.d.comb += copy.read(self.source[within:])
        m.d.comb += copy.write(write.row, write.data, write.valid)
        code = delayed(m, copy.read_data, "row")
        if within:
            place = delayed(m, self.source[:within], "place", READ_CLOCKS)
            code = code.word_select(place, states.width // states.items)
        code = delayed(m, code, "code")
        weight = delayed(m, self.weight, "due_weight", READ_CLOCKS + 1)
        term = delayed(m, product(output(code, weight[-1]), weight[:-1]), "term")
        total = Signal.like(self.total, name="sum", reset_less=True)
        m.d.sync += total.eq(Mux(self.restarts, term, total + term))
        m.d.comb += self.total.eq(total)
        return m
