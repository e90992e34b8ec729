"""Reading a file of settings, and suggesting the right name for a wrong one."""

import tomllib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from foveate_model.support.errors import InputError
from foveate_model.support.folders import note_input


def read_text(path: Path) -> str:
    note_input(path)
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: {cause}; name a file that can be read") from None


def parse_toml(path: Path, text: str, example: str) -> dict[str, Any]:
    """The settings in the `text` of that file. A refusal shows the `example` of a line."""
    try:
        return tomllib.loads(text)
    except ValueError as error:  # also of a number with thousands of digits
        raise InputError(f"{path}: {error}; write lines like {example}") from None


def require_known(what: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first name that is not known, with the nearest that is."""
    for name in given:
        if name not in known:
            right = nearest(name, known)
            raise InputError(f"there is no {what} {name!r:.60}; the nearest is {right}")


def nearest(name: object, known: Collection[str]) -> str:
    return get_close_matches(str(name).lower(), known, n=1, cutoff=0)[0]


def one_of(choices: Iterable[object]) -> str:
    """Such as "a, b or c"."""
    *others, last = map(str, choices)
    return f"{', '.join(others)} or {last}" if others else last
