"""What a sweep answers with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foveate import records

Row = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    """A short co-simulation of the chosen design. A digital array has no `max_error`."""

    problem: str
    visits: int
    mismatches: int
    agrees: bool
    max_error: float | None
    tolerance: float | None
    clocks: int
    predicted_clocks: int | None

    def __str__(self) -> str:
        found = [f"{self.mismatches} mismatches"]
        if self.max_error is not None:
            found += [f"largest error {self.max_error:.2g}, tolerance {self.tolerance:g}"]
        if self.predicted_clocks is not None:
            found += [f"{self.clocks:,} clocks, {self.predicted_clocks:,} predicted"]
        verdict = "confirmed" if self.agrees else "NOT CONFIRMED"
        return f"{verdict} by a short co-simulation of {self.problem!r}: {'; '.join(found)}"


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    """The `choice` is a row of designs.csv, and `options` are those that build its machine.

    Where no design meets the `goal`, these are None and `nearest` is the row that came closest.
    Of the `runs`, so many were `reused` from the folder, and so many `failed`.
    """

    seed: int
    seconds: float
    goal: Mapping[str, float | None]
    best_values: Mapping[str, float | None]
    designs: int
    runs: int
    reused: int
    failed: int
    skipped: tuple[str, ...]
    settings: tuple[str, ...]
    choice: Row | None
    options: Mapping[str, Any] | None
    nearest: Row | None
    confirmation: Confirmation | None
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    files: tuple[str, ...]

    def to_json(self) -> str:
        return records.public_json(self)

    def __str__(self) -> str:
        lines = [
            f"{self.designs:,} designs, {self.runs:,} runs ({self.reused:,} stored already, "
            f"{self.failed:,} failed), in {self.seconds:.3g} s"
        ]
        if row := self.choice or self.nearest:
            verdict = "build" if self.choice else "NO DESIGN MEETS THE GOAL; the nearest is"
            lines += [f"{verdict} design {row['design']}: {self._settings(row)}", *_figures(row)]
        if self.confirmation is not None:
            lines.append(str(self.confirmation))
        folders = dict.fromkeys("".join(name.partition("/")[:2]) for name in self.files)
        lines.append(f"wrote {', '.join(folders)}")
        lines += [f"skipped {text}" for text in self.skipped]
        return "\n".join([*lines, *(f"warning: {text}" for text in self.warnings)])

    def _settings(self, row: Row) -> str:
        others = [name for name in self.settings if name not in ("machine", "array", "trim")]
        given = [f"{name} {row[name]}" for name in others if row[name] is not None]
        return ", ".join([f"{row['array']} {row['machine']}", *given, *["trimmed"] * row["trim"]])


def finite(row: Row) -> dict[str, Any]:
    """JSON has no infinity."""
    return {name: None if value == math.inf else value for name, value in row.items()}


def _figures(row: Row) -> list[str]:
    parts = ("cells", "couplers", "opamps", "switches", "memory_bits")
    lines = [
        f"  quality {row['quality']:.2%}, yield {row['yield']:.0%} "
        f"(95 % confidence: {row['yield_low']:.0%} to {row['yield_high']:.0%})",
        "  " + ", ".join(f"{row[x]:,} {x.replace('_', ' ')}" for x in parts if row[x]),
    ]
    if row["tts_seconds"] is not None:
        lines.append(
            f"  {row['tts_seconds']:.3g} s of hardware time to a solution, "
            f"and an estimated {row['tts_joules']:.2g} J"
        )
    return lines
