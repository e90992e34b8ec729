"""Matrix Market's real matrices. scipy's reader is not used: it takes `1,5` for 1 in silence."""

import re

import numpy as np

from foveate_model.formats.cells import quoted
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import MAX_LINES, Rows
from foveate_model.problems.instance import Instance
from foveate_model.problems.limits import MAX_VARIABLES

DECLARATION = re.compile(r"[\s\"]*%+\s*MatrixMarket\b", re.IGNORECASE)
_USABLE = re.compile(
    r"matrix (coordinate|array) (real|double|(?:unsigned-)?integer|pattern) (general|symmetric)"
)


def read_matrix_market(rows: Rows) -> Instance:
    """With no format named, the matrix must be plainly a graph's."""
    banner = rows.from_title(DECLARATION)[:1].mark_used()
    described = DECLARATION.sub("", banner.lines[0]).strip()
    if not (kind := _USABLE.match(" ".join(re.findall(r"[a-z-]+", described.lower())))):
        remedy = "save it as real, integer or pattern, general or symmetric"
        raise banner.error(0, f"a matrix of kind {quoted(described)} cannot be read: {remedy}")
    layout, field, symmetry = kind.groups()
    entries = _entries(rows.body, layout, field != "pattern", symmetry == "general")
    rows.reading["layout"] = "Matrix Market"
    return entries.whole() if symmetry == "general" else entries.problem(entries.mirrored())


def _entries(rows: Rows, layout: str, weighted: bool, is_general: bool) -> Entries:
    sizes = "rows columns entries" if layout == "coordinate" else "rows columns"
    if not rows:
        raise rows.error(None, f"the line '{sizes}' is missing: complete the file")
    height, width = rows[:1].table(sizes)[0, :2]
    size = rows.count(0, rows.words(0)[0], "rows", MAX_VARIABLES)
    if height != width:
        raise rows.error(0, f"the matrix is {size}×{width:.15g}: use a square one")
    body = rows[1:]
    if layout == "coordinate":
        length = rows.count(0, rows.words(0)[2], "entries", MAX_LINES)
        entries = Entries.read(body, size, first=1, weighted=weighted)
        rows.check_count(length, len(body), "entries")
        return entries.without_repeats(ordered=is_general)
    values = body.table("value")[:, 0]
    rows.check_count(size * size if is_general else size * (size + 1) // 2, len(body), "values")
    # The values run down the columns; a symmetric matrix gives only its lower triangle.
    j, i = np.indices((size, size)).reshape(2, -1) if is_general else np.triu_indices(size)
    return Entries(body, size, 1, i, j, values)
