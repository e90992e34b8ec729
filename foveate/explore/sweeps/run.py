"""Run a sweep into a folder, or resume it there."""

import math
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from foveate.explore.cluster import cluster
from foveate.explore.sweeps import export, store
from foveate.explore.sweeps.diagnostics import sweep_warnings
from foveate.explore.sweeps.grid import Entry, expand
from foveate.explore.sweeps.points import all_points, batches, run_batch
from foveate.explore.sweeps.result import (
    DESIGNS,
    PICTURE,
    PROBLEMS,
    RUNS,
    SCALING,
    SPEC,
    Confirmation,
    SweepResult,
)
from foveate.explore.sweeps.spec import Spec
from foveate.explore.sweeps.tables import SweepTables
from foveate.explore.workers import Slot, as_finished, processes, require_workers
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate_model.network.schedule import MAX_CYCLES
from foveate_model.support.errors import FoveateError, InputError, WriteError
from foveate_model.support.folders import clear_staging, own_inputs
from foveate_model.support.quantities import require_count
from foveate_model.support.tools import find_tool
from foveate_model.support.types import Progress, no_progress

USUAL_CONFIRMING_VISITS = 4
_TIME = (
    "Times are the hardware's, from the fabric's cycle model. They leave out loading the problem "
    "and reading the answer, and take a memory and converters that never stall."
)
_DISCRETE = (
    "A discrete dynamics on the full machine is only a model. Its time is an estimate, of one "
    "clock for each group of spins or edges that can be updated at once."
)


@own_inputs()
def sweep(
    spec: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    confirm: int = USUAL_CONFIRMING_VISITS,
    progress: Progress = no_progress,
) -> SweepResult:
    """Run the designs that the TOML file `spec` describes, and name the smallest to meet its goal.

    The runs go to so many local `workers`, by default one for each core, or else to the Dask
    `scheduler` at an address. Those that the `folder` has stored are not run again. The choice is
    co-simulated for `confirm` visits, unless that is 0. docs/sweep.md has the rest.
    """
    started, folder = time.perf_counter(), Path(folder)
    confirm = require_count("the number of confirming visits", confirm, least=0, most=MAX_CYCLES)
    if require_workers(workers) and scheduler is not None:
        raise InputError("a cluster has its own workers; give --workers or --scheduler")
    plan = Spec.read(Path(spec))
    entries, skipped = expand(plan)
    if confirm:
        _require_tools(entries)
    # A sweep may be resumed from its own copy of the file, which then stays as it is.
    reads = [SPEC] if os.path.realpath(folder / SPEC) == os.path.realpath(spec) else []
    files = [DESIGNS, PROBLEMS, RUNS, PICTURE, SCALING, *[SPEC] * (not reads)]
    files += (x for entry in entries for x in export.files(entry.candidate, confirm))
    require_replaceable(folder, "sweep", dict.fromkeys(files))

    with store.opened(folder) as points:
        clear_staging(folder)
        pool = processes(workers) if scheduler is None else cluster(scheduler)
        reused, errors = _run_missing(plan, entries, points, pool, progress)
        tables = SweepTables(plan, entries, points, errors)
        with recorded(folder, "sweep", export.earlier_files(folder), reads) as scratch:
            if not reads:
                (scratch / SPEC).write_text(plan.text, encoding="utf-8")
            tables.write(scratch)
            _draw(tables, scratch)
            confirmation, failure = _export(tables, confirm, scratch, progress)
            result = _result(tables, confirmation, failure, scratch, skipped, reused, started)
            (scratch / records.RESULT).write_text(result.to_json())
    if failure is not None:
        raise failure
    return result


def _require_tools(entries: Sequence[Entry]) -> None:
    try:
        find_tool("iverilog")
        if any(entry.candidate.array == "analog" for entry in entries):
            find_tool("ngspice")
    except FoveateError as error:
        raise type(error)(f"{error}, or give --confirm 0") from None


