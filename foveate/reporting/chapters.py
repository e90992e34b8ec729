"""What the report says of each command's run."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from foveate.plots.yields import draw_yields
from foveate.reporting import sections, verdicts
from foveate.reporting.facts import counted, facts, percent, plain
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
from foveate_hdl.fpga.parts import RESOURCES
from foveate_spice.generators.arrays.netlist import FILE as ARRAY_FILE

_ERRORS = (
    *("max_error", "tolerance", "drift", "model_value"),
    *("ideal_error", "zeroed_weights", "droop"),
)
_LOTS = ("flawless", "untrimmed", "trimmed")


def solve(run: StoredRun) -> Chapter:
    animation = "The neurons' outputs in grey, with the focus in orange, over the run's visits."
    attention = [
        run.picture("attention.gif", animation),
        run.picture("attention.png", "How many visits each neuron had."),
    ]
    return Chapter(
        f"Simulation on {run.record.get('machine', 'the full machine')}",
        [
            verdicts.answer(run.record),
            verdicts.unchecked("This is the behavioural model alone; no circuit or Verilog ran."),
        ],
        [
            sections.answer(run),
            Section("Attention", attention),
            Section("Progress", [run.picture("energy.png", "How the run came to its answer.")]),
            sections.objective(run),
            sections.modelled_neurons(run),
            sections.settings(run),
            sections.reproduction(run, _replay(run)),
        ],
    )


def _replay(run: StoredRun) -> Block | None:
    if not re.search(" --time[ =]", run.made.command_line or ""):
        return None
    return Prose(
        "A time limit gives another run each time. To replay this one, give the steps or visits, "
        "cycles and replicas above in place of --time."
    )


def circuit(run: StoredRun, remark: str = "") -> Chapter:
    """Of `spice` or `check`. The `remark` is about the deck."""
    record, devices = run.record, run.stored.get("devices")
    found, has_run = verdicts.of_deck(record), "value" in record
    if has_run and not run.is_intact(record["deck"]):
        detail = "What follows is about the deck as it was. Run foveate check on it again."
        found.insert(0, Verdict("fail", f"{record['deck']} is not the deck that ran", detail))
    neurons = sections.wired_neurons(run, record["deck"], remark)
    figures = None
    if devices is not None and record["cells"] != "ideal":
        figures = Listing(devices.to_toml(), summary="The devices' figures, in SI units")
    built = [Section(neurons.title, [*neurons.blocks, figures]), sections.objective(run)]
    if not has_run:
        settings = Section("Settings", [facts(record, ("cells", "tau", "cycles", "chip", "seed"))])
        return Chapter("Deck for ngspice", found, [*built, settings, sections.reproduction(run)])
    return Chapter(
        "Circuit in ngspice" if run.made.command == "spice" else "Check of a deck",
        found,
        [
            Section("The cross-check", list(waveforms(run))),
            sections.answer(run),
            Section("Transistors", list(_transistors(run))),
            *built,
            sections.settings(run),
            sections.reproduction(run),
        ],
    )


def checked_circuit(run: StoredRun) -> Chapter:
    """In brief, since a later check has the waveforms that count."""
    found = verdicts.of_deck(run.record)
    return Chapter("The deck as it was first written", found, [sections.reproduction(run)])


def waveforms(run: StoredRun) -> Iterator[Block | None]:
    record = run.record
    if record.get("differences"):
        yield Bullets(record["differences"])
    caption = "The circuit's waveforms in ngspice, and its error against the model."
    yield run.picture(record.get("picture", "loop.png"), caption)
    if record.get("agrees") is not None:
        yield facts(record, _ERRORS)
        yield Prose(
            "Errors are shares of full swing. The model restarts from the circuit's state at "
            "least once a phase, since these networks amplify any small difference."
        )
    yield sections.phases(run)


def _transistors(run: StoredRun) -> Iterator[Block | None]:
    if "ideal_parts" in run.record:
        yield facts(run.record, ("settling_time", "energy"))
        yield Prose("These parts are ideal, and the energy leaves them out:")
        yield Bullets(run.record["ideal_parts"])


def cosim(run: StoredRun) -> Chapter:
    record = run.record
    machine = "the full machine" if record["machine"] == "full" else record["machine"]
    netlist = ARRAY_FILE if ARRAY_FILE in run.made.files else record["deck"]
    return Chapter(
        f"Co-simulation of {machine} ({record['array']})",
        [*verdicts.cross_checks(record), verdicts.answer(record)],
        [
            Section("The cross-check", list(waveforms(run))),
            sections.answer(run),
            sections.wired_neurons(run, netlist),
            sections.objective(run),
            sections.settings(run),
            sections.reproduction(run),
        ],
    )


def array(run: StoredRun) -> Chapter:
    record = run.record
    cells = sum(count for name, count in record["components"].items() if name.endswith("_neuron"))
    parts = [(name.replace("_", " "), plain(count)) for name, count in record["components"].items()]
    return Chapter(
        f"Netlist of an analog array: {counted(cells, 'cell')}",
        [verdicts.unchecked("The netlist was written and not run. A co-simulation checks it.")],
        [
            sections.wired_neurons(run, ARRAY_FILE),
            Section("Parts", [Facts(parts), facts(record, ("top", "tau"))]),
            sections.files(run),
            sections.reproduction(run),
        ],
    )


def verilog(run: StoredRun) -> Chapter:
    return Chapter(
        f"Verilog of {run.record['top']}",
        [verdicts.unchecked("The Verilog was written and not run. A co-simulation checks it.")],
        [
            sections.files(run),
            Section("Registers", list(_registers(run))),
            sections.reproduction(run),
        ],
    )


def _registers(run: StoredRun) -> Iterator[Block]:
    """The register map's Markdown, which is paragraphs and tables under one heading."""
    path = run.file("registers.md")
    text = path.read_text(encoding="utf-8").replace("`", "") if path else ""
    for paragraph in filter(None, map(str.strip, text.split("\n\n")[1:])):
        if paragraph.startswith("|"):
            columns, _, *rows = (line[2:-2].split(" | ") for line in paragraph.splitlines())
            yield HtmlTable(columns, rows)
        else:
            yield Prose(paragraph)


