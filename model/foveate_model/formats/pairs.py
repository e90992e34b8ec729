"""A table whose rows are pairs: the edges of a graph, or the terms of a QUBO or Ising problem."""

import numpy as np

from foveate_model.formats import columns
from foveate_model.formats.columns import COUPLING, INDEX, TIME, WEIGHT, has, is_exactly
from foveate_model.formats.entries import Entries
from foveate_model.formats.table import Table
from foveate_model.formats.vertex_names import named_vertices


def read_pairs(table: Table, is_graph: bool, size: int | None = None) -> Entries:
    """Indices count from 1 up to a stated `size`, or else from 0. Only a graph may omit weights."""
    rows = table.rows
    if not rows and not table.names and rows.taken.any():  # just a vartype
        return Entries.read(rows, 0, 0)
    ends = columns.ends(table.names) or _unnamed_ends(table)
    weight = _weight(table, [column for column in table.names if column not in ends])
    if len(weight) > 1 or not (weight or is_graph):
        found = " or ".join(repr(table.names[column]) for column in weight) or "no column"
        raise rows.error(None, f"the weight could be {found:.200}: choose with --columns")
    roles = ("source", "target", "weight") if is_graph else ("i", "j", "bias")
    table.use(dict(zip(roles, ends + weight, strict=False)))
    values = table.numbers(weight)[:, 0] if weight else np.ones(len(rows))
    if size is None and (named := named_vertices(table, ends, values, may_be_ids=is_graph)):
        return named
    return Entries.of(rows, table.numbers(ends), values, size, first=int(size is not None))


def _unnamed_ends(table: Table) -> list[int]:
    """The first two of two or three columns, apart from an index and a named weight."""
    found = [k for k, x in table.names.items() if table.chosen or not has(f"{INDEX}|{WEIGHT}", x)]
    remedy = "name the columns source,target in the file or as --columns"
    has_third = len(found) == 3 and not table.chosen
    if len(found) not in (2, 3) or (has_third and columns.is_label(table.names[found[2]])):
        raise table.rows.error(0, f"cannot tell the two ends of a pair: {remedy}")
    if has_third and table.counts_rows(found[0]):
        first, second, third = table.cells[:, found].T
        is_path = np.array_equal(first[1:], second[:-1]) or len(set(third)) == 1
        if np.strings.isalnum(third).all() and np.all(first != second) and not is_path:
            fault = "the first column counts the rows, so it could be an index or a vertex"
            raise table.rows.error(0, f"{fault}: {remedy}")
    return found[:2]


def _weight(table: Table, spare: list[int]) -> list[int]:
    """Those named as the weight, or else those that hold numbers and are no labels."""
    rows, names = table.rows, table.names
    if table.chosen or all(names[column].isdigit() for column in names):
        return spare
    for kind in ("weight", f"{WEIGHT}|{COUPLING}"):
        if found := [column for column in spare if is_exactly(kind, names[column])]:
            return found
    found = table.quantities(spare)
    if len(found) == 1 and len(rows) > 3 and table.counts_rows(found[0]):
        fault = f"{names[found[0]]!r} counts the rows, so it could be an index or the weight"
        raise rows.error(None, f"{fault}: choose the ends, with it or without, as --columns")
    if found and not names[found[0]].isdigit():
        rows.warn(f"the column {names[found[0]]!r} is taken as the weight; --columns settles it")
    elif not found and (times := [names[k] for k in spare if has(TIME, names[k])]):
        rows.warn(f"every weight is 1, since {times[0]!r} is a time; --columns can choose it")
    return found
