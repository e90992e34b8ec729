"""A streaming machine's schedule: a table of ticks, each some sweeps at fixed levels."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from foveate_model.machines.streaming.words import MOST_TICKS
from foveate_model.network.schedule import Schedule

LevelCodes = Mapping[str, int]


class Tick(NamedTuple):
    """One that `descends` has no noise and an infinite gain, and keeps a spin whose drive is 0."""

    sweeps: int
    levels: LevelCodes

    @property
    def descends(self) -> bool:
        return bool(self.levels.get("descends"))


def ramp(sweeps: int, levels_at: Callable[[float], LevelCodes]) -> list[Tick]:
    """Ticks that share the sweeps, and leave room for one more. The levels run from 0 to 1."""
    if not sweeps:
        return []
    shares = [share for *_, share in Schedule(MOST_TICKS - 1).ticks(sweeps)]
    return [Tick(share, levels_at((k + 0.5) / len(shares))) for k, share in enumerate(shares)]
