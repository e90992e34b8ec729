"""The loops with which attention chooses. Of equal scores the earlier always wins."""

import numpy as np

from foveate_model.types import Bools, Floats, Ints
from foveate_sim.kernels.lanes import inlined, kernel

WITHDRAWN = -1.0
"""A bid below any score."""


@inlined
def _play(bids: Floats, tree: Ints, match: int) -> None:
    first, second = tree[2 * match], tree[2 * match + 1]
    tree[match] = second if bids[second] > bids[first] else first


@inlined
def _bid(bids: Floats, tree: Ints, item: int, value: float) -> None:
    """Replay the item's matches, up to the first that it neither won before nor wins now."""
    bids[item], match = value, (len(bids) + item) >> 1
    while match:
        before = tree[match]
        _play(bids, tree, match)
        if before != item and tree[match] == before:
            return
        match >>= 1


@kernel
def enter(bids: Floats, tree: Ints, items: Ints, values: Floats) -> float:
    """Give the `items` their new `values` in the tournament. Gives the change of the total."""
    change = 0.0
    for item in items:
        if values[item] != bids[item]:
            change += values[item] - bids[item]
            _bid(bids, tree, item, values[item])
    return change


@kernel
def start(bids: Floats, tree: Ints) -> None:
    for match in range(len(bids) - 1, 0, -1):
        _play(bids, tree, match)


@kernel
def take(
    bids: Floats,
    tree: Ints,
    least: float,
    neighbours: tuple[Ints, Ints],
    followers: int,
    chosen: Ints,
    saved: Floats,
) -> int:
    """Fill `chosen` with the best, down to a bid of `least`, and say how many they are.

    Each winner brings up to so many `followers` of its own, breadth first among its neighbours.
    """
    (starts, columns), count = neighbours, 0
    while count < len(chosen) and (bids[tree[1]] >= least or not count):
        inner, end = count, min(count + 1 + followers, len(chosen))
        count = _withdraw(bids, tree, tree[1], chosen, saved, count)
        while inner < count < end:
            for k in range(starts[chosen[inner]], starts[chosen[inner] + 1]):
                if count < end and bids[columns[k]] != WITHDRAWN:
                    count = _withdraw(bids, tree, columns[k], chosen, saved, count)
            inner += 1
    for place in range(count):
        _bid(bids, tree, chosen[place], saved[place])
    return count


@inlined
def _withdraw(bids: Floats, tree: Ints, item: int, chosen: Ints, saved: Floats, count: int) -> int:
    chosen[count], saved[count] = item, bids[item]
    _bid(bids, tree, item, WITHDRAWN)
    return count + 1


@kernel
def add_up(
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
