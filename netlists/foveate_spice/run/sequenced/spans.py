"""A circuit in ngspice, span after span. Only its capacitors' voltages are carried over."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foveate_model.support.types import Floats, Progress
from foveate_spice.generators.fixed.deck import Stimulus, carried_over, complete_deck
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.run.ngspice import simulate
from foveate_spice.run.probes import Probes
from foveate_spice.run.raw import Waveforms

# A capacitor's own starting voltage would override those of its nodes.
_OWN_START = re.compile(r"^(c\S* .*?) ic ?= ?(?:\{.*?\}|'.*?'|\S+)", re.IGNORECASE | re.MULTILINE)


class Spans:
    """Runs the text `circuit` in `folder`. The first span starts as any deck of the design does.

    `deck` and `log` are the files of the latest span.
    """

    def __init__(self, design: CircuitDesign, circuit: str, folder: Path, timeout: float) -> None:
        self._design, self._circuit, self._timeout = design, circuit, timeout
        self.deck, self.log = folder / "span.cir", folder / "span.log"
        probes = Probes.of(design)
        self._kept = [*probes.clocks, *(node for node, *_ in probes.signals)]
        self._needed = [*probes.states, *probes.outputs, *probes.clocks]
        self._carried: dict[str, float] = {}
        self._spans: list[tuple[Stimulus, dict[str, float]]] = []
        self._tables: list[Floats] = []
        self._ends: list[float] = []

    def run(self, stimulus: Stimulus, progress: Progress, *, is_last: bool) -> Waveforms:
        """The span's own waveforms, whose time starts at 0."""
        self._spans.append((stimulus, self._carried))
        self.deck.write_text(self._text(-1, () if is_last else [".save all"]), encoding="utf-8")
        found = simulate(
            self.deck,
            self.deck.with_suffix(".raw"),
            self.log,
            nodes=self._needed,
            end=stimulus.end,
            timeout=self._timeout,
            progress=progress,
        )
        self._carried = found.last_volts()
        start = self._ends[-1] if self._ends else 0.0
        self._ends.append(start + stimulus.end)
        self._tables.append(np.column_stack([start + found.times, found.volts(self._kept)]))
        return found

    def waveforms(self) -> Waveforms:
        """Those of all the spans so far, end to end."""
        names = ["time", *(f"v({node})" for node in self._kept)]
        return Waveforms(names, np.concatenate(self._tables))

    def deck_at(self, seconds: float) -> str:
        """The deck of the span that holds this moment of the whole run. It runs by itself."""
        return self._text(int(np.searchsorted(self._ends[:-1], seconds)), ())

    def _text(self, span: int, more: Sequence[str]) -> str:
        stimulus, carried = self._spans[span]
        circuit = _OWN_START.sub(r"\1", self._circuit) if carried else self._circuit
        cards = [*carried_over(carried), *more]
        return complete_deck(self._design, circuit, stimulus, *cards, is_resumed=bool(carried))
