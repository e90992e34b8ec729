"""A table's separator and width, the line under which its rows start, and its columns' names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from statistics import mode
from typing import Self

from foveate_model.formats import columns
from foveate_model.formats.cells import is_missing, is_number, is_quantity, separator_of, split
from foveate_model.formats.rows import Rows

_SAMPLE = 100  # the lines at either end of a file that settle its layout
_PROSE = re.compile(r" (to|and|vs|versus|of|for) |\b(the|my|graph|network)\b", re.IGNORECASE)
_UNITS = re.compile(r"(?:(?:[(\[][^\d()]+[)\]]|[kcm]?m|mi|deg\w*|°|px|-)(?: |$))+", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """`numeric` are the columns that always hold numbers, and the rows follow `line`."""

    separator: str | None
    width: int
    numeric: set[int]
    names: list[str]
    line: int = 0

    @classmethod
    def of(cls, rows: Rows, chosen: list[str]) -> Self:
        """The shape is that of most rows. The names are the nearest known or `chosen` ones."""
        last = rows.lines[: -_SAMPLE - 1 : -1] or [""]
        separator = mode(map(separator_of, last))
        top, bottom = ([split(line, separator) for line in x] for x in (rows.lines[:_SAMPLE], last))
        width = mode(map(len, bottom))
        found = ({k for k, x in enumerate(y) if is_quantity(x)} for y in bottom if len(y) == width)
        shape = cls(separator, width, set.intersection(*[*takewhile(bool, found)] or [set()]), [])
        if not top:
            return shape
        return shape._under_known_names(rows, top, chosen) or shape._by_shape_alone(rows, top)

    def is_wide(self, cells: list[str]) -> bool:
        return len(cells) == self.width and sum(map(bool, cells)) > 1

    def fits(self, cells: list[str]) -> bool:
        """Whether cells could be a row, whatever the first of them holds."""
        return self.is_wide(cells) and all(is_quantity(cells[k]) for k in self.numeric - {0})

    def _is_names(self, cells: list[str]) -> bool:
        values = [cell for k, cell in enumerate(cells) if k in self.numeric and (k or cell)]
        return bool(values) and all(map(_is_word, values))

    def _could_be_a_row(self, names: list[str], under: list[list[str]]) -> bool:
        """Whether known names, such as "u v 5", might be vertices. "source target 5" are not."""
        ends = [names[k] for k in columns.ends(dict(enumerate(names)))]
        if not self.fits(names) or (ends and all(map(columns.names_an_end, ends))):
            return False
        # A row has a number wherever the others have one.
        last = under[-1] if under else []
        if columns.are_known([x for x, y in zip(names, last, strict=False) if is_number(y)]):
            return False
        has_numbers = bool(self.numeric - {0})
        return _recurs(names, under) or (has_numbers and min(map(len, ends), default=0) < 2)

    def _is_prose(self, names: list[str], separator: str | None, is_comment: bool) -> bool:
        """Whether a line with known names is a title, such as "From Smith to Jones"."""
        if len(names) != self.width and (is_comment or (len(names) > 4 and not separator)):
            return True
        if separator or any(columns.are_known([*pair]) for pair in pairwise(names)):
            return False
        is_like_the_rows = len(names) == self.width and (is_comment or not self.separator)
        return not is_like_the_rows or bool(_PROSE.search(" ".join(names)))

    def _candidates(self, rows: Rows, top: list[list[str]]) -> Iterator[int]:
        """The lines from the first that fits upwards; then downwards, while they pass titles."""
        first = next((row for row, cells in enumerate(top) if self.fits(cells)), len(top) - 1)
        above = (rows[:_SAMPLE] | rows.comments()).up_to(rows.line_numbers[first])
        yield from above.line_numbers[::-1][:_SAMPLE].tolist()
        for row in range(first, len(top) - 1):
            has_coordinates = 0 not in self.numeric and len(self.numeric) > 1
            if has_coordinates or not rows.is_text(row) or _recurs(top[row], top[row + 1 :]):
                return
            yield int(rows.line_numbers[row + 1])

    def _under_known_names(
        self, rows: Rows, top: list[list[str]], chosen: list[str]
    ) -> Self | None:
        for line in self._candidates(rows, top):
            text, is_comment = rows.text[line].lstrip("#%/ "), rows.is_comment[line]
            separator, under = separator_of(text), top[len(rows.up_to(line)) :]
            names = split(text if separator else re.sub(r" +(?=[(\[])", "", text), separator)
            # R puts a name before each row, and none above them.
            is_from_r = len(names) == self.width - 1 and (rows.lines[-1][0] == '"' or "V1" in names)
            names = ["", *names] if is_from_r else names
            is_known = columns.are_known(names) and not (
                self._is_prose(names, separator, is_comment) or self._could_be_a_row(names, under)
            )
            is_known |= is_from_r and text.startswith(('"', "V1")) and not _recurs(names, under)
            is_chosen = bool(chosen) and {*map(str.lower, chosen)} <= {*map(str.lower, names)}
            if is_known or (is_chosen and (columns.are_numbered(names) or not is_number(names[0]))):
                rows.is_used[line] = True
                units = under[0] if len(under) > 1 and self._is_names(under[0]) else []
                if _UNITS.fullmatch(" ".join(filter(None, units))):
                    line = int(rows.line_numbers[len(top) - len(under)])
                separator = separator if separator and not is_comment else self.separator
                return replace(self, separator=separator, width=len(names), names=names, line=line)
        return None

    def _by_shape_alone(self, rows: Rows, top: list[list[str]]) -> Self:
        """The table starts at the first line that is as wide as a row, or ends in two numbers."""
        for row, cells in enumerate(top):
            is_faulty = len(cells) > 1 and all(map(is_number, cells[-2:]))
            is_comment = cells[:1] == ["c"] and 0 in self.numeric
            is_title = not (self.separator or self.fits(cells)) and _PROSE.search(rows.lines[row])
            is_wide = self.is_wide(cells) and not is_title
            if not rows.is_text(row) or ((is_wide or is_faulty) and not is_comment):
                break
        else:
            return self
        if self.is_wide(cells) and self._heads(cells, [x for x in top[row + 1 :] if x]):
            line = rows[row : row + 1].mark_used().line_numbers[0]
            return replace(self, names=cells, line=int(line))
        return replace(self, line=int(rows.line_numbers[row - 1]) if row else 0)

    def _heads(self, cells: list[str], under: list[list[str]]) -> bool:
        """Whether cells of unknown names are the header of the rows under them."""
        labels = [later[0] for later in under]
        is_labelled = len(labels) > 1 and cells[1:][: len(labels)] == labels
        if not cells[0]:  # over an index pandas leaves a gap, and then numbers or labels like it
            return (all(labels) and (is_labelled or cells[1] == "0")) or self._is_names(cells)
        if is_labelled and self.numeric and _is_word(cells[0]):
            return True
        # The last name may be a number, as in "buyer,seller,2020".
        are_numbers = len(under) > 1 and all(is_number(x) for later in under for x in later[:2])
        is_names = self._is_names(cells) or (are_numbers and all(map(_is_word, cells[:2])))
        return is_names and not _recurs(cells, under)


def _is_word(cell: str) -> bool:
    return not (is_number(cell) or is_quantity(cell) or is_missing(cell))


def _recurs(cells: list[str], under: list[list[str]]) -> bool:
    """Whether a cell that is no number comes again below, as a vertex would."""
    names = {cell for cell in cells if cell and not is_number(cell)}
    return not all(map(names.isdisjoint, under))
