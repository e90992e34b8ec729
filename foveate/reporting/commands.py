"""The report of each command's run: its title, its verdicts and its sections."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from foveate.plots.names import BROKEN_PICTURE, TRACE_PICTURE
from foveate.plots.yields import draw_yields
from foveate.reporting import sections, verdicts
from foveate.reporting.formatting import counted, key_values, percent, plain
from foveate.reporting.neuron_sections import modelled_neurons, wired_neurons
from foveate.reporting.page import (
    Block,
    BulletList,
    HtmlTable,
    Listing,
    Paragraph,
    RunReport,
    Section,
    Verdict,
)
from foveate.reporting.stored_runs import StoredRun
from foveate_hdl.arrays import macro_adapter
from foveate_hdl.fpga.parts import RESOURCES
from foveate_spice.generators.arrays.netlist import FILE as ARRAY_FILE
from foveate_spice.tech import technology_named

_EDITED = "The deck has been edited; changes within a cell's definition are not drawn."
_MACRO = Section(
    "The neuron",
    [
        Paragraph(
            "The array is a programmable macro of SKY130 transistors. A neuron is two wires, each "
            "with a capacitor and a load. A coupler is a current DAC with its weight in static "
            "memory, and a differential pair that splits that current between a neuron's wires."
        )
    ],
)
_LOTS = ("flawless", "untrimmed", "trimmed")


def _solve(run: StoredRun) -> RunReport:
    animation = "The neurons' outputs in grey, with the focus in orange, over the run's visits."
    attention = [
        run.picture("attention.gif", animation),
        run.picture("attention.png", "How many visits each neuron had."),
    ]
    reason = "This is the behavioural model alone; no circuit or Verilog ran."
    return RunReport(
        f"Simulation on {_machine(run)}",
        [verdicts.answer(run.record), verdicts.unchecked(reason)],
        [
            sections.answer(run),
            Section("Attention", attention),
            Section("Progress", [run.picture("energy.png", "How the run came to its answer.")]),
            Section("Constraints", [run.picture(BROKEN_PICTURE, "Those broken along the way.")]),
            sections.success(run),
            Section("Waveforms", [run.picture(TRACE_PICTURE, "The best replica, as it ran.")]),
            sections.network(run),
            modelled_neurons(run),
            sections.settings(run),
        ],
    )


def _machine(run: StoredRun) -> str:
    return str(run.machine) if run.machine.shape else f"the {run.machine} machine"


def _spice(run: StoredRun) -> RunReport:
    if "components" in run.record:
        return _array(run)
    if run.paired is None:
        return _circuit(run, "Circuit in ngspice" if "value" in run.record else "Deck for ngspice")
    # The later check has the waveforms that count.
    relation = "the edits that were checked above" if run.deck_was_edited else "that check"
    found = verdicts.of_hardware(run.record)
    return RunReport("The deck as it was first written", found, [], relation=f"Before {relation}")


def _circuit(run: StoredRun, title: str = "Check of a deck") -> RunReport:
    record, devices, deck = run.record, run.stored.get("devices"), run.record["deck"]
    found = verdicts.of_hardware(record)
    if "value" in record and not run.is_intact(deck):
        detail = "What follows is about the deck as it was. Run foveate check on it again."
        found.insert(0, Verdict("fail", f"{deck} is not the deck that ran", detail))
    if "macro" in run.stored:
        return RunReport(
            f"{title}: {run.stored['macro']['machine']}", found, _hardware_sections(run, _MACRO)
        )
    neurons = wired_neurons(run, deck, _EDITED if run.deck_was_edited else "")
    if devices is not None and technology_named(record["cells"]).has_flaws:
        figures = Listing(devices.to_toml(), summary="The devices' figures, in SI units")
        neurons = Section(neurons.title, [*neurons.blocks, figures])
    return RunReport(title, found, _hardware_sections(run, neurons))


def _cosim(run: StoredRun) -> RunReport:
    netlist = ARRAY_FILE if ARRAY_FILE in run.provenance.files else run.record["deck"]
    is_macro = f"{macro_adapter.NAME}.v" in run.provenance.files
    return RunReport(
        f"Co-simulation of {_machine(run)} ({run.record['array']})",
        verdicts.of_hardware(run.record),
        _hardware_sections(run, _MACRO if is_macro else wired_neurons(run, netlist)),
    )


def _hardware_sections(run: StoredRun, neurons: Section) -> list[Section]:
    return [
        Section("The cross-check", list(sections.cross_check(run))),
        sections.answer(run),
        Section("Transistors", list(sections.transistors(run))),
        neurons,
        sections.network(run),
        sections.settings(run),
    ]


def _array(run: StoredRun) -> RunReport:
    parts = run.record["components"]
    cells = sum(count for name, count in parts.items() if name.endswith("_neuron"))
    return RunReport(
        f"Netlist of an analog array: {counted(cells, 'cell')}",
        [verdicts.unchecked("The netlist was written and not run. A co-simulation checks it.")],
        [
            wired_neurons(run, ARRAY_FILE),
            Section("Parts", [key_values(parts, parts), key_values(run.record, ("top", "tau"))]),
            sections.files(run),
        ],
    )


def _verilog(run: StoredRun) -> RunReport:
    return RunReport(
        f"Verilog of {run.record['top']}",
        [verdicts.unchecked("The Verilog was written and not run. A co-simulation checks it.")],
        [sections.files(run), Section("Registers", list(_registers(run)))],
    )


def _registers(run: StoredRun) -> Iterator[Block]:
    """The register map's Markdown, which is paragraphs and tables under one heading."""
    text = (run.text("registers.md") or "").replace("`", "")
    for paragraph in filter(None, map(str.strip, text.split("\n\n")[1:])):
        if paragraph.startswith("|"):
            columns, _, *rows = (line[2:-2].split(" | ") for line in paragraph.splitlines())
            yield HtmlTable(columns, rows)
        else:
            yield Paragraph(paragraph)


