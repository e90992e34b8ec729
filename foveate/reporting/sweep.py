"""What the report says of a sweep: the choice, what confirms it, and the designs that it beat."""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from foveate.explore.sweeps.handover import COSIM, NETLIST
from foveate.explore.sweeps.run import PICTURE, SPEC
from foveate.explore.sweeps.tables import DESIGNS, Row
from foveate.reporting import chapters, sections, verdicts
from foveate.reporting.facts import counted, facts, percent, plain, si
from foveate.reporting.page import (
    Block,
    Bullets,
    Chapter,
    Facts,
    HtmlTable,
    Listing,
    Prose,
    Section,
    Verdict,
)
from foveate.reporting.runs import StoredRun
from foveate.verify.circuits.run import DECK
from foveate_spice.generators.arrays.netlist import FILE as ARRAY_FILE

_MOST_DESIGNS = 100
_NETLISTS = (f"{NETLIST}/{ARRAY_FILE}", f"{NETLIST}/{DECK}")
_TOOLS = ("ngspice", "icarus", "verilator", "amaranth", "cocotb")
_PARTS = (
    *("cells", "couplers", "converters", "opamps", "switches", "multipliers", "shapers"),
    *("resistors", "capacitors", "memory_bits"),
)


def _amount(value: float | None, unit: str) -> str:
    return "unbounded" if value is None or math.isinf(value) else si(value, unit, digits=3)


def _interval(row: Row) -> str:
    return f"{100 * row['yield_low']:.0f}–{100 * row['yield_high']:.0f}\N{NO-BREAK SPACE}%"


_COSTS: dict[str, Callable[[Row], str]] = {
    "time to solution": lambda row: _amount(row["tts_seconds"], "s"),
    "estimated energy": lambda row: _amount(row["ets_joules"], "J"),
}
_FIGURES: dict[str, Callable[[Row], str]] = {
    "quality": lambda row: percent(row["quality"]),
    "yield": lambda row: percent(row["yield"]),
    "its 95 % interval": _interval,
    **_COSTS,
}


def sweep(run: StoredRun) -> Chapter:
    record = run.record
    row = record["choice"] or record["nearest"]
    cosim = run.within(COSIM) if record["confirmation"] else None
    caption = "Quality, yield and time against the settings that the sweep varies."
    best = [(name, plain(value, 10)) for name, value in record["best_values"].items()]
    path = run.file(SPEC)
    spec = None if path is None else Listing(path.read_text(encoding="utf-8-sig", errors="replace"))
    return Chapter(
        f"Which machine to build: {counted(record['designs'], 'design')}",
        [_choice(record, row), *_confirmation(record)],
        [
            Section(
                "The choice" if record["choice"] else "The nearest", list(_design(record, row))
            ),
            Section("Trade-offs", [run.picture(PICTURE, caption)]),
            Section("The designs", [_designs(run, row), *_left_out(record)]),
            Section("The confirmation", list(_confirming(cosim)) if cosim else []),
            sections.wired_neurons(run, next((x for x in _NETLISTS if x in run.made.files), None)),
            Section(
                "Assumptions",
                [
                    Bullets(record["assumptions"]),
                    HtmlTable(("problem", "best value, by which quality is measured"), best),
                ],
            ),
            sections.reproduction(run, spec),
        ],
        warnings=[f"in the confirmation, {x}" for x in (cosim.record["warnings"] if cosim else ())],
    )


def _choice(record: Row, row: Row) -> Verdict:
    goal = record["goal"]
    wishes = [f"a yield of {percent(goal['yield'])} at a quality of {percent(goal['quality'])}"]
    wishes += [si(goal[x], unit) for x, unit in (("seconds", "s"), ("joules", "J")) if goal[x]]
    wanted, machine = ", within ".join(wishes), f"{row['array']} {row['machine']}"
    got = f"{percent(row['yield'])} (95 % confidence: {_interval(row)})"
    if record["choice"] is None:
        costs = "".join(f"; {name}: {form(row)}" for name, form in _COSTS.items())
        detail = f"It is {wanted}. The nearest, design {row['design']}, yields {got}{costs}."
        return Verdict("fail", "No design meets the goal", detail)
    detail = f"It is the smallest to meet the goal: {wanted}. On the model it yields {got}."
    return Verdict("pass", f"Build design {row['design']}: {machine}", detail)


