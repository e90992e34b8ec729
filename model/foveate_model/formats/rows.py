"""The tokeniser of every text format: lines into cells, cells into numbers, and errors by line."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from foveate_model.errors import InputError
from foveate_model.formats.source import Source
from foveate_model.problems.checks import MAX_MAGNITUDE
from foveate_model.types import Bools, Floats, Ints

MAX_LINES = 2**24

_BLOCK = 4096  # rows given to numpy at once; only a block that it refuses is read cell by cell
_PADDING = " \t,;\"'"
_COMMENT_MARKS = ("#", "%", "//")
_DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_NUMBER = re.compile(rf"{_DECIMAL}|[-+]?(?:nan|inf|infinity)", re.IGNORECASE)
_SPACED_NUMBERS = re.compile(rf"(?<![^\s,;]){_DECIMAL} +{_DECIMAL}(?![^\s,;])", re.IGNORECASE)
_END_COMMENT = re.compile(r"\s(?:#|//).*")
_LOOKALIKES = {"\r\n": "\n", "\r": "\n", "\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " "}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def quoted(text: str) -> str:
    """Enough of a line or a cell to find it by."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def _delimiter(line: str) -> str | None:
    """The mark between a line's cells. None is white space."""
    mark = next((mark for mark in ";\t," if mark in line), None)
    return None if mark is None or _SPACED_NUMBERS.search(line) else mark


def _split(line: str) -> list[str]:
    mark = _delimiter(line)
    if '"' in line and len(line) < csv.field_size_limit():
        spaced = line if mark else line.replace("\t", " ")
        cells = next(csv.reader([spaced], delimiter=mark or " ", skipinitialspace=True))
    else:
        cells = line.split(mark)
    cells = [cell.strip(_PADDING) for cell in cells]
    # Tabs and spaces also line columns up, so only a comma or a semicolon can mark an empty cell.
    return cells if mark in (",", ";") else [cell for cell in cells if cell]


@dataclass(frozen=True)
class Rows:
    """The lines of a file that are neither blank nor comments. A slice is again `Rows`."""

    path: Path
    lines: list[str]
    line_numbers: Ints
    comments: list[str]

    @classmethod
    def of(cls, source: Source) -> Self:
        path = source.path
        try:
            text = source.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{path}:{line}: byte {error.object[error.start]:#x} is not UTF-8 text: "
                "save the file as plain text in UTF-8"
            ) from None
        if "\0" in text:
            raise InputError(f"{path}: it holds NUL bytes: save the file as plain text in UTF-8")
        for lookalike, plain in _LOOKALIKES.items():
            text = text.replace(lookalike, plain)
        if text.count("\n") > MAX_LINES:
            raise InputError(
                f"{path}: past the limit of {MAX_LINES:,} lines: use a smaller problem"
            )
        lines = [line.strip() for line in text.split("\n")]
        starts = [line.lstrip(_PADDING) for line in lines]
        is_comment = [start.startswith(_COMMENT_MARKS) for start in starts]
        rows = cls(path, lines, np.arange(1, len(lines) + 1), list(compress(starts, is_comment)))
        return rows.where(np.fromiter(map(bool, starts), np.bool_) & ~np.array(is_comment))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, span: slice) -> Self:
        return replace(self, lines=self.lines[span], line_numbers=self.line_numbers[span])

    def where(self, keep: Bools) -> Self:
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

    def cells(self, row: int) -> list[str]:
        """A row's cells, each in its column, the empty ones too."""
        return _split(self.lines[row])

    def words(self, row: int) -> list[str]:
        """A row's cells, without the empty ones at either end or a closing comment."""
        return _split(_END_COMMENT.sub("", self.lines[row]).strip(" \t,;"))

    def is_text(self, row: int) -> bool:
        """Whether a row is a title or column names, rather than numbers with a slip in them."""
        words = [word for word in self.words(row) if word]
        worded = [not is_number(word) and any(map(str.isalpha, word)) for word in words]
        return not any(map(str.isdigit, self.lines[row])) or worded[0] or sum(worded) > 1

    def after_titles(self) -> Self:
        """From the first row of numbers on, without the "c" comments of the DIMACS tradition."""
        start = next((row for row in range(len(self)) if not self.is_text(row)), len(self))
        rest = self[start:]
        is_data = [line[0] not in "cC" or line[1:2].isalnum() for line in rest.lines]
        return rest.where(np.array(is_data, dtype=np.bool_))

    def number(self, row: int, cell: str) -> float:
        if is_number(cell):
            if abs(value := float(cell)) < MAX_MAGNITUDE:
                return value
            fault = f"{quoted(cell)} is out of range: use a finite number below 2^53 in size"
        elif not cell:
            fault = "a cell is empty: fill it in"
        elif re.fullmatch(r"[-+]?[\d.]*,[\d,.]+(e[-+]?\d+)?", cell, re.IGNORECASE):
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

    def table(self, layout: str) -> Floats:
        """The numbers of rows that are all laid out alike, such as "i j w"."""
        width = len(layout.split())
        blocks = [np.empty((0, width))]
        for block, values in self._blocks():
            if values is None or values.shape[1] != width:
                values = np.array([block._laid_out(row, layout) for row in range(len(block))])
            blocks.append(values)
        return np.concatenate(blocks)

    def stream(self) -> Floats:
        """Every number in order, wherever the lines break."""
        blocks = [np.empty(0)]
        for block, values in self._blocks():
            if values is None:
                values = np.concatenate([block._numbers(row) for row in range(len(block))])
            blocks.append(values.ravel())
        return np.concatenate(blocks)

    def _numbers(self, row: int) -> list[float]:
        return [self.number(row, word) for word in self.words(row)]

    def _laid_out(self, row: int, layout: str) -> list[float]:
        values = self._numbers(row)
        if len(values) != len(layout.split()):
            raise self.error(
                row,
                f"expected '{layout}', not {quoted(self.lines[row])}: "
                "correct the line, or name another --format",
            )
        return values

    def _blocks(self) -> Iterator[tuple[Self, Floats | None]]:
        """Each block of rows, with its numbers if they form a plain table."""
        for start in range(0, len(self), _BLOCK):
            block = self[start : start + _BLOCK]
            lines = [line.strip(",;") for line in block.lines]
            try:
                values = np.loadtxt(
                    lines, delimiter=_delimiter(lines[0]), quotechar='"', comments=None, ndmin=2
                )
            except ValueError:
                yield block, None
            else:
                is_plain = len(values) == len(block) and np.all(np.abs(values) < MAX_MAGNITUDE)
                yield block, values if is_plain else None
