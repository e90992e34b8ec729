"""Problems on a graph whose edges are constraints: colouring, independent set and clique."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import vstack

from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.constrained.system import ConstraintSystem, uniform_clauses
from foveate_model.problems.limits import MAX_CLAUSES, MAX_VARIABLES, check_size
from foveate_model.problems.pictures import GraphPicture
from foveate_model.problems.scoring import as_bits
from foveate_model.support.errors import InputError
from foveate_model.support.quantities import require_count
from foveate_model.support.types import Bools, Ints


@dataclass(frozen=True, eq=False)
class GraphInstance(ConstrainedInstance):
    """`edges` has each pair of the `size` vertices once, counted from 0, in a row of its own.

    A solution is in index order, or by name if the vertices have `names`. Messages and pictures
    call any others by their numbers, which count from `first` as the user's do.
    """

    size: int
    edges: Ints
    names: tuple[Hashable, ...] | None = field(default=None, kw_only=True)
    first: int = field(default=1, kw_only=True, metadata={"since": 5})

    @property
    def variables(self) -> int:
        return self.size

    def counts(self) -> dict[str, int]:
        return {"vertices": self.size, "edges": len(self.edges)}

    @property
    def _labels(self) -> Sequence[Hashable]:
        return self.names or range(self.first, self.first + self.size)

    def _named(self, values: Ints) -> Ints | dict[Hashable, int]:
        return dict(zip(self.names, values.tolist(), strict=True)) if self.names else values

    def _in_order(self, solution: Any) -> Ints:
        """JSON has turned a solution's names into text, if it has any."""
        if self.names and isinstance(solution, dict):
            solution = [solution.get(name, solution.get(str(name))) for name in self.names]
        return np.asarray(solution)

    def _pair_names(self, kind: str, pairs: Ints) -> list[str]:
        labels = self._labels
        return [f"{kind} {labels[i]} {labels[j]}" for i, j in pairs.tolist()]


@dataclass(frozen=True, eq=False)
class Colouring(GraphInstance):
    """A bit for each vertex and colour. Some bit of each vertex must be on, and no edge's two ends
    may share one. A vertex has its first colour that is on, or else colour 1.
    """

    title = "Colouring"
    solution_caption = "The colour of each vertex{order}, counted from 1:"
    value_name = "clashing edges"

    colours: int

    def __post_init__(self) -> None:
        colours = require_count("the number of colours", self.colours, most=MAX_VARIABLES)
        check_size(self.size * colours, MAX_VARIABLES, "vertices times colours")
        check_size(len(self.edges) * colours, MAX_CLAUSES, "edges times colours")

    @property
    def variables(self) -> int:
        return self.size * self.colours

    def counts(self) -> dict[str, int]:
        return super().counts() | {"colours": self.colours}

    def _system(self) -> ConstraintSystem:
        bits = np.arange(self.variables).reshape(self.size, self.colours)
        pairs = bits[self.edges].transpose(0, 2, 1).reshape(-1, 2)
        parts = uniform_clauses(bits, 1, bits.size), uniform_clauses(pairs, -1, bits.size)
        # A vertex with no bit on may clash along all its edges.
        degrees = np.bincount(self.edges.ravel(), minlength=self.size)
        severities = np.append(np.maximum(degrees, 1), np.ones(len(pairs)))
        return ConstraintSystem.of_clauses(vstack(parts, format="csr"), severities=severities)

    def solution(self, bits: Bools) -> Ints | dict[Hashable, int]:
        return self._named(bits.reshape(self.size, self.colours).argmax(axis=1) + 1)

    def _clashes(self, solution: Any) -> Ints:
        colours = self._in_order(solution)
        if colours.shape != (self.size,) or not np.isin(colours, range(1, self.colours + 1)).all():
            raise InputError(f"the solution must give each vertex one of 1…{self.colours}")
        return self.edges[np.equal(*colours[self.edges].T)]

    def score(self, solution: Any) -> float:
        return len(self._clashes(solution))

    def broken(self, solution: Any) -> list[str]:
        return self._pair_names("edge", self._clashes(solution))

    def picture(self, solution: Any) -> GraphPicture | None:
        groups, clashes = self._in_order(solution), self._clashes(solution)
        return GraphPicture(self.edges, groups, clashes, self._labels) if self.size else None


@dataclass(frozen=True, eq=False)
class IndependentSet(GraphInstance):
    """The most vertices with no edge between them. A solution has 1 for each that is chosen."""

    title = "Independent set"
    solution_caption = "Whether each vertex is chosen{order}:"
    value_name = "size"
    maximize = True

    def _system(self) -> ConstraintSystem:
        chosen = uniform_clauses(np.arange(self.size)[:, None], 1, self.size)
        conflicts = self._conflicts(np.ones(self.size, np.bool_))
        return ConstraintSystem.of_clauses(uniform_clauses(conflicts, -1, self.size), chosen, 1)

    def _conflicts(self, is_chosen: Bools) -> Ints:
        """The pairs of these vertices that cannot both be in a solution."""
        return self.edges[is_chosen[self.edges].all(axis=1)]

    def _chosen(self, solution: Any) -> Bools:
        return as_bits(self._in_order(solution), (self.size,))

    def solution(self, bits: Bools) -> Ints | dict[Hashable, int]:
        return self._named(bits.astype(np.int64))

    def score(self, solution: Any) -> float:
        return int(self._chosen(solution).sum())

    def broken(self, solution: Any) -> list[str]:
        return self._pair_names("edge", self._conflicts(self._chosen(solution)))

    def picture(self, solution: Any) -> GraphPicture | None:
        is_chosen = self._chosen(solution)
        groups, faults = is_chosen.astype(np.int64), self._conflicts(is_chosen)
        return GraphPicture(self.edges, groups, faults, self._labels) if self.size else None


@dataclass(frozen=True, eq=False)
class Clique(IndependentSet):
    """The most vertices with an edge between each two. Each pair with no edge is a clause."""

    title = "Clique"

    def __post_init__(self) -> None:
        missing = self.size * (self.size - 1) // 2 - len(self.edges)
        check_size(missing, MAX_CLAUSES, "pairs of vertices with no edge")

    def _conflicts(self, is_chosen: Bools) -> Ints:
        is_missing = np.triu(np.outer(is_chosen, is_chosen), k=1)
        is_missing[self.edges.min(axis=1), self.edges.max(axis=1)] = False
        return np.argwhere(is_missing)

    def broken(self, solution: Any) -> list[str]:
        return self._pair_names("missing edge", self._conflicts(self._chosen(solution)))
