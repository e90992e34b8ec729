"""The `full` machine: the problem's own circuit, with a cell for every neuron."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from foveate_model.dynamics import DYNAMICS
from foveate_model.dynamics.dynamics import OwnDynamics
from foveate_model.machines.machine import LogicEstimate, Machine


@dataclass(frozen=True)
class FullMachine(Machine):
    """A circuit wired for one problem. Its Verilog is the sequencer of that circuit's phases."""

    kind = syntax = "full"
    logic: ClassVar[Mapping[str, LogicEstimate]] = {
        "analog": LogicEstimate(100.0, 300, 0),
        "digital": LogicEstimate(75.0, 300, 150),
    }
    options = frozenset({"steps", "tau", "score_bits", "tau_clocks", "dead_clocks"})
    alternatives: ClassVar[Mapping[str, str]] = {"visits": "give cycles"}
    steppers = ("coarse", "circuit", "reference")
    dynamics = (*DYNAMICS, OwnDynamics.name)
    has_monitor = True
