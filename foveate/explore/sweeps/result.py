"""A sweep's result, its summary as text, and the names of its files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from foveate.runs import records
from foveate.runs.results import Result, describe_reading
from foveate_model.machines import parse_machine
from foveate_model.problems.instance import ReadSummary

Row = Mapping[str, Any]

DESIGNS, RUNS, PICTURE, SPEC = "designs.csv", "runs.csv", "tradeoffs.png", "spec-as-run.toml"
PROBLEMS, SCALING, PARETO = "problems.csv", "scaling.png", "pareto.png"
VERILOG, NETLIST, LAYOUT, COSIM = "verilog", "netlist", "layout", "cosim"
MACRO_COLUMNS = ("macro_area_mm2", "macro_tau", "macro_watts")
IN_LABEL = ("machine", "array", "technology")
FEWEST_CELLS = "fewest cells"
PREFERENCES = {
    FEWEST_CELLS: "cells",
    "smallest": "area_mm2",
    "fastest": "tts_seconds",
    "most frugal": "ets_joules",
}
"""What a goal may prefer, and the column that is then least in the choice."""
_MOST_SKIPPED = _MOST_ON_FRONT = 10


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    """A short co-simulation of the chosen design. A digital array has no `max_error`.

    A full machine's `visits` are its cycles, and it has no `predicted_clocks`. A macro's circuit
    may be the one that was `extracted` from its layout.
    """

    problem: str
    visits: int
    mismatches: int
    agrees: bool
    max_error: float | None
    tolerance: float | None
    clocks: int
    predicted_clocks: int | None
    extracted: bool = False

    @property
    def figures(self) -> str:
        found = ["the extracted layout"] * self.extracted + [f"{self.mismatches} mismatches"]
        if self.max_error is not None:
            found += [f"largest error {self.max_error:.2g}, tolerance {self.tolerance:g}"]
        if self.predicted_clocks is not None:
            found += [f"{self.clocks:,} clocks, {self.predicted_clocks:,} predicted"]
        return "; ".join(found)

    def __str__(self) -> str:
        verdict = "confirmed" if self.agrees else "NOT CONFIRMED"
        return f"{verdict} by a short co-simulation of {self.problem!r}: {self.figures}"


@dataclass(frozen=True, kw_only=True)
class SweepResult(Result):
    """The result of `sweep`. The `choice` is a row of designs.csv, which the `options` build.

    Where no design meets the `goal`, these are None and `nearest` is the row that came closest.
    Of the `runs`, so many were `reused` from the folder, and so many `failed`. `front` has the
    rows on the Pareto front, `cpu` one core's figures, and `layout` the checks of a chosen macro.
    """

    seed: int
    goal: Row
    best_values: Mapping[str, float | None]
    sizes: Mapping[str, int]
    readings: Mapping[str, ReadSummary]
    designs: int
    runs: int
    reused: int
    failed: int
    skipped: tuple[str, ...]
    settings: tuple[str, ...]
    choice: Row | None
    options: Mapping[str, Any] | None
    nearest: Row | None
    front: tuple[Row, ...]
    cpu: Row
    layout: Row | None
    confirmation: Confirmation | None
    assumptions: tuple[str, ...]
    files: tuple[str, ...]

    @property
    def fails_a_check(self) -> bool:
        layout = self.layout or {}
        has_bad_layout = bool(layout.get("drc_errors")) or layout.get("lvs_matches") is False
        return has_bad_layout or (self.confirmation is not None and not self.confirmation.agrees)

    def _summary(self) -> list[str]:
        lines = [
            f"designs: {self.designs:,}; runs: {self.runs:,} ({self.reused:,} stored already, "
            f"{self.failed:,} failed), in {self.seconds:.3g} s",
            f"goal: {describe_goal(self.goal)}",
        ]
        lines += [f"{name}: {describe_reading(read)}" for name, read in self.readings.items()]
        if row := self.choice or self.nearest:
            verdict = "build" if self.choice else "NO DESIGN MEETS THE GOAL; the nearest is"
            lines += [f"{verdict} design {row['design']}: {self._settings(row)}", *_figures(row)]
        if self.choice and self.options and parse_machine(self.choice["machine"]).is_programmable:
            lines.append(f"  its Verilog: {_command(self.choice['machine'], self.options)}")
        if self.layout and self.layout["drc_errors"] is not None:
            lvs = "matches" if self.layout["lvs_matches"] else "DOES NOT MATCH"
            lines.append(f"  its layout: {self.layout['drc_errors']} DRC errors, and LVS {lvs}")
        if self.confirmation is not None:
            lines.append(str(self.confirmation))
        lines += ["the Pareto front, in estimated area, time and energy:"] * bool(self.front)
        for row in self.front[:_MOST_ON_FRONT]:
            lines.append(f"  design {row['design']}: {_costs(row)}; {self._settings(row)}")
        if more := len(self.front[_MOST_ON_FRONT:]):
            lines.append(f"  and {more:,} more, which {DESIGNS} marks")
        lines.append(f"one CPU core, of which only the time is measured: {_costs(self.cpu)}")
        folders = dict.fromkeys("".join(name.partition("/")[:2]) for name in self.files)
        lines.append(f"wrote {', '.join(folders)}")
        lines += [f"skipped {text}" for text in self.skipped[:_MOST_SKIPPED]]
        if more := len(self.skipped[_MOST_SKIPPED:]):
            lines.append(f"skipped {more:,} more, which {records.RESULT} lists")
        return lines

    def _settings(self, row: Row) -> str:
        others = [name for name in self.settings if name not in (*IN_LABEL, "trim")]
        given = [
            f"{name} {x:g}" if isinstance(x, float) else f"{name} {x}"
            for name in others
            if (x := row[name]) is not None
        ]
        return ", ".join([machine_label(row), *given, *["trimmed"] * row["trim"]])


def describe_goal(
    goal: Row,
    share: Callable[[float], str] = lambda x: f"{100 * x:g}%",
    amount: Callable[[float, str], str] = "{:g} {}".format,
) -> str:
    shares = f"a yield of {share(goal['yield'])} at a quality of {share(goal['quality'])}"
    budgets = [amount(goal[x], unit) for x, unit in (("seconds", "s"), ("joules", "J")) if goal[x]]
    kind = f" {goal['array']}" if goal.get("array") else ""
    prefer = goal.get("prefer", FEWEST_CELLS)
    which = (
        f"the{kind} design of {prefer}" if prefer == FEWEST_CELLS else f"the {prefer}{kind} design"
    )
    return ", within ".join([f"{which} with {shares}", *budgets])


def machine_label(row: Row) -> str:
    return f"{row.get('technology') or row['array']} {row['machine']}"


def megahertz(row: Row) -> float:
    return float(row["clocks"] / row["run_seconds"] / 1e6)


def _costs(row: Row) -> str:
    if row["tts_seconds"] is None:
        return "no run reaches the goal's quality"
    return f"{row['area_mm2']:.2g} mm², {row['tts_seconds']:.2g} s, {row['ets_joules']:.2g} J"


def _command(machine: str, options: Mapping[str, Any]) -> str:
    words = ["foveate verilog --machine", machine]
    for name, value in options.items():
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return " ".join(words)


def _figures(row: Row) -> list[str]:
    parts = ("cells", "couplers", "opamps", "switches", "memory_bits")
    lines = [
        f"  mean quality {row['quality']:.2%}, yield {row['yield']:.1%} "
        f"(95 % confidence: {row['yield_low']:.1%} to {row['yield_high']:.1%})",
        "  " + ", ".join(f"{row[x]:,} {x.replace('_', ' ')}" for x in parts if row[x]),
    ]
    if row["macro_tau"]:
        lines.append(
            f"  its macro, as measured in its layout and in ngspice: {row['macro_area_mm2']:.3g} "
            f"mm², a τ of {row['macro_tau'] * 1e9:.3g} ns, {row['macro_watts'] * 1e3:.2g} mW"
        )
    if row["tts_seconds"] is None:
        return [*lines, f"  no run reaches the goal's quality on {row['hardest_problem']!r}"]
    return [
        *lines,
        f"  {row['tts_seconds']:.3g} s to a solution at 99 % confidence, with a clock of "
        f"{megahertz(row):.3g} MHz; {row['ets_joules']:.2g} J and {row['area_mm2']:.2g} mm². "
        "All three are estimated",
    ]
