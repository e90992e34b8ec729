"""The shape of a table's rows, the line above which there are none, and its columns' names."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from statistics import mode
from typing import Self

from foveate_model.formats import columns
from foveate_model.formats.cells import delimiter, is_number, is_quantity, split
from foveate_model.formats.rows import Rows

_SAMPLE = 100  # the lines at either end of a file that settle its layout
_UNITS = re.compile(r"(?:(?:[(\[][^\d()]+[)\]]|[kcm]?m|mi|deg\w*|°|px|-)(?: |$))+", re.IGNORECASE)
_MISSING = re.compile(r"#.*|[-+]?(n/?a|nan|null|none|inf\w*|\?|)", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """`numeric` are the columns that always hold numbers, and the rows follow `line`."""

    mark: str | None
    width: int
    numeric: set[int]
    names: list[str]
    line: int = 0

    @classmethod
    def of(cls, rows: Rows, chosen: list[str]) -> Self:
        """The shape is that of most rows. The names are the nearest known or `chosen` ones."""
        last = rows.lines[: -_SAMPLE - 1 : -1] or [""]
        mark = mode(map(delimiter, last))
        top, bottom = ([split(line, mark) for line in x] for x in (rows.lines[:_SAMPLE], last))
        width = mode(map(len, bottom))
        found = ({k for k, x in enumerate(y) if is_quantity(x)} for y in bottom if len(y) == width)
        shape = cls(mark, width, set.intersection(*[*takewhile(bool, found)] or [set()]), [])
        return (shape._known(rows, top, chosen) or shape._unknown(rows, top)) if top else shape

    def is_wide(self, cells: list[str]) -> bool:
        return len(cells) == self.width and sum(map(bool, cells)) > 1

    def fits(self, cells: list[str]) -> bool:
        """Whether cells could be a row, whatever the first of them holds."""
        return self.is_wide(cells) and all(is_quantity(cells[k]) for k in self.numeric - {0})

    def _is_names(self, cells: list[str]) -> bool:
        values = [cell for k, cell in enumerate(cells) if k in self.numeric and (k or cell)]
        return bool(values) and not any(is_quantity(x) or _MISSING.fullmatch(x) for x in values)

    def _known(self, rows: Rows, top: list[list[str]], chosen: list[str]) -> Self | None:
        first = next((row for row, cells in enumerate(top) if self.fits(cells)), len(top) - 1)
        above = rows[: first + 1].with_comments(rows.comments)
        for row in range(above.row_after(rows.line_numbers[first]))[: -_SAMPLE - 1 : -1]:
            line, text = int(above.line_numbers[row]), above.lines[row].lstrip("#%/ ")
            mark, under = delimiter(text), top[rows.row_after(line) :]
            names = split(text if mark else re.sub(r" +[(\[]\S*", "", text), mark)
            if len(names) == self.width - 1 and rows.lines[-1][0] == '"':
                names.insert(0, "")  # R puts a quoted name before each row, and none above them
            is_prose = len(names) != self.width and (
                line in rows.comments or (len(names) > 4 and not mark)
            )
            recurs = self.numeric - {0} or any({*names} & {*cells} - {""} for cells in under)
            is_known = columns.are_known(names) and not (is_prose or (recurs and self.fits(names)))
            is_chosen = bool(chosen) and {*map(str.lower, chosen)} <= {*map(str.lower, names)}
            if is_known or (is_chosen and (columns.are_numbered(names) or not is_number(names[0]))):
                rows.taken[line] = True
                units = under[0] if len(under) > 1 and self._is_names(under[0]) else []
                if _UNITS.fullmatch(" ".join(filter(None, units))):
                    line = int(rows.line_numbers[len(top) - len(under)])
                mark = mark if mark and line not in rows.comments else self.mark
                return replace(self, mark=mark, width=len(names), names=names, line=line)
        return None

    def _unknown(self, rows: Rows, top: list[list[str]]) -> Self:
        """The table starts at the first line that is as wide as a row, or like a faulty one."""
        for row, cells in enumerate(top):
            below = {cell for later in top[row + 1 :] for cell in later if cell}
            is_faulty = len(cells) > 1 and ({*cells} <= below or all(map(is_number, cells[-2:])))
            is_comment = cells[:1] == ["c"] and 0 in self.numeric
            if not rows.is_text(row) or ((self.is_wide(cells) or is_faulty) and not is_comment):
                break
        else:
            return self
        # Over an index, pandas leaves a gap, and then numbers the columns or labels them like it.
        labels = [later[0] for later in top[row + 1 :] if later]
        is_labelled = len(labels) > 1 and cells[1:][: len(labels)] == labels
        has_index = cells[:1] == [""] and all(labels) and (is_labelled or cells[1:2] == ["0"])
        is_new = is_labelled or cells[:1] == [""] or below.isdisjoint(cells)
        if not (self.is_wide(cells) and (has_index or (is_new and self._is_names(cells)))):
            return replace(self, line=int(rows.line_numbers[row - 1]) if row else 0)
        return replace(self, names=cells, line=int(rows[row : row + 1].take().line_numbers[0]))
