"""How many parts of each kind a netlist holds, with its subcircuits opened up."""

from collections import Counter, defaultdict
from functools import cache
from itertools import takewhile

PARTS = ("opamps", "switches", "multipliers", "shapers", "resistors", "capacitors")

# Whole parts: what is inside these cells only models them.
_CELLS = {
    "opamp": "opamps",
    "switch": "switches",
    "link": "multipliers",
    "multiplier": "multipliers",
}
# Any other behavioural source is a gain stage, a comparator or a function from the table.
_ELEMENTS = {"r": "resistors", "c": "capacitors", "b": "shapers"}


def count_components(netlist: str, top: str = "") -> dict[str, int]:
    """The `PARTS` in the subcircuit `top`, or outside all subcircuits, of one of our netlists."""
    bodies, owner = defaultdict(list), ""
    for words in map(str.split, netlist.lower().replace("\n+", " ").splitlines()[1:]):
        match words:
            case [".subckt", name, *_]:
                owner = name
            case [".ends", *_]:
                owner = ""
            case [_, *_]:
                bodies[owner].append(words)

    @cache
    def inside(cell: str) -> Counter[str]:
        if cell in _CELLS:
            return Counter([_CELLS[cell]])
        found = Counter[str]()
        for words in bodies[cell]:
            if (letter := words[0][0]) == "x":
                *_, kind = takewhile(lambda word: "=" not in word, words)
                found.update(inside(kind))
            elif letter in _ELEMENTS:
                found[_ELEMENTS[letter]] += 1
        return found

    return {part: inside(top)[part] for part in PARTS}
