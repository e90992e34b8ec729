"""The ports that a lattice's cell has under every dynamics."""

from typing import Any

from amaranth import Signal, signed
from amaranth.lib.wiring import In, Member, Out

from foveate_hdl.fabric.streaming.sweeps import level_layout
from foveate_hdl.lib.component import Component
from foveate_model.machines.streaming.lattice import Lattice
from foveate_model.network.mesh import DIRECTIONS


class LatticeCell(Component):
    """Takes a neuron on every clock: its `own` state, its `neighbours`, `weights` and `bias`.

    Its `update` is ready for a register that makes the latency the machine's `cell_clocks`.
    """

    own: Signal
    neighbours: Any
    weights: Any
    bias: Signal
    levels: Any
    update: Signal

    def __init__(self, machine: Lattice, **more: Member) -> None:
        self._machine, state, links = machine, signed(machine.rule.state_bits), len(DIRECTIONS)
        ports = {
            "own": In(state),
            "neighbours": In(state).array(links),
            "weights": In(machine.weight_bits).array(links),
            "levels": In(level_layout(machine)),
            "update": Out(state),
        }
        if machine.bias_bits:
            ports["bias"] = In(signed(machine.bias_bits))
        super().__init__(ports | more)
