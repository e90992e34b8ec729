"""A block diagram's cells as the nodes of a `CellNetwork`, and with one chip's values."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from foveate_model.devices.cell_network import DRAWN, EXACT, CellInputs, CellNetwork
from foveate_model.devices.chips import Chip
from foveate_spice.ir.diagram import (
    ONE,
    Amplifier,
    Diagram,
    Drive,
    Hold,
    Inputs,
    Multiplier,
    Neuron,
    Shaper,
    Wire,
    upstream,
)

_Entry = tuple[int, float, int]
"""A signal, its weight, and the kind of part that gives it."""


class _CellNode(NamedTuple):
    entries: Sequence[_Entry]
    factor: int
    layer: int
    function: str
    is_amplifier: bool
    has_offset: bool


class CellNodes:
    """Cells that feed only latches are left out, since the model decides its gates exactly."""

    def __init__(self, diagram: Diagram) -> None:
        neurons, lines = diagram.neurons, [ONE, *diagram.parameters.values(), diagram.gain]
        outputs, states = [x.output for x in neurons], [x.state for x in neurons]
        inputs = CellInputs(
            *(outputs, outputs, lines[:1], lines[1:-1], lines[-1:]),  # type: ignore[arg-type]
            *(states, states, [x.noise or ONE for x in neurons]),  # type: ignore[arg-type]
        )
        wires: list[Wire] = [wire for group in inputs for wire in group]
        self._scales, self._size = [wire.scale for wire in wires], len(neurons)
        # A wire stands for its first signal. What a hold keeps of it comes a block later.
        self._signals = {wire: k for k, wire in reversed(list(enumerate(wires)))}
        self._has_both_signs = {ONE} | {x.output for x in neurons if x.variable.is_sigmoid}
        self._nodes: list[_CellNode] = []
        self._parts: dict[Wire, list[int]] = {}
        self._inverters: dict[Wire, int] = {}
        drives = [(neuron, drive) for neuron in neurons for drive in neuron.drives]
        for wire in upstream(wire for _, drive in drives for wire in drive.inputs):
            self._add_cell(wire)
        self._outputs, self._links = set(outputs), 0
        totals = [list(self._junction(neuron, drive)) for neuron, drive in drives]
        self._junctions = [self._add(entries) for entries in totals]
        self.is_needed = any(totals)

    def network(self) -> CellNetwork:
        nodes, entries = self._nodes, [entry for node in self._nodes for entry in node.entries]
        signals, weights, parts = (np.array(column) for column in zip(*entries, strict=True))
        starts = np.cumsum([0, *(len(node.entries) for node in nodes)])
        return CellNetwork(
            scales=np.array(self._scales),
            weights=csr_array((weights, signals, starts), (len(nodes), self._next)),
            parts=parts,
            functions=tuple(node.function for node in nodes),
            factors=np.array([node.factor for node in nodes]),
            layers=np.array([node.layer for node in nodes]),
            is_amplifier=np.array([node.is_amplifier for node in nodes]),
            has_offset=np.array([node.has_offset for node in nodes]),
        )

    def of_cell(self, wire: Wire, chip: Chip) -> tuple[list[float], list[float]]:
        """The chip's value of each of a cell's drawn weights over its nominal one; its offsets."""
        return self._errors(self._parts.get(wire, []), chip)

    def of_inverter(self, wire: Wire, chip: Chip) -> tuple[list[float], list[float]]:
        return self._errors([self._inverters[wire]] if wire in self._inverters else [], chip)

    def of_junction(self, junction: int, neuron: Neuron, drive: Drive, chip: Chip) -> Inputs:
        """The chip's weights on the wires that are none of its links, leak, noise and bias."""
        ratios, _ = self._errors([self._junctions[junction]], chip)
        wires = (wire for wire in drive.inputs if self._is_other(neuron, wire))
        return {x: drive.inputs[x] * ratio for x, ratio in zip(wires, ratios, strict=True)}

    def _errors(self, signals: Sequence[int], chip: Chip) -> tuple[list[float], list[float]]:
        cells, ratios, offsets = chip.layout.cells, [], []
        assert cells is not None
        for node in (signal - cells.first_node for signal in signals):
            entries = slice(*cells.weights.indptr[node : node + 2])
            ratios += chip.cell_ratios[entries][cells.parts[entries] == DRAWN].tolist()
            offsets += [float(chip.cell_offsets[node])] * bool(cells.has_offset[node])
        return ratios, offsets

    @property
    def _next(self) -> int:
        return len(self._scales) + len(self._nodes)

    def _add(
        self,
        entries: Sequence[_Entry],
        factor: int | None = None,
        *,
        function: str = "",
        is_amplifier: bool = False,
        has_offset: bool = False,
    ) -> int:
        factor, first = self._signals[ONE] if factor is None else factor, len(self._scales)
        sources = (factor, *(signal for signal, _, _ in entries))
        layer = max((self._nodes[x - first].layer + 1 for x in sources if x >= first), default=0)
        self._nodes.append(_CellNode(entries, factor, layer, function, is_amplifier, has_offset))
        return self._next - 1

    def _add_cell(self, wire: Wire) -> None:
        signals = self._signals
        match wire.cell:
            case Amplifier(inputs):
                entries = [self._weight(x, weight, -1) for x, weight in inputs.items()]
                nodes = [self._add(entries, is_amplifier=True, has_offset=True)]
            case Multiplier((a, b), factor):
                second = self._add([(signals[b], 1.0, EXACT)], has_offset=True)
                nodes = [second, self._add([(signals[a], factor, DRAWN)], second, has_offset=True)]
            case Shaper((x,), function, before, after):
                shaped = self._add(
                    [(signals[x], before, EXACT)], function=function, has_offset=True
                )
                nodes = [shaped, self._add([(shaped, after, DRAWN)])]
            case Hold((x,)):
                nodes = [self._add([(signals[x] + self._size, 1.0, EXACT)], has_offset=True)]
            case _:
                return
        self._parts[wire], signals[wire] = nodes, nodes[-1]

    def _weight(self, wire: Wire, weight: float, sign: int = 1) -> _Entry:
        if weight > 0 or wire in self._has_both_signs:
            return self._signals[wire], sign * weight, DRAWN
        return self._inverter(wire), -sign * weight, DRAWN

    def _inverter(self, wire: Wire) -> int:
        if wire not in self._inverters:
            entries = [(self._signals[wire], -1.0, DRAWN)]
            self._inverters[wire] = self._add(entries, is_amplifier=True, has_offset=True)
        return self._inverters[wire]

    def _is_other(self, neuron: Neuron, wire: Wire) -> bool:
        return wire not in self._outputs and wire not in (neuron.state, neuron.noise, ONE)

    def _junction(self, neuron: Neuron, drive: Drive) -> Iterable[_Entry]:
        for wire, weight in drive.inputs.items():
            if self._is_other(neuron, wire):
                yield self._weight(wire, weight)
            elif wire in self._outputs:
                if weight < 0 and wire not in self._has_both_signs:
                    # The link counts as it is, so this is only its inverter's error.
                    both = (self._inverter(wire), self._signals[wire])
                    yield self._add([(x, 1.0, EXACT) for x in both]), -weight, self._links
                self._links += 1
