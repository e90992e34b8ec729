"""A sparse machine's memories, lanes and units, which follow the host's timetable step by step."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal

from foveate_hdl.fabric.streaming.datapath import STATES, Datapath, drive
from foveate_hdl.fabric.streaming.noise import NOISE_CLOCKS, connect_noise
from foveate_hdl.fabric.streaming.sparse.lane import LANE_CLOCKS, LinkLane
from foveate_hdl.fabric.streaming.sparse.unit import (
    LINKS_STAGE,
    NOISE_STAGE,
    UNIT_CLOCKS,
    UpdateUnit,
)
from foveate_hdl.fabric.streaming.stages import SELECT_CLOCKS, selected
from foveate_hdl.fabric.streaming.wide_ram import READ_CLOCKS
from foveate_hdl.lib.pipeline import delayed
from foveate_hdl.lib.verilog import add_copies
from foveate_model.machines.streaming.sparse import LATENCY, Sparse

# Clocks are counted from that on which a step's links reach the lanes.
_OPERANDS = 1 + READ_CLOCKS
_UPDATE = _OPERANDS + UNIT_CLOCKS

assert _OPERANDS + LINKS_STAGE == LANE_CLOCKS + SELECT_CLOCKS
assert _UPDATE + 2 == LATENCY


class SparseDatapath(Datapath):
    """Each step gives every lane a link, and may finish one group's neurons: the next row."""

    steps: Signal

    def __init__(self, machine: Sparse, *others: Any) -> None:
        self._machine = machine
        super().__init__(machine, *others)

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        step, is_stepping = self._count(m)
        links = self._memory(m, "step_links", step).data[0]
        entry = self._memory(m, "step_finish", step).data[0][0]
        finishes = delayed(m, is_stepping, "is_step", READ_CLOCKS, resets=True) & entry.finishes
        opens = delayed(m, self.begins, "opens", READ_CLOCKS, resets=True)
        groups = Cat(finishes & (entry.group == k) for k in range(machine.groups))
        closing = delayed(m, groups, "closing", LANE_CLOCKS)
        restarts = delayed(m, Mux(opens, -1, groups), "restarts", LANE_CLOCKS)

        row = Signal.like(self.host_row, name="next_row")
        m.d.sync += row.eq(Mux(opens, 0, row + finishes))
        own_row = delayed(m, Mux(finishes, row, self.host_row), "own_row")
        states = self._memory(m, STATES, own_row, is_written=True)
        neurons = self._memory(m, "row_neurons", own_row).data[0]

        lanes = [LinkLane(machine, self._tables[STATES]) for _ in range(machine.cells)]
        written = states.written
        add_copies(m, platform, "lane", lanes)
        for k, lane in enumerate(lanes):
            m.d.comb += [lane.source.eq(links[k].source), lane.weight.eq(links[k].weight)]
            m.d.comb += lane.restarts.eq(restarts[k // machine.row_width])
            m.d.comb += drive(lane.write, written.valid, written.row, written.data)

        # The last row of a sweep is still in the units when the next begins.
        levels = Signal.like(self.levels, name="unit_levels", reset_less=True)
        m.d.sync += levels.eq(delayed(m, self.levels, "next_levels"))
        units = [UpdateUnit(machine) for _ in range(machine.row_width)]
        add_copies(m, platform, "unit", units)
        for k, unit in enumerate(units):
            totals = zip(closing, (lane.total for lane in lanes[k :: len(units)]), strict=True)
            m.d.comb += [
                unit.links.eq(selected(m, [*totals], f"links_{k}")),
                unit.levels.eq(levels),
            ]
            m.d.comb += [unit.own.eq(states.data[0][k].state), unit.bias.eq(neurons[k].bias)]
            m.d.comb += unit.scale.eq(neurons[k].scale)
        draws = delayed(m, finishes, "draws", _OPERANDS + NOISE_STAGE - NOISE_CLOCKS, resets=True)
        connect_noise(m, units, self.generator_seed, draws, levels.noise)

        valid = delayed(m, finishes, "updates", _UPDATE, resets=True)
        target = delayed(m, row, "updated_row", _UPDATE)
        is_written = delayed(m, valid, "is_written", resets=True)
        m.d.comb += drive(states.write, valid, target, Cat(unit.update for unit in units))
        m.d.comb += drive(self.written, is_written, written.row, written.data)
        m.d.comb += self.count.eq(delayed(m, entry.count, "neurons", _UPDATE + 1))
        m.d.comb += self.host_states.eq(states.data[0])
        return m

    def _count(self, m: Module) -> tuple[Signal, Signal]:
        """The step of the sweep. The next sweep's first comes `LATENCY` after this one's last."""
        step, is_stepping = Signal(range(self._machine.steps), name="step"), Signal()
        is_last = is_stepping & (step == delayed(m, self.steps - 1, "last_step"))
        m.d.sync += step.eq(Mux(is_stepping, step + 1, 0))
        m.d.sync += is_stepping.eq(self.begins | is_stepping & ~is_last)
        m.d.comb += self.finished.eq(delayed(m, is_last, "paused", LATENCY - 2, resets=True))
        return step, is_stepping
