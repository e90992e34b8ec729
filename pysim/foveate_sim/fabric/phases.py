"""Non-overlapping clock phases, one clock at a time."""

from collections.abc import Iterator, Sequence
from itertools import repeat


class PhaseClock:
    """Phases that take turns, each after `dead_clocks` clocks of silence.

    `phase` is the one that is high on this clock, or None. A new `PhaseClock` has just been reset.
    """

    def __init__(self, lengths: Sequence[int], dead_clocks: int) -> None:
        self._enable = False
        self._hold = 0
        self._timeline = self._cycles(tuple(lengths), dead_clocks)
        self.phase = next(self._timeline)

    def tick(self, *, enable: bool = True, hold: int = 0) -> None:
        """End this clock. `enable` lets a cycle begin, and bit i of `hold` prolongs phase i."""
        self._enable, self._hold = enable, hold
        self.phase = next(self._timeline)

    def _cycles(self, lengths: tuple[int, ...], dead_clocks: int) -> Iterator[int | None]:
        while True:
            for phase, length in enumerate(lengths):
                yield from repeat(None, dead_clocks)
                while phase == 0 and not self._enable:
                    yield None
                yield from repeat(phase, length)
                while self._hold >> phase & 1:
                    yield phase
