"""A sweep's stored runs, read back as its rows, its choice and its caveats."""

import math
from collections.abc import Iterator, Mapping, Sequence

from foveate.sweeping.cases import Case
from foveate.sweeping.choosing import choose
from foveate.sweeping.crossing import Entry
from foveate.sweeping.points import Point, all_points, points_of
from foveate.sweeping.spec import Spec
from foveate.sweeping.store import Store
from foveate.sweeping.summary import Outcome, Row, design_row, run_row

_FASTEST_CLOCK = 100e6
"""What the fabric with an analog port is routed to meet on an ECP5."""
_INTERVAL_TAIL = 0.025


class Findings:
    """`errors` says, by key, why each point that is not in the store failed."""

    def __init__(
        self, spec: Spec, entries: Sequence[Entry], store: Store, errors: Mapping[str, str]
    ) -> None:
        self.spec, self.entries, self._store, self._errors = spec, entries, store, errors
        self.settings = tuple(dict.fromkeys(name for x in entries for name in x.settings))
        self.best = self._best_values()
        blank: Row = dict.fromkeys(["design", *self.settings])
        self.designs = [blank | design_row(spec, x, self._outcomes(x)) for x in entries]
        self.choice = choose(entries, self.designs)

    @property
    def chosen_row(self) -> Row | None:
        return None if self.choice is None else self.designs[self.choice.number - 1]

    def runs(self) -> Iterator[Row]:
        for entry in self.entries:
            yield from (run_row(self.spec, entry, x) for x in self._outcomes(entry))

    def warnings(self) -> Iterator[str]:
        if self._errors:
            yield (
                f"{len(self._errors):,} runs failed, and count as misses. The same command tries "
                f"them again. One said: {min(self._errors.values())}"
            )
        if (row := self.chosen_row) is None:
            return
        goal = self.spec.goal.share
        if row["yield_low"] < goal:
            caveat = (
                f"{self.spec.chips} chips show only that the yield is above {row['yield_low']:.0%}"
            )
            if goal < 1:
                least = math.ceil(math.log(_INTERVAL_TAIL) / math.log(goal))
                caveat += f"; to show {goal:.0%} takes more, and at least {least}"
            yield caveat
        if row["array"] == "analog" and row["clocks"] > _FASTEST_CLOCK * row["run_seconds"]:
            megahertz = row["clocks"] / row["run_seconds"] / 1e6
            yield f"the times assume that the fabric runs at {megahertz:.0f} MHz; lower tau_clocks"

    def _best_values(self) -> dict[Case, float | None]:
        """Where the file gives none, the best that any run found, the yardstick's included."""
        best = {case: case.best for case in self.spec.cases}
        for point in all_points(self.spec, [entry.candidate for entry in self.entries]):
            case, run = point.case, self._store.get(point.key)
            if case.best is None and run is not None and run.value is not None:
                better, held = max if case.problem.sense == "max" else min, best[case]
                best[case] = run.value if held is None else better(held, run.value)
        return best

    def _outcomes(self, entry: Entry) -> list[Outcome]:
        return [self._outcome(point) for point in points_of(self.spec, entry.candidate)]

    def _outcome(self, point: Point) -> Outcome:
        run, best = self._store.get(key := point.key), self.best[point.case]
        quality = 0.0 if run is None or best is None else point.case.quality(run.value, best)
        return Outcome(point, run, self._errors.get(key), quality)
