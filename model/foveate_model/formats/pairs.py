"""A table whose rows are pairs: the edges of a graph, or the terms of a QUBO or Ising problem."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from foveate_model.formats import columns
from foveate_model.formats.cells import is_number
from foveate_model.formats.columns import AMOUNT, FIELD, INDEX, KEY, TIME, WEIGHT, has, is_exactly
from foveate_model.formats.entries import Entries
from foveate_model.formats.rows import BLOCK
from foveate_model.formats.table import Table
from foveate_model.formats.vertex_names import named_vertices

_REMEDY = "name the columns source,target in the file or as --columns"


def read_pairs(table: Table, is_graph: bool, size: int | None = None) -> Entries:
    """Indices count from 1 up to a stated `size`, or else from 0. Only a graph may omit weights."""
    rows = table.rows
    if not rows and not table.names and rows.comments() - rows.unused():  # just a vartype
        return Entries.read(rows, 0, 0)
    ends = columns.ends(table.names) or _ends_of_other_names(table)
    spare = [column for column in table.names if column not in ends]
    weight = _weight(table, ends, spare)
    if len(weight) > 1 or not (weight or is_graph):
        found = " or ".join(repr(table.names[column]) for column in weight) or "no column"
        raise rows.error(None, f"the weight could be {found:.200}: choose with --columns")
    if not (is_graph or table.chosen):
        _check_for_fields(
            table, [k for k in spare if k not in weight or has(FIELD, table.names[k])]
        )
    if not is_graph and len(rows) == 3 and table.header.names == ["0", "1", "2"]:
        rows.warn("its rows are read as terms; for a 3×3 matrix, name its rows and columns")
    roles = ("source", "target", "weight") if is_graph else ("i", "j", "bias")
    table.use(dict(zip(roles, ends + weight, strict=False)))
    values = table.numbers(weight)[:, 0] if weight else np.ones(len(rows))
    if size is None and (named := named_vertices(table, ends, values, may_be_ids=is_graph)):
        return named
    return Entries.of(rows, table.numbers(ends), values, size, first=int(size is not None))


def _ends_of_other_names(table: Table) -> list[int]:
    """The two columns that are left when indices, times and amounts are set aside."""
    names = table.names
    if table.chosen and len(names) in (2, 3):
        return list(names)[:2]
    others = f"{INDEX}|{WEIGHT}|{AMOUNT}|(?!t$)({TIME})" if len(names) > 2 else f"{INDEX}|{WEIGHT}"
    found = [column for column, name in names.items() if not has(others, name)]
    ends = next((x for x in _likely_ends(table, found) if len(x) == 2), [])
    if not ends:
        listed = f"a table of width {len(names)}" if table.is_unnamed else ",".join(names.values())
        is_matrix = len(table.quantities(names)) > 3
        remedy = f"{_REMEDY}; a matrix must be square" if is_matrix else _REMEDY
        raise table.rows.error(0, f"cannot tell the two ends of a pair in {listed:.200}: {remedy}")
    if len(found) == 3 and ends[0] == found[0] and table.is_row_index(found[0]):
        first, second, third = table.cells[:, found].T
        is_path = np.array_equal(first[1:], second[:-1]) or len(set(third)) == 1
        if np.strings.isalnum(third).all() and np.all(first != second) and not is_path:
            fault = "the first column counts the rows, so it could be an index or a vertex"
            raise table.rows.error(0, f"{fault}: {_REMEDY}")
    return ends


def _likely_ends(table: Table, found: list[int]) -> Iterator[list[int]]:
    """Ways to narrow the columns down, the surest first."""
    names, cells = table.names, table.cells
    yield found
    words = [k for k in found if not all(map(is_number, cells[:BLOCK, k]))]
    if sum(not columns.is_label(names[k]) for k in found) <= 3:
        # Names such as V1 and V2 do not pair a column of numbers with one of words.
        pairs = [x for x in pairwise(found) if table.is_unnamed or len({*x} - {*words}) != 1]
        yield from ([a, b] for a, b in pairs if columns.are_consecutive(names[a], names[b]))
        yield [k for a, b in pairs if columns.end_alike(names[a], names[b]) for k in (a, b)]
    if len(words) == 2 and (words == found[:2] or {*cells[:, words[0]]} & {*cells[:, words[1]]}):
        yield words
    yield [k for k in found if k in found[:2] or not columns.names_a_weight(names[k])]
    yield [k for k in found if table.could_be_indices(k)]


def _weight(table: Table, ends: list[int], spare: list[int]) -> list[int]:
    """The columns that could be the weight, by their names or else as the only ones of numbers."""
    rows, names = table.rows, table.names
    if table.chosen or table.is_unnamed:
        return spare
    if found := [k for k in spare if is_exactly("(edge)?weights?", names[k])]:
        return found
    quantities = table.quantities(spare)
    found = [k for k in quantities if has("weights?", names[k])]
    if not found and (named := [k for k in spare if columns.names_a_weight(names[k])]):
        return sorted({*named, *(k for k in quantities if has(WEIGHT, names[k]))})
    found = found or quantities
    # The last column of a triangle's three rows may well be the weights 1, 2, 3.
    if len(found) == 1 and (len(rows) > 3 or found < ends) and table.is_row_index(found[0]):
        fault = f"{names[found[0]]!r} counts the rows, so it could be an index or the weight"
        raise rows.error(None, f"{fault}: choose the ends, with it or without, as --columns")
    if found and not names[ends[0]].isdigit():
        rows.warn(f"the column {names[found[0]]!r} is taken as the weight; --columns settles it")
    for k in () if found else spare:
        is_plain_index = is_exactly(KEY, names[k]) or table.is_row_index(k)
        if has(TIME, names[k]) or (table.has_numbers(k) and not is_plain_index):
            what = f"{names[k] or f'column {k + 1}'!r} is taken for an index, a time or a label"
            rows.warn(f"every weight is 1, since {what}; --columns can choose it")
    return found


def _check_for_fields(table: Table, spare: list[int]) -> None:
    """A model's other numbers could be its linear terms."""
    for name in (table.names[column] for column in table.quantities(spare)):
        if has(FIELD, name):
            remedy = "give each as a row 'i i bias', or choose the columns to use with --columns"
            raise table.rows.error(None, f"the column {name!r} could be linear terms: {remedy}")
        table.rows.warn(f"the value leaves out the column {name!r}; --columns settles it")
