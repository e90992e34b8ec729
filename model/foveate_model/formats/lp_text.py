"""What an LP file says that HiGHS's parser refuses or overrules."""

import re
from collections.abc import Collection
from itertools import islice, takewhile

from foveate_model.support.errors import InputError

_START = re.compile(r"^[ \t]*(?:max|min)(?:imi[sz]e|imum)?(?=\s|$)", re.IGNORECASE | re.MULTILINE)
_NO_TITLE = re.compile(r"^[^\\*#\n]*[<>]=|^\s*(?:subject to|such that|s\.?t\.?)\s*$", re.I | re.M)
_COMMENT = re.compile(r"\\.*")
_SUBSCRIPTS = re.compile(r"(?<=\w)(?:\[[\w,.()'\-]+\])+")
# Two characters of Unicode's private use area, and a third for a minus sign between them.
_SIGNS, _STAND_INS = "[]-", "\ue000\ue001\ue002"
_HIDDEN, _RESTORED = str.maketrans(_SIGNS, _STAND_INS), str.maketrans(_STAND_INS, _SIGNS)


def title_length(text: str) -> int:
    """The number of characters above the objective, unless a part of the model is among them."""
    start = found.start() if (found := _START.search(text)) else 0
    return 0 if _NO_TITLE.search(text, 0, start) else start


def for_highs(text: str) -> str:
    """Without comments. Gurobi writes names such as x[0,1], whose brackets HiGHS must not see."""
    text = _COMMENT.sub("", text)
    if any(sign in text for sign in _STAND_INS):
        raise InputError("a name has a character of private use: rename it")
    return _SUBSCRIPTS.sub(lambda found: found[0].translate(_HIDDEN), text)


def as_written(text: str) -> str:
    """Undoes `for_highs` in a name or a message."""
    return text.translate(_RESTORED)


def binaries(text: str, variables: Collection[str]) -> set[str]:
    """Those in a section "Binary". HiGHS lets wider bounds overrule it."""
    words, found = as_written(text).split(), set[str]()
    for place, word in enumerate(words):
        if word.lower() in ("bin", "binary", "binaries") and word not in variables:
            found.update(takewhile(variables.__contains__, islice(words, place + 1, None)))
    return found
