"""One cell of the digital array."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib.wiring import In, Out, Signature

from foveate_hdl.arrays.sigmoid import argument_grid, digital_output
from foveate_hdl.lib.component import Component
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import gated, xorshift
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.array_port import bias_slot
from foveate_model.machines.build import Build
from foveate_model.machines.words import MAX_FACTOR_BITS, index_bits
from foveate_model.network.noise import BYTE_SUM_FRACTION, BYTE_SUM_MEAN

STEP_CLOCKS = 4
"""From a turn's first clock until the `change` of the cells that moved."""
SPREAD_CLOCKS = 4
"""From the first clock of spreading a change until it is in the fields."""

_DRAW_BITS = 10


def strobes_signature(build: Build) -> Signature:
    """The control signals of all cells. Bit i of `step` or `spread` is high i clocks on.

    A run starts with `prepare`, which fetches the bias, then `begin`, and a turn of `priming` in
    which each cell takes v = g(u) as it is. `level` is the gain on a turn's first clock,
    −σ on its second, and then σ. A product is due in the drive when it `accumulates`.
    The words to store are a `state`, a `seed`, and a slot's `code`: a weight, or minus the bias.
    """
    words, slot = build.machine.words, index_bits(bias_slot(build) + 1)
    shapes = {
        **dict.fromkeys(("prepare", "begin", "priming", "is_noisy", "accumulates"), 1),
        "step": STEP_CLOCKS + 1,
        "spread": SPREAD_CLOCKS,
        "slot": slot,
        "level": signed(max(words.state_bits, build.numbers.noise.bits)),
        "code": signed(max(words.state_bits, words.weight_bits)),
        "code_slot": slot,
        "state": signed(words.state_bits),
        "seed": 32,
    }
    return Signature({name: Out(shape) for name, shape in shapes.items()})


