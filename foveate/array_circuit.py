"""A paged machine's analog array as a circuit: its choice of parts, and its export."""

from foveate.designing import require_devices
from foveate_model.build import Build
from foveate_model.chips import MAX_CHIPS
from foveate_model.devices import Devices
from foveate_model.errors import InputError
from foveate_model.noise import Noise
from foveate_model.quantities import require_count
from foveate_spice.arrays.design import ArrayDesign

# As the model of a chip must see ideal cells.
_PERFECT = Devices(opamp_gain=1e15, opamp_bandwidth=1e15, switch_resistance=1e-3)


def design_array(
    build: Build, cells: str | None, devices: Devices | None, seed: int, chip: int
) -> ArrayDesign:
    cells = "opamp" if cells is None else cells
    if cells not in ("ideal", "opamp"):
        raise InputError(f"{build.machine} has no {cells!r:.60} cells; give ideal or opamp")
    chip = require_count("the chip's number", chip, least=0, most=MAX_CHIPS - 1)
    if devices is None and chip:
        raise InputError("with no devices, every chip is the same; give --devices FILE.toml")
    if devices is not None and cells == "ideal":
        raise InputError("ideal cells have no flaws; leave out the devices, or use opamp cells")
    usual = _PERFECT if cells == "ideal" else Devices()
    parts = usual if devices is None else require_devices(devices)
    return ArrayDesign(build, cells, parts, Noise(seed).seed, chip)
