"""The design of a paged machine's analog array: its technology, its devices and its chip."""

from dataclasses import replace

from foveate.build.design import with_device_words
from foveate.verify.circuits.designing import require_chip
from foveate_model.devices.description import Devices
from foveate_model.machines.build import Build
from foveate_model.network.noise import Noise
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.tech import technology_for
from foveate_spice.tech.loading import with_unit_resistor
from foveate_spice.tech.technology import Technology

# An array precedes its problem, so it assumes these swings in a τ and weights on a junction.
_SPEED, _LOAD = 2.0, 10.0


def design_array(
    build: Build,
    cells: str | None,
    devices: Devices | None,
    lot: int,
    chip: int,
    trim: bool = False,
) -> ArrayDesign:
    """The `build` must have the devices' width of a weight, which `with_device_words` gives it."""
    technology = technology_for(cells, devices, "array")
    chip = require_chip(chip, trim, devices)
    with_device_words(vars(build.machine.words), devices)
    parts = technology.array_devices if devices is None else _completed(technology)
    return ArrayDesign(build, replace(technology, devices=parts), Noise(lot).seed, chip, bool(trim))


def _completed(technology: Technology) -> Devices:
    """With an own op-amp's figures, and a unit resistor that the op-amps can drive.

    A figure at its default counts as not given, since a co-simulation's bench cannot tell.
    """
    given = {name: x for name, x in vars(technology.devices).items() if x != getattr(Devices, name)}
    measured = replace(technology, devices=Devices(**given)).measured()
    return with_unit_resistor(measured.devices, _SPEED, _LOAD)
