"""The report's section with the schematics of a run's neurons."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from foveate.reporting.neurons import NeuronFinder, WiredNeuron, model_neurons
from foveate.reporting.page import Block, Listing, Paragraph, Schematic, Section
from foveate.reporting.schematic import draw_neuron
from foveate.reporting.stored_runs import StoredRun
from foveate_spice.generators.arrays.netlist import NAME as ARRAY
from foveate_spice.ir.reading import WrittenElement, read_netlist
from foveate_spice.tech import technologies

_MOST_NEURONS = 4


def wired_neurons(run: StoredRun, netlist: str | None, remark: str = "") -> Section:
    if netlist is None or (text := run.text(netlist)) is None:
        return Section("The neuron", [])
    wiring = NeuronFinder(read_netlist(text, ARRAY))
    technology = technologies().get(run.record.get("cells", ""))
    neurons, tau = wiring.neurons(), wiring.tau and f"One τ is {wiring.tau}."
    about = " ".join(filter(None, [tau, technology.description if technology else "", remark]))
    blocks: list[Block] = [Paragraph(about)] if about else []
    for neuron in islice(neurons, _MOST_NEURONS):
        blocks += _wired(neuron, f"The {neuron.kind} neuron {neuron.name}, as {netlist} has it.")
    if next(neurons, None):
        blocks.append(Paragraph(f"{netlist} has the neurons of more variables."))
    return Section("The neuron", blocks)


def _wired(neuron: WiredNeuron, caption: str) -> Iterator[Block]:
    if any(x.role == "link" for junction in neuron.junctions for x in junction.branches):
        caption += " A link is a multiplying DAC: its weight times what that resistor would pass."
    if neuron.undrawn:
        caption += f" Also on its summing nodes, and not drawn: {', '.join(neuron.undrawn)}."
    yield Schematic(draw_neuron(neuron), caption)
    lines = (part.line for part in neuron.parts if isinstance(part, WrittenElement))
    yield Listing("\n".join(lines), summary="Its lines in the netlist")


def modelled_neurons(run: StoredRun) -> Section:
    """Variables whose neurons are alike share a drawing. A streaming machine has no such neuron."""
    problem = None if run.machine.is_streaming else run.stored.get("problem")
    drawings = defaultdict(list)
    for neuron in islice(
        model_neurons(problem, run.machine.is_paged) if problem else (), _MOST_NEURONS
    ):
        drawings[draw_neuron(neuron), neuron.kind].append(neuron.name)
    blocks: list[Block] = [
        Schematic(svg, f"The {kind} neuron that the model of {' and '.join(names)} stands for.")
        for (svg, kind), names in drawings.items()
    ]
    valueless = Paragraph("This run built no circuit, so the parts have no values.")
    return Section("The neuron", [valueless, *blocks] if blocks else [])
