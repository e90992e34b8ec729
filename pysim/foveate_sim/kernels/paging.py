"""The arithmetic of a paged machine's fabric and digital array.

Every number is a double. At finite word widths each lies on a grid of a power of two, where sums
and products of doubles are exact, so these loops give the bits that integer hardware gives.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from foveate_model.machines.words import CLIPPED, LINEAR, TANH, Format, Grid
from foveate_model.network.noise import BYTE_SUM_FRACTION, BYTE_SUM_MEAN
from foveate_model.support.types import Bools, Floats, Ints
from foveate_sim.kernels.lanes import Words, inlined, kernel

NO_CELL = UNLISTED = -1
NEGLIGIBLE_SCORE = 1e-9
"""Less counts as zero, so that a network can come to rest."""

State: TypeAlias = tuple[Floats, Floats]
"""u and v."""
Rule: TypeAlias = tuple[float, int, bool]
"""How to score: the gain, the shape of g, and whether by the rate instead of the step."""
Worklist: TypeAlias = tuple[Bools, Ints, Ints]
"""Whether each score is stale; a list of those that are; and its length, which may be UNLISTED."""


class Links(NamedTuple):
    """Compressed rows. Row i's field ∂E/∂vᵢ is its bias plus its weighted sum of outputs."""

    starts: Words
    columns: Words
    weights: Floats
    biases: Floats


@inlined
def rounded(x: float, grid: Grid) -> float:
    """`words.quantised`, for one number inside a kernel."""
    if grid.scale:
        x = min(max(np.floor(x * grid.scale + 0.5) / grid.scale, -grid.limit), grid.limit)
    return x


@inlined
def output(u: float, gain: float, shape: int, numbers: Format) -> float:
    if shape != LINEAR:
        u = rounded(gain * u, numbers.argument)
        u = min(max(u, -1.0), 1.0) if shape == CLIPPED else math.tanh(u)
    v: float = rounded(u, numbers.output)
    return v


@inlined
def _field(links: Links, row: int, v: Floats) -> float:
    total: float = links.biases[row]
    for k in range(links.starts[row], links.starts[row + 1]):
        total += links.weights[k] * v[links.columns[k]]
    return total


@inlined
def _drive_and_move(
    network: Links, state: State, i: int, rule: Rule, numbers: Format
) -> tuple[float, float]:
    """Neuron i's drive −E,ᵢ, and its move: the rate −g′·E,ᵢ, or the step g(uᵢ − E,ᵢ) − vᵢ."""
    (u, v), (gain, shape, is_rate) = state, rule
    rest = rounded(-_field(network, i, v), numbers.state)
    drive = rest - u[i]
    if not is_rate:
        return drive, output(rest, gain, shape, numbers) - v[i]
    if shape == LINEAR:
        return drive, drive
    return drive, drive * gain * (1 - v[i] * v[i] if shape == TANH else abs(v[i]) < 1)


@kernel
def score(
    network: Links, state: State, neurons: Ints, rule: Rule, numbers: Format, scores: Floats
) -> None:
    for i in neurons:
        drive, move = _drive_and_move(network, state, i, rule, numbers)
        value = abs(drive * move)
        scores[i] = rounded(value, numbers.score) if value >= NEGLIGIBLE_SCORE else 0.0


@kernel
def sum_pair_terms(
    network: Links,
    state: State,
    neurons: Ints,
    rule: Rule,
    numbers: Format,
    block_of: Ints,
    moves: Floats,
    pairs: Floats,
) -> None:
    """Add −E,ᵢⱼ times the two moves to the `pairs` of blocks. `block_of` is −1 for all others."""
    for i in neurons:
        moves[i] = _drive_and_move(network, state, i, rule, numbers)[1]
    for i in neurons:
        for k in range(network.starts[i], network.starts[i + 1]):
            j = network.columns[k]
            if block_of[j] >= 0:
                pairs[block_of[i], block_of[j]] -= network.weights[k] * moves[i] * moves[j]


@kernel
def allocate_any(focus: Ints, cell_of: Ints, placement: Ints) -> None:
    """Residents keep their cells, and the best newcomer takes the first free one."""
    placement[:] = NO_CELL
    for i in focus:
        if cell_of[i] != NO_CELL:
            placement[cell_of[i]] = i
    free = 0
    for i in focus:
        if cell_of[i] == NO_CELL:
            while placement[free] != NO_CELL:
                free += 1
            placement[free] = i


