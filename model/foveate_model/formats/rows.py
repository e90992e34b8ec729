"""What every text format is read through: a file's lines, their numbers, and errors by line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from foveate_model.errors import InputError
from foveate_model.formats.cells import (
    PADDING,
    delimiter,
    is_number,
    quoted,
    split,
    with_decimal_points,
)
from foveate_model.formats.source import Source
from foveate_model.problems.checks import MAX_MAGNITUDE
from foveate_model.types import Bools, Floats, Ints

MAX_LINES = 2**24
EMPTY_CELL = "a cell is empty: fill it in"

_MAX_TITLES = 10_000  # so that a long file of prose is refused at once
_BLOCK = 1024  # rows given to numpy at once; only a block that it refuses is read cell by cell
_COMMENT_MARKS = ("#", "%", "//", "```")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|[A-Z/0]+!|#+(?=[,;\t]\s*-?\d))")
_C_COMMENT = re.compile(r"[\s\"]*[cC]\b")
_END_COMMENT = re.compile(rf"\s(?!{_SPREADSHEET_ERROR.pattern})(?:#|//).*")
_QUOTED_LINE = re.compile(r'"([^"]*)"[,;]*')  # pasted into one cell of a spreadsheet
_LOOKALIKES = {"\r\n": "\n", "\r": "\n", "\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " "}


@dataclass(frozen=True)
class Rows:
    """The lines of a file that are neither blank nor comments. A slice is again `Rows`."""

    path: Path
    lines: list[str]
    line_numbers: Ints
    comments: dict[int, str]  # by line number

    @classmethod
    def of(cls, source: Source) -> Self:
        path = source.path
        # Only names and comments can hold other than ASCII, and no result depends on those.
        text = source.content.decode("utf-8-sig", errors="replace")
        if "\0" in text:
            raise InputError(f"{path}: it is not UTF-8 text: save it as plain text in UTF-8")
        for lookalike, plain in _LOOKALIKES.items():
            text = text.replace(lookalike, plain)
        if text.count("\n") > MAX_LINES:
            raise InputError(
                f"{path}: past the limit of {MAX_LINES:,} lines: use a smaller problem"
            )
        lines = text.split("\n")
        starts = [line.lstrip(PADDING).rstrip() for line in lines]
        comments = {
            number: start
            for number, start in enumerate(starts, 1)
            if start.startswith(_COMMENT_MARKS) and not _SPREADSHEET_ERROR.match(start)
        }
        is_kept = np.fromiter(map(bool, starts), np.bool_)
        is_kept[[number - 1 for number in comments]] = False
        kept = list(compress(lines, is_kept.tolist()))
        if "," in text:
            kept = with_decimal_points(kept)
        return cls(path, kept, np.flatnonzero(is_kept) + 1, comments)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, span: slice) -> Self:
        return replace(self, lines=self.lines[span], line_numbers=self.line_numbers[span])

    def where(self, keep: Bools | list[bool]) -> Self:
        keep = np.asarray(keep, dtype=np.bool_)
        lines = list(compress(self.lines, keep.tolist()))
        return replace(self, lines=lines, line_numbers=self.line_numbers[keep])

    def error(self, row: int | None, message: str) -> InputError:
        """An error at a row, or in the file as a whole."""
        place = self.path if row is None else f"{self.path}:{self.line_numbers[row]}"
        return InputError(f"{place}: {message}")

    def refuse(self, faulty: Bools, message: Callable[[int], str]) -> None:
        """Raise an error at the first faulty row, if there is one."""
        if faulty.any():
            row = int(faulty.argmax())
            raise self.error(row, message(row))

    def shown(self, row: int) -> str:
        return quoted(self.lines[row].strip())

    def words(self, row: int) -> list[str]:
        """A row's cells, without a closing comment or the empty ones at either end."""
        line = _END_COMMENT.sub("", self.lines[row]).strip()
        if whole := _QUOTED_LINE.fullmatch(line):
            line = whole[1]
        mark = delimiter(line)
        cells = split(line, mark)
        filled = [column for column, cell in enumerate(cells) if cell]
        # Tabs and spaces also line columns up, so they cannot mark an empty cell.
        if mark in (None, "\t") or not filled:
            return [cells[column] for column in filled]
        return cells[filled[0] : filled[-1] + 1]

    def width(self, row: int) -> int:
        """The number of words in a row, or 0 past the end."""
        return len(self.words(row)) if row < len(self) else 0

    def is_text(self, row: int) -> bool:
        """Whether a row is a title or column names, rather than numbers with a slip in them."""
        words = self.words(row)
        if not any(is_number(word) or any(map(str.isdigit, word)) for word in words):
            return True
        worded = [not is_number(word) and any(map(str.isalpha, word)) for word in words]
        return worded[0] or sum(worded) > 1

    @cached_property
    def titles(self) -> Self:
        """The rows before the first row of numbers."""
        rows = (row for row, line in enumerate(self.lines) if not _C_COMMENT.match(line))
        ends = (
            row for seen, row in enumerate(rows) if seen == _MAX_TITLES or not self.is_text(row)
        )
        return self[: next(ends, len(self))]

    @cached_property
    def body(self) -> Self:
        """From the first row of numbers on, without the "c" comments of the DIMACS tradition."""
        rest = self[len(self.titles) :]
        return rest.where(
            [not (("c" in line or "C" in line) and _C_COMMENT.match(line)) for line in rest.lines]
        )

    def number(self, row: int, cell: str) -> float:
        if is_number(cell):
            if abs(value := float(cell)) < MAX_MAGNITUDE:
                return value
            fault = f"{quoted(cell)} is out of range: use a finite number below 2^53 in size"
        elif not cell:
            fault = EMPTY_CELL
        elif re.fullmatch(r"[-+]?[\d.]*[, '][\d,.' ]+(e[-+]?\d+)?", cell, re.IGNORECASE):
            fault = (
                f"{quoted(cell)} has a decimal comma or a thousands separator: "
                "write numbers like 1234.5"
            )
        else:
            fault = f"{quoted(cell)} is not a number: correct it, or start the line with #"
        raise self.error(row, fault)

    def count(self, row: int, cell: str, what: str, limit: int) -> int:
        """A header's count of something, checked before anything of that size is made."""
        value = self.number(row, cell)
        if value < 0 or not value.is_integer():
            raise self.error(row, f"{cell} cannot be the number of {what}: correct the header")
        if value > limit:
            raise self.error(
                row,
                f"{cell} {what} are past the limit of {limit:,}: "
                "correct the header, or use a smaller problem",
            )
        return int(value)

    def check_count(self, promised: int, found: int, what: str) -> None:
        """Hold the header, which is the first of these rows, to its word."""
        if found != promised:
            remedy = "the file may be cut short; if not, " if found < promised else ""
            raise self.error(
                0, f"the header calls for {promised} {what}, but {found} follow: {remedy}correct it"
            )

    def table(self, layout: str) -> Floats:
        """The numbers of rows that are all laid out alike, such as "i j w"."""
        width = len(layout.split())
        blocks = [np.empty((0, width))]
        for block, lines, mark in self._blocks():
            values = _plain_numbers(lines, mark)
            if values is None or values.shape != (len(block), width):
                values = np.array([block._laid_out(row, layout) for row in range(len(block))])
            blocks.append(values)
        return np.concatenate(blocks)

    def stream(self) -> Floats:
        """Every number in order, wherever the lines break."""
        blocks = [np.empty(0)]
        for block, lines, mark in self._blocks():
            values = _plain_numbers([(mark or " ").join(lines)], mark)
            if values is None:
                values = np.concatenate([block._numbers(row) for row in range(len(block))])
            blocks.append(values.ravel())
        return np.concatenate(blocks)

    def row_of(self, position: int) -> int:
        """The row that holds the number at a position in `stream`."""
        ends = np.cumsum([self.width(row) for row in range(len(self))])
        return int(np.searchsorted(ends, position, side="right"))

    def _numbers(self, row: int) -> list[float]:
        return [self.number(row, word) for word in self.words(row)]

    def _laid_out(self, row: int, layout: str) -> list[float]:
        values = self._numbers(row)
        if len(values) != len(layout.split()):
            raise self.error(
                row,
                f"expected '{layout}', not {self.shown(row)}: "
                "correct the line, or name another --format",
            )
        return values

    def _blocks(self) -> Iterator[tuple[Self, list[str], str | None]]:
        for start in range(0, len(self), _BLOCK):
            block = self[start : start + _BLOCK]
            lines = [line.strip(" \t,;") for line in block.lines]
            mark = delimiter(lines[0])
            yield block, lines, None if mark == "\t" else mark


def _plain_numbers(lines: list[str], mark: str | None) -> Floats | None:
    """The fast way, for lines that form a table of usable numbers and nothing else."""
    try:
        values = np.loadtxt(lines, delimiter=mark, quotechar='"', comments=None, ndmin=2)
    except ValueError:
        return None
    return values if np.all(np.abs(values) < MAX_MAGNITUDE) else None
