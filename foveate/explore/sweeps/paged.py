"""A torus or a crossbar in a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from foveate.build.design import Design
from foveate.build.driver import FabricResult
from foveate.build.jobs import PlannedJob, plan_job
from foveate.build.prediction import predict
from foveate.explore.sweeps.candidate import SEEDS_PER_CHIP, Candidate
from foveate.explore.sweeps.cases import MOST_PROBLEMS, Case
from foveate.explore.sweeps.costs import ResourceCount, RunRecord
from foveate.verify.arrays.chips import chip_array
from foveate.verify.arrays.circuit import design_array
from foveate_hdl.host.register_map import RegisterMap
from foveate_model.machines import parse_machine
from foveate_model.machines.build import Build
from foveate_model.machines.compatibility import require_fabric
from foveate_model.machines.mapping import MachineMapping, map_problem
from foveate_model.support.errors import InputError
from foveate_spice.emit.component_count import PARTS, count_components
from foveate_spice.generators.arrays import netlist
from foveate_spice.generators.arrays.design import ArrayDesign

USUAL_MHZ = 75.0
"""What the digital fabric is routed to meet on an ECP5."""

# Trimming a chip takes many visits, and its runs follow one another.
_chip = lru_cache(4)(design_array)


@dataclass(frozen=True, kw_only=True)
class PagedCandidate(Candidate):
    """`clock_mhz` is a digital array's. An analog array's τ sets its fabric's clock."""

    clock_mhz: float | None

    @cached_property
    def design(self) -> Design:
        return Design(self.machine, array=self.array, **self.options)

    @property
    def build(self) -> Build:
        return self.design.build

    @property
    def weight_bits(self) -> int:
        return self.build.machine.words.weight_bits

    def bill(self, cases: Sequence[Case]) -> ResourceCount:
        build, is_analog = self.build, self.array == "analog"
        for case in cases:
            self._job(case, 0)
        return ResourceCount(
            cells=build.cells,
            couplers=build.machine.couplers,
            memory_bits=sum(
                table.depth * sum(map(table.column_bits, table.columns))
                for table in RegisterMap(build).tables.values()
            ),
            converters=build.machine.timing.converters if is_analog else None,
            parts=_parts(self.machine, build.line_phase) if is_analog else dict.fromkeys(PARTS, 0),
        )

    def replaying_seed(self, chip: int, seed: int) -> int:
        """Each chip has noise of its own, so that their runs are independent."""
        return chip * SEEDS_PER_CHIP + seed

    def run(self, case: Case, chips: Sequence[int], seed: int) -> list[RunRecord]:
        return [self._run(case, chip, seed) for chip in chips]

    def neurons(self, case: Case) -> int:
        """Those that it pages. A membrane's lines are not among them."""
        return mapping_of(case, self.machine, self.array).size

    def run_options(self, case: Case) -> dict[str, Any]:
        """Those of `Driver.load`."""
        options = {"attention": self.attention, **self.length}
        if sweeps := options.pop("sweeps", None):
            options["visits"] = self.build.visits_in(sweeps, self.neurons(case))
        return options

    def _run(self, case: Case, chip: int, seed: int) -> RunRecord:
        job = self._job(case, self.replaying_seed(chip, seed))
        result, design = self._predict(job, chip)
        if design is None:
            clock, dwell, updates = 1e-6 / (self.clock_mhz or USUAL_MHZ), 0, result.cost["updates"]
        else:
            clock, dwell, updates = design.clock, result.cost["visits"] * job.dwell_count, 0
        return RunRecord(
            value=result.value,
            seconds=result.clocks * clock,
            dwell_seconds=dwell * clock,
            clocks=result.clocks,
            visits=job.visits,
            words=result.cost["words"],
            updates=updates,
            zeroed_weights=job.lost_weights,
        )

    def _predict(self, job: PlannedJob, chip: int) -> tuple[FabricResult, ArrayDesign | None]:
        if self.devices is None:
            return predict(job), None
        design = _chip(self.build, None, self.devices, self.lot, chip, self.trim)
        return predict(job, chip_array(design, job)), design

    def _job(self, case: Case, seed: int) -> PlannedJob:
        return plan_job(self.design, case.problem, seed=seed, **self.run_options(case))


@lru_cache(MOST_PROBLEMS)
def mapping_of(case: Case, machine: str, array: str) -> MachineMapping:
    try:
        return map_problem(
            case.problem,
            require_fabric(parse_machine(machine)),
            "coarse" if array == "digital" else "circuit",
        )
    except InputError as error:
        raise InputError(f"{case.name}: {error}") from None


@lru_cache
def _parts(machine: str, membrane: bool) -> dict[str, int]:
    design = design_array(Design(machine, membrane=membrane).build, None, None, 0, 0)
    return count_components(netlist.ArrayNetlist(design).files()[netlist.FILE], netlist.NAME)
