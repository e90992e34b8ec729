"""A table of cells under column names, such as a spreadsheet or a data frame saves."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from foveate_model.formats.cells import DECIMAL, PADDING, is_number, is_quantity, quoted, split
from foveate_model.formats.columns import are_known, are_numbered, has, is_label
from foveate_model.formats.header import Header
from foveate_model.formats.rows import BLOCK, C_COMMENT, Rows, are_usable
from foveate_model.support.types import Bools, Floats

_MAX_CELLS = 2**26
_SPACED_COMMENT = re.compile(r"\s*[#%/`]+\s")


@dataclass(frozen=True)
class Table:
    """Each of `rows` is the first line of a row of `cells`, and `titles` are the lines above them.

    `names` has the columns that may be used, by place: those that are `chosen`, or else all that
    have a name or a cell. Without a header or `--columns`, each is named by its place.
    """

    titles: Rows
    rows: Rows
    header: Header
    cells: NDArray[Any]
    names: dict[int, str] = field(default_factory=dict)
    chosen: bool = False

    @classmethod
    def of(cls, rows: Rows, given: list[str]) -> Self:
        """The `given` names may tell the header. The columns have no `names` until `named`."""
        header = Header.of(rows, given)
        body = _body(rows, header).mark_used()
        rows.require_at_most(_MAX_CELLS, len(body) * header.width, "cells")
        is_first = np.ones(len(body), np.bool_)
        blocks = [np.empty(0, StringDType())]
        for block in _blocks(body, header, is_first):
            blocks.append(np.strings.strip(np.array(block, StringDType())).ravel())
        cells = np.concatenate(blocks).reshape(is_first.sum(), header.width)
        titles = rows.unused().up_to(header.line) - rows.comments()
        return cls(titles, body[is_first], header, cells)

    def named(self, given: list[str]) -> Self:
        """The `given` names choose among the header's, or else they name every column in turn."""
        own, width = self.header.names, self.header.width
        places = [
            [k for k, x in enumerate(own) if x == name or (name not in own and x.lower() == lower)]
            for name, lower in zip(given, map(str.lower, given), strict=True)
        ]
        if given and all(len(found) == 1 for found in places):
            return replace(self, names={k: own[k] for (k,) in places}, chosen=True)
        if given and len(given) != width:
            found = f"the names {','.join(own):.200}" if own else "no names"
            remedy = f"choose among its names, or name each of its {width} columns"
            raise self.rows.error(None, f"--columns does not fit a table with {found}: {remedy}")
        names = enumerate(given or own or [str(k + 1) for k in range(width)])
        usable = {k: x for k, x in names if (x and (given or own)) or any(self.cells[:, k])}
        return replace(self, names=usable)

    @property
    def is_unnamed(self) -> bool:
        return all(map(str.isdigit, self.names.values()))

    def has_numbers(self, column: int) -> bool:
        return any(map(is_quantity, self.cells[:, column]))

    def could_be_indices(self, column: int) -> bool:
        """Whether a column has no fraction and no negative number."""
        numbers = map(float, filter(is_number, self.cells[:BLOCK, column]))
        return all(x >= 0 and x.is_integer() for x in numbers)

    def is_row_index(self, column: int) -> bool:
        """Whether a column runs 0, 1, 2… or 1, 2, 3…"""
        cells = np.strings.rstrip(self.cells[:BLOCK, column], ".")
        return len(cells) > 2 and all(x == str(k) for k, x in enumerate(cells, cells[0] == "1"))

    def quantities(self, among: Iterable[int]) -> list[int]:
        """The columns that hold numbers, and are no labels. An "index" of fractions is none."""
        return [
            k
            for k in among
            if not is_label(self.names[k])
            or (has("index", self.names[k]) and not self.could_be_indices(k))
            if self.has_numbers(k)
        ]

    def numbers(self, columns: list[int]) -> Floats:
        cells = self.cells[:, columns]
        with suppress(ValueError):
            values = cells.astype(np.float64)
            if are_usable(values) and not np.strings.count(cells, "_").any():  # 1_2 is not 12
                return values
        cells = np.strings.strip(cells, PADDING)
        return np.array([[self.rows.number(k, x) for x in row] for k, row in enumerate(cells)])

    def use(self, roles: dict[str, int]) -> None:
        """Record the part that each column plays, once the first row is known to be no header."""
        rows, first = self.rows, self.cells[:1].ravel().tolist()
        # Between spaces, "0 1" is how most lists of edges start.
        is_sheet = self.header.separator or rows.source.is_sheet or "x" in roles
        is_numbered = are_numbered([cell for cell in first if is_number(cell)])
        if is_sheet and is_numbered and not self.header.names:
            fault = f"{rows.shown(0)} could be a row, or the numbers that pandas gives to columns"
            if self.is_unnamed and are_numbered(first):
                remedy = f"give --columns {','.join(roles)} for a row, or {','.join(first)}"
                if len(rows) == len(first) + 1:
                    remedy += "; if it heads a matrix, name its rows and columns"
                raise rows.error(0, f"{fault}: {remedy}")
            rows.warn(f"{fault}; it is read as a row")
        names = self.names | dict(enumerate(self.header.names if self.chosen else ()))
        rows.reading["columns"] = {role: names.pop(column) for role, column in roles.items()}
        rows.reading["ignored"] = [name or f"column {k + 1}" for k, name in names.items()]

    def check_titles(self, vertices: Collection[str] = ()) -> None:
        """Where rows start with a name, a title could be a row with a cell too few or too many."""
        titles, header = self.titles, self.header
        has_header = bool(header.names and header.line)
        for row, line in enumerate(titles.lines):
            cells = [cell for cell in split(line, header.separator) if cell]
            if len(cells) > header.width and not is_number(cells[min(2, header.width)]):
                continue
            fault = f"{titles.shown(row)} could be a title or a row"
            if any(cell in vertices for cell in cells[: 1 if has_header else 2]):
                remedy = "start a title with #, or put a row of full width among the others"
                raise titles.error(row, f"{fault}: {remedy}")
            is_like_a_row = header.fits(cells) if has_header else len(cells) > 1
            if is_like_a_row and not (all(map(is_number, self.cells[:1, 0])) or are_known(cells)):
                titles.warn(f"{fault}; it is skipped")


