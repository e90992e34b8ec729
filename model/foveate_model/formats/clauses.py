"""DIMACS clauses: CNF, and the three dialects of WCNF."""

import re
from collections.abc import Callable

import numpy as np

from foveate_model.formats.rows import BLOCK, Rows, problem_line
from foveate_model.problems.constrained.sat import MaxSat, Sat
from foveate_model.problems.limits import MAX_CLAUSES, MAX_VARIABLES
from foveate_model.problems.validation import numbers
from foveate_model.support.types import Bools, Floats, Ints

CNF, WCNF = problem_line("cnf"), problem_line("wcnf")
_WEIGHTED_CLAUSE = re.compile(r"[\s\"]*(?:h|\d+)(?:[\s,;|\"]+-?\d+)*[\s,;|\"]+0[\s,;|\"]*$", re.I)
_HARD_START = re.compile(r"[\s\"]*h[\s,;|\"]+-?\d", re.IGNORECASE)
_COMMENT = re.compile(r"[\s\"]*c", re.IGNORECASE)
_WEIGHTED = re.compile(r"[\s\",;|]*([^\s\",;|]+)\"?[\s,;|]*(.*)")
_CLOSED = re.compile(r"(?:^|[\s,;|\"])0(?:\.0*)?[\s,;|\"]*(?:\s(?:#|//).*)?$")
_ENDS_CLOSED = re.compile(f".*?{_CLOSED.pattern}")
_ONE_A_LINE = "expected a weight, one clause and its closing 0: correct the line"


def read_cnf(rows: Rows) -> Sat:
    """A clause ends at its 0, wherever the lines end."""
    if not rows.from_title(CNF):
        raise rows.error(0, "it has no line 'p cnf n m' before its clauses: add one")
    rows = rows.from_title(CNF)
    size, promised = _counts(rows, "p cnf n m", 4)
    body = _clause_rows(rows[1:])
    values = body.numbers()
    if values.all() and min(len(body), promised) > 1:
        raise body.error(0, "the clauses have no closing 0: end each with one")
    if values.size and values[-1]:
        rows.warn("the last clause has no closing 0, so the file may be cut short")
        values = np.append(values, 0)
    literals, starts = _clauses(body, values, size)
    rows.check_count(promised, len(starts) - 1, "clauses")
    _warn_if_empty(rows, np.diff(starts) == 0)
    return Sat(size, literals, starts)


def read_wcnf(rows: Rows) -> MaxSat:
    """A line is a weight and a clause. One is hard if its weight is `h`, or the header's top."""
    size, top, header = None, None, rows.from_title(WCNF)
    if header:
        size, promised = _counts(header, "p wcnf n m top", 4, 5)
        top = _weight(header, 0, header.words(0)[4]) if header.width(0) == 5 else None
        body = _clause_rows(header[1:])
        header.check_count(promised, len(body), "clauses, one a line")
        rows.reading["layout"] = "all soft" if top is None else "with a top weight"
    else:
        body = _clause_rows(rows.after(_first_line(rows) - 1))
        rows.reading["layout"] = "with no header"
        if not body:
            raise rows.error(None, "it holds no clauses: check the file")
    words, clauses = _split_weights(body)
    given = [
        None if word in ("h", "H") else _weight(body, row, word) for row, word in enumerate(words)
    ]
    is_hard = np.array([x is None or (top is not None and x >= top) for x in given], np.bool_)
    weights = np.array([0 if hard else x for x, hard in zip(given, is_hard, strict=True)], float)
    body.refuse(weights >= 2**53, lambda row: "a soft weight is out of range: keep it below 2^53")
    body.text[body.line_numbers] = clauses
    literals, starts = _clauses(body := body[:], body.numbers(), size)
    if len(starts) - 1 != len(body):
        body.refuse(_first_faulty(body, lambda x: np.sum(x == 0) > 1), lambda row: _ONE_A_LINE)
    _warn_if_empty(rows, (np.diff(starts) == 0) & is_hard)
    size = int(np.abs(literals).max(initial=0)) if size is None else size
    return MaxSat(size, literals, starts, is_hard, numbers(weights, "the weights"))


