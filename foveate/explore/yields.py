"""The share of mismatched chips that solve a problem, before and after trimming."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from foveate.build.design import Design, machine_of
from foveate.build.macros import refuse_macro_options
from foveate.explore.chip_models import AnnealedChips, Values, chip_model_for
from foveate.explore.value_scale import value_scale
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.runs.results import Result, reading_of
from foveate.solver.success import count_reaching, interval, require_target
from foveate.verify.circuits.designing import under_dynamics
from foveate_model.devices.chips import MAX_CHIPS
from foveate_model.devices.description import Devices, require_devices
from foveate_model.dynamics import DynamicsChoice
from foveate_model.machines.compatibility import refuse_options, require_circuit
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.instance import Sense
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Progress, no_progress
from foveate_sim.solvers.stopwatch import stopwatch

_USUAL_SHORTFALL = 0.01


@dataclass(frozen=True)
class Yield:
    """The share that reach the target, with its exact 95 % interval, and each chip's value."""

    share: float
    low: float
    high: float
    values: Sequence[float | None]

    @classmethod
    def of(cls, values: Sequence[float | None], target: float, sense: Sense) -> Self:
        passed = count_reaching(values, target, sense)
        return cls(passed / len(values), *interval(passed, len(values)), values)

    def __str__(self) -> str:
        return f"{self.share:6.1%}  (95 % confidence: {self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True, kw_only=True)
class YieldResult(Result):
    """Each chip runs once. `flawless` is the same runs on the ideal model, since those fail too.

    Only a paged machine has `attention`, `visits` and `dwell`.
    """

    seed: int
    machine: str
    dynamics: str
    attention: str | None
    visits: int | None
    dwell: float | None
    chips: int
    target: float
    sense: Sense
    tau: float
    flawless: Yield
    untrimmed: Yield
    trimmed: Yield | None
    zeroed_weights: float

    def _summary(self) -> list[str]:
        side = "at least" if self.sense == "max" else "at most"
        yields = {name: getattr(self, name) for name in ("flawless", "untrimmed", "trimmed")}
        return [
            f"of {self.chips:,} chips{self._of_what()}, these reach {side} {self.target:.6g}:",
            *(f"  {name:<10}{found}" for name, found in yields.items() if found),
            f"{self.zeroed_weights:.1%} of the weights round to zero",
            f"τ = {self.tau * 1e6:.4g} µs, seed {self.seed}, in {self.seconds:.3g} s",
        ]

    def _of_what(self) -> str:
        return "" if self.visits is None else f" of {self.machine}, in {self.visits:,} visits"


def chip_yield(
    problem: Solvable,
    devices: Devices | None = None,
    *,
    machine: str | Design = "full",
    cells: str | None = None,
    chips: int | None = None,
    target: float | None = None,
    seed: int = 0,
    cycles: int | None = None,
    tau: float | None = None,
    attention: str | None = None,
    visits: int | None = None,
    dwell: float | None = None,
    dynamics: DynamicsChoice | None = None,
    folder: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> YieldResult:
    """Run the problem once on each of so many chips, and again after trimming each.

    A chip passes if its value reaches `target`: by default, within 1 % of the best flawless run.
    Where that run's value is near 0, the 1 % is of the problem's scale, and the result warns.
    `spice.run` builds those chips from the same `devices`, `seed`, `cycles`, `tau` and `dynamics`.

    A paged `machine` is a `Design`, or a name with its `options`, and takes `attention`, `visits`
    and `dwell`. `hdl.cosimulate` repeats its chip k with `lot=seed`, `chip=k` and `seed=seed + k`.

    With `cells="sky130"` and no devices, the chips are macros of that machine, with the PDK's
    mismatch. Each anneals once, as in `spice.run` with `mismatch=True`, and none is trimmed.
    """
    require_circuit(bare := machine_of(machine))
    problem = under_dynamics(problem, bare, dynamics)
    model_type = chip_model_for(bare) if cells is None else AnnealedChips
    if cells is None:
        of_macros = ("corner", "temperature", "layout")
        refuse_macro_options(**{name: options.pop(name, None) for name in of_macros})
        if devices is None:
            raise InputError("a yield needs its chips' spread; give --devices, or --cells sky130")
        devices = require_devices(devices)
    else:
        options["cells"] = cells
    options |= {"attention": attention, "visits": visits, "dwell": dwell}
    if not bare.is_paged and cells is None:  # the fast simulator runs its circuit with no sequencer
        refuse_options(f"the {bare} machine", "drop that, or give a paged machine", **options)
    options |= {"cycles": cycles, "tau": tau}
    usual = model_type.usual_chips
    chips = require_count("the number of chips", usual if chips is None else chips, most=MAX_CHIPS)
    seed = Noise(seed).seed
    target = require_target(target)
    require_replaceable(folder, "yield")

    with stopwatch() as clock:
        model = model_type(machine, problem, devices, seed, options, progress)
        problem, job, obstacle = model.problem, model.job, model.trimming_obstacle()
        sense, warnings = problem.sense, (*model.warnings(), *([obstacle] if obstacle else []))
        flawless, untrimmed, trimmed, is_trimmed = [], [], [], model.has_trims and not obstacle
        for first in range(0, chips, model.chips_at_once):
            batch = range(first, min(first + model.chips_at_once, chips))
            flawless += model.flawless(batch, seed)
            untrimmed += model.run(batch, seed, trim=False)
            trimmed += model.run(batch, seed, trim=True) if is_trimmed else []
            progress("chips", first / chips)
        if target is None:
            target, doubts = _near_the_best(problem, flawless)
            warnings += doubts
        result = YieldResult(
            seed=seed,
            read=reading_of(problem),
            machine=str(bare),
            dynamics=problem.dynamics,
            attention=job.mechanism if job else None,
            visits=job.visits if job else None,
            dwell=job.dwell if job else None,
            chips=chips,
            target=target,
            sense=sense,
            tau=model.tau,
            flawless=Yield.of(flawless, target, sense),
            untrimmed=Yield.of([run.value for run in untrimmed], target, sense),
            trimmed=Yield.of([run.value for run in trimmed], target, sense) if trimmed else None,
            zeroed_weights=untrimmed[0].zeroed_weights,
            warnings=warnings,
            seconds=clock(),
        )
    if folder is not None:
        with recorded(Path(folder), "yield") as scratch:
            (scratch / records.result_file("yield")).write_text(result.to_json())
    return result


def _near_the_best(problem: Problem, values: Values) -> tuple[float, tuple[str, ...]]:
    """The usual target, and any warning about it."""
    if not (feasible := [value for value in values if value is not None]):
        raise InputError("no flawless run found a feasible answer; give a target, or more cycles")
    best, worse = (max(feasible), -1) if problem.sense == "max" else (min(feasible), 1)
    scale = value_scale(problem, best)
    warning = (
        f"the best value, {best:.3g}, is near 0, so the target allows 1 % of the problem's scale, "
        f"{scale:.3g}; give --target to set your own"
    )
    return best + worse * _USUAL_SHORTFALL * scale, (warning,) * (scale != abs(best))
