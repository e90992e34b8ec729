"""The electrical description of the parts that a circuit is built from, in SI units."""

from dataclasses import dataclass

CELLS = ("ideal", "opamp")
DEFAULT_TIMEOUT = 1800.0
"""The seconds that a circuit simulator may take."""


@dataclass(frozen=True, kw_only=True)
class Devices:
    """`ideal` cells ignore the op-amp's and the switch's figures."""

    tau: float = 100e-6
    """The seconds that one τ of the model lasts."""
    resistance: float = 10e3
    """The resistor of a unit weight."""
    rail: float = 5.0
    opamp_gain: float = 1e5
    opamp_bandwidth: float = 10e6
    """The unity-gain frequency."""
    switch_resistance: float = 1.0
