"""Tell a file's format: from what it declares, then from its name, then from its shape."""

import re

import numpy as np

from foveate_model.errors import InputError
from foveate_model.formats import coo, edge_lists, matrix_market, points, qbsolv, tsplib
from foveate_model.formats.cells import is_number
from foveate_model.formats.columns import heading
from foveate_model.formats.names import FORMATS
from foveate_model.formats.rows import Rows
from foveate_model.formats.source import Source

_IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|p[bgpn]m|webp)")
_IMAGE_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM....\0{4}|GIF8[79]a|RIFF....WEBP|P[2356]\s+[#\d]",
    re.DOTALL,
)
_FORMAT_OF_SUFFIX = {".tsp": "tsplib", ".sparse": "biqmac"}
_HEADER_OF_SUFFIX = {".mtx": "%%MatrixMarket matrix …", ".qubo": qbsolv.PROGRAM_LINE}
_SHEET_SUFFIXES = (".csv", ".tsv")
_MEANINGS = {
    "maxcut": "a graph under the header 'n m'",
    "edges": "a graph with no header",
    "qubo": "0/1 variables",
    "ising": "±1 variables",
    "points": "cities",
    "orlib": "OR-Library QUBOs",
    "qaplib": "an assignment problem",
}


def is_image(source: Source) -> bool:
    return bool(_IMAGE_SUFFIX.fullmatch(source.suffix) or _IMAGE_SIGNATURE.match(source.content))


def declared_formats(rows: Rows) -> tuple[str, ...]:
    """The formats that the file's own header allows, or none if it has no such header."""
    if matrix_market.banner_line(rows) is not None:
        return ("maxcut", "ising", "qubo")
    if qbsolv.program_row(rows) is not None:
        return ("qubo",)
    if tsplib.has_keywords(rows):
        return ("tsplib",)
    by_vartype = coo.declared_format(rows)
    return (by_vartype,) if by_vartype else ()


def infer_format(rows: Rows, suffix: str) -> str:
    """The format of a file that declares none."""
    if suffix in _FORMAT_OF_SUFFIX:
        return _FORMAT_OF_SUFFIX[suffix]
    if suffix in _HEADER_OF_SUFFIX:
        raise rows.error(
            0 if rows else None,
            f"a {suffix} file needs the line '{_HEADER_OF_SUFFIX[suffix]}' before its numbers: "
            "add it, or name the --format",
        )
    titles, body = rows.titles, rows.body
    if body and body.is_text(0):  # more prose than any title
        body = body[:0]
    if suffix == ".coo":
        raise _ambiguous(body, "qubo", "ising")
    if points.names_axes(rows):
        return "points"
    if heading(titles) and not (edge_lists.has_header(body) and edge_lists.counts_its_rows(body)):
        return "edges"
    is_sheet = suffix in _SHEET_SUFFIXES
    if is_sheet and max(map(body.width, range(3))) <= 2 and not _could_be_entries(body):
        return "points"
    if body.width(0) == 1 and len(body) > 1:
        return _after_one_number(body, suffix)
    if edge_lists.has_header(body):
        return "matching" if _has_second_graph(body) else "maxcut"
    if is_sheet and not _could_be_entries(body):
        return "points"
    if body.width(0) == 2:
        raise _ambiguous(body, "maxcut", "edges", "points")
    if body.width(0) == 3:
        raise _ambiguous(body, "edges", "qubo", "ising", "points")
    if body and suffix == ".dat":
        return "qaplib"
    seen = f"{rows.shown(0)} starts no known format" if rows else "it holds only blanks or comments"
    raise rows.error(
        0 if rows else None, f"{seen}: check the file, or name --format {', '.join(FORMATS)}"
    )


def _ambiguous(body: Rows, *candidates: str) -> InputError:
    choices = " or ".join(f"{name} ({_MEANINGS[name]})" for name in candidates)
    return body.error(0 if body else None, f"the format is ambiguous: name --format {choices}")


def _after_one_number(body: Rows, suffix: str) -> str:
    """The number counts either QAPLIB's facilities or OR-Library's problems."""
    if body.width(1) != 2:
        return "qaplib"
    if len(body) not in (2, 5) or any(body.width(row) != 2 for row in range(1, len(body))):
        return "orlib"
    if suffix != ".dat":  # matrices of side 1 or 2 look like headers 'n m'
        raise _ambiguous(body, "qaplib", "orlib")
    return "qaplib"


def _has_second_graph(body: Rows) -> bool:
    length = body.words(0)[1]
    if not is_number(length) or not 0 <= float(length) < len(body):
        return False
    return edge_lists.counts_its_rows(body[1 + int(float(length)) :].body)


def _could_be_entries(body: Rows) -> bool:
    """Whether a spreadsheet's first two columns could as well number a graph's vertices."""
    width = body.width(0)
    if width not in (2, 3) or not all(map(is_number, body.words(0))):
        return False
    ends = body.table("x y" if width == 2 else "i j w")[:, :2]
    if np.any(ends < 0) or np.any(ends != np.rint(ends)):
        return False
    if width == 3 or (edge_lists.counts_its_rows(body) and ends[1:].max(initial=0) <= ends[0, 0]):
        return True
    vertices = np.unique(ends)
    skips_none = vertices[0] <= 1 and vertices[-1] - vertices[0] == len(vertices) - 1
    return bool(skips_none and np.all(ends[:, 0] != ends[:, 1]))
