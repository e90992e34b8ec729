"""A lattice's cell for Hopfield dynamics, which needs no multiplier for weights of −1, 0 and 1."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streaming.lattice.cell import LatticeCell
from foveate_hdl.fabric.streaming.noise import SIZE_BITS
from foveate_hdl.fabric.streaming.stages import clipped_code, output, product
from foveate_hdl.lib.logic import one_hot_mux
from foveate_hdl.lib.pipeline import delayed
from foveate_model.machines.streaming.lattice import Lattice

NOISE_STAGE = 2
"""The clocks after a neuron at which its noise is due."""


class HopfieldCell(LatticeCell):
    """v ← clip(noise − carry·v + gain·drive). The carry and the gain have one bit set at most.

    In a descent, `changed` tells a clock after the `update` whether that was a change.
    """

    noise_size: Signal
    noise_sign: Signal
    changed: Signal

    def __init__(self, machine: Lattice) -> None:
        super().__init__(machine, noise_size=In(SIZE_BITS), noise_sign=In(1), changed=Out(1))

    def elaborate(self, platform: object) -> Module:
        m, machine, levels = Module(), self._machine, self.levels
        drive, summed = self._drive(m), machine.cell_clocks - 2

        own = delayed(m, self.own, "waiting", NOISE_STAGE)
        # In a descent the noise has no size, and its sign breaks a tie.
        sign = Mux(levels.descends, own[-1], self.noise_sign)
        noise = self.noise_size ^ sign.as_signed()
        rest = delayed(
            m, noise + _shifted(output(own, 1), levels.carry), "rest", summed - NOISE_STAGE
        )
        gained = _shifted(drive, levels.gain).shift_right(machine.arithmetic.fraction)
        total = delayed(m, rest + gained, "total")
        m.d.comb += self.update.eq(clipped_code(total, len(self.own), levels.descends))

        wait = summed + 1 - NOISE_STAGE
        was_negative = delayed(m, own[-1], "was_negative", wait)
        was_at_rail = delayed(
            m, (own[:-1] ^ own[-1].replicate(len(own) - 1)).all(), "at_rail", wait
        )
        changed = delayed(m, ~was_at_rail | (was_negative != total[-1]), "differs")
        m.d.comb += self.changed.eq(changed)
        return m

    def _drive(self, m: Module) -> Any:
        machine, terms = self._machine, []
        is_wide = machine.weight_bits > 2
        for k, (state, weight) in enumerate(zip(self.neighbours, self.weights, strict=True)):
            value = delayed(m, output(state, weight[-1]), f"value_{k}", is_wide)
            size = delayed(m, weight[:-1], f"size_{k}", is_wide)
            terms.append(delayed(m, product(value, size), f"term_{k}"))
        across = delayed(m, terms[0] + terms[1], "across")
        down = delayed(m, terms[2] + terms[3], "down")
        drive = delayed(m, (across + down)[: machine.drive_bits].as_signed(), "links")
        if machine.bias_bits:
            bias = delayed(m, self.bias, "due_bias", 3 + is_wide)
            drive = delayed(m, drive + bias.shift_left(machine.bias_shift), "drive")
        return drive


def _shifted(value: Any, one_hot: Any) -> Any:
    return one_hot_mux((bit, value.shift_left(place)) for place, bit in enumerate(one_hot))
