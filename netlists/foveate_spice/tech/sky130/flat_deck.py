"""A flat deck of transistors on a 1.8 V supply, in which each may have its own mismatch."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from foveate_model.support.types import Floats
from foveate_spice.ir.circuit import GROUND, Card, Circuit, Comment, Element
from foveate_spice.ir.deck import Deck
from foveate_spice.ir.flatten import flattened
from foveate_spice.tech.sky130.pdk import read_models
from foveate_spice.tech.sky130.transistors import SUPPLY, size_of

# The substrate's resistors matter only at gigahertz, and would add three nodes to each transistor.
_SIMPLER = {"rbodymod": "0"}


@dataclass(frozen=True)
class Process:
    corner: str = "tt"
    temperature: float = 27.0


def node(net: str) -> str:
    """A net's name in a deck."""
    return GROUND if net == "vss" else re.sub(r"\W", "_", net.rstrip("]"))


def transistor_deck(
    circuit: Circuit, process: Process, normals_of: Callable[[Element], Floats] | None = None
) -> Deck:
    """With `normals_of`, each transistor has a model of its own: see `TransistorModel.drawn`."""
    deck = Deck(circuit.name)
    devices = [device for element in circuit.elements for device in flattened(element)]
    sizes = dict.fromkeys(size_of(x)[0] for x in devices if x.letter == "M")
    cards, models = read_models(process.corner, sizes, with_spreads=normals_of is not None)
    if normals_of is None:
        cards += [model.text(size.model, _SIMPLER) for size, model in models.items()]
    for device in devices:
        if normals_of is not None and device.letter == "M":
            size, copies = size_of(device)
            name, model = f"{size.model}_{len(cards)}", models[size]
            cards.append(model.text(name, _SIMPLER | model.drawn(copies, normals_of(device))))
            device = replace(device, value=name)
        deck.body.append(replace(device, nets=tuple(map(node, device.nets))))
    deck.header = [
        Comment(f"SKY130 models at the {process.corner} corner, from the PDK."),
        Comment("Copyright 2020 The SkyWater PDK Authors, under the Apache License 2.0."),
        *(Card((card,)) for card in cards),
        Card((".temp", process.temperature)),
    ]
    deck.source("vdd", SUPPLY)
    return deck