def fpga(run: StoredRun) -> Chapter:
    record = run.record
    rate, path = f"{record['fmax_mhz']:.2f} MHz", record["critical_path"]
    outcome = f"the target of {record['target_mhz']:g} MHz"
    source = "This is nextpnr's estimate from clock to clock, not a measurement on a board."
    if record["meets_timing"]:
        verdict = Verdict("pass", f"{rate} meets {outcome}", source)
    else:
        verdict = Verdict("fail", f"{rate} misses {outcome}", source)
    usage = [
        (label, plain(record[name]), plain(total), percent(record[name] / total))
        for name, label in RESOURCES.items()
        if (total := record["available"][name])
    ]
    design = {name: _setting(value) for name, value in record["design"].items()}
    return Chapter(
        f"Bitstream of {design['machine']} for {record['part']}",
        [verdict],
        [
            Section("Resources", [HtmlTable(("resource", "used", "on the part", "share"), usage)]),
            Section("The critical path", [Listing(f"from {path['start']}\nto   {path['end']}")]),
            Section(
                "The design",
                [facts(design, design), facts(record, ("part", "package", "baud", "seconds"))],
            ),
            sections.files(run),
            sections.reproduction(run),
        ],
    )


def _setting(value: Any) -> Any:
    return "x".join(map(str, value)) if isinstance(value, list) else value


def chip_yield(run: StoredRun) -> Chapter:
    record = run.record
    lots = {name: record[name] for name in _LOTS if record[name] is not None}
    goal = f"at {'least' if record['sense'] == 'max' else 'most'} {record['target']:.6g}"
    found = [
        Verdict(
            "note",
            f"{percent(lot['share'])} {name}",
            f"95 % confidence: {percent(lot['low'])} to {percent(lot['high'])}.",
        )
        for name, lot in lots.items()
    ]
    values = {name: lot["values"] for name, lot in lots.items()}
    picture = sections.drawn(
        lambda file: draw_yields(file, values, record["target"], record["sense"]),
        "The share of the chips that reach each value. One with no feasible answer reaches none.",
    )
    method = Prose(
        "These are estimates from one run of each chip on the behavioural model, and not from "
        "ngspice. Flawless is the same runs on the ideal model, since those can fail too."
    )
    figures = facts(record, ("chips", "target", "tau", "zeroed_weights", "seconds"))
    return Chapter(
        f"Yield of {counted(record['chips'], 'chip')}, for a value of {goal}",
        found,
        [Section("The chips", [method, picture, figures]), sections.reproduction(run)],
    )


def reproduce(run: StoredRun) -> Chapter:
    from foveate.explore.reproduction.experiments import Figure  # loads the simulator

    figures = [Figure(**figure) for figure in run.record["figures"]]
    columns = ("figure", "measured", "runs", "paper")
    tables = [
        Section(
            title, [HtmlTable(columns, [(x.name, x.measured, plain(x.runs), x.paper) for x in own])]
        )
        for title, own in groupby(figures, key=lambda figure: figure.experiment)
    ]
    pictures = [
        run.picture("figure1.png", "Figure 1: the first city's outputs against their rates."),
        run.picture("figure2.png", "Figure 2: every output against time."),
    ]
    detail = (
        "Each figure stands beside the paper's, and is not judged. A spread is a standard "
        "deviation. The paper leaves some factors open, so this is one reading of it."
    )
    return Chapter(
        "The 1987 attention experiments",
        [Verdict("note", f"Instances of 20 cities: {run.record['instances']:,}", detail)],
        [*tables, Section("The paper's pictures", pictures), sections.reproduction(run)],
    )
