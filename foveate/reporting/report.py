"""Write a run folder's report."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

from foveate.reporting import sections
from foveate.reporting.commands import REPORTS
from foveate.reporting.page import RunReport, Verdict, render
from foveate.reporting.stored_runs import StoredRun, runs_in
from foveate.runs import provenance, records
from foveate.runs.ownership import REPORT
from foveate.runs.results import Result
from foveate_model.support.errors import InputError

_UNRELATED = "Another run in the same folder, which may be of another problem"


@dataclass(frozen=True, kw_only=True)
class ReportResult(Result):
    """The result of `report`. Its `warnings` name the files that have changed since the run."""

    files: tuple[str, ...]
    _folder: Path
    _headlines: tuple[str, ...]

    def _summary(self) -> list[str]:
        return [*self._headlines, f"wrote {self._folder / self.files[0]}"]


def report(folder: str | os.PathLike[str]) -> ReportResult:
    """Write `report.html` into a folder that a command has written. It needs no other file."""
    started, folder = time.perf_counter(), Path(folder)
    runs = runs_in(folder)
    provenance.require_report_replaceable(folder)
    page = [_report_of(run, is_first=run is runs[0]) for run in runs]
    provenance.write_report(folder, render(page))
    return ReportResult(
        seconds=time.perf_counter() - started,
        files=(REPORT,),
        warnings=tuple(dict.fromkeys(text for run in runs for text in run.warnings.values())),
        _folder=folder,
        _headlines=tuple(verdict.headline for verdict in page[0].verdicts),
    )


def _report_of(run: StoredRun, is_first: bool) -> RunReport:
    """The command's own report, with the subtitle, warnings and last section that all have."""
    is_intact, command = run.is_intact(run.result_file), run.provenance.command
    try:
        own = REPORTS[command](run)
        reproduction = sections.reproduction(run, own.input_file)
        warnings = [*map(str, run.record.get("warnings", ())), *own.warnings]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        if is_intact or isinstance(error, InputError):
            raise
        raise records.damaged(run.folder / run.result_file) from error
    found = list(own.verdicts)
    if not is_intact:
        changed = run.warnings[run.result_file] = f"{run.result_file} has changed since the run"
        detail = "The verdicts and figures here come from it, so they may not be the run's."
        found.insert(0, Verdict("fail", changed, detail))
    if is_first and (log := _later_failure(run)):
        run.warnings[log] = f"a later run in this folder failed; see {log}"
    when = run.provenance.finished.replace("T", " ").removesuffix("+00:00")
    subtitle = [sections.subject(run), f"foveate {command}", f"{when} UTC"]
    return replace(
        own,
        verdicts=found,
        sections=[*own.sections, reproduction],
        subtitle=" · ".join(filter(None, subtitle)),
        warnings=[*(x for name, x in run.warnings.items() if name != run.result_file), *warnings],
        relation="" if is_first else own.relation or _UNRELATED,
    )


def _later_failure(run: StoredRun) -> str | None:
    """The name of a failure's log that is newer than the run."""
    logs = [run.folder / x for x in provenance.failure_files(run.folder) if x.endswith(".log")]
    files = [run.folder / run.result_file, *filter(Path.is_file, logs)]
    newest = max(files, key=lambda file: file.stat().st_mtime)
    return newest.name if newest in logs else None
