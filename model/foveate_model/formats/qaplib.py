"""QAPLIB's .dat: n, then the matrices A and B row by row, wherever the lines break."""

from foveate_model.formats.cells import is_number
from foveate_model.formats.rows import Rows
from foveate_model.problems.limits import MAX_PERMUTATION
from foveate_model.problems.qap import Qap


def read_qaplib(rows: Rows) -> Qap:
    rows = rows.body
    if not rows:
        raise rows.error(None, "it has no numbers: give n and two n×n matrices")
    size = rows.count(0, rows.words(0)[0], "facilities", MAX_PERMUTATION)
    values = rows.where([not _is_caption(rows, row) for row in range(len(rows))]).stream()[1:]
    rows.check_count(2 * size * size, len(values), f"numbers, for two {size}×{size} matrices")
    return Qap.from_matrices(*values.reshape(2, size, size))


def _is_caption(rows: Rows, row: int) -> bool:
    """Such as "Flow" above a matrix. The count shows if one stood in for a number."""
    return rows.lines[row].lstrip()[0].isalpha() and not any(map(is_number, rows.words(row)))
