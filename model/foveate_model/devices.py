"""The electrical description of the parts that a circuit is built from, in SI units."""

import math
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Self

from foveate_model.errors import InputError
from foveate_model.quantities import require_count, require_non_negative, require_positive
from foveate_model.settings import read_text, require_known
from foveate_model.subcircuits import ROLES, Subcircuit

CELLS = ("ideal", "opamp", "sky130")
CORNERS = ("tt", "ss", "ff", "sf", "fs")
DEFAULT_TIMEOUT = 1800.0
"""The seconds that a circuit simulator may take."""

_MOST_BITS = 24
_MOST_MISMATCH = 0.5


@dataclass(frozen=True, kw_only=True)
class Devices:
    """A chip's parts, for its netlist and its model alike. A limit of None is no limit.

    Offsets and mismatches are standard deviations, from which each chip draws its own.
    """

    tau: float = 100e-6
    """The seconds that one τ of the model lasts, unless the op-amps need longer."""
    resistance: float = 10e3
    """The resistor of a unit weight."""
    rail: float = 5.0
    opamp_gain: float = 1e5
    opamp_bandwidth: float = 10e6
    """The unity-gain frequency."""
    opamp_slew: float | None = None
    """In volts a second."""
    opamp_offset: float = 0.0
    opamp_offset_mean: float = 0.0
    """The offset that all op-amps share."""
    switch_resistance: float = 1.0
    charge_injection: float = 0.0
    """The coulombs that a switch leaves on the held side as it opens."""
    leakage: float = 0.0
    """The amperes that flow into each integrator, clamped or not."""
    resistor_mismatch: float = 0.0
    """As a share of the value, like the capacitors'."""
    capacitor_mismatch: float = 0.0
    weight_bits: int | None = None
    """With the sign, as for the converters."""
    dac_bits: int | None = None
    adc_bits: int | None = None
    noise: float = 0.0
    """The circuit's own σ, in the schedule's units. It adds to the schedule's, and never falls."""
    opamp: Subcircuit | None = None
    """The user's own, given as a mapping with the keys `file`, `name` and `pins`."""
    switch: Subcircuit | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, bool):
                raise InputError(f"{field.name} is {value}; give a number")
            if isinstance(value, int | float) and (0 < abs(value) < 1e-30 or abs(value) > 1e30):
                raise InputError(f"{field.name} is {value!r:.60}; give a size from 1e-30 to 1e30")
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, _CHECKS[field.name](field.name, value))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """From a TOML file whose keys are these fields. It names other files relative to itself."""
        path = Path(path)
        text = read_text(path)
        try:
            return cls.of(tomllib.loads(text), path.parent)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path}: {error}; write lines like opamp_offset = 1e-3") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def of(cls, settings: Mapping[str, Any], folder: Path = Path()) -> Self:
        """From a table of settings, whose files lie in `folder`."""
        require_known("key", settings, _CHECKS)
        parts = {x: _subcircuit(x, settings[x], folder) for x in ROLES if x in settings}
        return cls(**{**settings, **parts})

    def to_toml(self) -> str:
        """The figures that are set, without any subcircuits."""
        figures = {name: x for name, x in vars(self).items() if isinstance(x, int | float)}
        return "".join(f"{name} = {value!r}\n" for name, value in figures.items())


def _subcircuit(part: str, value: Any, folder: Path = Path()) -> Subcircuit:
    if isinstance(value, Subcircuit) and value.part == part:
        return value
    return Subcircuit.read(part, value, folder)


def _signed(what: str, value: Any) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"{what} is {value!r:.60}; give a number")
    return float(value)


def _share(what: str, value: Any) -> float:
    if require_non_negative(what, value) > _MOST_MISMATCH:
        raise InputError(f"{what} is {value}; give a share up to {_MOST_MISMATCH}: 0.01 is 1 %")
    return float(value)


_bits = partial(require_count, least=2, most=_MOST_BITS)

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("tau", "resistance", "rail", "switch_resistance"), require_positive),
    **dict.fromkeys(("opamp_gain", "opamp_bandwidth", "opamp_slew"), require_positive),
    **dict.fromkeys(("opamp_offset", "noise"), require_non_negative),
    **dict.fromkeys(("opamp_offset_mean", "charge_injection", "leakage"), _signed),
    **dict.fromkeys(("resistor_mismatch", "capacitor_mismatch"), _share),
    **dict.fromkeys(("weight_bits", "dac_bits", "adc_bits"), _bits),
    **dict.fromkeys(ROLES, _subcircuit),
}