def _confirmation(record: Row) -> Iterator[Verdict]:
    if (found := record["confirmation"]) is None:
        if record["choice"]:
            yield verdicts.unchecked("No co-simulation confirms the choice.")
        return
    scope = f"One chip ran {found['problem']} briefly. Mismatches: {found['mismatches']:,}."
    if found["max_error"] is not None:
        scope += f" Largest error {found['max_error']:.2g}, tolerance {found['tolerance']:g}."
    if found["predicted_clocks"] is not None:
        scope += f" {found['clocks']:,} clocks, for {found['predicted_clocks']:,} predicted."
    if found["agrees"]:
        yield Verdict("pass", "A co-simulation agrees with the model", scope)
    else:
        yield Verdict("fail", "The co-simulation does not confirm it", scope)


def _design(record: Row, row: Row) -> Iterator[Block | None]:
    yield Facts([(name, form(row)) for name, form in _FIGURES.items()])
    yield Prose(
        f"Time and energy are predicted for the hardware, at 99 % confidence. It takes longest to "
        f"solve {row['hardest_problem']}, on which {percent(row['success'])} of the runs reach the "
        "goal's quality."
    )
    given = [name for name in record["settings"] if row[name] is not None]
    yield Facts([(name.replace("_", " "), _setting(row[name])) for name in given])
    yield facts(row, [name for name in _PARTS if row[name]])


def _setting(value: Any) -> str:
    return plain(value, 6)


def _designs(run: StoredRun, chosen: Row) -> HtmlTable | None:
    if (path := run.file(DESIGNS)) is None:
        return None
    with path.open(newline="", encoding="utf-8") as table:
        rows = [{name: _parsed(x) for name, x in row.items()} for row in csv.DictReader(table)]
    varied = [x for x in run.record["settings"] if len({row[x] for row in rows}) > 1]
    shown, caption = _most_telling(rows, chosen["design"]), f"{DESIGNS} has every column."
    if len(shown) < len(rows):
        caption = f"The {len(shown)} of {len(rows):,} that come nearest. {DESIGNS} has them all."
    cells = [
        [
            str(row["design"]),
            *(_setting(row[name]) for name in varied),
            *(form(row) for form in _FIGURES.values()),
            plain(row["meets_goal"]),
        ]
        for row in shown
    ]
    columns = ["design", *(name.replace("_", " ") for name in varied), *_FIGURES, "meets the goal"]
    return HtmlTable(columns, cells, caption, [x["design"] for x in shown].index(chosen["design"]))


def _parsed(cell: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(cell)
    return {"": None, "True": True, "False": False}.get(cell, cell)


def _most_telling(rows: Sequence[Row], chosen: int) -> list[Row]:
    """The smallest that meet the goal, then the best of the rest, in the table's own order."""

    def rank(row: Row) -> tuple[Any, ...]:
        merit = (row["cells"], row["couplers"]) if row["meets_goal"] else (-row["yield"],)
        return row["design"] != chosen, not row["meets_goal"], *merit, -row["quality"]

    return sorted(sorted(rows, key=rank)[:_MOST_DESIGNS], key=lambda row: row["design"])


def _left_out(record: Row) -> Iterator[Block | None]:
    counts = {
        "runs": record["runs"],
        "stored already": record["reused"],
        "failed": record["failed"],
    }
    yield facts({**record, **counts}, (*counts, "seconds"))
    if record["skipped"]:
        yield Prose("These were skipped:")
        yield Bullets(record["skipped"])


def _confirming(cosim: StoredRun) -> Iterator[Block | None]:
    yield Bullets([f"{x.headline}. {x.detail}" for x in verdicts.cross_checks(cosim.record)])
    yield from chapters.waveforms(cosim)
    tools = {name: x for name, x in cosim.made.versions.items() if name in _TOOLS}
    yield Facts(list(tools.items()))
