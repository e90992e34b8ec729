"""The user's text as it may appear in a deck: a safe node name, or part of one comment line."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

_LONGEST_STEM = 24
_LONGEST_COMMENT = 200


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


def comment(text: str) -> str:
    """One line that ngspice skips. The space matters, since it runs a line that starts `*#`.

    Backslashes go too: two at the end of a line would join the next line to the comment.
    """
    line = "".join(c if c.isprintable() and c != "\\" else " " for c in text)
    return f"* {line[:_LONGEST_COMMENT]}".rstrip()
