"""A user's own op-amp or switch: SPICE text, cut down to what can only describe a circuit."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from foveate_model.support.errors import InputError
from foveate_model.support.folders import note_input
from foveate_model.support.settings import require_known

# For each part, the pins that it must have once, and those that it may have.
ROLES = {
    "opamp": (("plus", "minus", "out"), ("vdd", "vss", "ground")),
    "switch": (("a", "b", "control"), ("control_bar", "vdd", "vss", "ground")),
}

_KEYS = ("file", "name", "pins")
_DEFINITIONS = (".subckt", ".ends", ".model", ".param", ".func")
_STARTS = (".ic", ".nodeset")
# A and N are missing: those elements load code, open files and start programs.
_ELEMENTS = "bcdefghijklmqrstvwxz"
# PSpice's own names for nodes begin with $N_ or $G_.
_COMMENT = re.compile(r"^\s*\*.*|(;|//|(^|\s)\$(?![NnGg]_)).*")
_STRAY = re.compile(r"[^ -~]|[\\`]|\$(?![Nn]_)")
_NAMES_A_FILE = re.compile(
    r"\b(in|out|root|mat|wave)?file ?=|^[vi].*\bpwl\b.* file ", re.IGNORECASE
)
# DOS's end of a file, and what word processors leave. \udcb5 and \udca0 are Latin-1's bytes.
_PLAIN = str.maketrans(
    {"\x1a": "\n", "\udca0": " ", "\ufeff": ""}
    | dict.fromkeys("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}\udcb5", "u")
    | dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-")
    | dict.fromkeys("\N{OHM SIGN}\N{GREEK CAPITAL LETTER OMEGA}", "ohm")
)


@dataclass(frozen=True)
class Subcircuit:
    """A user's part: the subcircuit `name`, which `text` defines, and the role of each pin."""

    part: str
    name: str
    pins: Sequence[str]
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "pins", tuple(self.pins))
        object.__setattr__(self, "text", "\n".join(_safe_cards(self.text)))
        self._require_pins(self._own_pins())

    @classmethod
    def read(cls, part: str, table: Any, folder: Path) -> Self:
        if isinstance(table, Mapping):
            require_known(f"{part} key", table, _KEYS)
        match table:
            case {"file": str() | os.PathLike() as file, "name": str(name), "pins": [*pins]}:
                text = _read(folder / file)
            case _:
                raise InputError(
                    f"{part} is {table!r:.60}; give its file, its name and the list of its pins"
                )
        try:
            return cls(part, name, [str(pin) for pin in pins], text)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    def _own_pins(self) -> list[str]:
        headings = re.findall(r"^\.subckt (\S+)(.*)", self.text, re.MULTILINE | re.IGNORECASE)
        if not headings:
            raise InputError("it has no .subckt; name the file that defines the part")
        pins = {name.lower(): rest for name, rest in headings}
        require_known("subcircuit", [self.name.lower()], pins)
        return re.split(r"(?i) params:| [^\s=]+ ?=", pins[self.name.lower()])[0].split()

    def _require_pins(self, own: Sequence[str]) -> None:
        needed, optional = ROLES[self.part]
        require_known(f"{self.part} pin", self.pins, needed + optional)
        if len(own) != len(self.pins):
            raise InputError(
                f"{self.name} has {len(own)} pins ({' '.join(own):.80}), and `pins` lists "
                f"{len(self.pins)}; give each, in order, one of {', '.join(needed + optional)}"
            )
        for role in needed:
            if (count := self.pins.count(role)) != 1:
                raise InputError(f"`pins` lists {role} {count} times; list it once")


def _read(path: Path) -> str:
    note_input(path)
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: {cause}; name a file that can be read") from None


def _safe_cards(text: str) -> Iterator[str]:
    """Only what is known to be harmless passes, since ngspice has many ways to run a command."""
    depth = 0
    for line, card in cards_of(text.translate(_PLAIN)):
        word = card.split()[0].lower()
        if word == ".end":
            break
        if not depth and word[0] != ".":
            continue  # a title, a disclaimer or a test circuit
        if stray := _STRAY.search(card):
            raise InputError(f"line {line} has the character {stray[0]!r}; remove it")
        if _NAMES_A_FILE.search(card):
            raise InputError(f"line {line} names a file, which no part may; paste in its values")
        if word not in _DEFINITIONS and not (depth and (word[0] in _ELEMENTS or word in _STARTS)):
            raise InputError(
                f"line {line} starts with {word!r:.40}, which may not enter a deck; keep only "
                ".subckt, .model, .param and .func, with plain SPICE elements inside a .subckt"
            )
        depth += (word == ".subckt") - (word == ".ends")
        if depth < 0:
            raise InputError(f"line {line} ends a subcircuit that never began; remove it")
        yield card
    if depth:
        raise InputError("a .subckt never ends; add its .ends")


def cards_of(text: str) -> list[tuple[int, str]]:
    """Each statement on one line, without its comments, and the line where it began."""
    cards: list[tuple[int, str]] = []
    for number, line in enumerate(text.splitlines(), start=1):
        words = " ".join(_COMMENT.sub("", line).split())
        if words.startswith("+") and cards:
            cards[-1] = cards[-1][0], f"{cards[-1][1]} {words[1:].strip()}".rstrip()
        elif words:
            cards.append((number, words))
    return cards