def has_hard_clauses(rows: Rows) -> bool:
    """Whether a file with no header can only be WCNF, and is no table with a row named h."""
    if not rows.titles.matching(_HARD_START):
        return False
    body = rows - rows.matching(_COMMENT)
    titles, body = body.up_to(first := _first_line(rows) - 1), body.after(first)
    are_words = not any(re.search(r"\d[\s,;|]+-?\d+\W*$", line) for line in titles.lines)
    return are_words and len(body.matching(_WEIGHTED_CLAUSE)) == len(body)


def _first_line(rows: Rows) -> int:
    """That of the first clause, in a file with no header. No title ends as a clause does."""
    titles = rows.titles - rows.matching(_COMMENT)
    like_clauses = titles.matching(_HARD_START) | titles.matching(_ENDS_CLOSED)
    firsts = like_clauses[:1] | rows[len(rows.titles) :][:1]
    return int(firsts.line_numbers[0]) if firsts else len(rows.text)


def _counts(rows: Rows, form: str, *widths: int) -> tuple[int, int]:
    if rows.width(0) not in widths:
        raise rows.error(0, f"expected '{form}', not {rows.shown(0)}: correct the line")
    words = rows.words(0)
    size = rows.count(0, words[2], "variables", MAX_VARIABLES)
    return size, rows.count(0, words[3], "clauses", MAX_CLAUSES)


def _clause_rows(rows: Rows) -> Rows:
    """SATLIB ends a file with the lines "%" and "0", which is no empty clause."""
    rows = rows - rows.matching(_COMMENT)
    if rows and rows.words(len(rows) - 1) == ["0"]:
        above = rows.comments().after(rows.line_numbers[-2] if len(rows) > 1 else 0)
        if any(x.strip(' \t,;"') == "%" for x in above.up_to(rows.line_numbers[-1]).lines):
            return rows[:-1]
    return rows


def _split_weights(body: Rows) -> tuple[list[str], list[str]]:
    parts = [_WEIGHTED.match(line) for line in body.lines]
    is_open = np.array([not (x and _CLOSED.search(x[2])) for x in parts], np.bool_)
    body.refuse(is_open, lambda row: _ONE_A_LINE)
    return [x[1] for x in parts if x], [x[2] for x in parts if x]


def _weight(rows: Rows, row: int, word: str) -> float:
    """A whole one is exact at any size, since a top weight is often near 2^63."""
    if word.isascii() and word.isdecimal() and len(word) < 100:
        return int(word)
    if (weight := rows.number(row, word)) < 0:
        raise rows.error(row, f"the weight {word} is negative: give one of 0 or more")
    return weight


def _clauses(body: Rows, values: Floats, size: int | None) -> tuple[Ints, Ints]:
    """The literals, and where each clause starts among them."""
    most = MAX_VARIABLES if size is None else size

    def stray_literals(numbers: Floats) -> Floats:
        return numbers.compress((np.abs(numbers) > most) | (numbers % 1 != 0))

    if (strays := stray_literals(values)).size:
        fault = f"the literal {strays[0]:.15g} is not one of ±1…{most}"
        remedy = "correct it" if size is None else "correct it or the header"
        body.refuse(
            _first_faulty(body, lambda x: stray_literals(x).size), lambda row: f"{fault}: {remedy}"
        )
    ends = np.flatnonzero(values == 0)
    return values[values != 0].astype(np.int32), np.append(0, ends - np.arange(len(ends)))


def _first_faulty(body: Rows, is_faulty: Callable[[Floats], object]) -> Bools:
    """Marks the first row whose numbers are faulty. It looks at whole blocks to find that soon."""
    found = np.zeros(len(body), np.bool_)
    for start in range(0, len(body), BLOCK):
        if is_faulty((block := body[start : start + BLOCK]).numbers()):
            rows = (row for row in range(len(block)) if is_faulty(block[row : row + 1].numbers()))
            if (row := next(rows, None)) is not None:
                found[start + row] = True
                break
    return found


def _warn_if_empty(rows: Rows, is_empty: Bools) -> None:
    if is_empty.any():
        rows.warn(f"clause {is_empty.argmax() + 1} is empty, so no assignment satisfies it")
