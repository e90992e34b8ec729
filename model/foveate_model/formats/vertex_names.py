"""Vertices and variables that have names, and not numbers."""

import numpy as np

from foveate_model.formats.cells import is_number, quoted
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import EMPTY_CELL, SPREADSHEET_ERROR
from foveate_model.formats.table import Table
from foveate_model.problems.limits import MAX_VARIABLES
from foveate_model.support.types import Floats

_SAMPLE = 1000


def named_vertices(
    table: Table, ends: list[int], values: Floats, *, may_be_ids: bool
) -> Entries | None:
    """The entries, with their names in the order that they appear. None if most are numbers.

    Whole numbers too large to be indices are names, if they `may_be_ids`.
    """
    rows, cells = table.rows, table.cells[:, ends]
    sample = cells[:: len(cells) // _SAMPLE + 1].ravel()
    if 2 * sum(is_number(cell.strip("'")) for cell in sample) > len(sample) or not rows:
        are_whole = may_be_ids and rows and np.all(np.strings.isdecimal(cells))
        if not are_whole or cells.astype(np.float64).max() < MAX_VARIABLES:
            return None
    places: dict[str, int] = {}
    indices = np.fromiter((places.setdefault(x, len(places)) for x in cells.flat), np.int64)
    for name, index in places.items():
        if fault := _fault(name):
            raise rows.error(int(np.argmax(indices == index)) // 2, fault)
    indices = indices.reshape(-1, 2)
    is_weighted = any(is_number(cell) for cell in table.cells[0])
    if not table.header.names and not is_weighted and indices[1:].min(initial=2) > indices[0].max():
        raise rows.error(
            0,
            f"{rows.shown(0)} could be an edge or the columns' names: put the line 'source target' "
            f"above an edge, or give --columns {','.join(cells[0]):.80} for names",
        )
    return Entries(rows, len(places), 0, indices[:, 0], indices[:, 1], values, tuple(places))


def _fault(name: str) -> str | None:
    if "\N{REPLACEMENT CHARACTER}" in name:
        return f"the name {quoted(name)} is not UTF-8 text: save the file in UTF-8"
    if SPREADSHEET_ERROR.match(name) or name in ("nan", "NaN", "<NA>", "NULL"):
        return f"{quoted(name)} stands for a missing vertex: fill it in"
    return None if name else EMPTY_CELL
