"""The sections that the reports of several commands share."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from foveate.plots.answers import draw_answer
from foveate.plots.phases import draw_phases
from foveate.reporting.formatting import counted, key_values, number_range, plain, si
from foveate.reporting.page import (
    Block,
    BulletList,
    HtmlTable,
    KeyValues,
    Listing,
    Paragraph,
    Picture,
    Section,
)
from foveate.reporting.stored_runs import StoredRun
from foveate.runs.results import describe_reading
from foveate_model.language.notation import TEXT, Printer
from foveate_model.problems.instance import Answer

_MOST_VALUES, _MOST_ROWS = 600, 12
_LONGEST_FORMULA = 400
_PAGED = "That is the objective as written. A paged machine moves only the focus of each visit."
_TIME_LIMIT = (
    "A time limit gives another run each time. To replay this one, give the dynamics, steps or "
    "visits, cycles and replicas above in place of --time."
)
_ERRORS = (
    *("max_error", "tolerance", "drift", "model_value"),
    *("ideal_error", "zeroed_weights", "droop"),
)
_TRANSISTORS = (
    *("transistors", "extracted", "settling_time", "anneal_time", "energy"),
    *("programming_time", "programming_energy"),
)
_SETTINGS = (
    *("machine", "array", "attention", "score", "dynamics", "stepper", "cells", "corner"),
    *("temperature", "chip", "tau", "steps", "cycles", "replicas", "visits", "dwell"),
)
_SUCCESS = (
    *("target", "success", "success_low", "success_high"),
    *("tts_seconds", "tts_steps", "tts_taus"),
)


def drawn(draw: Callable[[BinaryIO], None], caption: str) -> Picture | None:
    """The picture that `draw` writes into the file that it is given, if it writes one."""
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
    solution, problem = run.record.get("solution"), run.stored.get("problem")
    if solution is None:
        return Section("The answer", [])
    caption = "The answer, in the problem's own terms."
    picture = run.picture("answer.png", caption)
    if problem is not None and "answer.png" not in run.provenance.files:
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
    return Section("The answer", [picture, Paragraph(reading) if reading else None, values])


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


def network(run: StoredRun) -> Section:
    if (problem := run.stored.get("problem")) is None:
        return Section("The network", [])
    variables, stages = problem.network.variables, problem.network.stages
    printer = Printer(TEXT, [stage.phase.objective for stage in stages[:_MOST_ROWS]])
    kinds = [
        (x.name, x.kind, " × ".join(map(plain, x.shape)) or "1", f"{number_range(x.tau)} τ")
        for x in variables[:_MOST_ROWS]
    ]
    phases = [
        (str(x), x.phase.timing, _shortened(printer.expression(x.phase.objective)))
        for x in stages[:_MOST_ROWS]
    ]
    columns = ("variable", "kind", "neurons", "time constant")
    read = run.record.get("read")
    return Section(
        "The network",
        [
            read and Paragraph(f"The file was {describe_reading(read)}."),
            HtmlTable(columns, kinds, _first(len(variables), "variables")),
            HtmlTable(("phase", "lasts", "objective"), phases, _first(len(stages), "phases")),
            Paragraph(_PAGED) if run.record.get("visits") else None,
        ],
    )


def _shortened(formula: str) -> str:
    return formula if len(formula) <= _LONGEST_FORMULA else f"{formula[:_LONGEST_FORMULA]} …"


def settings(run: StoredRun) -> Section:
    record, cost = run.record, run.record.get("cost", {})
    spent = {"visits made" if name == "visits" else name: x for name, x in cost.items() if x}
    costs = key_values(record | spent, (*spent, "clocks", "stored", "seconds"))
    return Section("Settings and cost", [key_values(record, _SETTINGS), costs])


def success(run: StoredRun) -> Section:
    return Section("Time to solution", [key_values(run.record, _SUCCESS)])


def cross_check(run: StoredRun) -> Iterator[Block | None]:
    """How the Verilog and the circuit differ from their models, and the waveforms."""
    record = run.record
    if record.get("differences"):
        yield BulletList(record["differences"])
    caption = "The circuit's waveforms in ngspice, and its error against the model."
    yield run.picture(record.get("picture", "loop.png"), caption)
    if record.get("agrees") is not None:
        yield key_values(record, _ERRORS)
        yield Paragraph(
            "Errors are shares of full swing. The model restarts from the circuit's state at "
            "least once a phase, since these networks amplify any small difference."
        )
    if (visits := run.table("visits.csv")) and run.machine.is_paged:
        names = [name for name in visits[0] if name.endswith("_clocks")]
        clocks = {x.removesuffix("_clocks"): np.array([row[x] for row in visits]) for x in names}
        caption = "The fabric's phases, drawn from the clocks that the bench counted in each."
        yield drawn(lambda file: draw_phases(file, clocks), caption)


def transistors(run: StoredRun) -> Iterator[Block | None]:
    if "ideal_parts" in run.record:
        yield key_values(run.record, _TRANSISTORS)
        yield Paragraph("These parts are ideal, and the energy leaves them out:")
        yield BulletList(run.record["ideal_parts"])


def files(run: StoredRun) -> Section:
    """The files that are still as the run wrote them."""
    paths = {name: run.file(name) for name in run.provenance.files if name != run.result_file}
    rows = [
        (name, si(path.stat().st_size, "B", digits=3), run.provenance.files[name][:16])
        for name, path in paths.items()
        if path is not None
    ]
    return Section("Files", [HtmlTable(("file", "size", "SHA-256 begins"), rows)] if rows else [])


def reproduction(run: StoredRun, input_file: str | None) -> Section:
    """The command line, the text of any file that it was given, the seed and the versions."""
    command, seed = run.provenance.command_line, run.record["seed"]
    blocks: list[Block] = [
        Listing(command)
        if command
        else Paragraph("A Python program made this run, so there is no command line.")
    ]
    if re.search(" --time[ =]", command or ""):
        blocks.append(Paragraph(_TIME_LIMIT))
    if input_file:
        blocks.append(Listing(input_file))
    seeds = {} if seed is None else {"seed": str(seed)}
    return Section("To reproduce it", [*blocks, KeyValues({**seeds, **run.provenance.versions})])
