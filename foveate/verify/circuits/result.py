"""The results of writing a deck, and of running it."""

from dataclasses import dataclass, field
from pathlib import Path

from foveate.runs.results import AnswerResult, Result
from foveate.verify.circuits.phase_check import Disagreement


@dataclass(frozen=True, kw_only=True)
class DeckResult(Result):
    """A deck that is written, and has not run. The fields are those of a `SpiceResult`."""

    seed: int
    deck: str
    dynamics: str
    cells: str
    tau: float
    cycles: int
    chip: int | None
    _resistance: float = field(repr=False)
    _folder: Path = field(repr=False)

    def _summary(self) -> list[str]:
        return [
            f"wrote {self._folder / self.deck}, which `foveate check` can run",
            _settings(self),
        ]


@dataclass(frozen=True, kw_only=True)
class SpiceResult(AnswerResult):
    """The circuit's answer, and its verdict. Errors are fractions of full swing.

    `drift` is the distance from a model that is never restarted, and `model_value` that model's
    answer; neither is judged. `tau` is the seconds that one τ lasts. `deck` and `picture` are
    relative to the run's folder.

    A run with devices has the number of its `chip`, and is judged by the model of that chip.
    `ideal_error` is then the ideal model's, and `zeroed_weights` the share lost to rounding.
    """

    deck: str
    picture: str
    dynamics: str
    cells: str
    tau: float
    cycles: int
    max_error: float
    tolerance: float
    agrees: bool
    disagreement: Disagreement | None
    drift: float
    readout: str
    model_value: float | None
    chip: int | None
    ideal_error: float | None
    zeroed_weights: float | None
    _resistance: float = field(repr=False)
    _folder: Path = field(repr=False)

    def _summary(self) -> list[str]:
        fault = self.disagreement
        verdict = "agrees with the model" if fault is None else f"DISAGREES, first at {fault}"
        return [
            *super()._summary(),
            *["that is the best state that a phase ended in"] * (self.readout == "best"),
            f"the free-running model ends on {described(self.model_value)}",
            f"the circuit {verdict}",
            f"largest error {self.max_error:.2g} of full swing (tolerance {self.tolerance:g}), "
            f"free-running drift {self.drift:.2g}",
            _settings(self),
            *self._about_the_chip(),
            f"deck {self._folder / self.deck}, picture {self._folder / self.picture}",
        ]

    def _about_the_chip(self) -> list[str]:
        if self.chip is None:
            return []
        return [
            f"chip {self.chip}: the ideal model is off by {self.ideal_error:.2g}, "
            f"and {self.zeroed_weights:.1%} of the weights round to zero"
        ]


@dataclass(frozen=True, kw_only=True)
class TransistorResult(SpiceResult):
    """The result of a transistor circuit, with its time and energy.

    After `settling_time` seconds the answer no longer changed. The whole run took `energy`
    joules from the rails, which leaves out whatever the `ideal_parts` would need.
    """

    corner: str
    temperature: float
    settling_time: float
    energy: float | None
    ideal_parts: tuple[str, ...]

    def _summary(self) -> list[str]:
        energy = "not saved" if self.energy is None else f"{self.energy * 1e9:.4g} nJ"
        return [
            *super()._summary(),
            f"corner {self.corner} at {self.temperature:g} °C: settled after "
            f"{self.settling_time * 1e6:.4g} µs, supply energy of the whole run {energy}",
            "these parts are ideal, and the energy excludes them:",
            *(f"  {part}" for part in self.ideal_parts),
        ]


def described(value: float | None) -> str:
    if value is None:
        return "no feasible answer"
    return f"value {value}" if isinstance(value, int) else f"value {value:.10g}"


def _settings(result: DeckResult | SpiceResult) -> str:
    return (
        f"{result.dynamics} dynamics, {result.cells} cells, τ = {result.tau * 1e6:g} µs, "
        f"cycles {result.cycles}, unit resistor {result._resistance / 1e3:g} kΩ"
    )
