"""The nominal values of a block diagram, and its neurons with one chip's values in their place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from foveate_model.devices.chips import Chip, NominalValues
from foveate_model.language.variable import Variable
from foveate_spice.generators.fixed.cell_nodes import CellNodes
from foveate_spice.generators.fixed.timing import Clocking
from foveate_spice.ir.diagram import ONE, Diagram, Drive, Inputs, Neuron, Wire


def nominal_values(
    diagram: Diagram, clocking: Clocking, ohms: Mapping[Variable, float], cells: CellNodes | None
) -> NominalValues:
    neurons = diagram.neurons
    places = {neuron.output: place for place, neuron in enumerate(neurons)}
    junctions = [(neuron, drive) for neuron in neurons for drive in neuron.drives]
    links = [{places[x]: w for x, w in d.inputs.items() if x in places} for _, d in junctions]
    own = [[drive.inputs.get(x, 0.0) if x else 0.0 for x in _own(n)] for n, drive in junctions]
    leaks, noises, biases = np.reshape(own, (-1, 3)).T
    others = [
        sum(abs(w) for x, w in drive.inputs.items() if x not in places and x not in _own(neuron))
        for neuron, drive in junctions
    ]
    entries = (
        np.array([weight for row in links for weight in row.values()]),
        np.array([place for row in links for place in row], dtype=np.int64),
        np.cumsum([0, *map(len, links)]),
    )
    return NominalValues(
        tau=clocking.tau,
        dead_time=clocking.dead_time,
        noise_scale=next((x.noise.scale for x in neurons if x.noise), 1.0),
        ohms=np.array([ohms[x.variable] for x in neurons]),
        farads=np.array([x.tau * clocking.tau / ohms[x.variable] for x in neurons]),
        scales=diagram.scales(),
        neurons=np.array([places[neuron.output] for neuron, _ in junctions], dtype=np.int64),
        phases=np.array([drive.stage.number for _, drive in junctions], dtype=np.int64),
        links=csr_array(entries, shape=(len(junctions), len(neurons))),
        leaks=leaks,
        noises=noises,
        biases=biases,
        others=np.array(others, dtype=np.float64),
        cells=cells.network() if cells else None,
    )


def as_built(neurons: Sequence[Neuron], chip: Chip, cells: CellNodes | None) -> Iterator[Neuron]:
    """The neurons with the chip's own weights. One that is rounded to zero has no resistor."""
    links, junctions = chip.layout.links, iter(range(len(chip.layout.neurons)))

    def built(neuron: Neuron, drive: Drive, junction: int) -> Drive:
        row = range(*links.indptr[junction : junction + 2])
        own = chip.leaks[junction], chip.noises[junction], chip.biases[junction]
        inputs: Inputs = drive.inputs | {
            neurons[links.indices[k]].output: chip.links[k] for k in row
        }
        inputs |= {x: weight for x, weight in zip(_own(neuron), own, strict=True) if x}
        inputs |= cells.of_junction(junction, neuron, drive, chip) if cells else {}
        return replace(drive, inputs={x: weight for x, weight in inputs.items() if weight})

    for neuron in neurons:
        yield replace(neuron, drives=[built(neuron, x, next(junctions)) for x in neuron.drives])


def _own(neuron: Neuron) -> tuple[Wire | None, Wire | None, Wire]:
    """The wires of its leak, its noise and its bias. A linear neuron's state is its output."""
    return neuron.state if neuron.variable.leaks else None, neuron.noise, ONE
