"""The memory tables that every fabric has, and the packing of their entries into bus words."""

import numpy as np
from amaranth import signed

from foveate_hdl.lib.ram import Columns, MemoryTable
from foveate_model.machines.build import Build
from foveate_model.machines.words import WAIT_BITS
from foveate_model.support.types import Ints

MOST_TICKS = 256
VISIT_BITS = 24
SECOND_FIELD_SHIFT = 16
"""A column with two fields has one in each half of the word."""

Entries = tuple[Ints, Ints]
"""Places in a window, and the word for each."""


def tick_table(build: Build) -> MemoryTable:
    levels = {"gain": build.numbers.level.bits - 1, "noise": build.numbers.noise.bits - 1}
    return MemoryTable("tick", MOST_TICKS, {"levels": levels, "visits": {"visits": VISIT_BITS}})


def neuron_columns(build: Build, flag: str | None) -> Columns:
    """A neuron's `stamp` is the sweep of its last visit. `flag` names one more bit."""
    words = build.machine.words
    return {
        "bias": {"bias": signed(words.state_bits)},
        "state": {"u": signed(words.state_bits), "v": signed(words.output_bits)},
        "stamp": {"stamp": WAIT_BITS},
        **({flag: {flag: 1}} if flag else {}),
        "stale": {"stale": 1},
    }


def paired(first: Ints, second: Ints) -> Ints:
    half = (1 << SECOND_FIELD_SHIFT) - 1
    return first & half | (second & half) << SECOND_FIELD_SHIFT


def consecutive(words: Ints) -> Entries:
    return np.arange(len(words)), words
