"""The base classes of components."""

from typing import TYPE_CHECKING, Any, TypeAlias

from amaranth import Signal
from amaranth.lib import wiring

# Amaranth's is generic in its type stubs, but not at run time.
if TYPE_CHECKING:
    Component: TypeAlias = wiring.Component[wiring.Signature]
else:
    Component = wiring.Component


class Unit(Component):
    """A component that works on streams, and whose `ports` are its attributes.

    It is `busy` from the clock after an item enters until the clock after that item leaves, so a
    chain of units looks busy without a break. Each states its `latency`, in clocks.
    """

    busy: Signal

    def __init__(self, **ports: wiring.Member) -> None:
        super().__init__({**ports, "busy": wiring.Out(1)})

    if TYPE_CHECKING:

        def __getattr__(self, port: str) -> Any: ...
