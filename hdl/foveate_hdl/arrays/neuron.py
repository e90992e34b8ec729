"""One cell of the digital array."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal, signed

from foveate_hdl.arrays.sigmoid import Sigmoid
from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.logic import xorshift
from foveate_hdl.lib.ram import DualPortRam
from foveate_model.machines.array_port import bias_slot
from foveate_model.machines.build import Build
from foveate_model.machines.words import index_bits
from foveate_model.network.noise import BYTE_SUM_FRACTION

STEP_CLOCKS = 9
"""From a turn's first clock until the `change` of the cells that moved."""
SPREAD_CLOCKS = 4
"""From the first clock of spreading until the `change` is in the fields."""


class ControlStrobes:
    """The control signals of all cells. Bit i of `step` or `spread` is high i clocks on.

    A run starts with `prepare`, which fetches the bias, then `begin`, and a turn of `priming` in
    which each cell takes v = g(u) as it is.
    The words to store are a `state`, a `seed`, and a slot's `code`: a weight, or minus the bias.
    """

    def __init__(self, build: Build) -> None:
        words = build.machine.words
        self.prepare = Signal()
        self.begin = Signal()
        self.priming = Signal()
        self.is_noisy = Signal()
        self.step = Signal(STEP_CLOCKS)
        self.spread = Signal(SPREAD_CLOCKS)
        self.slot = Signal(index_bits(bias_slot(build) + 1))
        self.level = Signal(signed(max(words.state_bits, build.numbers.noise.bits)))
        self.code = Signal(signed(max(words.state_bits, words.weight_bits)), reset_less=True)
        self.code_slot = Signal.like(self.slot, reset_less=True)
        self.state = Signal(signed(words.state_bits))
        self.seed = Signal(32)


