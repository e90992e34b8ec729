"""The "i j w" rows that all the sparse formats are made of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, triu

from foveate_model.formats.rows import Rows
from foveate_model.problems.ising import Ising
from foveate_model.problems.limits import MAX_VARIABLES
from foveate_model.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Entries:
    """A square matrix's entries, one for each of `rows`, indexed from 0 and not from `first`."""

    rows: Rows
    size: int
    first: int
    i: Ints
    j: Ints
    values: Floats

    @classmethod
    def read(cls, rows: Rows, size: int | None, *, first: int, weighted: bool = True) -> Self:
        """The file counts from `first`. With no `size`, the highest index gives it."""
        table = rows.table("i j w" if weighted else "i j")
        i, j = indices(rows, table[:, :2], size, first).T
        if size is None:
            size = int(np.maximum(i, j).max(initial=-1)) + 1
        return cls(rows, size, first, i, j, table[:, 2] if weighted else np.ones(len(table)))

    def without_repeats(self, *, ordered: bool = False) -> Self:
        """Refuse a pair that comes twice, since it could add, replace or mirror the first."""
        low = self.i if ordered else np.minimum(self.i, self.j)
        pairs = low * self.size + (self.i + self.j - low)
        self.rows.refuse(
            repeats(pairs),
            lambda row: (
                f"the pair {self.pair(row)} is listed twice, first on line "
                f"{self.rows.line_numbers[np.argmax(pairs == pairs[row])]}: "
                "list each pair once, with its whole weight"
            ),
        )
        return self

    def without_loops(self, remedy: str) -> Self:
        self.rows.refuse(
            (self.i == self.j) & (self.values != 0),
            lambda row: f"{self.pair(row)} joins a vertex to itself: remove it, or {remedy}",
        )
        return self

    def matrix(self) -> csr_array:
        """Each entry where the file puts it. Repeats add."""
        return csr_array((self.values, (self.i, self.j)), shape=(self.size, self.size))

    def mirrored(self) -> csr_array:
        """Each entry off the diagonal at both [i, j] and [j, i]."""
        reflected = np.where(self.i == self.j, 0.0, self.values)
        return self.matrix() + csr_array((reflected, (self.j, self.i)), shape=(self.size,) * 2)

    def pair(self, row: int) -> str:
        return f"{self.i[row] + self.first} {self.j[row] + self.first}"


def indices(rows: Rows, columns: Floats, size: int | None, first: int) -> Ints:
    """Columns of node numbers that count from `first`, as indices from 0."""
    last = (MAX_VARIABLES if size is None else size) + first - 1
    stray = (columns < first) | (columns > last) | (columns != np.rint(columns))

    def complaint(row: int) -> str:
        index = columns[row][stray[row]][0]
        remedy = "correct it" if size is None else "correct it or the header"
        if index == 0 and first == 1:
            remedy = "this format counts from 1, so add 1 to 0-based indices"
        elif index == size and columns.min() > 0:
            remedy = "this format counts from 0, so take 1 from 1-based indices"
        return f"index {index:.15g} is not one of {first}…{last}: {remedy}"

    rows.refuse(stray.any(axis=1), complaint)
    return columns.astype(np.int64) - first


def repeats(keys: Ints) -> Bools:
    """Which keys have come before."""
    is_repeat = np.ones(len(keys), dtype=np.bool_)
    is_repeat[np.unique(keys, return_index=True)[1]] = False
    return is_repeat


def ising_of(matrix: csr_array) -> Ising:
    """The Ising problem whose fields are written on the diagonal of its symmetric couplings."""
    upper = triu(matrix, k=1)
    return Ising.from_matrix(upper + upper.T, matrix.diagonal())
