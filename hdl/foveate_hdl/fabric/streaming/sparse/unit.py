"""A unit, which updates one neuron on every clock from the sum of its links."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streaming.noise import SIZE_BITS
from foveate_hdl.fabric.streaming.stages import clipped_code, long_product, output
from foveate_hdl.fabric.streaming.sweeps import level_layout
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.pipeline import delayed
from foveate_model.machines.streaming.sparse import SCALE_BITS, Sparse

LINKS_STAGE, NOISE_STAGE, UNIT_CLOCKS = 4, 2, 7


class UpdateUnit(Component):
    """v ← clip(noise − carry·v + gain·scale·(links + bias)).

    Counted from a neuron's `own` state, `bias` and `scale`, its noise is due at `NOISE_STAGE` and
    its `links` at `LINKS_STAGE`. Its `update` is ready at `UNIT_CLOCKS`.
    """

    own: Signal
    bias: Signal
    scale: Signal
    links: Signal
    levels: Any
    noise_size: Signal
    noise_sign: Signal
    update: Signal

    def __init__(self, machine: Sparse) -> None:
        self._points, state = machine.arithmetic, signed(machine.rule.state_bits)
        super().__init__(
            {"own": In(state), "scale": In(SCALE_BITS), "levels": In(level_layout(machine))}
            | {name: In(signed(machine.sum_bits)) for name in ("bias", "links")}
            | {"noise_size": In(SIZE_BITS), "noise_sign": In(1), "update": Out(state)}
        )

    def elaborate(self, platform: object) -> Module:
        m, points, levels = Module(), self._points, self.levels
        gain = (levels.gain * self.scale).shift_right(points.scale_fraction)
        gain = delayed(m, gain, "gain", LINKS_STAGE + 1)
        drive = delayed(m, self.links + delayed(m, self.bias, "due_bias", LINKS_STAGE), "drive")
        gained = delayed(m, drive * gain, "gained")

        carried = long_product(m, output(self.own, 1), levels.carry, "carried")
        noise = (self.noise_size ^ self.noise_sign.as_signed()).shift_left(points.carry_fraction)
        rest = delayed(m, noise + carried, "rest").shift_left(
            points.fraction - points.carry_fraction
        )
        tie = delayed(m, self.own[-1], "was_negative", NOISE_STAGE + 1).as_signed()
        wait = LINKS_STAGE + 1 - NOISE_STAGE
        total = gained + delayed(m, Mux(levels.descends, tie, rest), "due_rest", wait)
        total = delayed(m, total.shift_right(points.fraction), "total")
        m.d.comb += self.update.eq(clipped_code(total, len(self.own), levels.descends))
        return m
