"""QAPLIB's .dat: n and perhaps the optimum, then the matrices A and B, wherever lines break."""

from foveate_model.formats.cells import is_number
from foveate_model.formats.rows import Rows
from foveate_model.problems.limits import MAX_PERMUTATION
from foveate_model.problems.qap import Qap


def read_qaplib(rows: Rows) -> Qap:
    rows = rows.body
    if not rows:
        raise rows.error(None, "it has no numbers: give n and two n×n matrices")
    size = rows.count(0, rows.words(0)[0], "facilities", MAX_PERMUTATION)
    values = rows[[not _is_caption(rows, row) for row in range(len(rows))]].numbers()[1:]
    if rows.width(0) == 2 and len(values) == 2 * size * size + 1:
        values = values[1:]
    rows.check_count(2 * size * size, len(values), f"numbers, for two {size}×{size} matrices")
    return Qap.from_matrices(*values.reshape(2, size, size))


def states_optimum(body: Rows) -> bool:
    """Whether a header of two numbers is followed by two matrices of the first one's size."""
    size = body.words(0)[0]
    return size.isdecimal() and int(size) > 1 and body.has_word_count(2 + 2 * int(size) ** 2)


def _is_caption(rows: Rows, row: int) -> bool:
    """Such as "Flow" above a matrix. The count shows if one stood in for a number."""
    return rows.lines[row].lstrip()[0].isalpha() and not any(map(is_number, rows.words(row)))
