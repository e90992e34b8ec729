"""A paged machine's analog array as a circuit: its choice of parts."""

from foveate.build.design import with_device_words
from foveate.verify.circuits.designing import require_chip
from foveate_model.devices.description import Devices
from foveate_model.machines.build import Build
from foveate_model.network.noise import Noise
from foveate_model.support.errors import InputError
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.run.macromodel import with_measured_opamp
from foveate_spice.tech.loading import with_unit_resistor

# As the model of a chip must see ideal cells.
_PERFECT = Devices(opamp_gain=1e15, opamp_bandwidth=1e15, switch_resistance=1e-3)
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
    cells = "opamp" if cells is None else cells
    if cells not in ("ideal", "opamp"):
        raise InputError(f"{build.machine} has no {cells!r:.60} cells; give ideal or opamp")
    chip = require_chip(chip, trim, devices, cells)
    with_device_words(vars(build.machine.words), devices)
    usual = _PERFECT if cells == "ideal" else Devices()
    parts = usual if devices is None else _completed(devices)
    return ArrayDesign(build, cells, parts, Noise(lot).seed, chip, bool(trim))


def _completed(devices: Devices) -> Devices:
    """With an own op-amp's figures, and a unit resistor that the op-amps can drive.

    A figure at its default counts as not given, since a co-simulation's bench cannot tell.
    """
    given = {name: x for name, x in vars(devices).items() if x != getattr(Devices, name)}
    return with_unit_resistor(with_measured_opamp(Devices(**given)), _SPEED, _LOAD)
