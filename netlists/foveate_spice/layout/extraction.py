"""Reading the netlist that Magic extracts from a layout."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from foveate_model.devices.subcircuits import cards_of
from foveate_model.support.errors import InputError
from foveate_spice.ir.circuit import Circuit, Element
from foveate_spice.tech.sky130.transistors import PDK_DEVICES, from_pdk_device

_LEAST_COUPLING = 0.3e-15
"""A smaller one goes from each of its ends to vss, which keeps the load and a sparse matrix."""
_PREFIXES = {
    "meg": 1e6,
    "k": 1e3,
    "": 1.0,
    "m": 1e-3,
    "u": 1e-6,
    "n": 1e-9,
    "p": 1e-12,
    "f": 1e-15,
    "a": 1e-18,
}
_DIFFUSIONS = ("ad", "as", "pd", "ps")


def read_extracted(file: Path, exact: Collection[str] = ()) -> Circuit:
    """Its transistors, with parallel ones as copies of one, and its wires' capacitors.

    The `exact` nets keep even their small couplings. On a pair with little capacitance, to move
    one of those to vss and not its counterpart would make an offset that the layout does not have.
    """
    circuit = Circuit("")
    parallel: dict[tuple[object, ...], list[Element]] = defaultdict(list)
    farads: dict[tuple[str, ...], float] = defaultdict(float)
    for line, card in cards_of(file.read_text(errors="replace")):
        try:
            match card.partition(" $")[0].lower().split():
                case [".subckt", name, *ports] if not circuit.name:
                    circuit.name, circuit.ports = name, ports
                case [name, *words] if name[0] == "x" and words[4] in PDK_DEVICES.values():
                    sizes = {key: _number(x) for key, x in (word.split("=") for word in words[5:])}
                    transistor = from_pdk_device(name, words[:4], words[4], sizes)
                    parallel[transistor.value, *transistor.nets].append(transistor)
                case [name, a, b, value, *_] if name[0] == "c":
                    is_small = _number(value) < _LEAST_COUPLING and not {a, b} & {*exact}
                    for nets in [(a, "vss"), (b, "vss")] if is_small else [(a, b)]:
                        farads[nets] += _number(value)
                case [".ends", *_]:
                    pass
                case _:
                    raise ValueError
        except (ValueError, LookupError):
            raise InputError(
                f"{file}, line {line}: {card!r:.80} is none of a macro's transistors or "
                "capacitors; run `foveate layout` again"
            ) from None
    for copies in parallel.values():
        sizes_of: list[Any] = [copy.parameters for copy in copies]
        means = {x: fmean(own[x] for own in sizes_of) for x in _DIFFUSIONS}
        parameters = {**copies[0].parameters, **means, "m": len(copies)}
        circuit.body.append(replace(copies[0], parameters=parameters))
    for number, ((a, b), total) in enumerate(farads.items()):
        if a != b and total > 0:
            circuit.capacitor(str(number), a, b, total)
    return circuit


def _number(word: str) -> float:
    if not (found := re.fullmatch(r"([-+.\de]+)(meg|[kmunpfa]?)f?", word)):
        raise ValueError
    return float(found[1]) * _PREFIXES[found[2]]
