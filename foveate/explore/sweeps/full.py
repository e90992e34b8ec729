"""A full machine in a sweep: for each problem, a circuit of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from foveate.build.design import Design
from foveate.explore.chip_models import FixedChips
from foveate.explore.sweeps.candidate import Candidate
from foveate.explore.sweeps.cases import MOST_PROBLEMS, Case
from foveate.explore.sweeps.costs import ResourceCount, RunRecord
from foveate.verify.circuits.designing import design_for, stretched
from foveate.verify.circuits.lots import Lot
from foveate_model.devices.description import Devices
from foveate_model.support.errors import InputError
from foveate_model.support.types import no_progress
from foveate_sim.kernels.lanes import LANES
from foveate_spice.emit.component_count import count_components
from foveate_spice.generators.fixed.deck import write_deck
from foveate_spice.generators.fixed.design import CircuitDesign


@dataclass(frozen=True, kw_only=True)
class FullCandidate(Candidate):
    """Its bill, its netlist and its sequencer are those of the largest problem."""

    chips_at_once: ClassVar[int] = LANES

    devices: Devices

    @property
    def weight_bits(self) -> int | None:
        return self.devices.weight_bits

    def bill(self, cases: Sequence[Case]) -> ResourceCount:
        return self._bill(self.largest(cases))

    def largest(self, cases: Sequence[Case]) -> Case:
        return max(cases, key=lambda case: (case.neurons, self._bill(case).couplers))

    def replaying_seed(self, chip: int, seed: int) -> int:
        return seed

    def run(self, case: Case, chips: Sequence[int], seed: int) -> list[RunRecord]:
        problem = stretched(case.problem, self.length.get("cycles"))
        machine = Design(self.machine, problem=problem, **self.options)
        return FixedChips(machine, problem, self.devices, self.lot).run(chips, seed, self.trim)

    def design(self, case: Case) -> CircuitDesign:
        return _design(case, self.devices, self.length.get("cycles"), self.lot)

    def _bill(self, case: Case) -> ResourceCount:
        try:
            stretched(case.problem, self.length.get("cycles"))
            return _bill(case, self.trim)
        except InputError as error:
            raise InputError(f"{case.name}: {error}") from None


@lru_cache(MOST_PROBLEMS)
def _design(case: Case, devices: Devices, cycles: int | None, lot: int) -> CircuitDesign:
    problem = stretched(case.problem, cycles)
    return design_for(problem, devices, lot, "opamp", None, no_progress)[0]


@lru_cache(MOST_PROBLEMS)
def _bill(case: Case, trim: bool) -> ResourceCount:
    """The parts are the same whatever the devices, so the shortest trial run serves."""
    design = _design(case, Devices(), 1, 0)
    lot = Lot(design)
    _ = lot.tester if trim else lot.stepper  # refuses what the fast simulator cannot run
    return ResourceCount(
        cells=case.neurons,
        couplers=design.layout.links.nnz,
        memory_bits=0,
        converters=None,
        parts=count_components(write_deck(design)),
    )
