"""A sweep's stored runs, read back as its rows and its choice."""

from collections.abc import Iterator, Mapping, Sequence

from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.choosing import choose, nearest_miss
from foveate.explore.sweeps.crossing import Entry
from foveate.explore.sweeps.points import Point, all_points, points_of
from foveate.explore.sweeps.spec import Spec
from foveate.explore.sweeps.store import PointStore
from foveate.explore.sweeps.summary import Outcome, design_row, run_row
from foveate.explore.sweeps.tables import Row


class SweepTables:
    """`errors` says, by key, why each point that is not in the store failed."""

    def __init__(
        self, spec: Spec, entries: Sequence[Entry], store: PointStore, errors: Mapping[str, str]
    ) -> None:
        self.spec, self.entries, self._store, self.errors = spec, entries, store, errors
        self.settings = tuple(dict.fromkeys(name for x in entries for name in x.settings))
        self.best = self._best_values()
        blank = dict.fromkeys(["design", *self.settings])
        self.designs: list[Row] = [
            {**blank, **design_row(spec, entry, self._outcomes(entry))} for entry in entries
        ]
        self.choice = choose(entries, self.designs)

    @property
    def foremost(self) -> Row:
        """The choice's row, or with no choice the nearest miss."""
        if self.choice is None:
            return nearest_miss(self.designs, self.spec.goal)
        return self.designs[self.choice.number - 1]

    def runs(self) -> Iterator[Row]:
        for entry in self.entries:
            yield from (run_row(self.spec, entry, x) for x in self._outcomes(entry))

    def _best_values(self) -> dict[Case, float | None]:
        """The best that the file gives or any run found, the yardstick's included."""
        best = {case: case.best for case in self.spec.cases}
        for point in all_points(self.spec, [entry.candidate for entry in self.entries]):
            if run := self._store.get(point.key):
                best[point.case] = point.case.best_of(best[point.case], run.value)
        return best

    def _outcomes(self, entry: Entry) -> list[Outcome]:
        return [self._outcome(point) for point in points_of(self.spec, entry.candidate)]

    def _outcome(self, point: Point) -> Outcome:
        run, best = self._store.get(key := point.key), self.best[point.case]
        quality = 0.0 if run is None or best is None else point.case.quality(run.value, best)
        return Outcome(point, run, self.errors.get(key), quality)
