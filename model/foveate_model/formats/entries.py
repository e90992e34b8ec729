"""The "i j w" rows that all the sparse formats are made of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, triu

from foveate_model.formats.rows import Rows
from foveate_model.problems.checks import MAX_VARIABLES
from foveate_model.problems.ising import Ising
from foveate_model.types import Floats, Ints


@dataclass(frozen=True)
class Entries:
    """A square matrix's entries, indexed from 0, with the rows that they came from."""

    rows: Rows
    size: int
    i: Ints
    j: Ints
    values: Floats

    @classmethod
    def read(cls, rows: Rows, size: int | None, *, first: int, weighted: bool = True) -> Self:
        """The file counts from `first`. With no `size`, the highest index gives it."""
        table = rows.table("i j w" if weighted else "i j")
        ends = table[:, :2]
        last = (MAX_VARIABLES if size is None else size) + first - 1
        stray = (ends < first) | (ends > last) | (ends != np.rint(ends))

        def complaint(row: int) -> str:
            index = ends[row][stray[row]][0]
            remedy = "correct it" if size is None else "correct it or the header"
            if index == 0 and first == 1:
                remedy = "this format counts from 1, so add 1 to 0-based indices"
            elif index == size and ends.min() > 0:
                remedy = "this format counts from 0, so take 1 from 1-based indices"
            return f"index {index:.15g} is not one of {first}…{last}: {remedy}"

        rows.refuse(stray.any(axis=1), complaint)
        i, j = ends.T.astype(np.int64) - first
        if size is None:
            size = int(ends.max(initial=first - 1)) - first + 1
        return cls(rows, size, i, j, table[:, 2] if weighted else np.ones(len(table)))

    def without_repeats(self, *, ordered: bool = False) -> Self:
        """Refuse a pair that comes twice, since it could add, replace or mirror the first."""
        low, high = (self.i, self.j) if ordered else np.sort([self.i, self.j], axis=0)
        pairs = low * self.size + high
        is_repeat = np.ones(len(pairs), dtype=np.bool_)
        is_repeat[np.unique(pairs, return_index=True)[1]] = False
        self.rows.refuse(
            is_repeat,
            lambda row: (
                f"the pair {self._pair(row)} is listed twice, first on line "
                f"{self.rows.line_numbers[np.argmax(pairs == pairs[row])]}: "
                "list each pair once, with its whole weight"
            ),
        )
        return self

    def without_loops(self, remedy: str) -> Self:
        self.rows.refuse(
            (self.i == self.j) & (self.values != 0),
            lambda row: f"{self._pair(row)} joins a vertex to itself: remove it, or {remedy}",
        )
        return self

    def matrix(self) -> csr_array:
        """Each entry where the file puts it. Repeats add."""
        return csr_array((self.values, (self.i, self.j)), shape=(self.size, self.size))

    def mirrored(self) -> csr_array:
        """Each entry off the diagonal at both [i, j] and [j, i]."""
        matrix = self.matrix()
        return matrix + triu(matrix, k=1).T + triu(matrix.T, k=1)

    def _pair(self, row: int) -> str:
        return " ".join(self.rows.words(row)[:2])


def ising_of(matrix: csr_array) -> Ising:
    """The Ising problem whose fields are written on the diagonal of its couplings."""
    return Ising.from_matrix(triu(matrix, k=1) + triu(matrix.T, k=1).T, matrix.diagonal())


def check_count(header: Rows, promised: int, found: int, what: str) -> None:
    if found != promised:
        remedy = "the file may be cut short; if not, " if found < promised else ""
        raise header.error(
            0, f"the header calls for {promised} {what}, but {found} follow: {remedy}correct it"
        )
