"""A full machine in a sweep: for each problem, a circuit of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from foveate.circuit_run import DECK
from foveate.cosim.result import CosimResult
from foveate.cosim.run import cosimulate
from foveate.designing import design_for, stretched
from foveate.lots import Lot
from foveate.sweeping.candidate import Candidate
from foveate.sweeping.cases import PROBLEMS_IN_MEMORY, Case
from foveate.sweeping.costs import Bill, Run
from foveate.verilog import write_verilog
from foveate_model.devices import Devices
from foveate_model.errors import InputError
from foveate_model.folders import staged
from foveate_model.machine import Timing
from foveate_model.types import Progress, no_progress
from foveate_sim.kernels.lanes import LANES
from foveate_spice.census import census
from foveate_spice.deck import write_deck
from foveate_spice.design import Design

# The batches that a worker may come back to while it takes one chip's seeds and problems in turn.
_BATCHES_IN_MEMORY = 4096


@dataclass(frozen=True, kw_only=True)
class Full(Candidate):
    """Its bill, its netlist and its sequencer are those of the largest problem."""

    devices: Devices

    def bill(self, cases: Sequence[Case]) -> Bill:
        return max((_bill(case, self.trim) for case in cases), key=lambda x: (x.cells, x.couplers))

    def replaying_seed(self, chip: int, seed: int) -> int:
        return seed

    def run(self, case: Case, chip: int, seed: int) -> Run:
        recipe = case, self.devices, self.length.get("cycles"), self.lot
        design, lane = _design(*recipe), chip % LANES
        clocking, seconds = design.clocking, design.clocking.end(design.intervals)
        tau_clocks = self.options.get("tau_clocks", Timing.tau_clocks)
        return Run(
            value=_values(*recipe, self.trim, chip - lane, seed)[lane],
            seconds=seconds,
            dwell_seconds=design.intervals[-1].end * clocking.tau,
            clocks=round(seconds / clocking.tau * tau_clocks),
            zeroed_weights=Lot(design).untrimmed(chip).zeroed_weights,
        )

    def emit(self, cases: Sequence[Case], verilog: Path, netlist: Path) -> None:
        case = max(cases, key=lambda case: case.problem.network.size)
        design = _design(case, self.nominal_devices, self.length.get("cycles"), self.lot)
        write_verilog("full", verilog, problem=design.problem, **self.options)
        with staged(netlist) as scratch:
            deck = write_deck(design.on(Lot(design).untrimmed(0)))
            (scratch / DECK).write_text(deck, encoding="utf-8")

    def confirm(
        self, case: Case, visits: int, folder: Path, progress: Progress
    ) -> tuple[CosimResult, None]:
        result = cosimulate(
            case.problem,
            "full",
            folder,
            array="analog",
            cycles=visits,
            devices=self.devices,
            lot=self.lot,
            trim=self.trim,
            simulator="icarus",
            progress=progress,
            **self.options,
        )
        return result, None


@lru_cache(PROBLEMS_IN_MEMORY)
def _design(case: Case, devices: Devices, cycles: int | None, lot: int) -> Design:
    problem = stretched(case.problem, cycles)
    return design_for(problem, devices, lot, "opamp", None, no_progress)[0]


@lru_cache(PROBLEMS_IN_MEMORY)
def _bill(case: Case, trim: bool) -> Bill:
    try:
        design = _design(case, Devices(), 1, 0)
        lot = Lot(design)
        _ = lot.tester if trim else lot.stepper
    except InputError as error:
        raise InputError(f"{case.name}: {error}") from None
    return Bill(
        cells=case.problem.network.size,
        couplers=design.layout.links.nnz,
        memory_bits=0,
        converters=0,
        parts=census(write_deck(design)),
    )


@lru_cache(_BATCHES_IN_MEMORY)
def _values(
    case: Case, devices: Devices, cycles: int | None, lot: int, trim: bool, first: int, seed: int
) -> list[float | None]:
    """Those of a whole batch of chips, which costs no more than one."""
    design = _design(case, devices, cycles, lot)
    problem, made = design.problem, Lot(design)
    chips = made.tester.trimmed(made.batch(first)) if trim else made.batch(first)
    batch = made.stepper.start_on(chips, seed, problem.schedule.cycles)
    for _ in batch.advance():
        pass
    return [problem.answer(batch.state(lane), batch.gain).value for lane in range(LANES)]
