"""A lattice's cell for Cosm, whose state is a phase."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In

from foveate_hdl.fabric.streaming.lattice.cell import LatticeCell
from foveate_hdl.fabric.streaming.stages import long_product
from foveate_hdl.lib.pipeline import delayed
from foveate_model.machines.streaming.lattice import Lattice
from foveate_model.machines.streaming.words import ANGLE_BITS


class CosmCell(LatticeCell):
    """Each link pulls the phase by the step times its weight, and a bias pulls it towards 0.

    A phase in two opposite quarters of the circle, which the `angle` sets, also gets the kick.
    """

    angle: Signal

    def __init__(self, machine: Lattice) -> None:
        super().__init__(machine, angle=In(ANGLE_BITS - 1))

    def elaborate(self, platform: object) -> Module:
        m, machine, own = Module(), self._machine, self.own
        pulls = []
        for k, (phase, weight) in enumerate(zip(self.neighbours, self.weights, strict=True)):
            is_behind = delayed(m, (own - phase)[len(own) - 1], f"is_behind_{k}")
            word = delayed(m, weight, f"weight_{k}")
            pulls.append(_negated_if(is_behind ^ word[-1], word[:-1]))
        across, down = (delayed(m, pulls[k] + pulls[k + 1], f"pair_{k}") for k in (0, 2))
        pull = delayed(m, (across + down)[: machine.weight_bits + 2].as_signed(), "links")
        fraction = machine.arithmetic.fraction
        if machine.bias_bits:
            rail_bits = machine.rule.rail.bit_length() - 1
            bias = delayed(m, _negated_if(own[-1], self.bias), "due_bias", 3)
            pull = pull.shift_left(rail_bits) + bias.shift_left(machine.bias_shift)
            pull, fraction = delayed(m, pull, "pull"), fraction + rail_bits
        move = long_product(m, pull, self.levels.step, "move").shift_right(fraction)

        in_window = delayed(m, (own[-ANGLE_BITS:-1] - self.angle)[ANGLE_BITS - 2], "in_window")
        kicked = delayed(m, own, "waiting") + Mux(in_window, self.levels.kick, 0)
        kicked = delayed(m, kicked[: len(own)], "kicked", machine.cell_clocks - 2)
        m.d.comb += self.update.eq(kicked - move)
        return m


def _negated_if(condition: Any, value: Any) -> Any:
    if len(value) == 1:  # two gates, where a negation would take a carry chain
        return Mux(condition, value.as_signed(), value)
    return Mux(condition, -value, value)
