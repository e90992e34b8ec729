"""The table of technologies. `technology.py` has their interface."""

from typing import Any

from foveate_model.devices.description import DEFAULT_CELLS, Devices, require_devices
from foveate_model.machines.compatibility import refuse_options
from foveate_model.support.errors import InputError
from foveate_model.support.settings import one_of
from foveate_spice.tech.ideal import IdealParts
from foveate_spice.tech.opamp import OpampParts
from foveate_spice.tech.sky130.technology import Sky130
from foveate_spice.tech.technology import Technology, Use
from foveate_spice.tech.vendor.technology import VendorParts

TECHNOLOGIES: list[type[Technology]] = [IdealParts, OpampParts, VendorParts, Sky130]
"""Of those that share a name, the last one that suits the devices is taken."""


def technologies(use: Use = "circuit") -> dict[str, type[Technology]]:
    """Those that have this use, by the name that `--cells` and a stored run give them."""
    found: dict[str, type[Technology]] = {}
    for kind in TECHNOLOGIES:
        if use in kind.uses:
            found.setdefault(kind.name, kind)
    return found


def technology_named(cells: str | None, use: Use = "circuit") -> type[Technology]:
    """None names the default."""
    name, known = DEFAULT_CELLS if cells is None else cells, technologies(use)
    if not isinstance(name, str) or name not in known:
        raise InputError(f"no {use} has {name!r:.60} cells; give {one_of(known)}")
    return known[name]


def technology_for(
    cells: str | None = None,
    devices: Devices | None = None,
    use: Use = "circuit",
    **conditions: Any,
) -> Technology:
    """With these devices, or else the usual ones, at any corner and temperature that are given."""
    named, known = technology_named(cells, use), technologies(use).values()
    parts = Devices() if devices is None else require_devices(devices)
    if devices is not None and not named.has_flaws:
        raise InputError(
            f"{named.name} cells have no flaws; leave out the devices, or use {DEFAULT_CELLS} cells"
        )
    if conditions and not named.corners:
        remedy = f"use --cells {one_of(x.name for x in known if x.corners)}"
        refuse_options(f"a circuit of {named.name} cells", remedy, **conditions)
    *_, kind = (x for x in TECHNOLOGIES if x.name == named.name and x.suits(parts))
    return kind(parts, **{name: x for name, x in conditions.items() if x is not None})
