"""A user's subcircuit in a deck, enclosed so that none of its names meets one of the deck's."""

import re

from foveate_model.devices.subcircuits import Subcircuit
from foveate_spice.tech.dialects import translated

# A subcircuit's name follows .subckt, and in a call it is the last word before any parameters.
_NAMES = re.compile(
    r"^(\.subckt |x\S*(?: [^\s=]+)*? (?=[^\s=]+(?:$| params:| [^\s=]+ ?=)))(\S+)",
    re.IGNORECASE | re.MULTILINE,
)


def enclosure(own: Subcircuit) -> str:
    return f"your_{own.part}"


def outer_pins(own: Subcircuit) -> list[str]:
    return [pin for pin in dict.fromkeys(own.pins) if pin != "ground"]


def enclosed(own: Subcircuit) -> str:
    """ngspice keeps nested models and parameters apart, but nested subcircuits need a prefix."""
    name, pins = enclosure(own), ["0" if pin == "ground" else pin for pin in own.pins]

    def renamed(inner: str) -> str:
        # ngspice loses a subcircuit that has parameters and a name such as LM741/NS.
        return f"{name}_" + re.sub(r"\W", lambda sign: f"_{ord(sign[0]):x}", inner)

    text = "\n".join(translated(own.text.splitlines()))
    lines = [
        f".subckt {name} {' '.join(outer_pins(own))}",
        _NAMES.sub(lambda found: found[1] + renamed(found[2]), text),
        f"Xpart {' '.join(pins)} {renamed(own.name)}",
        f".ends {name}\n",
    ]
    return "\n".join(lines)
