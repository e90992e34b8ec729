"""The blocks of a report, and their HTML. All text is escaped, and cut to a bounded length."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

_LONGEST_TEXT = 4000
_MOST_ITEMS = 100


@dataclass(frozen=True)
class Verdict:
    status: Literal["pass", "fail", "note"]
    headline: str
    detail: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Listing:
    """Text in a fixed width. With a `summary`, it is folded away under that."""

    text: str
    summary: str = ""


@dataclass(frozen=True)
class BulletList:
    items: Sequence[str]


@dataclass(frozen=True)
class KeyValues:
    rows: Mapping[str, str]


@dataclass(frozen=True)
class HtmlTable:
    """A table. `marked` is the index of a highlighted row."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    marked: int | None = None


@dataclass(frozen=True)
class Picture:
    data: bytes
    caption: str

    @property
    def uri(self) -> str:
        kind = "gif" if self.data.startswith(b"GIF") else "png"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


@dataclass(frozen=True)
class Schematic:
    """A drawing of a circuit. Its `svg` is the one thing on the page that is not escaped."""

    svg: str
    caption: str


Block = Paragraph | Listing | BulletList | KeyValues | HtmlTable | Picture | Schematic


@dataclass(frozen=True)
class Section:
    """A titled part of a report. It is left out if it has no blocks but None."""

    title: str
    blocks: Sequence[Block | None]


@dataclass(frozen=True)
class RunReport:
    """The part of a page about one run. `relation` says what it has to do with the page's first.

    `input_file` is the text of a file that the command line needs.
    """

    title: str
    verdicts: Sequence[Verdict]
    sections: Sequence[Section]
    subtitle: str = ""
    warnings: Sequence[str] = ()
    relation: str = ""
    input_file: str | None = None


def render(reports: Sequence[RunReport]) -> bytes:
    environment = Environment(
        loader=PackageLoader("foveate.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "cut": _cut}
    html = environment.get_template("report.html").render(reports=reports, most=_MOST_ITEMS)
    return html.encode(errors="backslashreplace")  # a file's name need not be Unicode


def _cut(text: str) -> str:
    excess = len(text) - _LONGEST_TEXT
    return text if excess <= 0 else f"{text[:_LONGEST_TEXT]} … and {excess:,} more characters"
