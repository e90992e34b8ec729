"""Words that are safe in a circuit: the names of nets, and numbers within formulas."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

_LONGEST_STEM = 24


def number(value: float) -> str:
    """Plain digits: SPICE reads unit suffixes in its own way."""
    return f"{value:.12g}"


def indexed(name: str, *indices: int) -> str:
    """One net of a bus, or one neuron of an array."""
    return "_".join(map(str, (name, *indices)))


def bus(name: str, width: int) -> list[str]:
    return [indexed(name, bit) for bit in range(width)]


def stems(names: Iterable[str]) -> list[str]:
    """Distinct words of lower-case letters and digits, since SPICE ignores case. ξ becomes xi."""
    taken: dict[str, None] = {}
    for name in names:
        spelt = re.sub("[^a-z0-9]", "", "".join(map(_spelt, name)).lower())
        stem = (spelt if spelt[:1].isalpha() else f"x{spelt}")[:_LONGEST_STEM]
        candidates = chain([stem], (f"{stem}{k}" for k in count(2)))
        taken[next(word for word in candidates if word not in taken)] = None
    return list(taken)


def _spelt(character: str) -> str:
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"]:
        return words[-1].replace("LAMDA", "LAMBDA")
    return unicodedata.normalize("NFKD", character)
