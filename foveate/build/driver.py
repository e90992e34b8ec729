"""The driver, which solves problems on a built machine through any bus."""

import time
from dataclasses import replace
from typing import Any

from foveate.build.budgets import fit_to_clocks
from foveate.build.design import Design
from foveate.build.end_state import AnyJob, EndState
from foveate.build.jobs import RunOptions, plan_job
from foveate.build.results import FabricResult
from foveate.build.streaming import plan_run
from foveate_hdl.host.host import Bursts, Host, Read, Write
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.machines.compatibility import require_options
from foveate_model.network.noise import Noise
from foveate_model.problems.formulations import Solvable
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.quantities import require_positive
from foveate_model.support.types import Progress, no_progress


class Driver:
    """The host's software for a built machine.

    `read(address)` and `write(address, word)` move 32 bits at a byte's offset in the register map.
    Any `bursts`, such as a `SerialLink`, move the problem and the answer in their place.
    """

    def __init__(
        self, design: Design, read: Read, write: Write, *, bursts: Bursts | None = None
    ) -> None:
        self._design, self._host = design, Host(design.hosted, read, write, bursts)
        self._job: AnyJob | None = None

    def solve(self, problem: Solvable, *, timeout: float = 3600.0, **options: Any) -> FabricResult:
        """`load`, `start`, wait for up to `timeout` seconds, and give the `result`."""
        timeout = require_positive("the time limit", timeout)
        self.load(problem, **options)
        self.start()
        deadline = time.monotonic() + timeout
        while self.busy:
            if time.monotonic() > deadline:
                self.stop()
                raise ToolError(f"the machine did not finish in {timeout:g} s; raise the timeout")
        return self.result()

    def load(
        self,
        problem: Solvable,
        *,
        attention: str | None = None,
        visits: int | None = None,
        dwell: float | None = None,
        cycles: int | None = None,
        seed: int = RunOptions.seed,
        clocks: int | None = None,
        progress: Progress = no_progress,
    ) -> None:
        """Quantise the problem and write it, with its schedule. The options are `solve`'s."""
        self._require_idle()
        self._began, self._job = time.perf_counter(), None
        run = RunOptions(attention, visits, dwell, cycles, seed)
        design = self._design
        require_options(design.machine, **vars(run))
        run = fit_to_clocks(design, problem, run, clocks)
        job: AnyJob
        if design.machine.is_streaming:
            job = StreamingJob(plan_run(design, problem, cycles=run.cycles, seed=seed))
        else:
            job = plan_job(design, problem, **vars(run))
        self._host.load(job, progress)
        self._job = job

    def reseed(self, seed: int) -> None:
        """Make ready to run the loaded problem from another seed. Only its start is written."""
        job = self._loaded()
        self._require_idle()
        if not isinstance(job, StreamingJob):
            job = replace(job, noise=Noise(seed))
        elif job.is_edit:
            raise InputError("the run after an edit has no seed; load the problem afresh")
        else:
            run = plan_run(self._design, job.run.problem, cycles=job.run.sweeps, seed=seed)
            job = StreamingJob(run)
        self._began, self._job = time.perf_counter(), None
        self._host.fill(job.start_contents())
        self._job = job

    def edit(self, problem: Solvable, *, cycles: int | None = None) -> None:
        """On a lattice, write only what differs in an edited problem.

        The next run descends from the states that the machine holds, beginning at the edited rows.
        """
        earlier = self._loaded()
        self._require_idle()
        if not isinstance(earlier, StreamingJob) or not earlier.run.machine.skips_rows:
            raise InputError(f"{self._design} takes no edit; load the problem afresh")
        job = earlier.edited(plan_run(self._design, problem, cycles=1), cycles)
        self._began, self._job = time.perf_counter(), None
        self._host.load(job)
        self._job = job

    def start(self) -> None:
        self._loaded()
        self._host.start()

    def stop(self) -> None:
        """End the run after the present visit or sweep."""
        self._host.stop()

    @property
    def busy(self) -> bool:
        return self._host.is_busy

    def result(self) -> FabricResult:
        """Read the memory and the counters, and score the answer from the problem's own data."""
        return self._end_state().result(time.perf_counter() - self._began)

    def _end_state(self) -> EndState:
        job = self._loaded()
        self._require_idle()
        return EndState.of_machine(job, self._host)

    def _loaded(self) -> AnyJob:
        if self._job is None:
            raise InputError("the machine holds no problem; load one first")
        return self._job

    def _require_idle(self) -> None:
        if self.busy:
            raise InputError("the machine is running; wait until it is not busy, or stop it")
