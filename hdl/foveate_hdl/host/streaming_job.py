"""A run on a streaming machine, packed into the words that it takes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foveate_hdl.fabric.streaming import streaming_topology
from foveate_hdl.fabric.streaming.datapath import STATES
from foveate_hdl.fabric.streaming.sweeps import level_layout
from foveate_hdl.fabric.tables import Entries, consecutive
from foveate_model.machines.streaming.run import StreamingRun, descent, settled_memory
from foveate_model.support.errors import InputError
from foveate_model.support.types import Ints


class StreamingJob:
    """What the host writes for a `run`, and how it reads the states back.

    One that edits an `earlier` run leaves the states alone, and writes only the words that differ.
    """

    def __init__(self, run: StreamingRun, earlier: StreamingRun | None = None) -> None:
        self.run, self.topology, self._earlier = run, streaming_topology(run.machine), earlier

    @property
    def is_edit(self) -> bool:
        return self._earlier is not None

    def edited(self, run: StreamingRun, sweeps: int | None) -> "StreamingJob":
        """A descent of this run's problem, from wherever the machine has got to."""
        program = self.run.program
        if not run.program.lies_as(program):
            raise InputError("the edit changes the shape of the mesh; load the problem afresh")
        memory = settled_memory(program, np.zeros_like(run.stale))
        unknown = np.zeros(len(program.places), dtype=np.bool_)
        return StreamingJob(descent(run, unknown, memory, sweeps), self.run)

    def settings(self) -> dict[str, int]:
        return {"ticks": len(self.run.ticks)} | self.topology.settings(self.run)

    def contents(self) -> dict[str, Entries]:
        """What to write in each window."""
        run = self.run
        layout: Any = level_layout(run.machine)
        levels = [layout.const(dict(tick.levels)).as_bits() for tick in run.ticks]
        schedule = {
            "tick_levels": consecutive(np.array(levels)),
            "tick_sweeps": consecutive(np.array([tick.sweeps for tick in run.ticks])),
        }
        problem = self.topology.problem_contents(run)
        if self._earlier is None:
            return schedule | problem | self.start_contents()
        held = self.topology.problem_contents(self._earlier)
        for name, (places, words) in problem.items():
            differs = words != held[name][1]
            problem[name] = places[differs], words[differs]
        return schedule | problem | self.topology.edit_contents(run)

    def start_contents(self) -> dict[str, Entries]:
        """Those of the windows that a run changes, or that depend on its seed."""
        return self.topology.start_contents(self.run)

    def states(self, read: Callable[[str, Ints], Ints]) -> Ints:
        """By row. `read` gives the words at some places of a window."""
        table, rows = self.topology.tables[STATES], self.run.program.order
        states = np.zeros_like(self.run.states)
        states[rows] = table.codes(read(STATES, table.places(rows)))
        return states