class DigitalNeuron(Elaboratable):
    """A fixed-point neuron with one multiplier: u ← σ·ξ − field and v ← g(gain·u), saturated.

    The field is kept up to date, not summed afresh: after a turn, each link corrects it by the
    `change`, old less new, of the v at its other end, which arrives as `heard` a clock after
    `ControlStrobes.slot`. The `takes_…` strobes store the words on the `ControlStrobes`' buses.
    """

    def __init__(self, build: Build, strobes: ControlStrobes) -> None:
        self._build, self._strobes = build, strobes
        self._numbers = numbers = build.numbers
        self.takes_state = Signal()
        self.takes_code = Signal()
        self.takes_seed = Signal()
        self.moves = Signal()
        self.is_linked = Signal()
        self.u = Signal(signed(numbers.state.bits), reset_less=True)
        self.v = Signal(signed(numbers.output.bits), reset_less=True)
        self.change = Signal(signed(numbers.output.bits + 1), reset_less=True)
        self.heard = Signal.like(self.change)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        numbers, strobes = self._numbers, self._strobes
        step, spread = strobes.step, strobes.spread
        m.submodules.slots = slots = DualPortRam(strobes.code.shape(), bias_slot(self._build) + 1)
        weight, rest = (
            slots.read_data[: grid.bits].as_signed() for grid in (numbers.weight, numbers.state)
        )
        m.submodules.sigmoid = sigmoid = Sigmoid(self._build)
        m.d.comb += slots.write(strobes.code_slot, strobes.code, self.takes_code)
        m.d.comb += slots.read(strobes.slot, spread[0] | strobes.prepare)

        draw = self._draw(m)
        left = Signal(signed(max(len(strobes.level), numbers.weight.bits)), reset_less=True)
        right = Signal(signed(max(len(draw), len(self.u), len(self.heard))), reset_less=True)
        product = Signal(signed(len(left) + len(right)), reset_less=True)
        with m.If(spread[1]):
            m.d.sync += [left.eq(Mux(self.is_linked, weight, 0)), right.eq(self.heard)]
        with m.Elif(step[0] | step[4]):
            m.d.sync += [left.eq(strobes.level), right.eq(Mux(step[0], draw, self.u))]
        m.d.sync += product.eq(left * right)

        kick = self._part(
            product, numbers.noise.bits + len(draw), numbers.noise.fraction + BYTE_SUM_FRACTION
        )
        drive = (kick + self._pull(m, product, rest)).floor(numbers.state)
        drive = self._register(m, "drive", step[2], drive)
        with m.If(self.takes_state):
            m.d.sync += self.u.eq(strobes.state)
        with m.Elif(step[3] & self.moves & ~strobes.priming):
            m.d.sync += self.u.eq(drive.clipped(numbers.state).code)

        scaled = Fixed(product, numbers.level.fraction + numbers.state.fraction)
        exact = Fixed.on(numbers.state, self.u) if sigmoid.is_linear else scaled
        argument = self._register(m, "argument", step[6], exact.nearest(sigmoid.grid))
        m.d.comb += [
            sigmoid.argument.eq(argument.clipped(sigmoid.grid).code),
            sigmoid.ask.eq(step[7]),
        ]
        with m.If(strobes.begin):
            m.d.sync += self.v.eq(0)
        with m.Elif(step[8] & self.moves):
            m.d.sync += self.v.eq(sigmoid.v)
        with m.If(step[8]):
            m.d.sync += self.change.eq(Mux(self.moves, self.v - sigmoid.v, 0))
        return m

    def _pull(self, m: Module, product: Any, rest: Any) -> Fixed:
        """Minus the field, and half a step of u more, so that rounding need only drop bits."""
        numbers, strobes = self._numbers, self._strobes
        weight, output, state = numbers.weight, numbers.output, numbers.state
        start = Fixed(Cat(1, rest).as_signed(), state.fraction + 1)
        term = self._part(product, weight.bits + len(self.heard), weight.fraction + output.fraction)
        fraction = max(start.fraction, term.fraction)
        greatest = state.limit + 1 + self._build.slots * weight.limit * output.limit
        pull = Signal(signed(round(greatest * 2**fraction).bit_length() + 1), reset_less=True)
        with m.If(strobes.begin):
            m.d.sync += pull.eq(start.code_at(fraction))
        with m.Elif(strobes.spread[3]):
            m.d.sync += pull.eq(pull + term.code_at(fraction))
        return Fixed(pull, fraction)

    def _draw(self, m: Module) -> Signal:
        """The coming ξ: the centred sum of the bytes of Marsaglia's xorshift32."""
        strobes = self._strobes
        generator = Signal(32, reset_less=True)
        with m.If(self.takes_seed):
            m.d.sync += generator.eq(strobes.seed)
        with m.Elif(strobes.step[1] & self.moves & strobes.is_noisy):
            m.d.sync += generator.eq(xorshift(generator))
        # A carry into each pair, and 512 less from the inverted top bit, take off the mean of 510.
        pairs = [Signal(9, name=f"pair_{place}", reset_less=True) for place in range(2)]
        with m.If(strobes.step[4]):
            for place, pair in enumerate(pairs):
                low, high = (generator.word_select(2 * place + x, 8) for x in range(2))
                m.d.sync += pair.eq((Cat(1, low) + Cat(1, high))[1:])
        draw = Signal(signed(10), reset_less=True)
        with m.If(strobes.step[5]):
            m.d.sync += draw.eq((pairs[0] + pairs[1]) ^ 512)
        return draw

    @staticmethod
    def _part(product: Any, bits: int, fraction: int) -> Fixed:
        """As much of the product as two narrow factors fill."""
        return Fixed(product[:bits].as_signed(), fraction)

    @staticmethod
    def _register(m: Module, name: str, when: Any, value: Fixed) -> Fixed:
        register = Signal(value.code.shape(), name=name, reset_less=True)
        with m.If(when):
            m.d.sync += register.eq(value.code)
        return Fixed(register, value.fraction)
