"""The share of mismatched chips that solve a problem, before and after trimming."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Self

from scipy.stats import binomtest

from foveate import records
from foveate.designing import design_for, exact_cells, require_devices, stretched
from foveate.lots import Lot
from foveate.provenance import recorded
from foveate_model.chips import MAX_CHIPS
from foveate_model.devices import Devices
from foveate_model.errors import InputError
from foveate_model.folders import staged
from foveate_model.formulations import Solvable
from foveate_model.instance import Sense
from foveate_model.problem import Problem
from foveate_model.quantities import require_count
from foveate_model.types import Progress, no_progress
from foveate_sim.kernels.lanes import LANES
from foveate_sim.steppers import choose_stepper
from foveate_sim.steppers.base import Batch
from foveate_sim.stopwatch import stopwatch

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
        passed = sum(
            x >= target if sense == "max" else x <= target for x in values if x is not None
        )
        low, high = binomtest(passed, len(values)).proportion_ci()
        return cls(passed / len(values), float(low), float(high), values)

    def __str__(self) -> str:
        return f"{self.share:6.1%}  (95 % confidence: {self.low:.1%} to {self.high:.1%})"


@dataclass(frozen=True, kw_only=True)
class YieldResult:
    """Each chip runs once. `flawless` is the same runs on the ideal model, since those fail too."""

    seed: int
    seconds: float
    chips: int
    target: float
    sense: Sense
    tau: float
    flawless: Yield
    untrimmed: Yield
    trimmed: Yield | None
    zeroed_weights: float
    warnings: tuple[str, ...]

    def to_json(self) -> str:
        return records.public_json(self)

    def __str__(self) -> str:
        side = "at least" if self.sense == "max" else "at most"
        yields = {name: getattr(self, name) for name in ("flawless", "untrimmed", "trimmed")}
        lines = [
            f"of {self.chips:,} chips, these reach {side} {self.target:.6g}:",
            *(f"  {name:<10}{found}" for name, found in yields.items() if found),
            f"{self.zeroed_weights:.1%} of the weights round to zero",
            f"τ = {self.tau * 1e6:g} µs, seed {self.seed}, in {self.seconds:.3g} s",
        ]
        return "\n".join([*lines, *(f"warning: {text}" for text in self.warnings)])


def chip_yield(
    problem: Solvable,
    devices: Devices,
    *,
    chips: int = 1000,
    target: float | None = None,
    seed: int = 0,
    cycles: int | None = None,
    tau: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> YieldResult:
    """Run the problem once on each of so many chips, and again after trimming each.

    A chip passes if its value reaches `target`: by default, within 1 % of the best flawless run.
    `spice.run` builds the same chips from the same `devices`, `seed`, `cycles` and `tau`.
    """
    chips = require_count("the number of chips", chips, most=MAX_CHIPS)
    if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
        raise InputError(f"the target is {target!r:.60}; give a number")
    if folder is not None:
        with staged(Path(folder)):
            pass  # a folder that cannot be written is refused before the work, not after

    with stopwatch() as clock:
        problem = stretched(problem, cycles)
        design, _ = design_for(problem, require_devices(devices), seed, "opamp", tau, progress)
        lot, seed, cycles = Lot(design), design.noise.seed, problem.schedule.cycles
        stepper, ideal = lot.stepper, choose_stepper(problem, "circuit")
        warnings = exact_cells(problem.network, design.layout)
        try:
            tester = lot.tester
        except InputError as reason:
            tester, warnings = None, (*warnings, str(reason))

        flawless, untrimmed, trimmed = [], [], []
        for first in range(0, chips, LANES):
            batch, wanted = lot.batch(first), min(LANES, chips - first)
            flawless += _values(problem, ideal.start(seed, first, cycles), wanted)
            untrimmed += _values(problem, stepper.start_on(batch, seed, cycles), wanted)
            if tester is not None:
                batch = tester.trimmed(batch)
                trimmed += _values(problem, stepper.start_on(batch, seed, cycles), wanted)
            progress("chips", first / chips)

        target = _near_the_best(flawless, problem.sense) if target is None else float(target)
        result = YieldResult(
            seed=seed,
            chips=chips,
            target=target,
            sense=problem.sense,
            tau=design.clocking.tau,
            flawless=Yield.of(flawless, target, problem.sense),
            untrimmed=Yield.of(untrimmed, target, problem.sense),
            trimmed=Yield.of(trimmed, target, problem.sense) if trimmed else None,
            zeroed_weights=batch[0].zeroed_weights,
            warnings=warnings,
            seconds=clock(),
        )
    if folder is not None:
        with recorded(Path(folder), "yield") as scratch:
            (scratch / "yield.json").write_text(result.to_json())
    return result


def _values(problem: Problem, batch: Batch, lanes: int) -> list[float | None]:
    for _ in batch.advance():
        pass
    return [problem.answer(batch.state(lane), batch.gain).value for lane in range(lanes)]


def _near_the_best(values: Sequence[float | None], sense: Sense) -> float:
    if not (feasible := [value for value in values if value is not None]):
        raise InputError("no flawless run found a feasible answer; give a target, or more cycles")
    best, worse = (max(feasible), -1) if sense == "max" else (min(feasible), 1)
    return best + worse * _USUAL_SHORTFALL * abs(best)