@kernel
def update_residents(placement: Ints, residents: Ints, cell_of: Ints, is_new: Bools) -> None:
    for cell in range(len(placement)):
        if residents[cell] != NO_CELL:
            cell_of[residents[cell]] = NO_CELL
    for cell in range(len(placement)):
        is_new[cell] = placement[cell] != residents[cell] and placement[cell] != NO_CELL
        residents[cell] = placement[cell]
        if placement[cell] != NO_CELL:
            cell_of[placement[cell]] = cell


@kernel
def connect(
    network: Links,
    is_wired: Bools,
    last_sent: Floats,
    v: Floats,
    residents: Ints,
    cell_of: Ints,
    is_new: Bools,
    grid: Grid,
    array: Links,
) -> int:
    """Link the cells, and sum all other neighbours into the biases. Gives the words that change."""
    words = count = 0
    for cell in range(len(residents)):
        i = residents[cell]
        if i != NO_CELL:
            bias = network.biases[i]
            for k in range(network.starts[i], network.starts[i + 1]):
                j = network.columns[k]
                if cell_of[j] != NO_CELL and is_wired[k]:
                    array.columns[count], array.weights[count] = cell_of[j], network.weights[k]
                    count += 1
                    is_reweighed = network.weights[k] != last_sent[k]
                    words += is_new[cell] or is_new[cell_of[j]] or is_reweighed
                    last_sent[k] = network.weights[k]
                else:
                    bias += network.weights[k] * v[j]
            bias = rounded(bias, grid)
            words += is_new[cell] or bias != array.biases[cell]
            array.biases[cell] = bias
        array.starts[cell + 1] = count
    return words


@inlined
def _draw(generators: Words, cell: int) -> float:
    """Step the cell's xorshift32 (Marsaglia), and sum its bytes: a bell of deviation 1.15."""
    x = np.int64(generators[cell])
    x ^= (x << 13) & 0xFFFFFFFF
    x ^= x >> 17
    x ^= (x << 5) & 0xFFFFFFFF
    generators[cell] = x
    pairs = (x & 0x00FF00FF) + ((x >> 8) & 0x00FF00FF)
    return float((pairs & 0xFFFF) + (pairs >> 16) - BYTE_SUM_MEAN) / (1 << BYTE_SUM_FRACTION)


@kernel
def relax(
    array: Links,
    cells: Ints,
    turns: Ints,
    steps: int,
    gain: float,
    noise: float,
    shape: int,
    numbers: Format,
    generators: Words,
    u: Floats,
    v: Floats,
) -> None:
    """Steps of one τ, in place. The `cells` between two bounds of the `turns` move together."""
    for cell in cells:
        v[cell] = output(u[cell], gain, shape, numbers)
    for _ in range(steps):
        for turn in range(len(turns) - 1):
            for place in range(turns[turn], turns[turn + 1]):
                drive = -_field(array, cells[place], v)
                if noise:
                    drive += noise * _draw(generators, cells[place])
                u[cells[place]] = rounded(drive, numbers.state)
            for place in range(turns[turn], turns[turn + 1]):
                v[cells[place]] = output(u[cells[place]], gain, shape, numbers)


@inlined
def invalidate(worklist: Worklist, i: int) -> None:
    is_stale, entries, length = worklist
    if not is_stale[i]:
        is_stale[i] = True
        if length[0] != UNLISTED:
            entries[length[0]] = i
            length[0] += 1


@kernel
def store(network: Links, neurons: Ints, sampled: State, memory: State, worklist: Worklist) -> None:
    """Store u and v, and invalidate the scores that depend on what has changed."""
    (new_u, new_v), (u, v) = sampled, memory
    for place, i in enumerate(neurons):
        if new_u[place] != u[i] or new_v[place] != v[i]:
            invalidate(worklist, i)
        if new_v[place] != v[i]:
            for k in range(network.starts[i], network.starts[i + 1]):
                invalidate(worklist, np.int64(network.columns[k]))
        u[i], v[i] = new_u[place], new_v[place]