def _body(rows: Rows, header: Header) -> Rows:
    """The lines under the header. One that starts like a comment is a row if it fits the table."""
    body, separator = rows.after(header.line), header.separator

    def fitting(lines: Rows) -> Rows:
        return lines[[header.fits(split(line, separator)) for line in lines.lines]]

    if 0 in header.numeric:
        remarks = body.matching(C_COMMENT)
        return body - (remarks - fitting(remarks))
    doubtful = fitting(rows.comments().after(header.line))
    spaced = doubtful.matching(_SPACED_COMMENT)
    fault = "starts like a comment, and yet fits the table"
    if spaced and separator:
        raise spaced.error(0, f"{spaced.shown(0)} {fault}: delete it, or quote a row's first cell")
    for line in (doubtful - spaced).lines:
        rows.warn(f"{quoted(line)} {fault}; it is read as a row")
    return body | (doubtful - spaced)


def _blocks(body: Rows, header: Header, is_first: Bools) -> Iterator[list[Any]]:
    """The cells of many rows at a time. Lines with no quote or comment are split the fast way."""
    separator, start = header.separator, 0
    while separator and (lines := body.lines[start : start + BLOCK]):
        text, counts = separator.join(lines), {line.count(separator) for line in lines}
        if counts != {header.width - 1} or any(sign in text for sign in ('"', "#", "//")):
            break
        yield text.split(separator)
        start += BLOCK
    records = _records(body[start:], header, is_first[start:])
    while block := list(islice(records, BLOCK)):
        yield block


def _records(body: Rows, header: Header, is_first: Bools) -> Iterator[list[str]]:
    """Rows of the header's width. A quoted cell may run over lines, so this fills in `is_first`."""
    separator, width, row = header.separator, header.width, 0
    remark = re.compile(rf"([{separator or ' '}] *{DECIMAL})\s+(#|//).*", re.IGNORECASE)
    lines = body.lines if separator else (line.replace("\t", " ").strip() for line in body.lines)
    lines = (remark.sub(r"\1", line) if "#" in line or "//" in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator or " ", skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield cells if len(cells) == width else _fitted(body, row, cells, header)
            if reader.line_num > row + 1:
                is_first[row + 1 : reader.line_num] = False
            row = reader.line_num
    except csv.Error as error:
        raise body.error(row, f"the cells cannot be told apart ({error}): check quotes") from None


def _fitted(body: Rows, row: int, cells: list[str], header: Header) -> list[str]:
    """A row may end in spare empty cells, leave out its last labels, or space numbers otherwise."""
    width, missing = header.width, header.names[len(cells) :]
    lacks_labels = header.separator and missing and all(map(is_label, missing))
    if lacks_labels or (len(cells) > width and not "".join(cells[width:]).strip()):
        return (cells + [""] * width)[:width]
    if len(words := body.words(row)) == width and all(map(is_number, words)):
        return words
    fault = f"expected {width} columns, not the {len(cells)} of {body.shown(row)}"
    raise body.error(row, f"{fault}: correct the line")
