"""What an MPS file says that HiGHS's parser would pass over in silence."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from foveate_model.formats.cells import quoted
from foveate_model.support.errors import InputError

_START = re.compile(r"^[ \t]*(?:NAME|OBJSENSE?|OBJNAME|ROWS)(?=\s|$)", re.IGNORECASE | re.MULTILINE)
_PULP_MAXIMUM = re.compile(r"^\*\s*SENSE\s*:\s*Max", re.IGNORECASE | re.MULTILINE)
_SENSE = re.compile(r"(MAX|MIN)(?:IMI[SZ]E)?", re.IGNORECASE)
_NUMBER_START = re.compile(r"[-+]?(?:[\d.]|inf)", re.IGNORECASE)
_WITH_VALUE = ("NAME", "OBJSENSE", "OBJSENS", "OBJNAME", "QSECTION", "QCMATRIX", "CSECTION")
_READ = ("ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "QUADOBJ", "QMATRIX", "ENDATA")
_UNREAD = ("LAZYCONS", "USERCUTS", "SOS", "SETS", "INDICATORS", "GENCONS", "PWLOBJ")
# What a line of each section holds, and the numbers of words that it may therefore have.
_FORMS = {
    "ROWS": ("N, L, G or E, and a name with no space", (2,)),
    "COLUMNS": ("a variable, and one or two rows with a number each", (3, 5)),
    "QUADOBJ": ("two variables and a number", (3, 5)),
    "QMATRIX": ("two variables and a number", (3, 5)),
}
# The place of a set's name in a line, and the numbers of words which show that it has one.
_SET_NAMES = {"RHS": (0, (3, 5)), "RANGES": (0, (3, 5)), "BOUNDS": (1, (4,))}


class _Line(NamedTuple):
    number: int
    words: list[str]


def title_length(text: str) -> int:
    """The number of characters above the first section."""
    return found.start() if (found := _START.search(text)) else 0


@dataclass(frozen=True)
class MpsSections:
    """The lines of each section of the file at `path`, with any value on its first line."""

    path: Path
    lines: dict[str, list[_Line]]

    @classmethod
    def of(cls, path: Path, text: str) -> Self:
        sections, section = cls(path, defaultdict(list)), "NAME"
        for number, written in enumerate(text.split("\n"), 1):
            if not (words := written.split()) or words[0].startswith("*"):
                continue
            line, first = _Line(number, words), words[0].upper()
            if first in _WITH_VALUE or (len(words) == 1 and first in _READ + _UNREAD):
                sections._check_start(line, section, is_indented=written[0].isspace())
                section, line = first, _Line(number, words[1:])
            elif section == "NAME":
                raise sections._unexpected(line, "a section, such as OBJSENSE or ROWS")
            if line.words:
                sections.lines[section].append(line)
        if section != "ENDATA":
            raise InputError(f"{path}: it has no line ENDATA, so it may be cut short: complete it")
        sections._check_lines()
        return sections

    def is_maximised(self, whole_text: str) -> bool:
        """By the section OBJSENSE, or else by the comment that PuLP writes in its place."""
        stated = self.lines["OBJSENSE"] + self.lines["OBJSENS"]
        for line in stated:
            if line is not stated[0] or not _SENSE.fullmatch(" ".join(line.words)):
                raise self._unexpected(line, "one sense, MAX or MIN")
        if stated:
            return stated[0].words[0].upper().startswith("MAX")
        return bool(_PULP_MAXIMUM.search(whole_text))

    @property
    def free_rows(self) -> list[str]:
        """Those of kind N. The first is the objective."""
        return [line.words[1] for line in self.lines["ROWS"] if line.words[0] == "N"]

    @property
    def bounded(self) -> set[str]:
        """The names in the section BOUNDS."""
        return {word for line in self.lines["BOUNDS"] for word in line.words[1:3]}

    def _check_start(self, line: _Line, after: str, *, is_indented: bool) -> None:
        word = line.words[0]
        if after == "ENDATA":
            raise self._error(line, f"{word} comes after ENDATA: move that line to the end")
        if word.upper() in _UNREAD:
            raise self._error(line, f"the section {word} cannot be read: write it as plain rows")
        if is_indented and len(line.words) > 2 and after != "NAME":
            raise self._error(line, f"{word!r} is also the name of a section: rename it")

    def _check_lines(self) -> None:
        for section, (form, widths) in _FORMS.items():
            for line in self.lines[section]:
                if len(line.words) not in widths:
                    raise self._unexpected(line, form)
        for line in self.lines["RHS"] + self.lines["RANGES"]:
            if not _NUMBER_START.match(line.words[-1]):
                raise self._unexpected(line, "a number after each row")
        for section, (place, widths) in _SET_NAMES.items():
            named = [line for line in self.lines[section] if len(line.words) in widths]
            if other := next((x for x in named if x.words[place] != named[0].words[place]), None):
                fault = f"{section} has a second set, {other.words[place]!r:.60}"
                raise self._error(other, f"{fault}: keep one, or give them one name")
        for line in self.lines["OBJNAME"]:
            if line.words != self.free_rows[:1]:
                fault = f"the objective {line.words[0]!r:.60} is not the first row of kind N"
                raise self._error(line, f"{fault}: list it first")

    def _unexpected(self, line: _Line, form: str) -> InputError:
        shown = quoted(" ".join(line.words))
        return self._error(line, f"expected {form}, not {shown}: correct the line")

    def _error(self, line: _Line, message: str) -> InputError:
        return InputError(f"{self.path}:{line.number}: {message}")
