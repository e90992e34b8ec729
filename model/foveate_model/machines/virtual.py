"""The `virtual` machine: attention on any network, with no hardware behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from foveate_model.machines.machine import MAX_NEURONS, PAGING_OPTIONS, Machine


@dataclass(frozen=True)
class VirtualMachine(Machine):
    """A simulated machine that lets any N neurons move, however they are linked."""

    kind, syntax = "virtual", "virtual:N"
    sizes: ClassVar[Mapping[str, int]] = {"number of neurons": MAX_NEURONS}
    options = PAGING_OPTIONS
    steppers = ("circuit", "reference")
    attentions = ("cyclic", "queue", "blocks", "spreading", "orthogonal")
    has_verilog = False
