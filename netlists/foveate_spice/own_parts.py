"""A user's subcircuit in a deck, enclosed so that none of its names meets one of the deck's."""

import re

from foveate_model.subcircuits import Subcircuit

# A subcircuit's name follows .subckt, and in a call it is the last word before any parameters.
_NAMES = re.compile(
    r"^(\.subckt |\.ends |x\S*(?: [^\s=]+)*? (?=[^\s=]+(?:$| params:| [^\s=]+ ?=)))",
    re.IGNORECASE | re.MULTILINE,
)


def enclosure(own: Subcircuit) -> str:
    return f"your_{own.part}"


def outer_pins(own: Subcircuit) -> list[str]:
    return [pin for pin in dict.fromkeys(own.pins) if pin != "ground"]


def enclosed(own: Subcircuit) -> str:
    """ngspice keeps nested models and parameters apart, but nested subcircuits need a prefix."""
    name, pins = enclosure(own), ["0" if pin == "ground" else pin for pin in own.pins]
    lines = [
        f".subckt {name} {' '.join(outer_pins(own))}",
        _NAMES.sub(rf"\1{name}_", own.text),
        f"Xpart {' '.join(pins)} {name}_{own.name}",
        f".ends {name}\n",
    ]
    return "\n".join(lines)
