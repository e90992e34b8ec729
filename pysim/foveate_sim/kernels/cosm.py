"""Cosm on phases of 16 bits, which wrap as the integers do.

The lanes are either replicas, or the vertices of one replica's mesh. The kernels see only pairs of
offsets into the phases, and so serve both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveate_model.support.types import Floats, Ints
from foveate_sim.kernels.functions import Span, ramp
from foveate_sim.kernels.lanes import (
    Shorts,
    Singles,
    Words,
    convert,
    high_product,
    if_negative,
    kernel,
    load_at,
    load_wide,
    splat_wide,
    store,
    store_at,
)
from foveate_sim.kernels.noise import stream

CIRCLE = 2**16
"""360°, in the unit of a phase."""
DIAMETERS = 8
_MASK_BITS = 64


class Edges(NamedTuple):
    """The offsets of each edge's ends, colour by colour, and its weight as a share of 2¹⁵.

    `weights`, and the `fields` of the rows of phases, have the lanes as a second axis on a mesh.
    """

    firsts: Words
    seconds: Words
    weights: Shorts
    fields: Shorts


@kernel
def anneal(
    edges: Edges, angles: Floats, turn: float, period: int, keys: Words, span: Span, phases: Shorts
) -> None:
    """`angles` ramps the heaviest edge's push, and `turn` is the perturbation's share of that."""
    firsts, seconds, weights, fields = edges
    for step in range(span[0], span[1]):
        angle = ramp(angles, step, span[2] + 1)
        doubled = convert(splat_wide(2 * angle), np.int16)
        for k in range(len(firsts)):
            first, second = firsts[k], seconds[k]
            push, own = high_product(load_wide(weights, k), doubled), load_at(phases, first)
            push = if_negative(own - load_at(phases, second), 0 - push, push)
            store_at(phases, first, own + push)
            store_at(phases, second, load_at(phases, second) - push)  # the two may overlap
        for i in range(len(fields)):
            push, own = high_product(load_wide(fields, i), doubled), load_wide(phases, i)
            store(phases, i, own + if_negative(own, 0 - push, push))
        if step % period == period - 1:
            window = convert(stream(load_wide(keys, 0), step), np.int16)
            shift = convert(splat_wide(turn * angle), np.int16)
            for i in range(len(phases)):
                own = load_wide(phases, i)
                store(phases, i, if_negative((own - window) << 1, own + shift, own))


@kernel
def cut_energies(edges: Edges, phases: Shorts, cuts: Shorts, energies: Singles) -> None:
    """For each of the `cuts`, the energy if a spin is up where its phase plus that is not negative.

    It is halved, and lacks a constant.
    """
    firsts, seconds, weights, fields = edges
    for place in range(len(cuts)):
        cut, total = load_wide(cuts, place), splat_wide(0)
        for k in range(len(firsts)):
            sides = (load_at(phases, firsts[k]) + cut) ^ (load_at(phases, seconds[k]) + cut)
            total = if_negative(sides, total - convert(load_wide(weights, k), np.float32), total)
        for i in range(len(fields)):
            field = convert(load_wide(fields, i), np.float32)
            total = if_negative(load_wide(phases, i) + cut, total - field, total)
        store(energies, place, total)


@kernel
def colour_edges(firsts: Ints, seconds: Ints, taken: NDArray[np.uint64], colours: Ints) -> None:
    """Give each edge the first colour that neither end has. `taken` starts at 0 for each vertex.

    Once an end has too many, the sum of the ends serves, which no two edges that meet can share.
    """
    for k in range(len(colours)):
        first, second = firsts[k], seconds[k]
        used, colour = taken[first] | taken[second], 0
        while colour < _MASK_BITS and used >> np.uint64(colour) & np.uint64(1):
            colour += 1
        if colour < _MASK_BITS:
            taken[first] |= np.uint64(1) << np.uint64(colour)
            taken[second] |= np.uint64(1) << np.uint64(colour)
        else:
            colour += (first + second) % len(taken)
        colours[k] = colour
