"""Write a run folder's report."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foveate.reporting import chapters, sections
from foveate.reporting.page import Chapter, Verdict, render
from foveate.reporting.runs import StoredRun, runs_in
from foveate.runs import provenance, records
from foveate.runs.results import Result
from foveate_model.support.errors import InputError

_EDITED = "The deck has been edited; changes within a cell's definition are not drawn."


@dataclass(frozen=True, kw_only=True)
class ReportResult(Result):
    """`files` are relative to the folder. `warnings` are of files that are no longer the run's."""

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
    page = [_chapter(run, runs) for run in runs]
    provenance.write_report(folder, render(page))
    return ReportResult(
        seconds=time.perf_counter() - started,
        files=(provenance.REPORT,),
        warnings=tuple(dict.fromkeys(text for run in runs for text in run.doubts.values())),
        _folder=folder,
        _headlines=tuple(verdict.headline for verdict in page[0].verdicts),
    )


def _chapter(run: StoredRun, runs: Sequence[StoredRun]) -> Chapter:
    is_intact = run.is_intact(run.result_file)
    try:
        chapter = _own_chapter(run, runs)
        warnings = [*map(str, run.record.get("warnings", ())), *chapter.warnings]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        if is_intact or isinstance(error, InputError):
            raise
        raise records.damaged(run.folder / run.result_file) from error
    found = list(chapter.verdicts)
    if not is_intact:
        changed = run.doubts[run.result_file] = f"{run.result_file} has changed since the run"
        detail = "The verdicts and figures here come from it, so they may not be the run's."
        found.insert(0, Verdict("fail", changed, detail))
    if run is runs[0] and (log := _later_failure(run)):
        run.doubts[log] = f"a later run in this folder failed; see {log}"
    when = run.made.finished.replace("T", " ").removesuffix("+00:00")
    subtitle = [sections.subject(run), f"foveate {run.made.command}", f"{when} UTC"]
    return replace(
        chapter,
        verdicts=found,
        subtitle=" · ".join(filter(None, subtitle)),
        warnings=[*(x for name, x in run.doubts.items() if name != run.result_file), *warnings],
        relation="" if run is runs[0] else _relation(run, runs),
    )


def _own_chapter(run: StoredRun, runs: Sequence[StoredRun]) -> Chapter:
    match run.made.command:
        case "solve":
            return chapters.solve(run)
        case "spice" if "components" in run.record:
            return chapters.array(run)
        case "spice":
            return (
                chapters.checked_circuit(run) if _is_checked(run, runs) else chapters.circuit(run)
            )
        case "check":
            deck = run.record["deck"]
            decks = {x.made.files.get(deck) for x in runs if x is run or _is_checked(x, runs)}
            return chapters.circuit(run, _EDITED if len(decks) > 1 else "")
        case "yield":
            return chapters.chip_yield(run)
        case "verilog":
            return chapters.verilog(run)
        case "cosim":
            return chapters.cosim(run)
        case "fpga":
            return chapters.fpga(run)
        case "reproduce":
            return chapters.reproduce(run)
    from foveate.reporting.sweep import sweep  # loads every back end

    return sweep(run)


def _is_checked(run: StoredRun, runs: Sequence[StoredRun]) -> bool:
    is_circuit = run.made.command == "spice" and "deck" in run.record
    return is_circuit and runs[0].made.command == "check"


def _relation(run: StoredRun, runs: Sequence[StoredRun]) -> str:
    if not _is_checked(run, runs):
        return "Another run in the same folder, which may be of another problem"
    deck = run.record["deck"]
    is_same = run.made.files.get(deck) == runs[0].made.files.get(deck)
    return "Before that check" if is_same else "Before the edits that were checked above"


def _later_failure(run: StoredRun) -> str | None:
    """The name of its log."""
    logs = [run.folder / x for x in provenance.failure_files(run.folder) if x.endswith(".log")]
    files = [run.folder / run.result_file, *filter(Path.is_file, logs)]
    newest = max(files, key=lambda file: file.stat().st_mtime)
    return newest.name if newest in logs else None
