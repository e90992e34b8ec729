"""The options of a co-simulation, beside those of its design and its run."""

import os
from dataclasses import dataclass

from foveate_model.devices.description import Devices
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count, require_non_negative, require_positive
from foveate_model.support.types import Progress, no_progress

_MOST_LOT = 2**63 - 1
_MOST_STALLS = 0.95


@dataclass(frozen=True)
class ChipOptions:
    """The circuit in ngspice: its `cells`, and which `chip` of a `lot` of these `devices` it is.

    A macro of transistors has the options from `corner` on, in place of devices.
    """

    cells: str | None = None
    devices: Devices | None = None
    chip: int = 0
    lot: int | None = None
    trim: bool = False
    corner: str | None = None
    temperature: float | None = None
    mismatch: bool = False
    layout: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.lot is not None:
            require_count("the lot", self.lot, least=0, most=_MOST_LOT)


@dataclass(frozen=True)
class SimulatorOptions:
    """How the Verilog is simulated. `waves` saves every signal, and `timeout` is in seconds.

    `stalls` is the chance on each clock that an external memory or a converter is not ready.
    """

    simulator: str | None = None
    stalls: float = 0.0
    waves: bool = False
    timeout: float = 3600.0
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        require_positive("the time limit", self.timeout)
        if require_non_negative("the chance of a stall", self.stalls) > _MOST_STALLS:
            raise InputError(
                f"the chance of a stall is {self.stalls:g}; give {_MOST_STALLS} at most"
            )
