"""A table of cells under column names, such as a spreadsheet or a data frame saves."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.dtypes import StringDType

from foveate_model.formats.cells import DECIMAL, PADDING, is_number, is_quantity, split
from foveate_model.formats.columns import are_numbered, is_label
from foveate_model.formats.header import Header
from foveate_model.formats.rows import BLOCK, C_COMMENT, Rows, are_usable
from foveate_model.support.types import Bools, Floats

_MAX_CELLS = 2**26


@dataclass(frozen=True)
class Table:
    """Each of `rows` is the first line of a row of `cells`.

    `names` has the columns that may be used, by place: those that are `chosen`, or else all that
    have a name or a cell. Without a header or `--columns`, each is named by its place.
    """

    rows: Rows
    header: Header
    cells: np.ndarray[Any, StringDType]
    names: dict[int, str]
    chosen: bool

    @classmethod
    def of(cls, rows: Rows, given: list[str]) -> Self:
        header = Header.of(rows, given)
        body = _body(rows, header)
        rows.count(None, str(len(body) * header.width), "cells", _MAX_CELLS)
        is_first = np.zeros(len(body), np.bool_)
        records = _records(body, header, is_first)
        blocks = [np.empty((0, header.width), StringDType())]
        while block := list(islice(records, BLOCK)):
            blocks.append(np.strings.strip(np.array(block, StringDType())))
        return cls.named(body.take().where(is_first), header, np.concatenate(blocks), given)

    @classmethod
    def named(cls, rows: Rows, header: Header, cells: Any, given: list[str]) -> Self:
        """The `given` names choose among the header's, or else they name every column in turn."""
        own = [name.lower() for name in header.names]
        if given and all(own.count(name.lower()) == 1 for name in given):
            places = [own.index(name.lower()) for name in given]
            return cls(rows, header, cells, {k: header.names[k] for k in places}, True)
        if given and len(given) != header.width:
            found = f"the names {','.join(header.names):.200}" if own else "no names"
            remedy = f"choose among its names, or name each of its {header.width} columns"
            raise rows.error(None, f"--columns does not fit a table with {found}: {remedy}")
        names = given or header.names or [str(k + 1) for k in range(header.width)]
        usable = {k: x for k, x in enumerate(names) if any(cells[:, k]) or (x and (given or own))}
        return cls(rows, header, cells, usable, False)

    def quantities(self, among: Iterable[int]) -> list[int]:
        """Those of the columns that hold numbers, and are no labels."""
        unlabelled = (column for column in among if not is_label(self.names[column]))
        return [column for column in unlabelled if any(map(is_quantity, self.cells[:, column]))]

    def counts_rows(self, column: int) -> bool:
        """Whether a column runs 0, 1, 2… or 1, 2, 3…, as an index does."""
        cells = self.cells[:, column]
        return len(cells) > 2 and all(x == str(k) for k, x in enumerate(cells, cells[0] == "1"))

    def numbers(self, columns: list[int]) -> Floats:
        cells = np.strings.strip(self.cells[:, columns], PADDING)
        with suppress(ValueError):
            values = cells.astype(np.float64)
            if are_usable(values) and not np.strings.count(cells, "_").any():  # 1_2 is not 12
                return values
        return np.array([[self.rows.number(k, x) for x in row] for k, row in enumerate(cells)])

    def use(self, roles: dict[str, int]) -> None:
        """Record the part that each column plays, once the first row is known to be no header."""
        rows, first = self.rows, self.cells[:1].ravel().tolist()
        is_sheet = self.header.mark in (",", ";") or rows.source.is_sheet
        if is_sheet and are_numbered(first) and not self.header.names:
            fault = f"{rows.shown(0)} could be a row, or the numbers that pandas gives to columns"
            if all(map(str.isdigit, self.names.values())):
                remedy = f"give --columns {','.join(roles)} for a row, or {','.join(first)}"
                raise rows.error(0, f"{fault}: {remedy}")
            rows.warn(f"{fault}; it is read as a row")
        names = self.names | dict(enumerate(self.header.names if self.chosen else ()))
        rows.reading["columns"] = {role: names.pop(column) for role, column in roles.items()}
        rows.reading["ignored"] = [name or f"column {k + 1}" for k, name in names.items()]


def _body(rows: Rows, header: Header) -> Rows:
    """The lines under the header. One that starts like a comment is a row if it fits the table."""
    body, mark = rows[rows.row_after(header.line) :], header.mark
    if 0 in header.numeric:
        are_rows = [not C_COMMENT.match(x) or header.fits(split(x, mark)) for x in body.lines]
        return body.where(are_rows)
    comments, fitting = rows[:0].untaken(), {}
    for row in range(comments.row_after(header.line), len(comments)):
        line = comments.lines[row]
        is_spaced = re.match(r"\s*[#%/`]+\s", line)
        if header.fits(split(line, mark)) and (mark or not is_spaced):
            fault = f"{comments.shown(row)} starts like a comment, and yet fits the table"
            if is_spaced:
                raise comments.error(row, f"{fault}: delete it, or quote a row's first cell")
            rows.warn(f"{fault}; it is read as a row")
            fitting[comments.line_numbers[row]] = line
    return body.with_comments(fitting)


def _records(body: Rows, header: Header, is_first: Bools) -> Iterator[list[str]]:
    """Rows of the header's width. A quoted cell may run over lines, so this fills in `is_first`."""
    mark, width, row = header.mark, header.width, 0
    remark = re.compile(rf"([{mark or ' '}] *{DECIMAL})\s+(#|//).*", re.IGNORECASE)
    lines = (line if mark else line.replace("\t", " ").strip() for line in body.lines)
    lines = (remark.sub(r"\1", line) if "#" in line or "//" in line else line for line in lines)
    reader = csv.reader(lines, delimiter=mark or " ", skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            is_first[row] = True
            yield cells if len(cells) == width else _fitted(body, row, cells, header)
            row = reader.line_num
    except csv.Error as error:
        raise body.error(row, f"the cells cannot be told apart ({error}): check quotes") from None


def _fitted(body: Rows, row: int, cells: list[str], header: Header) -> list[str]:
    """A row may end in spare empty cells, leave out its last labels, or space numbers otherwise."""
    width, missing = header.width, header.names[len(cells) :]
    lacks_labels = header.mark and missing and all(map(is_label, missing))
    if lacks_labels or (len(cells) > width and not "".join(cells[width:]).strip()):
        return (cells + [""] * width)[:width]
    if len(words := body.words(row)) == width and all(map(is_number, words)):
        return words
    fault = f"expected {width} columns, not the {len(cells)} of {body.shown(row)}"
    raise body.error(row, f"{fault}: correct the line")
