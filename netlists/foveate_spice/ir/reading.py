"""Reading a netlist file as a circuit, for a report on a folder's netlist as it stands.

The user may have edited the file, and an earlier release's folder has no other record of it.
"""

import re
from dataclasses import dataclass

from foveate_spice.ir.circuit import Circuit, Element


@dataclass(frozen=True, slots=True)
class WrittenElement(Element):
    """An element with its `line` in a file. Its values stay text, with any suffix or formula."""

    line: str


def read_netlist(text: str, top: str) -> Circuit:
    """The comments and elements outside all subcircuits but `top`, with names in lower case.

    Only an instance has all its nets. Any other element has its first two.
    """
    title, *lines = re.sub(r"\n\+", " ", text).split("\n")
    circuit, depth = Circuit(title), 0
    for line in lines:
        words = re.sub(r"\s*=\s*", "=", re.split(r";|\s\$", line)[0]).lower().split() or ["*"]
        if line.startswith("* "):
            circuit.comment(line[2:])
        elif words[0] in (".subckt", ".control"):
            depth += words[1:2] != [top]
        elif words[0] in (".ends", ".endc"):
            depth = max(depth - 1, 0)
        elif depth == 0 and words[0][0].isalpha() and len(words) > 3:
            circuit.body.append(_element(line, *words))
    return circuit


def _element(line: str, name: str, *words: str) -> WrittenElement:
    letter, plain = name[0].upper(), tuple(word for word in words if "=" not in word)
    parameters = dict(word.split("=", 1) for word in words if "=" in word)
    count = len(plain) - 1 if letter == "X" else 2
    return WrittenElement(
        letter, name[1:], plain[:count], " ".join(plain[count:]), parameters, line
    )
