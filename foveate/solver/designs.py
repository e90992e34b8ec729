"""`solve` on the model of a design, which also predicts its clocks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from foveate.build.budgets import fit_to_clocks
from foveate.build.design import Design, design_of, machine_of
from foveate.build.jobs import RunOptions
from foveate.build.steppers import DesignReport, FabricStepper, StreamingStepper
from foveate.solver.memory import require_memory
from foveate.solver.results import SolveResult
from foveate.solver.resuming import read_checkpoint
from foveate_model.machines.compatibility import refuse_options, require_stepper, require_verilog
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.problems.formulations import Solvable, formulate
from foveate_model.support.errors import InputError
from foveate_sim.solvers.steppers import integrating_stepper
from foveate_sim.solvers.steppers.base import BatchReport, Stepper


@dataclass(frozen=True, kw_only=True)
class DesignResult(SolveResult):
    """The answer of a design's model. `design` has the keywords that make that design again.

    `clocks` are those of the replica that gave the answer, and so is a machine's `cost` if it has
    counters. Only a paged machine has the fields from `attention` on.
    """

    machine: str
    array: str
    design: Mapping[str, Any]
    clocks: int
    attention: str | None = None
    score: str | None = None
    visits: int | None = None
    dwell: float | None = None
    _title: str

    def _summary(self) -> list[str]:
        counts = {**self.cost, "clocks": self.clocks}
        return [
            *super()._summary(),
            *filter(None, [self._title, self._list("attention", "visits", "dwell")]),
            "cost: " + ", ".join(f"{count:,} {name}" for name, count in counts.items() if count),
        ]


class DesignModel:
    """The `stepper` of a `Design`, or of a machine's name with its `options`.

    The run's `length` is None unless the `RunOptions` or the `clocks` set one.
    """

    stepper: Stepper

    def __init__(
        self,
        problem: Solvable,
        machine: str | Design,
        options: Mapping[str, Any],
        clocks: int | None,
        *,
        stepper: str | None,
        steps: int | None,
        score: str | None,
        init: Any,
        **run_options: Any,
    ) -> None:
        self._budget, self.design = clocks, _design(problem, machine, options, stepper)
        design, bare, run = self.design, self.design.machine, RunOptions(**run_options)
        network = design.problem if design is not machine and design.problem else formulate(problem)
        if bare.is_paged:
            others = {"init": init, "rate score": score == "rate"}
            others["attention of your own"] = callable(run.attention)
            refuse_options(f"a built {bare}", "drop that, or the hardware's options", **others)
        start = None if init is None else read_checkpoint(init, network)
        run = fit_to_clocks(design, network, run, clocks, start)
        if bare.is_paged:
            self.stepper, self.length = FabricStepper(design, network, run), run.visits
        elif bare.is_streaming:
            self.stepper, self.length = StreamingStepper(design, network, start), run.cycles
        else:
            self.stepper, self.length = integrating_stepper(network, stepper, steps), run.cycles
        require_memory(network, bare, _stepper_of(design) or self.stepper.name)

    def result(self, found: SolveResult, report: BatchReport, lane: int) -> DesignResult:
        """What a search `found`, with the design and the best replica's counters."""
        design, own = self.design, dict(vars(found))
        if isinstance(report, DesignReport):
            outcome = vars(report.outcome)
            own |= {x: outcome[x] for x in ("clocks", "cost", "attention", "visits", "dwell")}
            own["stepper"] = _stepper_of(design)
            own["score"] = "step" if design.machine.is_paged else None
            own["_end"] = replace(found._end, memory=report.memory)
        elif isinstance(design.hardware, Timetable):
            cycles = report.cycles or 0
            if report.durations is not None:
                cycles = min(cycles, design.hardware.cycles_if_solved(report.durations[lane]))
            own["clocks"] = design.hardware.run_clocks(cycles)
        if self._budget is not None and own["clocks"] > self._budget:
            own["warnings"] += ("the clocks were fitted to the first replica; the best took more",)
        machine, array = str(design.machine), design.keywords["array"]
        return DesignResult(
            **own, machine=machine, array=array, design=design.keywords, _title=str(design)
        )


def _design(
    problem: Solvable, machine: str | Design, options: Mapping[str, Any], stepper: str | None
) -> Design:
    """A paged machine's array is digital, as its usual stepper is, unless `stepper` is circuit."""
    require_verilog(bare := machine_of(machine))
    if stepper is not None:
        require_stepper(bare, stepper)
    is_digital = bare.is_programmable and stepper != "circuit"
    defaults = {"array": "digital" if is_digital else "analog"}
    design = design_of(machine, options, problem=problem, defaults=defaults)
    if stepper is not None and (own := _stepper_of(design)) not in (None, stepper):
        array = design.keywords["array"]
        raise InputError(f"the {array} array's stepper is {own}; drop the stepper, or --array")
    if bare.is_programmable:
        return design
    if stepper == "coarse":
        raise InputError(
            "the coarse stepper has no clocks; use the circuit stepper, or a machine such as "
            "sparse:64"
        )
    return design if design is not machine else Design(problem=problem, **design.keywords)


def _stepper_of(design: Design) -> str | None:
    """The only one that models it, unless it is a circuit under a sequencer."""
    if design.machine.is_paged:
        return design.build.stepper
    return design.machine.steppers[0] if design.machine.is_streaming else None
