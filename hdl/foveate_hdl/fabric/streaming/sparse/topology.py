"""A sparse machine's tables and registers, and what the host writes in them."""

from typing import cast

import numpy as np

from foveate_hdl.fabric.registers import Register, one_to
from foveate_hdl.fabric.streaming.sparse.datapath import SparseDatapath
from foveate_hdl.fabric.streaming.topology import StreamingTopology, sign_and_size
from foveate_hdl.fabric.streaming.wide_ram import WideTable
from foveate_hdl.fabric.tables import Entries
from foveate_model.machines.streaming.run import StreamingRun
from foveate_model.machines.streaming.sparse import SCALE_BITS, Sparse, SparseProgram
from foveate_model.machines.words import index_bits


class SparseTopology(StreamingTopology[Sparse]):
    datapath_class = SparseDatapath

    def _own_tables(self) -> list[WideTable]:
        machine = self.machine
        rows, width, steps = machine.rows, machine.row_width, machine.steps
        neuron = {"bias": machine.sum_bits, "scale": SCALE_BITS}
        link = {"source": index_bits(rows * width), "weight": machine.weight_bits}
        finish = {"finishes": 1, "group": index_bits(machine.groups), "count": width.bit_length()}
        return [
            WideTable("row_neurons", rows, width, neuron, "its neurons' biases and scales"),
            WideTable("step_links", steps, machine.cells, link, "the link that each lane reads"),
            WideTable("step_finish", steps, 1, finish, "the group, if any, that finishes a row"),
        ]

    def registers(self) -> list[Register]:
        return [Register("steps", 7, "the steps of a sweep", one_to(self.machine.steps))]

    def settings(self, run: StreamingRun) -> dict[str, int]:
        return {"steps": cast(SparseProgram, run.program).timetable.steps}

    def problem_contents(self, run: StreamingRun) -> dict[str, Entries]:
        machine, program = self.machine, cast(SparseProgram, run.program)
        timetable = program.timetable
        sources, weights = timetable.reads(program.weights, machine.cells)
        steps = np.arange(timetable.steps)
        finishes, groups, counts = np.zeros((3, len(steps)), dtype=np.int64)
        ends = timetable.finishes
        finishes[ends], groups[ends], counts[ends] = 1, timetable.groups, program.counts
        return {
            "row_neurons": self.tables["row_neurons"].entries(
                program.order,
                bias=program.placed(program.biases),
                scale=program.placed(program.scales),
            ),
            "step_links": self.tables["step_links"].entries(
                steps, source=sources, weight=sign_and_size(weights, machine.weight_bits)
            ),
            "step_finish": self.tables["step_finish"].entries(
                steps, finishes=finishes, group=groups, count=counts
            ),
        }
