"""Amaranth's `Component`, which is generic in its type stubs but not at run time."""

from typing import TYPE_CHECKING, TypeAlias

from amaranth.lib import wiring

if TYPE_CHECKING:
    Component: TypeAlias = wiring.Component[wiring.Signature]
else:
    Component = wiring.Component
