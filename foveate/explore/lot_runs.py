"""One run of a problem on each chip of a lot: flawless, untrimmed and trimmed."""

from dataclasses import dataclass, field, replace
from typing import Any

from foveate.build.design import Design
from foveate.build.driver import plan_job, shortfalls
from foveate.build.prediction import predict
from foveate.verify.arrays.chips import chip_array
from foveate.verify.arrays.circuit import design_array, with_device_words
from foveate.verify.circuits.designing import design_for, exact_cells
from foveate.verify.circuits.lots import Lot
from foveate_hdl.host.job import Job
from foveate_model.devices.description import Devices
from foveate_model.network.noise import Noise
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_model.support.types import Progress
from foveate_sim.kernels.lanes import LANES
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import Batch
from foveate_spice.generators.arrays.design import ArrayDesign

Values = list[float | None]
"""Each chip's, or None where its answer is infeasible."""


@dataclass(frozen=True, kw_only=True)
class LotRuns:
    """`trimmed` stays empty if the chips cannot be trimmed. Only a paged machine has a `job`."""

    tau: float
    zeroed_weights: float
    warnings: tuple[str, ...] = ()
    job: Job | None = None
    flawless: Values = field(default_factory=list)
    untrimmed: Values = field(default_factory=list)
    trimmed: Values = field(default_factory=list)


def full_runs(
    problem: Problem, devices: Devices, chips: int, seed: int, tau: float | None, progress: Progress
) -> LotRuns:
    """Chip k has the start and the noise of replica k."""
    design, _ = design_for(problem, devices, seed, "opamp", tau, progress)
    lot, cycles = Lot(design), problem.schedule.cycles
    stepper, ideal = lot.stepper, choose_stepper(problem, "circuit")
    warnings = (*problem.warnings(), *exact_cells(problem.network, design.layout))
    try:
        tester = lot.tester
    except InputError as reason:
        tester, warnings = None, (*warnings, str(reason))

    zeroed = lot.untrimmed(0).zeroed_weights
    runs = LotRuns(tau=design.clocking.tau, zeroed_weights=zeroed, warnings=warnings)
    for first in range(0, chips, LANES):
        batch, wanted = lot.batch(first), min(LANES, chips - first)
        runs.flawless.extend(final_values(problem, ideal.start(seed, first, cycles), wanted))
        runs.untrimmed.extend(final_values(problem, stepper.start_on(batch, seed, cycles), wanted))
        if tester is not None:
            batch = tester.trimmed(batch)
            runs.trimmed.extend(
                final_values(problem, stepper.start_on(batch, seed, cycles), wanted)
            )
        progress("chips", first / chips)
    return runs


def final_values(problem: Problem, batch: Batch, lanes: int) -> Values:
    for _ in batch.advance():
        pass
    return [problem.answer(batch.state(lane), batch.gain).value for lane in range(lanes)]


def paged_runs(
    problem: Problem,
    devices: Devices,
    chips: int,
    seed: int,
    machine: str,
    options: dict[str, Any],
    run: dict[str, Any],
    progress: Progress,
) -> LotRuns:
    """Chip k has the start and the noise of the seed + k. `options` are `Design`'s, and `run` has
    those of `Driver.load`.
    """
    if options.get("array", "analog") != "analog":
        raise InputError(f"a {options['array']!s:.60} array has no devices; use --array analog")
    plain, job = (
        plan_job(Design(machine, problem=problem, **x).build, problem, **run)
        for x in (options, with_device_words(options, devices))
    )
    ideal = design_array(plain.build, "ideal", None, seed, 0)
    first = design_array(job.build, None, devices, seed, 0)
    runs = LotRuns(
        tau=first.tau, zeroed_weights=job.lost_weights, job=job, warnings=tuple(shortfalls(job))
    )

    def value(job: Job, design: ArrayDesign, chip: int) -> float | None:
        own = replace(job, noise=Noise(seed + chip))
        return predict(own, run["attention"] or job.attention, chip_array(design, own)).value

    for chip in range(chips):
        runs.flawless.append(value(plain, ideal, chip))
        runs.untrimmed.append(value(job, replace(first, chip=chip), chip))
        runs.trimmed.append(value(job, replace(first, chip=chip, trim=True), chip))
        progress("chips", chip / chips)
    return runs
