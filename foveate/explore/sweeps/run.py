"""Run a sweep into a folder, or resume it there."""

import math
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from foveate.build.layout import LayoutResult
from foveate.explore.cluster import cluster
from foveate.explore.sweeps import export, store
from foveate.explore.sweeps.diagnostics import sweep_warnings
from foveate.explore.sweeps.grid import Entry, expand
from foveate.explore.sweeps.measurements import measured_cpu, with_measured_macros
from foveate.explore.sweeps.points import all_points, batches, run_batch
from foveate.explore.sweeps.result import (
    DESIGNS,
    PARETO,
    PICTURE,
    PROBLEMS,
    RUNS,
    SCALING,
    SPEC,
    Confirmation,
    Row,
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
_LAYOUT_KEYS = ("width_um", "height_um", "transistors", "drc_errors", "violations", "lvs_matches")
_TIME = (
    "A design's time is an estimate, from the fabric's cycle model, with a memory and converters "
    "that never stall. The CPU's is measured, for the default solver on one core of this computer. "
    "Both leave out loading the problem and reading the answer."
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
    **reading: Any,
) -> SweepResult:
    """Run the designs that the TOML file `spec` describes, and name the one that its goal prefers.

    `spec` may be a problem's file instead, with `read`'s options, for which the designs are chosen.
    The runs go to so many local `workers`, by default one for each core, or else to the Dask
    `scheduler` at an address. Those that the `folder` has stored are not run again. The choice is
    co-simulated for `confirm` visits, unless that is 0. docs/sweep.md has the rest.
    """
    started, folder = time.perf_counter(), Path(folder)
    confirm = require_count("the number of confirming visits", confirm, least=0, most=MAX_CYCLES)
    if require_workers(workers) and scheduler is not None:
        raise InputError("a cluster has its own workers; give --workers or --scheduler")
    plan = Spec.read(Path(spec), **reading)
    entries, skipped = expand(plan)
    if confirm:
        _require_tools(entries)
    # A sweep may be resumed from its own copy of the file, which then stays as it is.
    reads = [SPEC] if os.path.realpath(folder / SPEC) == os.path.realpath(spec) else []
    files = [DESIGNS, PROBLEMS, RUNS, PICTURE, SCALING, PARETO, *[SPEC] * (not reads)]
    files += (x for entry in entries for x in export.files(entry.candidate, confirm))
    require_replaceable(folder, "sweep", dict.fromkeys(files))

    with store.opened(folder) as points:
        clear_staging(folder)
        entries = with_measured_macros(entries, points, workers, progress)
        pool = processes(workers) if scheduler is None else cluster(scheduler)
        reused, errors = _run_missing(plan, entries, points, pool, progress)
        cpu_runs = measured_cpu(plan.cases, points, progress)
        tables = SweepTables(plan, entries, points, errors, cpu_runs)
        with recorded(folder, "sweep", export.earlier_files(folder), reads) as scratch:
            if not reads:
                (scratch / SPEC).write_text(plan.text, encoding="utf-8")
            tables.write(scratch)
            _draw(tables, scratch)
            exported = _export(tables, confirm, scratch, progress)
            result = _result(tables, exported, scratch, skipped, reused, started)
            (scratch / records.RESULT).write_text(result.to_json())
    if exported.failure is not None:
        raise exported.failure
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
    from foveate.explore.sweeps.pareto_plot import pareto  # matplotlib loads slowly
    from foveate.explore.sweeps.scaling_plot import scaling
    from foveate.explore.sweeps.tradeoffs_plot import tradeoffs

    goal = tables.spec.goal.as_record()
    figure = tradeoffs(tables.designs, tables.settings, tables.featured, goal)
    figure.savefig(folder / PICTURE, dpi=110)
    scaling(tables.problems, tables.designs).savefig(folder / SCALING, dpi=110)
    pareto(tables.designs, tables.featured, tables.cpu).savefig(folder / PARETO, dpi=110)


class _Exported(NamedTuple):
    """What was made of the choice. A `failure` is kept, so that the tables are still saved."""

    layout: LayoutResult | None = None
    confirmation: Confirmation | None = None
    failure: FoveateError | None = None


def _export(tables: SweepTables, visits: int, folder: Path, progress: Progress) -> _Exported:
    if (choice := tables.choice) is None or not choice.candidate.is_buildable:
        return _Exported()
    layout = None
    try:
        layout = export.write_hardware(choice, folder, progress)
        return _Exported(
            layout, export.confirm(choice, layout, visits, folder, progress) if visits else None
        )
    except WriteError:
        raise
    except FoveateError as failure:
        return _Exported(layout, failure=failure)


def _result(
    tables: SweepTables,
    exported: _Exported,
    folder: Path,
    skipped: Sequence[str],
    reused: int,
    started: float,
) -> SweepResult:
    spec, rows, chosen = tables.spec, tables.designs, tables.choice
    has_models = not all(entry.candidate.is_buildable for entry in tables.entries)
    layout, confirmation, failure = exported
    warnings = [*sweep_warnings(tables), *(layout.warnings if layout else ())]
    if chosen and not chosen.candidate.is_buildable:
        warnings.append("only a model meets the goal: Foveate has no such machine to write")
    elif chosen and confirmation is None:
        warnings.append(f"the choice is not confirmed: {failure or 'no visits were asked for'}")
    row = _for_json(tables.featured)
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
        skipped=() if spec.is_usual else tuple(skipped),
        settings=tables.settings,
        choice=row if chosen else None,
        options=chosen.candidate.design_options if chosen else None,
        nearest=None if chosen else row,
        front=tuple(_for_json(rows[number - 1]) for number in tables.front),
        cpu=_for_json(tables.cpu),
        layout={name: getattr(layout, name) for name in _LAYOUT_KEYS} if layout else None,
        confirmation=confirmation,
        assumptions=(_TIME, *[_DISCRETE] * has_models, str(spec.energy), str(spec.area)),
        warnings=tuple(warnings),
        files=tuple(x.as_posix() for x in sorted(files, key=lambda x: len(x.parts))),
    )


def _for_json(row: Row) -> Row:
    return {name: None if x == math.inf else x for name, x in row.items()}
