"""The checks that a design fits its FPGA. Each runs as soon as its numbers are known."""

from collections.abc import Mapping
from typing import Any

from amaranth import Elaboratable, Shape
from amaranth.hdl import Fragment, MemoryInstance

from foveate_hdl.fpga.parts import RESOURCES, Part
from foveate_hdl.host.register_map import AddressMap
from foveate_model.support.errors import InputError

# A memory no deeper than this may become logic, so the estimate leaves it out.
_SHALLOW_WORDS = 64

_LESS_MEMORY = "lower --mesh or --neurons, or use a larger part, or if paged --memory external"
_LESS_LOGIC = "use a smaller machine, narrower words or a larger part"


def require_machine_fits(layout: AddressMap, part: Part) -> None:
    """Refuse a large machine by its tables and cells alone, since it takes long to elaborate."""
    deep = (bits for depth, bits in layout.memories if depth > _SHALLOW_WORDS)
    _require_bits_fit(sum(deep), part)
    if (cells := layout.multipliers) > part.totals["dsps"]:
        raise InputError(
            f"the design needs a DSP for each of its {cells:,} cells, and {part.name} has "
            f"{part.totals['dsps']:,}; use a smaller machine or a larger part"
        )


def require_memory_fits(design: Elaboratable, part: Part) -> None:
    """Elaborate the design, and refuse it if no packing of its memories could fit."""
    bits = _memory_bits(Fragment.get(design, None))  # type: ignore[no-untyped-call]
    _require_bits_fit(bits, part)


def _require_bits_fit(needed: int, part: Part) -> None:
    available = part.totals["block_rams"] * part.family.block_ram_bits
    if needed > available:
        raise InputError(
            f"the design needs {needed:,} bits of block RAM, and {part.name} has {available:,}; "
            + _LESS_MEMORY
        )


def choose_package(pins: int, part: Part, named: str | None) -> str:
    """The package that was named, or else the smallest with enough pins."""
    roomy = [package for package, sites in part.packages.items() if sites >= pins]
    if roomy and (named is None or named in roomy):
        return named or roomy[0]
    package = named or list(part.packages)[-1]
    remedy = (
        f"use --package {roomy[0]}"
        if roomy
        else "use --array digital, --memory internal, a smaller machine or a larger part"
    )
    raise InputError(
        f"the design needs {pins} pins, and {part.name} in {package} has "
        f"{part.packages[package]}; {remedy}"
    )


def require_resources_fit(used: Mapping[str, int], part: Part) -> None:
    if short := [name for name in RESOURCES if used[name] > part.totals[name]]:
        needed = " and ".join(f"{used[name]:,} {RESOURCES[name]}" for name in short)
        available = " and ".join(f"{part.totals[name]:,}" for name in short)
        remedy = _LESS_MEMORY if short == ["block_rams"] else _LESS_LOGIC
        raise InputError(f"the design needs {needed}, and {part.name} has {available}; {remedy}")


def _memory_bits(fragment: Any) -> int:
    """Amaranth has no public way to list a design's memories."""
    if type(fragment) is MemoryInstance:
        words = fragment._data  # type: ignore[attr-defined]
        return words.depth * Shape.cast(words.shape).width if words.depth > _SHALLOW_WORDS else 0
    return sum(_memory_bits(child) for child, *_ in fragment.subfragments)
