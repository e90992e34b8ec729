"""Matrix Market's real matrices. scipy's reader is not used: it takes `1,5` for 1 in silence."""

import re

import numpy as np
from scipy.sparse import csr_array

from foveate_model.errors import InputError
from foveate_model.formats.cells import quoted
from foveate_model.formats.entries import Entries, ising_of
from foveate_model.formats.rows import MAX_LINES, Rows
from foveate_model.problems.ising import Ising
from foveate_model.problems.limits import MAX_VARIABLES
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qubo import Qubo

_BANNER = re.compile(r"%+\s*MatrixMarket\b", re.IGNORECASE)
_USABLE = re.compile(
    r"matrixmarket matrix (coordinate|array) (real|double|integer|pattern) (general|symmetric)"
)
_OTHER_PROBLEMS = "name --format qubo or --format ising"


def banner_line(rows: Rows) -> int | None:
    return next((line for line, text in rows.comments.items() if _BANNER.match(text)), None)


def read_matrix_market(rows: Rows, line: int, problem: str | None) -> MaxCut | Ising | Qubo:
    """`line` is the banner's. With no `problem` named, the matrix must be plainly a graph's."""
    banner = rows.comments[line]
    kind = _USABLE.match(" ".join(re.findall(r"[a-z-]+", banner.lower())))
    if kind is None:
        raise InputError(
            f"{rows.path}:{line}: a matrix of kind {quoted(_BANNER.sub('', banner).strip())} "
            "cannot be read: save it as real, integer or pattern, and general or symmetric"
        )
    layout, field, symmetry = kind.groups()
    is_general = symmetry == "general"
    entries = _entries(rows.body, layout, field != "pattern", is_general)
    matrix = entries.matrix() if is_general else entries.mirrored()
    if problem == "qubo":
        return Qubo.from_matrix(matrix)
    if is_general:
        matrix = _symmetric(entries, matrix, may_be_triangular=problem is not None)
    if problem == "ising":
        return ising_of(matrix)
    entries.without_loops(_OTHER_PROBLEMS)
    return MaxCut.from_matrix(matrix)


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


def _symmetric(entries: Entries, matrix: csr_array, *, may_be_triangular: bool) -> csr_array:
    if not (matrix != matrix.T).nnz:
        return matrix
    sides = np.sign(entries.i - entries.j)[entries.values != 0]
    is_triangular = sides.min() >= 0 or sides.max() <= 0
    if is_triangular and may_be_triangular:
        return entries.mirrored()
    opposite = matrix[entries.j, entries.i]
    remedy = "name --format maxcut, ising or qubo" if is_triangular else "name --format qubo"
    row = int(np.argmax(opposite != entries.values))
    raise entries.rows.error(
        row,
        f"entry {entries.pair(row)} is {entries.values[row]:.15g} but its mirror image is "
        f"{opposite[row]:.15g}: make the matrix symmetric, or {remedy}",
    )
