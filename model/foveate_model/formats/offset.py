"""The constant term that a comment or a title states, such as "# ObjectiveOffset 12"."""

import re

from foveate_model.formats.rows import Rows
from foveate_model.problems.instance import Instance
from foveate_model.problems.spins import QuadraticModel

_STATED = re.compile(
    r"(?:^[\s#%/\"]*(?:c[\s,;]+)?|[,;]\s*|vartype\S*\s+)(?:(?:objective|energy|constant)[ _]?)?"
    r"(?:offset|const(?:ant)?)(?:[ _]?(?:term|value))?(?:\s+is)?"
    r"[\s:=,;]*([-+.]*\d[^\s;\"]*?)[,;\"\s]*(?:$|\s)",
    re.IGNORECASE,
)
# "The cost, less its constant 5" already says what the value is.
_MENTIONED = re.compile(
    r"offset|(?<!less \w{3} )const(?:ant)?(?![a-z])|shift|intercept|\b[ce]_?0\s*=", re.IGNORECASE
)
_FIELDS = re.compile(  # "# h = 0.5", or a title such as "x1 0.5"
    r"\b(?:h(?:_?\d+|\[.*?\])?|[fF]ields?|[lL]inear(?: \w+)?)\s*[:= ]\W*\d"
    r"|^(?![cC]\b)\w+[\s,;:=]+[-+]?[\d.]+\W*$"
)


def with_stated_offset(instance: Instance, rows: Rows) -> Instance:
    """It may be in any line that the reader left. One that is not used gets a warning."""
    skipped = rows.unused() | rows.comments()
    for row, line in enumerate(line[:999] for line in skipped.lines):
        if isinstance(instance, QuadraticModel) and (stated := _STATED.search(line)):
            if instance.offset:
                raise skipped.error(row, "a second offset is stated: keep one, with their sum")
            instance = instance.plus(skipped.number(row, stated[1]))
            rows.reading["offset"] = instance.offset
        elif _MENTIONED.search(line) and re.search(r"\d", line):
            rows.warn(f"the value leaves out any offset that {skipped.shown(row)} states")
        elif isinstance(instance, QuadraticModel) and _FIELDS.search(line):
            rows.warn(f"the value leaves out any linear terms that {skipped.shown(row)} states")
    return instance
