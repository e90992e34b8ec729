"""Fixed-point arithmetic that is exact until it is rounded to one of the machine's words."""

from dataclasses import dataclass
from typing import Any

from amaranth import Const, Mux

from foveate_model.machines.words import Grid


@dataclass(frozen=True, eq=False)
class Fixed:
    """The number `code` / 2^`fraction`."""

    code: Any
    fraction: int

    @classmethod
    def on(cls, grid: Grid, code: Any) -> "Fixed":
        return cls(code, grid.fraction)

    def code_at(self, fraction: int) -> Any:
        """The code on a grid that is at least as fine."""
        return self.code.shift_left(fraction - self.fraction)

    def __add__(self, other: "Fixed") -> "Fixed":
        fraction = max(self.fraction, other.fraction)
        return Fixed(self.code_at(fraction) + other.code_at(fraction), fraction)

    def __sub__(self, other: "Fixed") -> "Fixed":
        fraction = max(self.fraction, other.fraction)
        return Fixed(self.code_at(fraction) - other.code_at(fraction), fraction)

    def __mul__(self, other: "Fixed") -> "Fixed":
        return Fixed(self.code * other.code, self.fraction + other.fraction)

    def __neg__(self) -> "Fixed":
        return Fixed(-self.code, self.fraction)

    def __abs__(self) -> "Fixed":
        """Of a number that is not the most negative of its width."""
        return Fixed(Mux(self.code[-1], -self.code, self.code)[: len(self.code) - 1], self.fraction)

    def floor(self, grid: Grid) -> "Fixed":
        """Of a number that is finer than the grid: rounded down to its step."""
        return Fixed.on(grid, self.code.shift_right(self.fraction - grid.fraction))

    def nearest(self, grid: Grid) -> "Fixed":
        """Rounded to the grid's step, halves upwards."""
        dropped = self.fraction - grid.fraction
        if dropped <= 0:
            return Fixed.on(grid, self.code_at(grid.fraction))
        return Fixed.on(grid, (self.code.shift_right(dropped - 1) + 1).shift_right(1))

    def clipped(self, grid: Grid) -> "Fixed":
        """Of a number that has the grid's step: saturated at the grid's limit."""
        code, size, top = self.code, grid.bits - 1, grid.greatest_code
        if len(code) <= size:
            return self
        low, high = code[:size], code[size:]
        if not code.shape().signed:
            return Fixed.on(grid, Mux(high.any(), top, low))
        is_over, is_under = high.any(), ~high.all() | ~low.any()
        result = Mux(code[-1], Mux(is_under, -top, code), Mux(is_over, top, code))
        return Fixed.on(grid, result[: grid.bits].as_signed())


ONE = Fixed(Const(1), 0)
