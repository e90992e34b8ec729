"""The number of parts of each kind in a circuit, with its subcircuits opened up."""

from collections import Counter

from foveate_spice.ir.circuit import Circuit

PARTS = ("opamps", "switches", "multipliers", "shapers", "resistors", "capacitors")

_PART_OF = {
    # Whole parts: what is inside these cells only models them.
    "opamp": "opamps",
    "switch": "switches",
    "link": "multipliers",
    "multiplier": "multipliers",
    "R": "resistors",
    "C": "capacitors",
    # Any other behavioural source is a gain stage, a comparator or a function from the table.
    "B": "shapers",
}


def count_components(circuit: Circuit) -> dict[str, int]:
    found = Counter(_PART_OF.get(element.kind) for element in circuit.leaves(whole=_PART_OF))
    return {part: found[part] for part in PARTS}
