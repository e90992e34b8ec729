"""The electrical description of the parts that a circuit is built from, in SI units."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, Self

from foveate_model.devices.subcircuits import ROLES, Subcircuit
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.settings import parse_toml, read_text, require_known

DEFAULT_CELLS = "opamp"
"""The name of the usual technology."""
DEFAULT_TIMEOUT = 1800.0
"""The seconds that a circuit simulator may take."""

_MOST_BITS = 24
_SMALLEST = 1e-30


class _Default(float):
    """A figure that the user did not give, which may therefore be measured or chosen."""


@dataclass(frozen=True, kw_only=True)
class Devices:
    """A chip's parts, for its netlist and its model alike. A limit of None is no limit.

    Offsets and mismatches are standard deviations, from which each chip draws its own.
    """

    tau: float = 100e-6
    """The seconds that one τ of the model lasts, unless the op-amps need longer."""
    resistance: float = _Default(10e3)
    """The resistor of a unit weight. Unless given, it is raised until the op-amps can drive it."""
    rail: float = 5.0
    opamp_gain: float = _Default(1e5)
    opamp_bandwidth: float = _Default(10e6)
    """The unity-gain frequency."""
    opamp_slew: float | None = None
    """In volts a second."""
    opamp_offset: float = 0.0
    opamp_offset_mean: float = _Default(0.0)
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
    opamp_bias_current: float = _Default(0.0)
    """The amperes that flow into the minus input."""
    opamp_output_resistance: float = _Default(0.0)
    opamp_output_current: float | None = None
    """The most amperes that the output gives or takes."""
    opamp_swing: float | None = None
    """The volts that the output reaches to either side, if it stops short of the rails."""
    fixed_tau: bool = False
    """Whether a full machine keeps `tau`, even if its op-amps need longer."""
    sigmoid_offset: float = field(default=0.0, metadata={"since": 3})
    """At each gain stage's input, in the volts of the state. No trim can see it."""

    def __post_init__(self) -> None:
        for key in fields(self):
            value = getattr(self, key.name)
            if not isinstance(value, _Default) and (value is not None or key.default is not None):
                object.__setattr__(self, key.name, _CHECKS[key.name](key.name, value))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """From a TOML file whose keys are these fields. It names other files relative to itself."""
        path = Path(path)
        settings = parse_toml(path, read_text(path), "opamp_offset = 1e-3")
        try:
            return cls.of(settings, path.parent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def of(cls, settings: Mapping[str, Any], folder: Path = Path()) -> Self:
        """From a table of settings, whose files lie in `folder`."""
        require_known("key", settings, _CHECKS)
        parts = {x: _subcircuit(x, settings[x], folder) for x in ROLES if x in settings}
        return cls(**{**settings, **parts})

    def to_toml(self) -> str:
        """Without subcircuits, and without the figures that are still to be measured or chosen."""
        is_open = self.opamp or self.opamp_output_resistance or self.opamp_output_current
        return "".join(
            f"{name} = {json.dumps(x)}\n"
            for name, x in vars(self).items()
            if isinstance(x, int | float) and (is_given(self, name) or not is_open)
        )


def require_devices(devices: Any) -> Devices:
    if not isinstance(devices, Devices):
        raise InputError(f"the devices are {devices!r:.60}; give Devices(…) or Devices.read(path)")
    return devices


SPREADS = ("opamp_offset", "sigmoid_offset", "resistor_mismatch", "capacitor_mismatch")
"""The figures by which one chip differs from the next."""


def is_given(devices: Devices, name: str) -> bool:
    """Whether the user set this figure of the op-amp, or the resistance, even to its default."""
    return not isinstance(getattr(devices, name), _Default | None)


def _subcircuit(part: str, value: Any, folder: Path = Path()) -> Subcircuit:
    if isinstance(value, Subcircuit) and value.part == part:
        return value
    return Subcircuit.read(part, value, folder)


def _flag(what: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{what} is {value!r:.60}; give true or false")
    return value


def _within(least: float, most: float, unit: str, what: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:  # type: ignore[operator]
        raise InputError(f"{what} is {value!r:.60}; give {least:g} to {most:g}{unit}")
    if 0 < abs(float(value)) < _SMALLEST:
        raise InputError(f"{what} is {value!r:.60}; give 0, or a size from {_SMALLEST:g}")
    return float(value)


def _range(least: float, most: float, unit: str = "") -> Callable[[str, Any], float]:
    return partial(_within, least, most, unit and f" {unit}")


require_tau = _range(1e-12, 1e3, "seconds")
require_timeout = _range(1e-3, 1e9, "seconds")

_bits = partial(require_count, least=2, most=_MOST_BITS)
_share = partial(_within, 0, 0.5, ", as a share: 0.01 is 1 %")

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "tau": require_tau,
    "fixed_tau": _flag,
    "resistance": _range(1, 1e10, "ohms"),
    "rail": _range(1e-2, 1e6, "volts"),
    "opamp_gain": _range(1, 1e30),
    "opamp_bandwidth": _range(1, 1e30, "hertz"),
    "opamp_slew": _range(100, 1e30, "volts a second"),
    **dict.fromkeys(("opamp_offset", "sigmoid_offset"), _range(0, 10, "volts")),
    "opamp_offset_mean": _range(-10, 10, "volts"),
    "opamp_output_resistance": _range(0, 1e6, "ohms"),
    "opamp_output_current": _range(1e-7, 1e3, "amperes"),
    "opamp_swing": _range(1e-3, 1e6, "volts"),
    "switch_resistance": _range(1e-9, 1e9, "ohms"),
    "charge_injection": _range(-1e-6, 1e-6, "coulombs"),
    "noise": _range(0, 1e3),
    **dict.fromkeys(("opamp_bias_current", "leakage"), _range(-1e-2, 1e-2, "amperes")),
    **dict.fromkeys(("resistor_mismatch", "capacitor_mismatch"), _share),
    **dict.fromkeys(("weight_bits", "dac_bits", "adc_bits"), _bits),
    **dict.fromkeys(ROLES, _subcircuit),
}
