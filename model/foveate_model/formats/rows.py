"""The lines of a text file, with their words and numbers, and errors that name the line."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foveate_model.formats import cells
from foveate_model.formats.cells import PADDING, SPREADSHEET_ERROR, is_number, quoted, separator_of
from foveate_model.formats.source import Source
from foveate_model.problems.instance import ReadSummary, new_reading
from foveate_model.problems.validation import MAX_MAGNITUDE
from foveate_model.support.errors import InputError
from foveate_model.support.types import Bools, Floats, Ints

MAX_LINES = 2**24
EMPTY_CELL = "a cell is empty: fill it in"

_MAX_TITLES = 10_000  # so that a long file of prose is refused at once
_MAX_WARNINGS = 10
BLOCK = 1024  # rows given to numpy at once; only a block that it refuses is read cell by cell
_COMMENT_MARKS = ("#", "%", "//", "```")
C_COMMENT = re.compile(r"[\s\"]*[cC]\b")
_END_COMMENT = re.compile(rf"\s(?!{SPREADSHEET_ERROR.pattern})(?:#|//).*")
_QUOTED_LINE = re.compile(r'(?m)^ *"([^"\n]*)"[,;]* *$')  # pasted into one cell of a spreadsheet
# What programs print around a table: a ruled line, a lone bracket, and a database's "(3 rows)".
_FRAME = re.compile(r"(?m)^(?:(?=.*[-=]{3})[-=+|: \t]++|[\[\]][ ,;]*|\(\d+ rows?\b.*\) *)$")
_LOOKALIKES = {"\r\n": "\n", "\r": "\n", "\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " "}


class SizeError(InputError):
    """A file holds a problem that is past a limit."""


@dataclass(frozen=True)
class Rows:
    """Some of a file's lines: at first, all that are neither blank nor comments.

    A slice or a selection is again `Rows`. All share the summary of the `reading`, and three
    arrays by line number: each line's `text`, whether it `is_comment`, and whether it `is_used`.
    """

    source: Source
    line_numbers: Ints
    text: NDArray[np.object_]
    is_comment: Bools
    is_used: Bools
    reading: ReadSummary

    @classmethod
    def of(cls, source: Source, format: str) -> Self:
        text = np.array(["", *(whole := plain_text(source)).split("\n")], np.object_)
        starts = [line.lstrip(PADDING).rstrip() for line in text]
        is_blank = ~np.fromiter(map(bool, starts), np.bool_)
        is_comment = np.array(
            [x.startswith(_COMMENT_MARKS) and not SPREADSHEET_ERROR.match(x) for x in starts]
        )
        kept = np.flatnonzero(~is_blank & ~is_comment)
        text[kept] = cells.with_decimal_points(cells.without_brackets(text[kept].tolist()))
        rows = cls(source, kept, text, is_comment, is_blank, new_reading(format))
        if cells.may_group_by_points(whole):
            rows.warn("a point, as in 1.200, is read as a decimal point, and not as thousands")
        return rows

    @cached_property
    def lines(self) -> list[str]:
        lines: list[str] = self.text[self.line_numbers].tolist()
        return lines

    def __len__(self) -> int:
        return len(self.line_numbers)

    def __getitem__(self, rows: slice | Ints | Bools | list[bool]) -> Self:
        return replace(self, line_numbers=self.line_numbers[rows])

    def __or__(self, other: Self) -> Self:
        both = np.append(self.line_numbers, (other - self).line_numbers)
        return replace(self, line_numbers=np.sort(both))

    def __sub__(self, other: Self) -> Self:
        return self[~np.isin(self.line_numbers, other.line_numbers)]

    def after(self, line: int) -> Self:
        return self[self.line_numbers > line]

    def up_to(self, line: int) -> Self:
        return self[self.line_numbers <= line]

    def matching(self, start: re.Pattern[str]) -> Self:
        return self[np.fromiter(map(bool, map(start.match, self.lines)), np.bool_)]

    def comments(self) -> Self:
        """Those of the whole file."""
        return replace(self, line_numbers=np.flatnonzero(self.is_comment))

    def unused(self) -> Self:
        """The titles and comments of the whole file that have given nothing."""
        return replace(self, line_numbers=np.flatnonzero(~self.is_used))

    def mark_used(self) -> Self:
        self.is_used[self.line_numbers] = True
        return self

    def warn(self, message: str) -> None:
        if len(self.reading["warnings"]) < _MAX_WARNINGS:
            self.reading["warnings"].append(f"{self.source.path}: {message}")

    def error(self, row: int | None, message: str) -> InputError:
        """An error at a row, or in the file as a whole."""
        line = "" if row is None or not self else f":{self.line_numbers[row]}"
        return InputError(f"{self.source.path}{line}: {message}")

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
        separator = separator_of(line)
        words = cells.split(line, separator)
        filled = [column for column, word in enumerate(words) if word]
        # Tabs and spaces also line columns up, so they cannot show an empty cell.
        if separator in (None, "\t") or not filled:
            return [words[column] for column in filled]
        return words[filled[0] : filled[-1] + 1]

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
        rows = (row for row, line in enumerate(self.lines) if not C_COMMENT.match(line))
        ends = (
            row for seen, row in enumerate(rows) if seen == _MAX_TITLES or not self.is_text(row)
        )
        return self[: next(ends, len(self))]

    @cached_property
    def body(self) -> Self:
        """From the first row of numbers on."""
        return self[len(self.titles) :] - self.matching(C_COMMENT)

    def from_title(self, start: re.Pattern[str]) -> Self:
        """From the first title or comment that starts so. No rows, if there is none."""
        found = (self.titles | self.comments()).matching(start)[:1]
        return found | self.after(found.line_numbers[0]) if found else found

    def has_word_count(self, count: int) -> bool:
        return sum(len(re.findall(r"[^\s,;|]+", line)) for line in self.lines) == count

    def number(self, row: int, cell: str) -> float:
        if is_number(cell) and abs(float(cell)) < MAX_MAGNITUDE:
            self.is_used[self.line_numbers[row]] = True
            return float(cell)
        fault = "is not a number: correct it, or remove the line"
        if is_number(cell):
            fault = "is out of range: use a finite number below 2^53 in size"
        elif re.fullmatch(r"[-+]?[\d.]*[, '][\d,.' ]+(e[-+]?\d+)?", cell, re.IGNORECASE):
            fault = "has a decimal comma or a thousands separator: write numbers like 1234.5"
        raise self.error(row, f"{quoted(cell)} {fault}" if cell else EMPTY_CELL)

    def count(self, row: int, cell: str, what: str, limit: int) -> int:
        """A count in a header, checked before anything of that size is made."""
        value = self.number(row, cell)
        if value < 0 or not value.is_integer():
            raise self.error(row, f"{cell} cannot be the number of {what}: correct the header")
        return self.require_at_most(limit, int(value), what, row)

    def require_at_most(self, limit: int, count: int, what: str, row: int | None = None) -> int:
        if count > limit:
            fault = f"{count} {what} are past the limit of {limit:,}: use a smaller problem"
            raise SizeError(*self.error(row, fault).args)
        return count

    def check_count(self, promised: int, found: int, what: str) -> None:
        """Compare a count in the header, which is the first of these rows, with what follows."""
        if found != promised:
            remedy = "the file may be cut short; if not, " if found < promised else ""
            raise self.error(
                0, f"the header calls for {promised} {what}, but {found} follow: {remedy}correct it"
            )

    def numbers(self, layout: str | None = None) -> Floats:
        """Every number in order. With a `layout`, such as "i j w", each row must have it."""
        blocks = [np.empty(0)]
        for start in range(0, len(self), BLOCK):
            block = self[start : start + BLOCK].mark_used()
            lines = [line.strip(" \t,;") for line in block.lines]
            separator = None if (separator := separator_of(lines[0])) == "\t" else separator
            with suppress(ValueError):  # the fast way, for lines that hold nothing else
                lines = lines if layout else [(separator or " ").join(lines)]
                values = np.loadtxt(
                    lines, delimiter=separator, quotechar='"', comments=None, ndmin=2
                )
                is_laid_out = not layout or values.shape == (len(block), len(layout.split()))
                if is_laid_out and are_usable(values):
                    blocks.append(values.ravel())
                    continue
            blocks += [block._numbers(row, layout) for row in range(len(block))]
        return np.concatenate(blocks)

    def table(self, layout: str) -> Floats:
        return self.numbers(layout).reshape(len(self), len(layout.split()))

    def _numbers(self, row: int, layout: str | None) -> Floats:
        values = [self.number(row, word) for word in self.words(row)]
        if layout and len(values) != len(layout.split()):
            fault = f"expected '{layout}', not {self.shown(row)}"
            raise self.error(row, f"{fault}: correct the line, or name another --format")
        return np.array(values)


def problem_line(kinds: str) -> re.Pattern[str]:
    """The line "p KIND …" of the DIMACS tradition, with at least two more words."""
    gap = r"[\s,;|\"']"
    return re.compile(rf"{gap}*p{gap}+({kinds})({gap}+[^\s,;|]+){{2}}", re.IGNORECASE)


def plain_text(source: Source) -> str:
    """With one kind of line ending, minus sign, space and accent, and without a table's frame."""
    # A comment may be in any encoding. A name that is spoilt here is refused where it is used.
    path, text = source.path, source.content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        kind = "a workbook or an archive" if text.startswith("PK") else "not UTF-8 text"
        raise InputError(f"{path}: it is {kind}: save it as CSV or plain text in UTF-8")
    text = unicodedata.normalize("NFC", text)
    for lookalike, plain in _LOOKALIKES.items():
        text = text.replace(lookalike, plain)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: past the limit of {MAX_LINES:,} lines: use a smaller one")
    if any(sign in text for sign in ("---", "===", "]", " row")):
        text = _FRAME.sub("", text)
    return _QUOTED_LINE.sub(r"\1", text) if '"' in text else text


def are_usable(values: Floats) -> bool:
    return bool(np.all(np.abs(values) < MAX_MAGNITUDE))