def _fpga(run: StoredRun) -> RunReport:
    record = run.record
    rate, path = f"{record['fmax_mhz']:.2f} MHz", record["critical_path"]
    outcome = f"{'meets' if record['meets_timing'] else 'misses'} the target"
    source = "This is nextpnr's estimate from clock to clock, not a measurement on a board."
    headline = f"{rate} {outcome} of {record['target_mhz']:g} MHz"
    usage = [
        (label, plain(record[name]), plain(total), percent(record[name] / total))
        for name, label in RESOURCES.items()
        if (total := record["available"][name])
    ]
    design = {name: _setting(value) for name, value in record["design"].items()}
    target = key_values(
        record, ("part", "package", "board", "oscillator_mhz", "baud", "link", "seconds")
    )
    return RunReport(
        f"Bitstream of {design['machine']} for {record['part']}",
        [Verdict("pass" if record["meets_timing"] else "fail", headline, source)],
        [
            Section("Resources", [HtmlTable(("resource", "used", "on the part", "share"), usage)]),
            Section("The critical path", [Listing(f"from {path['start']}\nto   {path['end']}")]),
            Section("The design", [key_values(design, design), target]),
            sections.files(run),
        ],
    )


def _board(run: StoredRun) -> RunReport:
    record = run.record
    figures = key_values(record, ("port", "mhz", "clocks", "run_seconds", "load_seconds"))
    traffic = record["traffic"] and key_values(record["traffic"], record["traffic"])
    differences = BulletList(record["differences"]) if record["differences"] else None
    return RunReport(
        f"Run of {_machine(run)} on a board",
        [verdicts.of_board(record), verdicts.answer(record)],
        [
            Section("The board", [differences, figures, traffic]),
            sections.answer(run),
            sections.network(run),
            sections.settings(run),
        ],
    )


def _setting(value: Any) -> Any:
    return "x".join(map(str, value)) if isinstance(value, list) else value


def _layout(run: StoredRun) -> RunReport:
    record = run.record
    size = {"size": f"{record['width_um']:.1f} × {record['height_um']:.1f} µm"}
    size["area"] = f"{record['width_um'] * record['height_um'] / 1e6:.3g} mm²"
    figures = ("top", *size, "transistors", "weight_bits", "reference_current", "max_power")
    power = Paragraph(
        "The power is an estimate from the nominal currents, with every weight at its largest and "
        "the greatest gain. foveate spice --layout measures the energy of an anneal."
    )
    picture = run.picture(record["picture"], "The masks, from the wells up to metal 3.")
    return RunReport(
        f"Layout of {record['machine']} in SKY130",
        list(verdicts.of_layout(record)),
        [
            Section("The macro", [picture, key_values(record | size, figures), power]),
            sections.files(run),
        ],
    )


def _yield(run: StoredRun) -> RunReport:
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
    method = Paragraph(
        "These are estimates from one run of each chip on the behavioural model, and not from "
        "ngspice. Flawless is the same runs on the ideal model, since those can fail too."
    )
    figures = key_values(record, ("chips", "target", "tau", "zeroed_weights", "seconds"))
    return RunReport(
        f"Yield of {counted(record['chips'], 'chip')}, for a value of {goal}",
        found,
        [Section("The chips", [method, picture, figures])],
    )


def _reproduce(run: StoredRun) -> RunReport:
    from foveate.explore.reproduction.experiments import Statistic  # loads the simulator

    figures = [Statistic(**figure) for figure in run.record["figures"]]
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
    instances = run.record["instances"] * run.record.get("seeds", 1)
    return RunReport(
        "The 1987 attention experiments",
        [Verdict("note", f"Instances of 20 cities: {instances:,}", detail)],
        [*tables, Section("The paper's pictures", pictures)],
    )


def _sweep(run: StoredRun) -> RunReport:
    from foveate.reporting.sweep import sweep_report  # loads every back end

    return sweep_report(run)


REPORTS: dict[str, Callable[[StoredRun], RunReport]] = {
    "solve": _solve,
    "spice": _spice,
    "check": _circuit,
    "yield": _yield,
    "verilog": _verilog,
    "cosim": _cosim,
    "fpga": _fpga,
    "board": _board,
    "layout": _layout,
    "reproduce": _reproduce,
    "sweep": _sweep,
}
