"""A builder of pipelines that never stall."""

from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

from amaranth import Cat, Elaboratable, Module, Signal, Value
from amaranth.lib.data import View

from foveate_hdl.lib.fixed import Fixed
from foveate_hdl.lib.streams import fields_of, send
from foveate_model.machines.words import Grid


def tree_levels(terms: int) -> int:
    """The steps that `Pipeline.add_up` takes, and the bits that it adds."""
    return (terms - 1).bit_length()


def history(m: Module, value: Any, name: str, clocks: int, *, resets: bool = False) -> list[Signal]:
    """Registers with a value as it was on each of the last clocks, the newest first.

    Only what says that data are valid needs a reset.
    """
    names = [name if age == clocks else f"{name}_{age}" for age in range(1, clocks + 1)]
    past = [Signal(Value.cast(value).shape(), name=label, reset_less=not resets) for label in names]
    m.d.sync += [older.eq(newer) for newer, older in pairwise([value, *past])]
    return past


def delayed(m: Module, value: Any, name: str, clocks: int = 1, *, resets: bool = False) -> Any:
    """The value as it was so many clocks ago."""
    return [value, *history(m, value, name, clocks, resets=resets)][-1]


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

    @classmethod
    def on(cls, stream: Any, *, spacing: int = 1) -> "Pipeline":
        """One whose inputs are the fields of a stream's items."""
        return cls(stream.valid, spacing=spacing, **fields_of(stream))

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

    def require_latency(self, clocks: int) -> None:
        """Hold a unit to the latency that it states, and that the cycle model reads."""
        if self.latency != clocks:
            raise AssertionError(f"a pipeline of {self.latency} steps states a latency of {clocks}")

    def take(self, **values: Any) -> None:
        """Name values that arrive from elsewhere at this stage."""
        self._values |= {name: (value, self.latency) for name, value in values.items()}

    def round(self, name: str, grid: Grid) -> None:
        """Two steps that put a `Fixed` value on a grid."""
        self.step(**{name: getattr(self, name).nearest(grid)})
        self.step(**{name: getattr(self, name).clipped(grid)})

    def add_up(self, name: str, terms: list[str]) -> None:
        """Steps that sum the named values in pairs."""
        for level in range(tree_levels(len(terms))):
            pairs = [[getattr(self, x) for x in terms[k : k + 2]] for k in range(0, len(terms), 2)]
            terms = [f"{name}_{level}_{place}" for place in range(len(pairs))]
            self.step(**{x: reduce(add, pair) for x, pair in zip(terms, pairs, strict=True)})
        self.take(**{name: getattr(self, terms[0])})

    def send(self, m: Module, sink: Any) -> None:
        """Give a stream the values that are named as its fields are."""
        values = {name: getattr(self, name) for name in fields_of(sink)}
        codes = {name: x.code if isinstance(x, Fixed) else x for name, x in values.items()}
        m.d.comb += send(sink, self.valid, **codes)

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
        held: Any = register
        if isinstance(value, Fixed):
            held = Fixed(register, value.fraction)
        elif isinstance(value, View):
            held = View(value.shape(), register)
        self._values[name] = held, stage + self._spacing

    def elaborate(self, platform: object) -> Module:
        return self._m
