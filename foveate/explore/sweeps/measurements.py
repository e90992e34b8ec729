"""What a sweep measures beside its runs, once for each folder: its macros, and the CPU."""

from collections.abc import Sequence
from dataclasses import replace

from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.cpu import BatchTrial, CpuRuns
from foveate.explore.sweeps.grid import Entry
from foveate.explore.sweeps.store import PointStore
from foveate.explore.workers import in_parallel
from foveate.verify.macro.measurement import MacroMeasurement
from foveate_model.support.types import Progress


def with_measured_macros(
    entries: Sequence[Entry], store: PointStore, workers: int | None, progress: Progress
) -> list[Entry]:
    """They are measured on this computer, so a cluster's workers need no PDK."""
    calls = {
        _macro_key(entry): (entry.candidate.macro, entry.candidate.technology)
        for entry in entries
        if entry.candidate.technology
    }
    if missing := [key for key in calls if store.measurement(key) is None]:
        progress("macros", 0.0)
        workers = 1 if len(missing) == 1 else workers
        made = in_parallel(MacroMeasurement.of, [calls[key] for key in missing], workers)
        for done, (key, measurement) in enumerate(zip(missing, made, strict=True), start=1):
            store.add_measurement(key, measurement.stored())
            progress("macros", done / len(missing))
    found = {key: MacroMeasurement.from_stored(store.measurement(key)) for key in calls}
    return [_with(x, found[_macro_key(x)]) if x.candidate.technology else x for x in entries]


def measured_cpu(
    cases: Sequence[Case], store: PointStore, progress: Progress
) -> dict[Case, CpuRuns]:
    found = {}
    for done, case in enumerate(cases):
        if (stored := store.measurement(key := f"cpu {case.digest}")) is None:
            progress("the CPU", done / len(cases))
            store.add_measurement(key, stored := vars(CpuRuns.of(case)))
        found[case] = CpuRuns(**stored | {"trials": [BatchTrial(*x) for x in stored["trials"]]})
    return found


def _macro_key(entry: Entry) -> str:
    candidate = entry.candidate
    return f"macro {candidate.technology} {candidate.machine} {candidate.weight_bits}"


def _with(entry: Entry, macro: MacroMeasurement) -> Entry:
    candidate = replace(entry.candidate, measurement=macro)
    return replace(entry, candidate=candidate, resources=replace(entry.resources, macro=macro))
