"""A sweep's three tables, made from its stored runs, and their CSV files."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.cpu import CpuRuns, cpu_row
from foveate.explore.sweeps.grid import Entry
from foveate.explore.sweeps.metrics import ScoredRun, design_row, problem_rows, run_row
from foveate.explore.sweeps.points import all_points, points_of
from foveate.explore.sweeps.result import DESIGNS, PROBLEMS, RUNS, Row
from foveate.explore.sweeps.selection import choose, nearest_miss, pareto_front
from foveate.explore.sweeps.spec import Spec
from foveate.explore.sweeps.store import PointStore

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class SweepTables:
    """The rows of the designs, and the choice. `errors` says, by key, why each point failed."""

    def __init__(
        self,
        spec: Spec,
        entries: Sequence[Entry],
        store: PointStore,
        errors: Mapping[str, str],
        cpu_runs: Mapping[Case, CpuRuns],
    ) -> None:
        self.spec, self.entries, self._store, self.errors = spec, entries, store, errors
        self.settings = tuple(dict.fromkeys(name for x in entries for name in x.settings))
        self.best = self._best_values(cpu_runs)
        self.cpu = cpu_row(spec, cpu_runs, self.best)
        self.designs: list[Row] = []
        self.problems: list[Row] = []
        for entry in entries:
            outcomes = list(self._outcomes(entry))
            by_problem = problem_rows(spec, entry, outcomes)
            self.designs.append(self._row(entry, design_row(spec, entry, outcomes, by_problem)))
            self.problems += (self._row(entry, x) for x in by_problem)
        self.front = pareto_front(entries, self.designs, spec.goal)
        self.designs = [{**row, "pareto": row["design"] in self.front} for row in self.designs]
        wanted = [x for x in entries if spec.goal.array in (None, x.candidate.array)]
        self.choice = choose(wanted, self.designs, spec.goal)

    @property
    def featured(self) -> Row:
        """The choice's row, or with no choice the nearest miss."""
        if self.choice is None:
            return nearest_miss(self.designs, self.spec.goal)
        return self.designs[self.choice.number - 1]

    def write(self, folder: Path) -> None:
        runs = ((entry, outcome) for entry in self.entries for outcome in self._outcomes(entry))
        _write_csv(folder / DESIGNS, self.designs)
        _write_csv(folder / PROBLEMS, self.problems)
        _write_csv(folder / RUNS, (self._row(x, run_row(self.spec, x, run)) for x, run in runs))

    def _row(self, entry: Entry, figures: Row) -> Row:
        """A design leaves empty the settings that do not apply to it."""
        return {"design": entry.number, **dict.fromkeys(self.settings), **entry.settings, **figures}

    def _best_values(self, cpu_runs: Mapping[Case, CpuRuns]) -> dict[Case, float | None]:
        """The best that the file gives or any run found, the CPU's included."""
        best = {
            case: case.best_of(case.best, *(x for trial in runs.trials for x in trial.values))
            for case, runs in cpu_runs.items()
        }
        for point in all_points(self.spec, [entry.candidate for entry in self.entries]):
            if run := self._store.get(point.key):
                best[point.case] = point.case.best_of(best[point.case], run.value)
        return best

    def _outcomes(self, entry: Entry) -> Iterator[ScoredRun]:
        for point in points_of(self.spec, entry.candidate):
            run, best = self._store.get(key := point.key), self.best[point.case]
            quality = 0.0 if run is None or best is None else point.case.quality(run.value, best)
            yield ScoredRun(point, run, self.errors.get(key), quality)


def _write_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(row)
            writer.writerow(map(_escaped, row.values()))


def _escaped(cell: Any) -> Any:
    """A spreadsheet would take a file called `=…` for a formula. `./=…` names the same file."""
    return f"./{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
