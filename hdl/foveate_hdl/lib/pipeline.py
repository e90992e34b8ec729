"""A builder of pipelines that never stall."""

from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal, Value

from foveate_hdl.lib.fixed import Fixed
from foveate_model.machines.words import Grid


class Pipeline(Elaboratable):
    """A pipeline that takes its `inputs` on `valid`, built one `step`, or clock, at a time.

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
