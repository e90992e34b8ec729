"""Opening up a hierarchy, so that every element lies on the nets of the top."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from foveate_spice.ir.circuit import Circuit, Element


def flattened(
    element: Element, is_whole: Callable[[Circuit], bool] = lambda cell: False
) -> Iterator[Element]:
    """An instance's devices, or its cells that stay whole. Inner names begin with their path."""
    cell = element.value
    if not isinstance(cell, Circuit) or is_whole(cell):
        yield element
        return
    outer = dict(zip(cell.ports, element.nets, strict=True))
    for inner in cell.elements:
        nets = tuple(outer.get(net, f"{element.name}_{net}") for net in inner.nets)
        yield from flattened(
            replace(inner, name=f"{element.name}_{inner.name}", nets=nets), is_whole
        )
