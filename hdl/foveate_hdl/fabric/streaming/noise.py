"""A random generator, and the noise that it gives to a group of cells."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from foveate_hdl.fabric.streaming.stages import long_product
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.logic import xorshift
from foveate_hdl.lib.pipeline import delayed
from foveate_model.machines.streaming.words import (
    NOISE_BITS,
    NOISE_FRACTION,
    RANDOM_BITS,
    SIGNS,
    SIZES,
)

SIZE_BITS = NOISE_BITS + RANDOM_BITS - NOISE_FRACTION
NOISE_CLOCKS = 3


def random_word(m: Module, seeds: Any, seed: Any, advance: Any) -> Signal:
    """A xorshift32 generator, which takes the `seed` on `seeds`."""
    word = Signal(32, reset_less=True)
    with m.If(seeds):
        m.d.sync += word.eq(seed)
    with m.Elif(advance):
        m.d.sync += word.eq(xorshift(word))
    return word


class NoiseSource(Component):
    """Uniform noise for up to 24 cells, each with its own sign. Alternate cells share a size.

    The `sizes` and `signs` are new `NOISE_CLOCKS` after `advance`.
    """

    seeds: Signal
    seed: Signal
    advance: Signal
    level: Signal
    sizes: Any
    signs: Signal

    def __init__(self) -> None:
        inputs = {"seeds": In(1), "seed": In(32), "advance": In(1), "level": In(NOISE_BITS)}
        super().__init__(inputs | {"sizes": Out(SIZE_BITS).array(SIZES), "signs": Out(SIGNS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word = random_word(m, self.seeds, self.seed, self.advance)
        for k, size in enumerate(self.sizes):
            scaled = long_product(m, self.level, word.word_select(k, RANDOM_BITS), f"scaled_{k}")
            m.d.comb += size.eq(scaled[NOISE_FRACTION:])
        m.d.comb += self.signs.eq(delayed(m, word[-SIGNS:], "drawn", NOISE_CLOCKS - 1))
        return m


def connect_noise(m: Module, cells: list[Any], load: Any, advance: Any, level: Any) -> None:
    """Give each cell its `noise_size` and `noise_sign`. `load` has the generators' seeds."""
    for number, first in enumerate(range(0, len(cells), SIGNS)):
        m.submodules[f"noise_{number}"] = source = NoiseSource()
        seeds = delayed(m, load.valid & (load.index == number), f"seeds_{number}", resets=True)
        m.d.comb += [source.seeds.eq(seeds), source.seed.eq(load.word)]
        m.d.comb += [source.advance.eq(advance), source.level.eq(level)]
        for k, cell in enumerate(cells[first : first + SIGNS]):
            m.d.comb += cell.noise_size.eq(source.sizes[k % SIZES])
            m.d.comb += cell.noise_sign.eq(source.signs[k])
