"""A circuit in ngspice, span after span. Only its capacitors' voltages are carried over."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveate_model.support.types import Floats, Progress
from foveate_spice.emit.spice import deck_text, netlist_text
from foveate_spice.generators.fixed.deck import Stimulus, build_deck
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.generators.fixed.netlist import build_circuit
from foveate_spice.ir.circuit import Card, Circuit, Comment, Statement
from foveate_spice.ir.deck import Deck
from foveate_spice.simulator.ngspice import run_deck
from foveate_spice.simulator.raw import Waveforms

_ADVICE = "One span of a run under the sequencer. Run it with `ngspice -b`."


class SpanSimulation:
    """The run of a design in `folder`. The first span starts as any deck of the design does.

    `edit` is given the circuit's text, so that a test can plant a fault in it.
    """

    def __init__(
        self, design: CircuitDesign, folder: Path, timeout: float, edit: Callable[[str], str] = str
    ) -> None:
        self._design, self._file, self._timeout = design, folder / "span.cir", timeout
        circuit = build_circuit(design, _ADVICE)
        # Written once, since only the stimulus differs from span to span.
        self._first, self._resumed = (
            Circuit(x.name, body=[Card((edit(netlist_text(x)),))])
            for x in (circuit, circuit.mapped(_without_initial_condition))
        )
        self._saved: list[str] = []
        self._carried: dict[str, float] = {}
        self._spans: list[tuple[Stimulus, dict[str, float]]] = []
        self._tables: list[Floats] = []
        self._ends: list[float] = []

    def run(self, stimulus: Stimulus, progress: Progress, *, is_last: bool) -> Waveforms:
        """The span's own waveforms, whose time starts at 0."""
        self._spans.append((stimulus, self._carried))
        deck = self._deck(-1)
        if not is_last:
            deck.card(".save", "all")
        found = run_deck(deck, self._file, self._timeout, progress)
        self._carried, self._saved = found.last_volts(), deck.saved
        start = self._ends[-1] if self._ends else 0.0
        self._ends.append(start + stimulus.end)
        self._tables.append(np.column_stack([start + found.times, found.volts(self._saved)]))
        return found

    def waveforms(self) -> Waveforms:
        """Those of all the spans so far, end to end."""
        names = ["time", *(f"v({node})" for node in self._saved)]
        return Waveforms(names, np.concatenate(self._tables))

    def deck_at(self, seconds: float) -> str:
        """The deck of the span that holds this moment of the whole run. It runs by itself."""
        return deck_text(self._deck(int(np.searchsorted(self._ends[:-1], seconds))))

    def _deck(self, span: int) -> Deck:
        stimulus, carried = self._spans[span]
        return build_deck(
            self._design, self._resumed if carried else self._first, stimulus, carried
        )


def _without_initial_condition(statement: Statement) -> Statement:
    """A capacitor's own starting voltage would override those of its nodes."""
    if isinstance(statement, Comment) or "ic" not in statement.parameters:
        return statement
    return replace(
        statement, parameters={k: x for k, x in statement.parameters.items() if k != "ic"}
    )
