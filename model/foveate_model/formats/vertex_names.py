"""Vertices and variables that have names, and not numbers."""

import re
import unicodedata

import numpy as np

from foveate_model.formats import columns
from foveate_model.formats.cells import is_missing, is_number, is_summary, quoted
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import EMPTY_CELL, Rows
from foveate_model.formats.table import Table
from foveate_model.problems.limits import MAX_VARIABLES
from foveate_model.support.types import Bools, Floats, Ints

_SAMPLE = 1000
_NEVER_A_NAME = re.compile(r"#.*|nan|NaN|<NA>|NULL")  # but "NA" is Namibia, and "null" a word
_NUMBER_AS_A_NAME = re.compile(r"0|(19|20)\d\d")  # pandas's name for values, or a year
# What is left of "(a, b)", "a: b", "a, b: 3" or "a -> b" in a cell.
_PUNCTUATED = re.compile(r"[(\[{][^)\]}]*|[^(\[{]*[)\]}][,;:]?.*|.*:( +[-+.\d]+)?|[-<=>→↔–—]+")


def named_vertices(
    table: Table, ends: list[int], values: Floats, *, may_be_ids: bool
) -> Entries | None:
    """The entries, with their names in the order that they appear. None if most are numbers.

    Whole numbers too large to be indices are names, if they `may_be_ids`.
    """
    rows, cells = table.rows, table.cells[:, ends]
    sample = cells[:: len(cells) // _SAMPLE + 1].ravel()
    if 2 * sum(is_number(cell.strip("'")) for cell in sample) > len(sample) or not rows:
        are_long = may_be_ids and np.any(np.strings.str_len(cells) >= len(str(MAX_VARIABLES)))
        are_whole = are_long and np.all(np.strings.isdecimal(cells))
        if not are_whole or cells.astype(np.float64).max() < MAX_VARIABLES:
            return None
    places: dict[str, int] = {}
    indices = np.fromiter((places.setdefault(x, len(places)) for x in cells.flat), np.int64)
    names, indices = list(places), indices.reshape(-1, 2)
    if all(len(name) > 2 and name[0] == name[-1] == "'" for name in names):
        names = [name[1:-1] for name in names]
    _check_names(rows, names, indices)
    table.check_titles(places)
    header, is_lone = table.header.names, (np.bincount(indices.ravel()) == 1)[indices]
    if not header:
        _check_first_row(table, ends, is_lone[0].all())
    elif not table.chosen and any(header[column] in places for column in ends):
        rows.warn(f"a vertex has a column's name; {','.join(header):.80} is read as the header")
    _check_lone_vertices(rows, names, indices, is_lone)
    return Entries(rows, len(names), 0, indices[:, 0], indices[:, 1], values, tuple(names))


def _check_names(rows: Rows, names: list[str], indices: Ints) -> None:
    for index, name in enumerate(names):
        if "\N{REPLACEMENT CHARACTER}" in name:
            fault = f"the name {quoted(name)} is not UTF-8 text: save the file in UTF-8"
        elif not is_missing(name):
            continue
        elif name and not _NEVER_A_NAME.fullmatch(name):
            rows.warn(f"{quoted(name)} could stand for a missing vertex; it is read as a name")
            continue
        else:
            fault = (
                f"{quoted(name)} stands for a missing vertex: fill it in" if name else EMPTY_CELL
            )
        raise rows.error(int(np.argmax(indices == index)) // 2, fault)
    spellings: dict[str, str] = {}
    for name in (name for name in names if len(name) > 1):
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if (first := spellings.setdefault(key, name)) != name:
            rows.warn(f"{quoted(first)} and {quoted(name)} could be one vertex; they are two")
    is_punctuated = np.array([not x.isalnum() and bool(_PUNCTUATED.fullmatch(x)) for x in names])
    if (faulty := is_punctuated[indices].any(axis=1)).any():
        fault = f"the punctuation in {quoted(names[is_punctuated.argmax()])} could part the cells"
        if faulty.mean() >= 0.5:
            raise rows.error(int(faulty.argmax()), f"{fault}: write each row as a,b or a,b,weight")
        rows.warn(f"{fault}; it is read as part of a name")


def _check_first_row(table: Table, ends: list[int], is_isolated: bool) -> None:
    """With no header above it, it could be one: by its names, or if its ends have no other edge."""
    rows, first = table.rows, table.cells[0].tolist()
    fault = f"{rows.shown(0)} could be an edge or the columns' names"
    numbers = [] if columns.are_numbered(first) else list(filter(is_number, first))
    if is_isolated and all(map(_NUMBER_AS_A_NAME.fullmatch, numbers)):
        remedy = "put a line such as 'source target' above an edge, or give --columns"
        raise rows.error(0, f"{fault}: {remedy} {','.join(first):.80} for names")
    is_like_names = columns.ends(dict(enumerate(first))) or (is_isolated and len(rows) > 1)
    if is_like_names and all(map(str.isdigit, numbers)):
        rows.warn(f"{fault}; it is read as an edge")
    if any(all(map(is_number, table.cells[:, column])) for column in ends):
        rows.warn("a column of numbers beside one of names is read as vertices")


def _check_lone_vertices(rows: Rows, names: list[str], indices: Ints, is_lone: Bools) -> None:
    """A misplaced header and a footer show as edges whose ends have no other edge."""
    for row in np.flatnonzero(is_lone[:, 0]).tolist():
        pair = [names[index] for index in indices[row].tolist()]
        if is_summary(pair[0]) and is_number(pair[1]):
            raise rows.error(row, f"{rows.shown(row)} is a summary, not an edge: remove the line")
        if is_lone[row, 1] and is_summary(pair[0]):
            rows.warn(f"{rows.shown(row)} could be a summary; it is read as an edge")
        if is_lone[row, 1] and all(map(columns.names_an_end, pair)) and columns.are_known(pair):
            raise rows.error(row, f"{rows.shown(row)} is a header: keep one, above all the rows")
    if len(rows) > 1 and is_lone[-1].all():
        fault = f"{rows.shown(-1)} could be an edge or a footer"
        first_number = next((k for k, name in enumerate(names) if re.match(r"[(\[]?\d", name)), -1)
        if first_number >= len(names) - 2:
            raise rows.error(-1, f"{fault}: remove the line, or move it up among the edges")
        if not is_lone[:-1].all(axis=1).any():
            rows.warn(f"{fault}; it is read as an edge")
