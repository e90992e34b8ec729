"""dimod's COO: rows "i j bias" from 0. Each counts once, repeats add, and i = j is linear."""

import re

from foveate_model.errors import InputError
from foveate_model.formats.edge_lists import uncounted_body
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import Rows

_VARTYPE = re.compile(r"\bvartype\s*[:=][\s,;\"']*(?:vartype\.)?(\w*)", re.IGNORECASE)
_FORMAT_OF = {"BINARY": "qubo", "SPIN": "ising"}


def declared_format(rows: Rows) -> str | None:
    """The format that a comment such as "# vartype=SPIN" names."""
    declared = None
    for line, comment in rows.comments.items():
        if match := _VARTYPE.search(comment):
            name = _FORMAT_OF.get(match[1].upper())
            if name is None or declared not in (None, name):
                raise InputError(
                    f"{rows.path}:{line}: vartype {match[1]!r} cannot be used: "
                    "give the file one vartype, SPIN or BINARY"
                )
            declared = name
    return declared


def read_terms(rows: Rows) -> Entries:
    body = uncounted_body(rows)
    if not body and (rows or declared_format(rows) is None):
        raise rows.error(None, "it has no row 'i j bias': add them, or name another --format")
    return Entries.read(body, None, first=0)
