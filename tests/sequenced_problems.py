"""Problems for the sequencer: the shipped ones, awkward gates, and random nestings."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np

import foveate as fv
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.problems.formulations import formulate

EXAMPLES = Path(__file__).parent.parent / "examples"
SHIPPED = [
    "block_descent.py:problem",
    "line_minimization.py:ready_made",
    "membrane.py:problem",
    "projection.py:problem",
    "rate_attention.py:rates",
    "rolling_windows.py:problem",
    "three_phase_attention.py:problem",
    "tsp.py:problem",
    "prism.txt",
]

A, B = fv.binary("a", 4, initial=[0.9, 0.1, 0.1, 0.8]), fv.spin("b", 3)
X, Y = fv.spin("x", 12), fv.linear("y", 4, initial=0.3)
_SPREAD = np.eye(4).repeat(3, axis=0)
_RANDOM = np.random.default_rng(0)
# Each gate on X, with how many enables and analog latches it takes.
GATES = {
    "blocks": (_SPREAD @ A, 4, 0),
    "the losers": (_SPREAD @ (1 - A), 4, 0),
    "overlapping blocks": (_SPREAD @ (A + A.roll(1)), 4, 0),
    "some constant": (np.diag([1, 0, 1, 0] * 3) @ (_SPREAD @ A) + np.eye(12)[1], 4, 0),
    "rows by columns": ((A.reshape(4, 1) * (B + 1) / 2).reshape(12), 12, 0),
    "a sum of exactly a half": ((A.sum() + B.sum()) / 6 + 1 / 3, 1, 0),
    "any weights": (_RANDOM.normal(size=(12, 4)) @ A + _RANDOM.normal(size=(12, 3)) @ B, 12, 0),
    "a function": (_SPREAD @ (3 * A - 2 * A.roll(1) + B[0] - 0.7).apply("sin"), 4, 0),
    "half analog": (np.eye(12, 4) @ Y + np.eye(12, 4, -4) @ A, 4, 4),
}


def gated(gate, winners=(2, 1)):
    """Two contests, and a phase in which X is free by the gate, after one that reads Y."""
    return (
        fv.phase((A.sum() - 2) ** 2 + Y @ Y, duration=1, winners=(A, winners[0])),
        fv.phase(B @ B.roll(1), duration=0.5, winners=(B, winners[1])),
        fv.phase((X.when(gate) ** 2).sum(), duration=1),
    )


def nesting(seed):
    """Phases that recur, in sums three deep, on a schedule that rests and moves."""
    random = np.random.default_rng(seed)
    gate, *_ = list(GATES.values())[seed % len(GATES)]
    counts = int(random.integers(5)), int(random.integers(4))
    phases = [
        *gated(gate, counts),
        fv.phase(B @ B, duration=random.uniform(0.3, 2), winners=(B, 2)),
        fv.phase(Y @ Y, duration=random.uniform(0.3, 2)),
    ]

    def nest(depth):
        if not depth or random.random() < 0.25:
            return phases[random.integers(len(phases))]
        parts = [nest(depth - 1) for _ in range(random.integers(1, 3))]
        return fv.clocked(*parts, repeat=int(random.integers(1, 4)))

    parts = [nest(3), *phases[:3], nest(2)]
    random.shuffle(parts)
    levels = {"gain": random.choice([1, 30], 3), "noise": random.choice([0, 0.4], 3)}
    schedule = fv.Schedule(int(random.integers(1, 6)), noise_hold=random.uniform(0.3, 3), **levels)
    return fv.Problem(fv.clocked(*parts, repeat=int(random.integers(1, 3))), schedule)


def self_timed():
    """Polls on every clock, polls that do not divide the phase, and a self-timed contest."""
    count, fixed, move = gated(GATES["blocks"][0])
    quick = fv.phase(Y @ Y, duration=2, settle=0.1)
    slow = fv.phase(B @ B, duration=4, settle=0.1, poll=1.5, winners=(B, 2))
    cycle = fv.clocked(count, fv.clocked(quick, slow, repeat=2), fixed, move, quick)
    return fv.Problem(cycle, fv.Schedule(4, gain=(1, 3), noise=0.1))


@cache
def problem(name):
    """One of `SHIPPED` or of `GATES`, "self-timed", or the seed of a nesting."""
    if isinstance(name, int):
        return nesting(name)
    if name == "self-timed":
        return self_timed()
    if name in GATES:
        return fv.Problem(fv.clocked(*gated(GATES[name][0])), fv.Schedule(12))
    file, _, variable = name.partition(":")
    path = EXAMPLES / file
    return formulate(runpy.run_path(str(path))[variable] if variable else fv.read(path))


def timetable(name, tau_clocks=2, dead_clocks=1, score_bits=3):
    return Timetable(
        problem(name), tau_clocks=tau_clocks, dead_clocks=dead_clocks, score_bits=score_bits
    )
