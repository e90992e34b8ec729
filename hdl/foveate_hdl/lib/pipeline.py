"""Computations that take several clocks and never stall."""

from collections.abc import Iterable
from typing import Any

from amaranth import Cat, Const, Elaboratable, Module, Mux, Signal, Value

from foveate_hdl.lib.fixed import Fixed
from foveate_model.machines.words import Grid


class Pipeline(Elaboratable):
    """Takes the `inputs` when `valid` is high, and is built one `step`, or clock, at a time.

    An attribute reads a named value as it stands after the steps so far, and registers to carry it
    there are added as they are needed. Items that come `spacing` clocks apart need fewer of those.
    """

    def __init__(self, valid: Any, *, spacing: int = 1, **inputs: Any) -> None:
        self._m, self._spacing = Module(), spacing
        self._valids = [valid]
        # Each value, and the last stage at which it is sure to be unchanged.
        self._values = {name: (value, 0) for name, value in inputs.items()}

    @property
    def valid(self) -> Any:
        return self._valids[-1]

    @property
    def latency(self) -> int:
        return len(self._valids) - 1

    @property
    def busy(self) -> Any:
        return Cat(self._valids).any()

    def step(self, **results: Any) -> None:
        for name, value in results.items():
            self._hold(name, value, self.latency)
        valid = Signal(name=f"valid_{self.latency + 1}")
        self._m.d.sync += valid.eq(self.valid)
        self._valids.append(valid)

    def delay(self, clocks: int) -> None:
        for _ in range(clocks):
            self.step()

    def take(self, **values: Any) -> None:
        """Name values that arrive from elsewhere at this stage."""
        self._values |= {name: (value, self.latency) for name, value in values.items()}

    def round(self, name: str, grid: Grid) -> None:
        """Two steps that put a `Fixed` value on a grid."""
        self.step(**{name: getattr(self, name).nearest(grid)})
        self.step(**{name: getattr(self, name).clipped(grid)})

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_values", ()):
            raise AttributeError(name)
        while self._values[name][1] < self.latency:
            self._hold(name, *self._values[name])
        return self._values[name][0]

    def _hold(self, name: str, value: Any, stage: int) -> None:
        code = value.code if isinstance(value, Fixed) else Value.cast(value)
        register = Signal(code.shape(), name=f"{name}_{stage + 1}", reset_less=True)
        with self._m.If(self._valids[stage]):
            self._m.d.sync += register.eq(code)
        held = Fixed(register, value.fraction) if isinstance(value, Fixed) else register
        self._values[name] = held, stage + self._spacing

    def elaborate(self, platform: object) -> Module:
        return self._m


def whichever(choices: Iterable[tuple[Any, Any]]) -> Any:
    """The value whose condition holds, of which there is one at most; otherwise 0."""
    return _union([Mux(condition, value, 0) for condition, value in choices] or [Const(0)])


def _union(words: list[Any]) -> Any:
    """A tree, since Amaranth would overflow Python's stack on a long chain."""
    half = len(words) // 2
    return _union(words[:half]) | _union(words[half:]) if half else words[0]


def position(one_hot: Any) -> Any:
    """The number of the one bit that is set."""
    places = range(len(one_hot))
    return Cat(
        Cat(one_hot[place] for place in places if place >> bit & 1).any()
        for bit in range(max(len(one_hot) - 1, 1).bit_length())
    )


def is_below(value: Any, limit: int) -> Any:
    """Of an unsigned value. A few gates, where `<` would take a whole carry chain."""
    result: Any = Const(limit >> len(value) > 0)
    if not result.value:
        for place, bit in enumerate(value):
            result = ~bit | result if limit >> place & 1 else ~bit & result
    return result


def quotient(value: Any, divisor: int) -> Any:
    """`value` // `divisor`, as a product and a shift, which is far quicker than a divider."""
    if divisor.bit_count() == 1:
        return value.shift_right(divisor.bit_length() - 1)
    shift = len(value) + divisor.bit_length()
    return (value * -(-(1 << shift) // divisor)).shift_right(shift)
