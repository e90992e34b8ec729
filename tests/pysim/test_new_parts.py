"""A new mechanism, and a new simulated machine, each take one class and one line of a table."""

from dataclasses import dataclass
from itertools import count

import numpy as np

import foveate as fv
from foveate_model.machines import MACHINES
from foveate_model.machines.machine import PAGING_OPTIONS, Machine
from foveate_model.support.options import option
from foveate_model.support.quantities import require_count
from foveate_sim.attention import MECHANISMS
from foveate_sim.attention.mechanism import Mechanism


@dataclass(frozen=True)
class Striding(Mechanism):
    name, reads_scores = "striding", False
    stride: int = option(1, require_count)

    def __call__(self, scene):
        focus = np.arange(scene.capacity)
        return ((focus + first) % scene.size for first in count(0, self.stride))


class ToyMachine(Machine):
    kind, syntax, sizes = "toy", "toy:N", {"number of neurons": 8}
    options, steppers, attentions = PAGING_OPTIONS, ("circuit",), ("striding",)
    has_verilog = False


def test_a_listed_machine_runs_a_listed_mechanism(monkeypatch, examples):
    monkeypatch.setitem(MECHANISMS, "striding", Striding)
    monkeypatch.setitem(MACHINES, "toy", ToyMachine)
    problem, run = fv.read(examples / "prism.txt"), {"visits": 30, "replicas": 1}
    toy = fv.solve(problem, machine="toy:2", attention="striding:stride=2", **run)
    cyclic = fv.solve(problem, machine="virtual:2", attention="cyclic", **run)
    assert (toy.machine, toy.cost) == ("toy:2", cyclic.cost)
    assert toy.solution.tolist() == cyclic.solution.tolist()
