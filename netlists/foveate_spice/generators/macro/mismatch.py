"""A lot of macros: each transistor's random values, and what they do to the model's cells."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from foveate_model.devices.macro_cells import CellErrors, Sensitivities
from foveate_model.machines.macro import NOISE_BITS
from foveate_model.support.types import Floats
from foveate_spice.generators.macro.netlist import MacroNetlist, shares
from foveate_spice.ir.circuit import Element
from foveate_spice.ir.flatten import flattened
from foveate_spice.tech.sky130.pdk import RANDOM_VALUES

_STREAM = 130
"""Keeps a chip's draws apart from any others of the same seed."""


class MacroLot:
    """A chip depends only on the seed and its number, so it is the same in schematic and layout."""

    def __init__(self, netlist: MacroNetlist, seed: int) -> None:
        self._macro, self._seed = netlist.macro, seed
        transistors = [x for block in netlist.top.elements for x in flattened(block)]
        self._by_name = {x.name: row for row, x in enumerate(transistors)}
        self._by_place = {_place(x): row for row, x in enumerate(transistors)}

    def normals_of(self, chip: int) -> Callable[[Element], Floats]:
        """One that an edited layout has added is nominal."""
        normals = np.vstack([self._normals(chip), np.zeros(len(RANDOM_VALUES))])
        return lambda x: normals[self._by_name.get(x.name, self._by_place.get(_place(x), -1))]

    def errors(self, chips: Sequence[int | None], sensitivities: Sensitivities) -> CellErrors:
        """Of the analog transistors that matter most. None stands for a nominal chip."""
        macro, cells = self._macro, range(self._macro.machine.cells)
        parts = vars(sensitivities)
        effects = np.array([self._normals(x) @ np.transpose(list(parts.values())) for x in chips])

        def effect(part: str, name: str) -> Floats:
            return effects[:, self._by_name[name], list(parts).index(part)]

        def difference(part: str, stem: str) -> Floats:
            return effect(part, f"{stem}_p") - effect(part, f"{stem}_n")

        shape = len(chips), len(cells)
        sinks = np.zeros((*shape, macro.bias_slot + 2, max(macro.bias_bits - 1, NOISE_BITS)))
        offsets = np.zeros((*shape, macro.bias_slot, 2))
        dacs = [(cell, -2, f"neuron{cell}_bias", macro.bias_bits - 1) for cell in cells]
        dacs += [(cell, -1, f"neuron{cell}_noise", NOISE_BITS) for cell in cells]
        for cell, slot, *_ in macro.machine.wiring():
            dacs.append((cell, slot, f"coupler{cell}_{slot}_weight", macro.weight_bits - 1))
            for k, sign in enumerate(("positive", "negative")):
                offsets[:, cell, slot, k] = difference("pair", f"coupler{cell}_{slot}_pairs_{sign}")
        for cell, slot, stem, bits in dacs:
            for bit in range(bits):
                for part, units in enumerate(shares(1 << bit)):
                    share = effect("sink", f"{stem}_{bit}_{part}_units")
                    sinks[:, cell, slot, bit] += share * np.sqrt(units)
        loads = [[effect("load", f"neuron{cell}_leak_{side}") for cell in cells] for side in "pn"]
        comparators = [difference("comparator", f"neuron{k}_comparator_inputs") for k in cells]
        return CellErrors(sinks, offsets, np.transpose(loads), np.transpose(comparators))

    def _normals(self, chip: int | None) -> Floats:
        shape = len(self._by_name), len(RANDOM_VALUES)
        if chip is None:
            return np.zeros(shape)
        return np.random.default_rng([_STREAM, self._seed, chip]).standard_normal(shape)


def _place(transistor: Element) -> Hashable:
    """What a transistor keeps through layout and extraction, which rename it."""
    drain, gate, source, _ = transistor.nets
    return str(transistor.value), gate, frozenset((drain, source))
