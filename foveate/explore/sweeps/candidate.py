"""A candidate design: one machine with one value of each setting, and its runs on the simulator."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any

from foveate.build.design import Design, given
from foveate.build.macros import macro_of
from foveate.explore.chip_models import (
    ChipModel,
    DiscreteChips,
    FixedChips,
    PagedMacroChips,
    RunRecord,
    chip_model_for,
)
from foveate.explore.sweeps.cases import MOST_PROBLEMS, Case
from foveate.verify.macro.measurement import MacroMeasurement
from foveate_model.devices.description import Devices
from foveate_model.dynamics import parse_dynamics
from foveate_model.machines.compatibility import require_fabric
from foveate_model.machines.machine import Machine
from foveate_model.machines.macro import Macro
from foveate_model.machines.mapping import MachineMapping, map_problem
from foveate_model.problems.problem import HOPFIELD, Problem
from foveate_spice.generators.fixed.design import CircuitDesign

SEEDS_PER_CHIP = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A design with all that decides its runs, so two candidates that are equal run alike.

    `options` are its `Design`'s, and `length` says how long it runs. Its chips are of the `lot`.
    Only a digital array has `clock_mhz`: an analog one's τ sets its clock. Only a macro has a
    `technology`, and before it can run, a `measurement`.
    """

    machine: Machine
    array: str
    attention: str | None
    options: Mapping[str, Any]
    length: Mapping[str, Any]
    devices: Devices | None
    trim: bool
    lot: int
    clock_mhz: float | None
    dynamics: str = HOPFIELD
    technology: str | None = None
    measurement: MacroMeasurement | None = None

    @cached_property
    def identity(self) -> str:
        """The fields as text. It is hashed into each stored run's key, so it must never change.

        It leaves out the devices' defaults, to which a release may add.
        """
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        if not self.machine.is_programmable and self.is_buildable:
            del own["clock_mhz"]
        if self.dynamics == HOPFIELD:
            del own["dynamics"]
        if self.technology is None:
            del own["technology"]
        del own["measurement"]
        usual = vars(Devices())
        parts = self.devices and {
            k: repr(x) for k, x in vars(self.devices).items() if x != usual[k]
        }
        return json.dumps(own | {"machine": str(self.machine), "devices": parts}, sort_keys=True)

    @property
    def is_buildable(self) -> bool:
        """The full machine of a discrete dynamics is only a model."""
        return self.machine.is_programmable or self.array == "analog"

    def problem(self, case: Case) -> Problem:
        """The network that its hardware runs."""
        return network_of(case, self.dynamics) if self.array == "analog" else case.problem

    @property
    def weight_bits(self) -> int | None:
        """Those of the fabric's words, or else the devices'. None if weights are not rounded."""
        usual = self.devices.weight_bits if self.devices else None
        return int(self.options["weight_bits"]) if "weight_bits" in self.options else usual

    @property
    def design_options(self) -> dict[str, Any]:
        array = {"array": self.array} if self.machine.is_programmable else {}
        return {**array, **self.options}

    @cached_property
    def fabric(self) -> Design:
        """A programmable machine's hardware, which is the same for every problem."""
        return Design(str(self.machine), **self.design_options)

    @property
    def macro(self) -> Macro:
        return macro_of(self.fabric)

    def circuit(self, case: Case) -> CircuitDesign:
        """The hardware of a machine that is wired for one problem."""
        model = FixedChips(
            str(self.machine), self.problem(case), self.devices, self.lot, self.length
        )
        return model.circuit

    def paged_neurons(self, case: Case) -> int:
        return mapping_of(case, self.machine, self.array).size

    def run_options(self, case: Case) -> dict[str, Any]:
        options = {"attention": self.attention, **self.length}
        if not self.is_buildable:
            options["dynamics"] = self.dynamics
        if (sweeps := options.pop("sweeps", None)) and self.machine.is_streaming:
            options["cycles"] = sweeps
        elif sweeps:
            options["visits"] = self.fabric.build.visits_in(sweeps, self.paged_neurons(case))
        return options

    @property
    def chip_model(self) -> type[ChipModel]:
        if self.technology:
            return PagedMacroChips
        return chip_model_for(self.machine) if self.is_buildable else DiscreteChips

    def run(self, case: Case, chips: Sequence[int], seed: int) -> list[RunRecord]:
        """One run on each of the chips, which are among the model's `chips_at_once`."""
        if case not in (models := _models(self.identity)):
            name, options = str(self.machine), self.run_options(case) | self.design_options
            own: dict[str, Any] = given(measurement=self.measurement)
            models[case] = self.chip_model(
                name, self.problem(case), self.devices, self.lot, options, **own
            )
        runs = models[case].run(chips, seed, self.trim, SEEDS_PER_CHIP)
        if self.clock_mhz is None:
            return runs
        return [replace(run, seconds=run.clocks * (1e-6 / self.clock_mhz)) for run in runs]


@lru_cache(1)
def _models(identity: str) -> dict[Case, ChipModel]:
    """The models of the latest candidate, since a worker makes one candidate's runs in a row."""
    return {}


@lru_cache(MOST_PROBLEMS)
def network_of(case: Case, dynamics: str) -> Problem:
    return parse_dynamics(dynamics).formulate(case.problem)


@lru_cache(MOST_PROBLEMS)
def mapping_of(case: Case, machine: Machine, array: str) -> MachineMapping:
    stepper = "coarse" if array == "digital" else "circuit"
    with case.named_in_errors():
        return map_problem(case.problem, require_fabric(machine), stepper)
