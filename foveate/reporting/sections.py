"""The sections that the reports of several commands share."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from foveate.plots.answers import draw_answer
from foveate.plots.phases import draw_phases
from foveate.reporting.facts import counted, facts, plain, si
from foveate.reporting.neurons import Netlist, WiredNeuron, model_neurons
from foveate.reporting.page import (
    Block,
    Facts,
    HtmlTable,
    Listing,
    Picture,
    Prose,
    Schematic,
    Section,
)
from foveate.reporting.runs import StoredRun
from foveate.reporting.schematic import draw_neuron
from foveate.runs.results import describe_reading
from foveate_model.language.notation import TEXT, Printer
from foveate_model.problems.instance import Answer

_MOST_VALUES, _MOST_ROWS, _MOST_NEURONS = 600, 12, 4
_LONGEST_FORMULA = 400
_CELLS = {
    "ideal": "The op-amps, switches and gain stages are ideal.",
    "opamp": "The op-amps and switches have the devices' limits; gain stages are behavioural.",
    "sky130": "The op-amps and switches are SKY130 transistors, and a gain stage is a divider and "
    "three differential pairs.",
}
_PAGED = "That is the objective as written. A paged machine moves only the focus of each visit."
_SETTINGS = (
    *("machine", "array", "attention", "score", "stepper", "cells", "corner", "temperature"),
    *("chip", "tau", "steps", "cycles", "replicas", "visits", "dwell"),
)


def drawn(draw: Callable[[BinaryIO], None], caption: str) -> Picture | None:
    file = io.BytesIO()
    draw(file)
    return Picture(file.getvalue(), caption) if file.getvalue() else None


def _kind(run: StoredRun) -> tuple[str, str]:
    """The problem's name, and how to read its solution."""
    instance = getattr(run.stored.get("problem"), "instance", None)
    return (instance.title, instance.solution_caption) if instance else ("Clocked objective", "")


def subject(run: StoredRun) -> str | None:
    """Such as "Max-cut, 10 neurons"."""
    if (problem := run.stored.get("problem")) is None:
        return None
    kind, _ = _kind(run)
    return f"{kind}, {counted(problem.network.size, 'neuron')}"


def answer(run: StoredRun) -> Section:
    solution, problem = run.record["solution"], run.stored.get("problem")
    if solution is None:
        return Section("The answer", [])
    caption = "The answer, in the problem's own terms."
    picture = run.picture("answer.png", caption)
    if problem is not None and "answer.png" not in run.made.files:
        found = Answer(_as_arrays(solution), run.record["value"])
        picture = drawn(lambda file: draw_answer(file, problem.instance, found), caption)
    if isinstance(solution, dict):
        share = _MOST_VALUES // max(min(len(solution), _MOST_ROWS), 1)
        rows = [(name, _values(run, x, share)) for name, x in islice(solution.items(), _MOST_ROWS)]
        values: Block = HtmlTable(("variable", "outputs"), rows, _first(len(solution), "variables"))
    else:
        values = Listing(_values(run, solution, _MOST_VALUES))
    reading = _kind(run)[1].format(order="" if isinstance(solution, dict) else ", in index order")
    if picture is not None and not reading:
        return Section("The answer", [picture])
    return Section("The answer", [picture, Prose(reading) if reading else None, values])


def _as_arrays(solution: Any) -> Any:
    if isinstance(solution, dict):
        return {name: np.array(values) for name, values in solution.items()}
    return np.array(solution)


def _values(run: StoredRun, solution: Any, most: int) -> str:
    values = np.ravel(solution)
    text = " ".join(f"{x:.4g}" if isinstance(x, float) else str(x) for x in values[:most].tolist())
    more = values.size - most
    return text if more <= 0 else f"{text} … and {more:,} more in {run.result_file}"


def _first(count: int, things: str) -> str:
    return f"The first {_MOST_ROWS} of {count:,} {things}." if count > _MOST_ROWS else ""


def objective(run: StoredRun) -> Section:
    if (problem := run.stored.get("problem")) is None:
        return Section("The network", [])
    variables, stages = problem.network.variables, problem.network.stages
    printer = Printer(TEXT, [stage.phase.objective for stage in stages[:_MOST_ROWS]])
    kinds = [
        (x.name, x.kind, " × ".join(map(plain, x.shape)) or "1", f"{x.tau:g} τ")
        for x in variables[:_MOST_ROWS]
    ]
    phases = [
        (str(x), f"{x.phase.duration:g} τ", _shortened(printer.expression(x.phase.objective)))
        for x in stages[:_MOST_ROWS]
    ]
    columns = ("variable", "kind", "neurons", "time constant")
    return Section(
        "The network",
        [
            Prose(f"The file was {describe_reading(x)}.")
            if (x := run.record.get("read"))
            else None,
            HtmlTable(columns, kinds, _first(len(variables), "variables")),
            HtmlTable(("phase", "lasts", "objective"), phases, _first(len(stages), "phases")),
            Prose(_PAGED) if _is_paged(run) else None,
        ],
    )


