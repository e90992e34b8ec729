"""What an anneal on a macro's transistors answers with."""

from dataclasses import dataclass, field
from pathlib import Path

from foveate.runs.results import AnswerResult
from foveate.verify.circuits.result import described

IDEAL_PARTS = (
    "the 1.8 V supply and the source of the reference current",
    "whatever makes the pins' sequence, and the dither's random bits",
    "the wires' resistance; without a layout, each net has 2 fF",
)


@dataclass(frozen=True)
class AnnealDisagreement:
    """Where the transistors first left the model: a cell, in a step that counts from 1.

    With no step, it was the sign that the cell latched.
    """

    step: int | None
    cell: int

    def __str__(self) -> str:
        when = "the read-out" if self.step is None else f"step {self.step} of the anneal"
        return f"cell {self.cell} in {when}"


@dataclass(frozen=True, kw_only=True)
class MacroResult(AnswerResult):
    """The latched answer, and its verdict. Errors are shares of full swing, and all else is SI.

    `tau` is the slowest cell's, as measured. `anneal_time` and `energy` are those of one anneal
    with its read-out. `chip` is null without mismatch, and `extracted` says whether a layout ran.
    """

    machine: str
    weight_bits: int
    deck: str
    picture: str
    cells: str
    corner: str
    temperature: float
    chip: int | None
    extracted: bool
    transistors: int
    tau: float
    cycles: int
    anneal_time: float
    energy: float | None
    programming_time: float
    programming_energy: float | None
    max_error: float
    tolerance: float
    agrees: bool
    disagreement: AnnealDisagreement | None
    model_value: float | None
    zeroed_weights: float
    ideal_parts: tuple[str, ...] = IDEAL_PARTS
    _folder: Path = field(repr=False)

    def _summary(self) -> list[str]:
        fault = self.disagreement
        verdict = "agree with the model" if fault is None else f"DISAGREE, first at {fault}"
        chip = "no mismatch" if self.chip is None else f"chip {self.chip}"
        return [
            *super()._summary(),
            f"the free-running model ends on {described(self.model_value)}",
            f"the transistors {verdict}",
            f"largest error {self.max_error:.2g} of full swing (tolerance {self.tolerance:g})",
            f"{self.machine}, {'extracted' if self.extracted else 'schematic'}, "
            f"{self.transistors:,} transistors, corner {self.corner} at {self.temperature:g} °C, "
            f"{chip}, τ = {self.tau * 1e9:.3g} ns",
            f"anneal and read-out {_cost(self.anneal_time, self.energy)}; "
            f"programming {_cost(self.programming_time, self.programming_energy)}",
            f"deck {self._folder / self.deck}, picture {self._folder / self.picture}",
        ]


def _cost(seconds: float, joules: float | None) -> str:
    return f"{seconds * 1e9:.4g} ns" + ("" if joules is None else f" and {joules * 1e12:.3g} pJ")
