"""What a sweep asks of one design, whichever kind of machine it is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar

from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.costs import ResourceCount, RunRecord
from foveate_model.devices.description import Devices

SEEDS_PER_CHIP = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Candidate(ABC):
    """`options` are the fabric's, and `length` says how long it runs. Its chips are of the `lot`.

    All that decides a run is in these fields, so two candidates that are equal run alike.
    """

    chips_at_once: ClassVar[int] = 1
    """So many, from a multiple of this number on, take no longer to run than one."""

    machine: str
    array: str
    attention: str | None
    options: Mapping[str, Any]
    length: Mapping[str, Any]
    devices: Devices | None
    trim: bool
    lot: int

    @cached_property
    def identity(self) -> str:
        """The fields as text. It leaves out the devices' defaults, to which a release may add."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        usual = vars(Devices())
        parts = self.devices and {
            k: repr(x) for k, x in vars(self.devices).items() if x != usual[k]
        }
        return json.dumps(own | {"devices": parts}, sort_keys=True)

    @property
    @abstractmethod
    def weight_bits(self) -> int | None:
        """None where the weights are not rounded."""

    @abstractmethod
    def bill(self, cases: Sequence[Case]) -> ResourceCount:
        """Raises an InputError if this design cannot be built, or cannot run all the cases."""

    @abstractmethod
    def replaying_seed(self, chip: int, seed: int) -> int:
        """The `--seed` with which `cosim` repeats that run."""

    @abstractmethod
    def run(self, case: Case, chips: Sequence[int], seed: int) -> list[RunRecord]:
        """One for each of the chips, which are among `chips_at_once`."""
