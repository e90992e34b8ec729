"""The "i j w" rows that all the sparse formats are made of."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, triu

from foveate_model.formats.rows import Rows
from foveate_model.problems.instance import Instance
from foveate_model.problems.ising import Ising
from foveate_model.problems.limits import MAX_VARIABLES
from foveate_model.problems.maxcut import MaxCut
from foveate_model.problems.qubo import Qubo
from foveate_model.problems.validation import symmetrised
from foveate_model.support.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Entries:
    """A square matrix's entries, one for each of `rows`, indexed from 0 and not from `first`."""

    rows: Rows
    size: int
    first: int
    i: Ints
    j: Ints
    values: Floats
    names: tuple[str, ...] | None = None

    @classmethod
    def read(cls, rows: Rows, size: int, first: int, *, weighted: bool = True) -> Self:
        table = rows.table("i j w" if weighted else "i j")
        values = table[:, 2] if weighted else np.ones(len(table))
        return cls.of(rows, table[:, :2], values, size, first)

    @classmethod
    def of(cls, rows: Rows, ends: Floats, values: Floats, size: int | None, first: int) -> Self:
        """The `ends` count from `first`. With no `size`, the highest index gives it."""
        i, j = indices(rows, ends, size, first).T
        size = int(np.maximum(i, j).max(initial=-1)) + 1 if size is None else size
        return cls(rows, size, first, i, j, values)

    def without_repeats(self, *, ordered: bool = False) -> Self:
        low = self.i if ordered else np.minimum(self.i, self.j)
        pairs = low * self.size + (self.i + self.j - low)
        self.rows.refuse(
            repeats(pairs),
            lambda row: (
                f"the pair {self.pair(row)} is listed twice, first on line "
                f"{self.rows.line_numbers[np.argmax(pairs == pairs[row])]}, so the two could add "
                "or be one: list each pair once, with its whole weight"
            ),
        )
        return self

    def matrix(self) -> csr_array:
        """Each entry where the file puts it. Repeats add."""
        return csr_array((self.values, (self.i, self.j)), shape=(self.size, self.size))

    def mirrored(self) -> csr_array:
        """Each entry off the diagonal at both [i, j] and [j, i]."""
        reflected = np.where(self.i == self.j, 0.0, self.values)
        return self.matrix() + csr_array((reflected, (self.j, self.i)), shape=(self.size,) * 2)

    def whole(self) -> Instance:
        """The problem of a matrix given whole, or by one triangle if its format is named."""
        if (kind := self.rows.reading["format"]) == "qubo":
            return self.problem(self.matrix())
        sides = np.sign(self.i - self.j)[self.values != 0]
        is_triangular = sides.min(initial=0) == 0 or sides.max(initial=0) == 0
        if is_triangular and (kind or not sides.any()):
            return self.problem(self.mirrored())
        matrix = symmetrised(self.matrix())
        opposite = matrix[self.j, self.i]
        remedy = "name --format maxcut, ising or qubo" if is_triangular else "name --format qubo"
        self.rows.refuse(
            opposite != matrix[self.i, self.j],
            lambda row: (
                f"entry {self.pair(row)} is {self.values[row]:.15g} but its mirror image is "
                f"{opposite[row]:.15g}: make the matrix symmetric, or {remedy}"
            ),
        )
        return self.problem(matrix)

    def problem(self, matrix: csr_array) -> Instance:
        """Of a matrix made of these entries. It is a graph, unless the format is a model's."""
        if (kind := self.rows.reading["format"]) in ("qubo", "biqmac"):
            return replace(Qubo.from_matrix(matrix), names=self.names)
        if kind == "ising":
            upper = triu(matrix, k=1)
            return replace(Ising.from_matrix(upper + upper.T, matrix.diagonal()), names=self.names)
        self.rows.refuse(
            (self.i == self.j) & (self.values != 0),
            lambda row: (
                f"{self.pair(row)} joins a vertex to itself: remove it, or name --format biqmac, "
                "--format qubo or --format ising"
            ),
        )
        return replace(MaxCut.from_matrix(matrix), names=self.names)

    def pair(self, row: int) -> str:
        ends = self.i[row], self.j[row]
        return " ".join(self.names[x][:40] if self.names else str(x + self.first) for x in ends)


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