def _is_paged(run: StoredRun) -> bool:
    return bool(run.record.get("machine", "full") != "full")


def _shortened(formula: str) -> str:
    return formula if len(formula) <= _LONGEST_FORMULA else f"{formula[:_LONGEST_FORMULA]} …"


def settings(run: StoredRun) -> Section:
    record = run.record
    cost = {f"{name} made" if name == "visits" else name: x for name, x in record["cost"].items()}
    spent = {name: count for name, count in cost.items() if count}
    return Section(
        "Settings and cost",
        [facts(record, _SETTINGS), facts(record | spent, (*spent, "clocks", "stored", "seconds"))],
    )


def phases(run: StoredRun) -> Picture | None:
    """Of a paged fabric's Verilog."""
    if (path := run.file("visits.csv")) is None or not _is_paged(run):
        return None
    with path.open(newline="") as table:
        visits = list(csv.DictReader(table))
    if not visits:
        return None
    names = [name for name in visits[0] if name.endswith("_clocks")]
    clocks = {x.removesuffix("_clocks"): np.array([int(row[x]) for row in visits]) for x in names}
    caption = "The fabric's phases, drawn from the clocks that the bench counted in each."
    return drawn(lambda file: draw_phases(file, clocks), caption)


def wired_neurons(run: StoredRun, netlist: str | None, remark: str = "") -> Section:
    if netlist is None or (path := run.file(netlist)) is None:
        return Section("The neuron", [])
    wiring = Netlist(path.read_text(encoding="utf-8", errors="replace"))
    neurons, tau = wiring.neurons(), wiring.tau and f"One τ is {wiring.tau}."
    about = " ".join(filter(None, [tau, _CELLS.get(run.record.get("cells", "")), remark]))
    blocks: list[Block] = [Prose(about)] if about else []
    for neuron in islice(neurons, _MOST_NEURONS):
        blocks += _wired(neuron, f"The {neuron.kind} neuron {neuron.name}, as {netlist} has it.")
    if next(neurons, None):
        blocks.append(Prose(f"{netlist} has the neurons of more variables."))
    return Section("The neuron", blocks)


def _wired(neuron: WiredNeuron, caption: str) -> Iterator[Block]:
    if any(x.role == "link" for junction in neuron.junctions for x in junction.branches):
        caption += " A link is a multiplying DAC: its weight times what that resistor would pass."
    if neuron.undrawn:
        caption += f" Also on its summing nodes, and not drawn: {', '.join(neuron.undrawn)}."
    yield Schematic(draw_neuron(neuron), caption)
    yield Listing("\n".join(neuron.lines), summary="Its lines in the netlist")


def modelled_neurons(run: StoredRun) -> Section:
    """Variables whose neurons are alike share a drawing."""
    problem, drawings = run.stored.get("problem"), defaultdict(list)
    for neuron in islice(model_neurons(problem, _is_paged(run)) if problem else (), _MOST_NEURONS):
        drawings[draw_neuron(neuron), neuron.kind].append(neuron.name)
    blocks: list[Block] = [
        Schematic(svg, f"The {kind} neuron that the model of {' and '.join(names)} stands for.")
        for (svg, kind), names in drawings.items()
    ]
    valueless = Prose("This run built no circuit, so the parts have no values.")
    return Section("The neuron", [valueless, *blocks] if blocks else [])


def files(run: StoredRun) -> Section:
    """Those that are still as the run wrote them."""
    paths = {name: run.file(name) for name in run.made.files if name != run.result_file}
    rows = [
        (name, si(path.stat().st_size, "B", digits=3), run.made.files[name][:16])
        for name, path in paths.items()
        if path is not None
    ]
    return Section("Files", [HtmlTable(("file", "size", "SHA-256 begins"), rows)] if rows else [])


def reproduction(run: StoredRun, *more: Block | None) -> Section:
    made = run.made
    how: Block = Prose("A Python program made this run, so there is no command line.")
    if made.command_line is not None:
        how = Listing(made.command_line)
    seed = [] if run.record["seed"] is None else [("seed", str(run.record["seed"]))]
    return Section("To reproduce it", [how, *more, Facts([*seed, *made.versions.items()])])
