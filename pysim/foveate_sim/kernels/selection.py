"""The loops of attention's tournament tree, totals and rolls. Of equal scores the earlier wins."""

import numpy as np

from foveate_model.support.types import Bools, Floats, Ints
from foveate_sim.kernels.lanes import inlined, kernel

WITHDRAWN = -1.0
"""A bid below any score."""


@inlined
def _set_leaf(tree: Floats, item: int, value: float) -> None:
    """The tree's second half holds the bids, and node n the greater of nodes 2n and 2n + 1."""
    node = len(tree) // 2 + item
    while node and tree[node] != value:
        tree[node] = value
        value = max(value, tree[node ^ 1])
        node >>= 1


@kernel
def update_tree(tree: Floats, items: Ints, values: Floats) -> float:
    """Give the `items` their new `values` in the tournament. Gives the change of the total."""
    change = 0.0
    for item in items:
        change += values[item] - tree[len(tree) // 2 + item]
        _set_leaf(tree, item, values[item])
    return change


@kernel
def rebuild_tree(tree: Floats, values: Floats) -> None:
    for item in range(len(values)):
        tree[len(tree) // 2 + item] = values[item]
    for node in range(len(tree) // 2 - 1, 0, -1):
        tree[node] = max(tree[2 * node], tree[2 * node + 1])


@inlined
def _winner(tree: Floats) -> int:
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node] < tree[1])
    return node - len(tree) // 2


@inlined
def _withdraw(tree: Floats, item: int, chosen: Ints, count: int) -> int:
    chosen[count] = item
    _set_leaf(tree, item, WITHDRAWN)
    return count + 1


@kernel
def pick_best(
    tree: Floats,
    values: Floats,
    least: float,
    neighbours: tuple[Ints, Ints],
    followers: int,
    chosen: Ints,
) -> int:
    """Fill `chosen` with the best, down to a bid of `least`, and say how many they are.

    Each winner brings up to so many `followers` of its own, breadth first among its neighbours.
    """
    (starts, columns), count = neighbours, 0
    while count < len(chosen) and (tree[1] >= least or not count):
        inner, end = count, min(count + 1 + followers, len(chosen))
        count = _withdraw(tree, _winner(tree), chosen, count)
        while inner < count < end:
            for k in range(starts[chosen[inner]], starts[chosen[inner] + 1]):
                if count < end and tree[len(tree) // 2 + columns[k]] != WITHDRAWN:
                    count = _withdraw(tree, columns[k], chosen, count)
            inner += 1
    for item in chosen[:count]:
        _set_leaf(tree, item, values[item])
    return count


@kernel
def update_totals(
    groups_of: tuple[Ints, Ints],
    members: tuple[Ints, Ints],
    items: Ints,
    values: Floats,
    is_listed: Bools,
    changed: Ints,
    totals: Floats,
) -> int:
    """Total the `items`' groups afresh, so that no error builds up. Lists them in `changed`."""
    count = 0
    for item in items:
        for k in range(groups_of[0][item], groups_of[0][item + 1]):
            group = groups_of[1][k]
            if not is_listed[group]:
                is_listed[group], changed[count] = True, group
                count += 1
    for group in changed[:count]:
        is_listed[group], total = False, 0.0
        for k in range(members[0][group], members[0][group + 1]):
            total += values[members[1][k]]
        totals[group] = total
    return count


@kernel
def best_roll(
    scores: Floats,
    columns: Ints,
    rows: Ints,
    span: tuple[int, int],
    at: tuple[int, int],
    sums: Floats,
) -> tuple[int, int, float]:
    """The best window within these columns and rows of the mesh, and its total score.

    Origins count along `columns` and `rows`. Of equal windows the nearest to the one `at` wins,
    and then the first, row by row. `sums` has room for the running sums.
    """
    for y in range(len(rows)):
        line = 0.0
        for x in range(len(columns)):
            line += scores[rows[y], columns[x]]
            sums[y + 1, x + 1] = sums[y, x + 1] + line
    (width, height), best, most, nearest = span, at, -np.inf, 0
    for y in range(len(rows) - height + 1):
        for x in range(len(columns) - width + 1):
            total = (sums[y + height, x + width] - sums[y, x + width]) - (
                sums[y + height, x] - sums[y, x]
            )
            distance = abs(x - at[0]) + abs(y - at[1])
            if total > most or (total == most and distance < nearest):
                best, most, nearest = (x, y), total, distance
    return best[0], best[1], most
