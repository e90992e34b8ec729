"""Seeded random clocked objectives, each of which uses every operation of the language."""

import numpy as np
from scipy.sparse import random_array

import foveate as fv
from foveate_model.language.functions import FUNCTIONS

# Arguments that keep each function smooth and well inside its domain.
_ARGUMENTS = {
    "log": lambda z: 1.5 + z * z,
    "sqrt": lambda z: 1.5 + z * z,
    "reciprocal": lambda z: 1.5 + z * z,
    "exp": lambda z: -z * z,
}


def random_problem(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(2, 4, size=2)
    n = rows * columns

    def weights(*shape):
        return random.normal(size=shape) / np.sqrt(shape[-1])

    s = fv.spin("s", n, initial=random.uniform(-0.6, 0.6, n), tau=random.uniform(0.7, 2))
    b = fv.binary("b", (rows, columns), initial=random.uniform(0.1, 0.9, (rows, columns)))
    e = fv.exponential("e", columns, gain=0.7, initial=random.uniform(0.5, 1.5, columns))
    x = fv.linear("x", n, initial=random.normal(size=n) * 10 ** random.uniform(-1, 0.3))
    lagrange = fv.multiplier("λ", rows, tau=2)

    sparse = random_array((n, n), density=0.4, rng=random)
    spins = s @ (sparse @ s) / 2 + weights(n) @ s + 0.3 * s[1:] @ s[:-1] + 0.2 * s.roll(2) @ x
    kronecker = (b * (weights(rows, rows) @ b @ weights(columns, columns))).sum()
    shaped = 0
    for name in random.permutation(list(FUNCTIONS)):
        z = weights(2, n) @ x + weights(2, columns) @ e
        # A kink is squared, or read from held values, so that the force stays continuous.
        term = (
            z.held.apply(name) * z if name == "step" else _ARGUMENTS.get(name, _same)(z).apply(name)
        )
        shaped += random.uniform(0.1, 0.3) * (term**2 if name == "relu" else term).sum()
    inner = ((x - s * b.reshape(-1)) ** 2).sum() / 2 + (x**4).sum() / 20
    level = b.T.reshape(-1) + 0.3 * s
    gated = s.when(level > 0.5 if seed % 2 else level)

    first = spins + kronecker + (x**2).sum() / 2 + lagrange @ (b.sum(axis=1) - 1)
    second = shaped + inner + (e**2).sum() + ((x - x.held) ** 2).sum() / 2
    second += fv.force(x, fv.parameter("swirl") * (x.roll(1) - x.roll(-1)))
    third = (
        spins.subs({s: gated, x: x.held})
        + ((x - 0.5 * fv.grad(inner, s)).subs({s: s.held, b: b.held}) ** 2).sum() / 8
    )
    fourth = (
        b.at_rate(e / 2)
        * (1 + fv.score(spins, s, random.choice(["rate", "step"])).reshape(b.shape) / 4)
    ).sum()
    durations = random.uniform(0.4, 1.8, size=4)
    phases = [
        fv.phase(p, duration=d)
        for p, d in zip((first, second, third, fourth), durations, strict=True)
    ]
    cycle = phases[0] ^ fv.clocked(phases[1], phases[2], repeat=2) ^ phases[3]
    levels = {"gain": (1, 2), "noise": (0.2, 0.05), "parameters": {"swirl": (-0.2, 0.3)}}
    return fv.Problem(cycle, fv.Schedule(2, noise_hold=random.uniform(0.5, 1.5), **levels))


def _same(z):
    return z


def random_clocked_network(seed, noise=0.3):
    """Block descent on a random quadratic energy of spins and 0/1 neurons, in 2 to 4 phases."""
    random = np.random.default_rng(seed)
    n, m, phases = random.integers(4, 10), random.integers(2, 5), random.integers(2, 5)
    s, b = fv.spin("s", n, jitter=0.3), fv.binary("b", m, tau=random.uniform(0.5, 2))
    links = random.normal(size=(n, n)) * (random.random((n, n)) < 0.6) / np.sqrt(n)
    energy = s @ links @ s + b @ random.normal(size=(m, n)) @ s / 3 + random.normal(size=n) @ s / 3
    colours = random.permutation(n) % phases
    parts = [[s.when(colours == k), *([b] if k % 2 else [])] for k in range(phases)]
    cycle = fv.blocks(energy, parts, duration=random.uniform(0.5, 2.5))
    return fv.Problem(cycle, fv.Schedule(4, gain=(1, 4), noise=(noise, 0)))