def _run_missing(
    spec: Spec,
    entries: Sequence[Entry],
    points: store.PointStore,
    pool: AbstractContextManager[Sequence[Slot]],
    progress: Progress,
) -> tuple[int, dict[str, str]]:
    """Run the points that the store lacks. Return how many it had, and why any point failed."""
    errors: dict[str, str] = {}
    missing, reused = [], 0
    for point in all_points(spec, [entry.candidate for entry in entries]):
        if points.get(point.key) is None:
            missing.append(point)
        else:
            reused += point.candidate is not None
    if not missing:
        return reused, errors
    done, calls = reused, ([(batch,) for batch in group] for group in batches(missing))
    with pool as slots:
        for (batch,), future in as_finished(run_batch, calls, slots):
            if (error := _failure(future)) is None:
                for point, run in zip(batch, future.result(), strict=True):
                    points.add(point.key, run)
            else:
                errors |= {point.key: error for point in batch}
            done += len(batch)
            progress("runs", done / (reused + len(missing)))
    return reused, errors


def _failure(future: Future[Any]) -> str | None:
    if future.cancelled():
        return "the cluster cancelled it"
    if (error := future.exception()) is None:
        return None
    first_line = str(error).partition("\n")[0]
    return (
        first_line if isinstance(error, FoveateError) else f"{type(error).__name__}: {first_line}"
    )


def _draw(tables: SweepTables, folder: Path) -> None:
    from foveate.explore.sweeps.plot import tradeoffs  # matplotlib loads slowly
    from foveate.explore.sweeps.scaling_plot import scaling

    goal = tables.spec.goal.as_record()
    figure = tradeoffs(tables.designs, tables.settings, tables.featured, goal)
    figure.savefig(folder / PICTURE, dpi=110)
    scaling(tables.problems, tables.designs).savefig(folder / SCALING, dpi=110)


def _export(
    tables: SweepTables, visits: int, folder: Path, progress: Progress
) -> tuple[Confirmation | None, FoveateError | None]:
    """Write and confirm the choice. A failure is returned, so that the tables are still saved."""
    if (choice := tables.choice) is None or not choice.candidate.is_buildable:
        return None, None
    try:
        export.write_hardware(choice, folder)
        return (export.confirm(choice, visits, folder, progress) if visits else None), None
    except WriteError:
        raise
    except FoveateError as failure:
        return None, failure


def _result(
    tables: SweepTables,
    confirmation: Confirmation | None,
    failure: FoveateError | None,
    folder: Path,
    skipped: Sequence[str],
    reused: int,
    started: float,
) -> SweepResult:
    spec, rows, chosen = tables.spec, tables.designs, tables.choice
    has_models = not all(entry.candidate.is_buildable for entry in tables.entries)
    warnings = list(sweep_warnings(tables))
    if chosen and not chosen.candidate.is_buildable:
        warnings.append("only a model meets the goal: Foveate has no such machine to write")
    elif chosen and confirmation is None:
        warnings.append(f"the choice is not confirmed: {failure or 'no visits were asked for'}")
    row = {name: None if x == math.inf else x for name, x in tables.featured.items()}  # for JSON
    files = sorted(x.relative_to(folder) for x in folder.rglob("*") if x.is_file())
    return SweepResult(
        seed=spec.lot,
        seconds=time.perf_counter() - started,
        goal=spec.goal.as_record(),
        best_values={case.name: value for case, value in tables.best.items()},
        sizes={case.name: case.size for case in spec.cases},
        readings={case.name: case.read for case in spec.cases if case.read},
        designs=len(rows),
        runs=len(rows) * len(spec.cases) * spec.chips * len(spec.seeds),
        reused=reused,
        failed=sum(x["failed"] for x in rows),
        skipped=tuple(skipped),
        settings=tables.settings,
        choice=row if chosen else None,
        options=chosen.candidate.design_options if chosen else None,
        nearest=None if chosen else row,
        confirmation=confirmation,
        assumptions=(_TIME, *[_DISCRETE] * has_models, str(spec.energy)),
        warnings=tuple(warnings),
        files=tuple(x.as_posix() for x in sorted(files, key=lambda x: len(x.parts))),
    )