class DigitalNeuron(Component):
    """A fixed-point neuron with one multiplier: u ← σ·ξ − field and v ← g(gain·u), saturated.

    The sum σ·ξ − field is kept up to date, and not made afresh. After a turn, each link corrects
    it by the `change`, old less new, of the v at its other end, which arrives as `heard` a clock
    after the strobes' `slot`. While that is on its way, the multiplier takes the last σ·ξ off the
    sum and adds the next.
    The `takes_…` inputs store the words on the strobes' buses.
    """

    strobes: Any
    takes_state: Signal
    takes_code: Signal
    takes_seed: Signal
    moves: Signal
    is_linked: Signal
    heard: Signal
    u: Signal
    v: Signal
    change: Signal

    def __init__(self, build: Build) -> None:
        self._build, self._numbers = build, build.numbers
        state, output = build.numbers.state.bits, build.numbers.output.bits
        flags = ("takes_state", "takes_code", "takes_seed", "moves", "is_linked")
        super().__init__(
            {
                "strobes": In(strobes_signature(build)),
                **{name: In(1) for name in flags},
                "heard": In(signed(output + 1)),
                "u": Out(signed(state)),
                "v": Out(signed(output)),
                "change": Out(signed(output + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        build, numbers, strobes = self._build, self._numbers, self.strobes
        step, spread = strobes.step, strobes.spread
        m.submodules.slots = slots = DualPortRam(strobes.code.shape(), bias_slot(build) + 1)
        weight, rest = (
            slots.read_data[: grid.bits].as_signed() for grid in (numbers.weight, numbers.state)
        )
        m.d.comb += slots.write(strobes.code_slot, strobes.code, self.takes_code)
        m.d.comb += slots.read(strobes.slot, spread[0] | strobes.prepare)

        u = Signal.like(self.u, name="state", reset_less=True)
        left, right = (
            Signal(signed(bits), name=name, reset_less=True)
            for name, bits in zip(("left", "right"), self._factor_bits(), strict=True)
        )
        product = Signal(signed(len(left) + len(right)), reset_less=True)
        drive = self._drive(m, product, rest).floor(numbers.state).clipped(numbers.state).code
        with m.If(self.takes_state):
            m.d.sync += u.eq(strobes.state)
        with m.Elif(step[0] & self.moves & ~strobes.priming):
            m.d.sync += u.eq(drive)

        draw, (weight_shift, heard_shift) = self._draw(m), self._shifts()
        pull = gated(weight.shift_left(weight_shift), spread[1] & self.is_linked)
        with m.If(spread[1] | step[0] | step[1] | step[3]):
            m.d.sync += left.eq(pull | gated(strobes.level, ~spread[1]))
        with m.If(spread[1]):
            m.d.sync += right.eq(self.heard.shift_left(heard_shift))
        with m.Elif(step[1] | step[3]):
            m.d.sync += right.eq(draw)
        with m.Elif(step[0]):
            m.d.sync += right.eq(Mux(strobes.priming, u, drive))
        # With an enable, this becomes a DSP's last register, and not one in its middle.
        with m.If(spread[2] | step[1] | step[2] | step[4]):
            m.d.sync += product.eq(left * right)
        m.d.comb += self.u.eq(u)

        scaled = Fixed(product, numbers.level.fraction + numbers.state.fraction)
        self._give_output(m, Fixed.on(numbers.state, u) if build.line_phase else scaled)
        return m

    def _give_output(self, m: Module, exact: Fixed) -> None:
        strobes, rounded = self.strobes, exact.nearest(argument_grid(self._build))
        argument = Signal(rounded.code.shape(), reset_less=True)
        v = Signal.like(self.v, name="output_word", reset_less=True)
        change = Signal.like(self.change, name="output_change", reset_less=True)
        new_v = digital_output(self._build, Fixed(argument, rounded.fraction))
        with m.If(strobes.step[2]):
            m.d.sync += argument.eq(rounded.code)
        with m.If(strobes.begin):
            m.d.sync += v.eq(0)
        with m.Elif(strobes.step[3] & self.moves):
            m.d.sync += v.eq(new_v)
        with m.If(strobes.step[3]):
            m.d.sync += change.eq(Mux(self.moves, v - new_v, 0))
        m.d.comb += [self.v.eq(v), self.change.eq(change)]

    def _shifts(self) -> tuple[int, int]:
        """Of a link's two factors, so that their product has the noise's point if they have room.

        The drive then needs no multiplexer before its adder.
        """
        weight, output, noise = self._numbers.weight, self._numbers.output, self._numbers.noise
        short = max(noise.fraction + BYTE_SUM_FRACTION - weight.fraction - output.fraction, 0)
        weight_shift = min(short, MAX_FACTOR_BITS - weight.bits)
        return weight_shift, min(short - weight_shift, max(MAX_FACTOR_BITS - len(self.heard), 0))

    def _factor_bits(self) -> tuple[int, int]:
        weight_shift, heard_shift = self._shifts()
        left = max(len(self.strobes.level), self._numbers.weight.bits + weight_shift)
        return left, max(_DRAW_BITS, len(self.u), len(self.heard) + heard_shift)

    def _drive(self, m: Module, product: Any, rest: Any) -> Fixed:
        """σ·ξ − field, and half a step of u more, so that rounding need only drop bits."""
        numbers, strobes = self._numbers, self.strobes
        weight, output, state, noise = numbers.weight, numbers.output, numbers.state, numbers.noise
        start = Fixed(Cat(1, rest).as_signed(), state.fraction + 1)
        pull = Fixed(product, weight.fraction + output.fraction + sum(self._shifts()))
        kick = Fixed(product, noise.fraction + BYTE_SUM_FRACTION)
        fraction = max(start.fraction, pull.fraction, kick.fraction)
        greatest = state.limit + 1 + self._build.slots * weight.limit * output.limit
        greatest += noise.limit * BYTE_SUM_MEAN / 2**BYTE_SUM_FRACTION
        drive = Signal(signed(round(greatest * 2**fraction).bit_length() + 1), reset_less=True)
        term = Mux(strobes.spread[3], pull.code_at(fraction), kick.code_at(fraction))
        with m.If(strobes.begin):
            m.d.sync += drive.eq(start.code_at(fraction))
        with m.Elif(strobes.accumulates):
            m.d.sync += drive.eq(drive + term)
        return Fixed(drive, fraction)

    def _draw(self, m: Module) -> Signal:
        """The coming ξ: the centred sum of the bytes of Marsaglia's xorshift32."""
        strobes = self.strobes
        generator = Signal(32, reset_less=True)
        with m.If(self.takes_seed):
            m.d.sync += generator.eq(strobes.seed)
        with m.Elif(strobes.step[0] & self.moves & strobes.is_noisy):
            m.d.sync += generator.eq(xorshift(generator))
        # A carry into each pair, and 512 less from the inverted top bit, take off the mean of 510.
        pairs = [Signal(9, name=f"pair_{place}", reset_less=True) for place in range(2)]
        with m.If(strobes.step[1]):
            for place, pair in enumerate(pairs):
                low, high = (generator.word_select(2 * place + x, 8) for x in range(2))
                m.d.sync += pair.eq((Cat(1, low) + Cat(1, high))[1:])
        draw = Signal(signed(_DRAW_BITS), reset_less=True)
        with m.If(strobes.step[2]):
            m.d.sync += draw.eq((pairs[0] + pairs[1]) ^ 512)
        return draw
