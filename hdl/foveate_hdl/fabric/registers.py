"""The registers through which the host sets up and starts a run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from amaranth import Signal

START, STOP = BUSY, DONE = 1, 2


@dataclass(frozen=True)
class Register:
    """A word on the bus. If writable, it takes the values in its `span` and resets to the first."""

    name: str
    address: int
    meaning: str
    span: range | None = None


class HostRegisters:
    """The signals of the writable registers, as attributes. `control` lasts for one clock."""

    def __init__(self, registers: Iterable[Register]) -> None:
        self.signals = {
            x.name: Signal(range(x.span.stop), init=x.span.start, name=x.name)
            for x in registers
            if x.span
        }

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("signals", ()):
            raise AttributeError(name)
        return self.signals[name]


def one_to(most: int) -> range:
    return range(1, most + 1)
