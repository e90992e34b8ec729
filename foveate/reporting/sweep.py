"""The report of a sweep: the chosen design, its confirmation, and the other designs."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from foveate.explore.sweeps.result import (
    COSIM,
    DESIGNS,
    FEWEST_CELLS,
    LAYOUT,
    NETLIST,
    PARETO,
    PICTURE,
    PREFERENCES,
    SCALING,
    SPEC,
    Confirmation,
    Row,
    describe_goal,
    machine_label,
)
from foveate.reporting import sections, verdicts
from foveate.reporting.formatting import counted, key_values, percent, plain, si
from foveate.reporting.neuron_sections import wired_neurons
from foveate.reporting.page import (
    Block,
    BulletList,
    HtmlTable,
    KeyValues,
    Paragraph,
    RunReport,
    Section,
    Verdict,
)
from foveate.reporting.stored_runs import StoredRun
from foveate.verify.circuits.run import DECK
from foveate_spice.generators.arrays.netlist import FILE as ARRAY_FILE

_MOST_DESIGNS = 100
_NETLISTS = (f"{NETLIST}/{ARRAY_FILE}", f"{NETLIST}/{DECK}")
_TOOLS = ("ngspice", "icarus", "verilator", "amaranth", "cocotb")
_COSTS = {"area_mm2": "mm²", "tts_seconds": "s", "ets_joules": "J"}
_RESOURCES = (
    *("cells", "couplers", "converters", "opamps", "switches", "multipliers", "shapers"),
    *("resistors", "capacitors", "memory_bits", "luts"),
)


def sweep_report(run: StoredRun) -> RunReport:
    record = run.record
    row = record["choice"] or record["nearest"]
    cosim = run.within(COSIM) if record["confirmation"] else None
    caption = "Quality, yield and time against the settings that the sweep varies."
    values = [(name, plain(value, 10)) for name, value in record["best_values"].items()]
    best = HtmlTable(("problem", "best value, by which quality is measured"), values)
    title = "The choice" if record["choice"] else "The nearest"
    return RunReport(
        f"Which machine to build: {counted(record['designs'], 'design')}",
        list(_verdicts(record, row)),
        [
            Section(title, list(_design(record, row))),
            Section("Its layout", list(_layout(run, row))),
            Section("The Pareto front", list(_front(run))),
            Section("Trade-offs", [run.picture(PICTURE, caption)]),
            Section("Scaling", [run.picture(SCALING, "Time to solution against size.")]),
            Section("The designs", [_designs(run, row["design"]), *_run_counts(record)]),
            Section("The confirmation", list(_confirmation(cosim)) if cosim else []),
            wired_neurons(run, next((x for x in _NETLISTS if x in run.provenance.files), None)),
            Section("Assumptions", [BulletList(record["assumptions"]), best]),
        ],
        warnings=[f"in the confirmation, {x}" for x in (cosim.record["warnings"] if cosim else ())],
        input_file=run.text(SPEC),
    )


def _metrics(row: Row) -> dict[str, str]:
    low, high = 100 * row["yield_low"], 100 * row["yield_high"]
    return {
        "quality": percent(row["quality"]),
        "yield": percent(row["yield"]),
        "its 95 % interval": f"{low:.0f}–{high:.0f}\N{NO-BREAK SPACE}%",
        "time to solution": _amount(row["tts_seconds"], "s"),
        "estimated energy": _amount(row["ets_joules"], "J"),
    } | ({"estimated area": f"{row['area_mm2']:.2g} mm²"} if "area_mm2" in row else {})


def _layout(run: StoredRun, row: Row) -> Iterator[Block | None]:
    if layout := run.record.get("layout") and run.within(LAYOUT):
        yield layout.picture(layout.record["picture"], "The macro's masks.")
        yield KeyValues(
            {
                "area, measured in the layout": f"{row['macro_area_mm2']:.3g} mm²",
                "τ, measured in ngspice": si(row["macro_tau"], "s", digits=3),
                "power, measured in ngspice": si(row["macro_watts"], "W", digits=3),
            }
        )


def _front(run: StoredRun) -> Iterator[Block | None]:
    if (cpu := run.record.get("cpu")) is None:
        return
    yield run.picture(PARETO, "Time to a solution against area, and against energy.")
    named = {f"design {x['design']}: {machine_label(x)}": x for x in run.record["front"]}
    rows = [
        (name, *(_marked(row, column, unit) for column, unit in _COSTS.items()))
        for name, row in [*list(named.items())[:_MOST_DESIGNS], ("one CPU core", cpu)]
    ]
    yield HtmlTable(("machine", "area", "time to solution", "energy to solution"), rows)


def _marked(row: Row, column: str, unit: str) -> str:
    figure = f"{row[column]:.2g} {unit}" if unit == "mm²" else _amount(row[column], unit)
    return f"{figure}, {'measured' if column in (row['measured'] or '').split() else 'estimated'}"


def _amount(value: float | None, unit: str) -> str:
    return "unbounded" if value is None or math.isinf(value) else si(value, unit, digits=3)


def _verdicts(record: Row, row: Row) -> Iterator[Verdict]:
    _, share, interval, time, energy, *_ = _metrics(row).values()
    goal, got = describe_goal(record["goal"], percent, si), f"{share} (95 % confidence: {interval})"
    if record["choice"] is None:
        costs = f"time to solution: {time}; estimated energy: {energy}"
        detail = f"It is {goal}. The nearest, design {row['design']}, yields {got}; {costs}."
        yield Verdict("fail", "No design meets the goal", detail)
        return
    detail = f"It is {goal}. On the model it yields {got}."
    yield Verdict("pass", f"Build design {row['design']}: {machine_label(row)}", detail)
    if record.get("layout"):
        yield from verdicts.of_layout(record["layout"])
    if record["confirmation"] is None:
        yield verdicts.unchecked("No co-simulation confirms the choice.")
        return
    found = Confirmation(**record["confirmation"])
    detail = f"One chip ran {found.problem} briefly: {found.figures}."
    if found.agrees:
        yield Verdict("pass", "A co-simulation agrees with the model", detail)
    else:
        yield Verdict("fail", "The co-simulation does not confirm it", detail)


def _design(record: Row, row: Row) -> Iterator[Block | None]:
    yield KeyValues(_metrics(row))
    yield Paragraph(
        f"Time and energy are predicted for the hardware, at 99 % confidence. It takes longest to "
        f"solve {row['hardest_problem']}, on which {percent(row['success'])} of the runs reach the "
        "goal's quality."
    )
    yield KeyValues(_settings(row, [x for x in record["settings"] if row[x] is not None]))
    yield key_values(row, [name for name in _RESOURCES if row.get(name)])


def _settings(row: Row, names: Sequence[str]) -> dict[str, str]:
    return {name.replace("_", " "): plain(row[name], 6) for name in names}


def _designs(run: StoredRun, chosen: int) -> HtmlTable | None:
    if not (rows := run.table(DESIGNS)):
        return None
    varied = [x for x in run.record["settings"] if len({row[x] for row in rows}) > 1]
    preferred = PREFERENCES[run.record["goal"].get("prefer", FEWEST_CELLS)]
    shown, caption = _shortlist(rows, chosen, preferred), f"{DESIGNS} has every column."
    if len(shown) < len(rows):
        caption = f"The {len(shown)} of {len(rows):,} that come nearest. {DESIGNS} has them all."
    cells = [
        {"design": str(row["design"]), **_settings(row, varied), **_metrics(row)}
        | {"meets the goal": plain(row["meets_goal"])}
        for row in shown
    ]
    marked = [row["design"] for row in shown].index(chosen)
    return HtmlTable(list(cells[0]), [list(x.values()) for x in cells], caption, marked)


def _run_counts(record: Row) -> Iterator[Block | None]:
    counts = {**record, "stored already": record["reused"]}
    yield key_values(counts, ("runs", "stored already", "failed", "seconds"))
    if record["skipped"]:
        yield Paragraph("These were skipped:")
        yield BulletList(record["skipped"])


def _shortlist(rows: Sequence[Row], chosen: int, preferred: str) -> list[Row]:
    """Those that meet the goal with the least of the `preferred` column, then the best of the rest.

    They keep the table's own order.
    """

    def rank(row: Row) -> tuple[Any, ...]:
        merit = (row[preferred], row["couplers"]) if row["meets_goal"] else (-row["yield"],)
        return row["design"] != chosen, not row["meets_goal"], *merit, -row["quality"]

    return sorted(sorted(rows, key=rank)[:_MOST_DESIGNS], key=lambda row: row["design"])


def _confirmation(cosim: StoredRun) -> Iterator[Block | None]:
    yield BulletList([f"{x.headline}. {x.detail}" for x in verdicts.cross_checks(cosim.record)])
    yield from sections.cross_check(cosim)
    yield KeyValues({name: x for name, x in cosim.provenance.versions.items() if name in _TOOLS})
