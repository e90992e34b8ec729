"""qbsolv's .qubo: "p qubo topology maxNodes nNodes nCouplers", then rows "i j w" from 0."""

import numpy as np

from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import MAX_LINES, Rows, problem_line
from foveate_model.problems.limits import MAX_VARIABLES
from foveate_model.problems.qubo import Qubo

DECLARATION = problem_line("qubo")
PROGRAM_LINE = "p qubo 0 maxNodes nNodes nCouplers"


def read_qbsolv(rows: Rows) -> Qubo:
    rows = rows.from_title(DECLARATION)
    words = rows.words(0)
    if len(words) != 6 or words[2].lower() not in ("0", "unconstrained"):
        raise rows.error(0, f"expected '{PROGRAM_LINE}', not {rows.shown(0)}: correct the line")
    size = rows.count(0, words[3], "nodes", MAX_VARIABLES)
    nodes = rows.count(0, words[4], "diagonal rows", MAX_LINES)
    couplers = rows.count(0, words[5], "couplers", MAX_LINES)
    body = rows[[not line.startswith(("c", "C")) for line in rows.lines]][1:]
    terms = Entries.read(body.body, size, first=0).without_repeats()
    on_diagonal = int(np.count_nonzero(terms.i == terms.j))
    rows.check_count(nodes, on_diagonal, "diagonal rows")
    rows.check_count(couplers, len(terms.i) - on_diagonal, "couplers")
    return Qubo.from_matrix(terms.matrix())
