"""The constant term that a comment or a title states, such as "# ObjectiveOffset 12"."""

import re

from foveate_model.formats.rows import Rows
from foveate_model.problems.instance import Instance
from foveate_model.problems.spins import QuadraticModel

_STATED = re.compile(
    r"(?:^[\s#%/\"]*(?:c[\s,;]+)?|[,;]\s*|vartype\S*\s+)(?:(?:objective|energy|constant)[ _]?)?"
    r"(?:offset|constant(?:[ _]term)?)(?:\s+is)?[\s:=,;]*([-+.]*\d[^\s;\"]*?)[,;\"\s]*(?:$|\s)",
    re.IGNORECASE,
)
_MENTIONED = re.compile(r"offset\W+.*\d", re.IGNORECASE)


def with_stated_offset(instance: Instance, rows: Rows) -> Instance:
    """It may be in any line that the reader left. One that is not used gets a warning."""
    skipped = rows.untaken().with_comments(
        {k: x for k, x in rows.comments.items() if rows.taken[k]}
    )
    for row, line in enumerate(line[:999] for line in skipped.lines):
        if isinstance(instance, QuadraticModel) and (stated := _STATED.search(line)):
            if instance.offset:
                raise skipped.error(row, "a second offset is stated: keep one, with their sum")
            instance = instance.plus(skipped.number(row, stated[1]))
            rows.reading["offset"] = instance.offset
        elif _MENTIONED.search(line):
            rows.warn(f"the value leaves out any offset that {skipped.shown(row)} states")
    return instance
