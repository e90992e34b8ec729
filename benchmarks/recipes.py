"""Every dynamics on generated problems, in the same time, beside the one that the default picks.

`python -m benchmarks.recipes NAME` searches for a recipe's constants on those problems, from their
present values. No public problem takes part.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple

import click
import numpy as np

from benchmarks.frame import Figure, solve, solves
from benchmarks.generated import FAMILIES, SMALL_FAMILIES
from foveate_model.dynamics import QUADRATIC_DYNAMICS, parse_dynamics
from foveate_model.dynamics.bifurcation import Bifurcation
from foveate_model.dynamics.spin_glass import SpinGlass
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats
from foveate_sim.solvers.search import Search
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import Stepper
from foveate_sim.solvers.steppers.ising import bifurcation

_SECONDS = 0.2
_REPLICAS = 32
_TRIALS, _PARENTS = 12, np.array([0.5, 0.3, 0.2])

Build = Callable[[SpinGlass, Any], Stepper]


def measure() -> Iterator[Figure]:
    for family, generate in FAMILIES.items():
        problem = generate()
        values = {
            name: median(
                x.value or 0 for x in solves(problem, range(3), dynamics=name, time=_SECONDS)
            )
            for name in QUADRATIC_DYNAMICS
        }
        picked = solve(problem, steps=1, replicas=1).dynamics
        others = ", ".join(f"{name} {value:g}" for name, value in values.items() if name != picked)
        yield Figure(f"{family} ({problem.sense})", f"picks {picked}: {values[picked]:g}", others)


class Trial(NamedTuple):
    """Runs of a stepper on these families, of so many steps or else of the usual length."""

    build: Build
    families: Sequence[str]
    steps: int | None = None


class Tuning(NamedTuple):
    """The `constants` are fields of the `start`, each a number or a tuple of them."""

    start: Any
    constants: Sequence[str]
    trials: Sequence[Trial]


def _on(stepper: str) -> Build:
    return lambda glass, dynamics: choose_stepper(glass.source, stepper, dynamics)


def _steps_of(form: str) -> Build:
    return lambda glass, recipe: bifurcation.BifurcationStepper(glass, Bifurcation(form), recipe)


_CIRCUITS = Trial(_on("circuit"), list(SMALL_FAMILIES))
_MIXED = Trial(_on("coarse"), ["degree 16", "lattice, ±1", "QUBO"], 400)
_STEPS = "springs", "kicks"
TUNINGS = {
    "oscillator": Tuning(parse_dynamics("oscillator"), ["injection", "noise"], [_CIRCUITS, _MIXED]),
    "cim": Tuning(
        parse_dynamics("cim"), ["pump", "target", "control", "coupling"], [_CIRCUITS, _MIXED]
    ),
    "bifurcation": Tuning(parse_dynamics("bifurcation"), ["pump", "coupling"], [_CIRCUITS]),
    "ballistic": Tuning(
        bifurcation.BALLISTIC,
        _STEPS,
        [Trial(_steps_of("ballistic"), ["degree 16", "planar"], 1000)],
    ),
    "sparse-ballistic": Tuning(
        bifurcation.SPARSE_BALLISTIC, _STEPS, [Trial(_steps_of("ballistic"), ["degree 5"], 1000)]
    ),
    "discrete": Tuning(
        bifurcation.DISCRETE, _STEPS, [Trial(_steps_of("discrete"), ["dense, ±1"], 300)]
    ),
    "pbit": Tuning(parse_dynamics("pbit"), ["hot", "cold"], [_MIXED]),
    "cosm": Tuning(
        parse_dynamics("cosm"),
        ["degrees", "last", "turn"],
        [Trial(_on("coarse"), ["degree 2", "degree 3", "lattice, ±1", "lattice, normal"], 2000)],
    ),
}


@click.command()
@click.argument("name", type=click.Choice(TUNINGS))
@click.option("--generations", default=12, show_default=True)
def main(name: str, generations: int) -> None:
    """Tune a recipe by an evolution strategy. It lowers the mean energy of the better replicas."""
    tuning, families = TUNINGS[name], FAMILIES | SMALL_FAMILIES
    runs = [(x, SpinGlass.of(families[family]())) for x in tuning.trials for family in x.families]

    def energy(numbers: Floats, seed: int) -> float:
        recipe = _with_constants(tuning, numbers)
        return float(np.mean([_energy(trial, glass, recipe, seed) for trial, glass in runs]))

    start = best = np.hstack([getattr(tuning.start, key) for key in tuning.constants])
    spread, random = 0.2 * np.maximum(np.abs(start), 0.4), np.random.default_rng(0)
    for generation in range(generations):
        moves = 0.92**generation * spread * random.normal(size=(_TRIALS // 2, len(best)))
        moves = np.vstack([moves, -moves])
        ranks = np.argsort([energy(best + move, generation) for move in moves])
        best = best + _PARENTS @ moves[ranks[: len(_PARENTS)]]
    click.echo(repr(_with_constants(tuning, best.round(2))))
    before, after = (energy(numbers, generations) for numbers in (start, best))
    click.echo(f"energy of a spin, on a fresh seed: {after:.5f}, from {before:.5f}")


def _with_constants(tuning: Tuning, numbers: Floats) -> Any:
    changes, left = {}, iter(numbers.tolist())
    for key in tuning.constants:
        old = getattr(tuning.start, key)
        changes[key] = tuple(next(left) for _ in old) if isinstance(old, tuple) else next(left)
    return replace(tuning.start, **changes)


def _energy(trial: Trial, glass: SpinGlass, recipe: Any, seed: int) -> float:
    """Of one spin, in typical fields. Constants that the network cannot run count as the worst."""
    try:
        stepper = trial.build(glass, recipe)
        search = Search(stepper, seed)
        search.run(trial.steps or stepper.usual_length, _REPLICAS)
    except InputError:
        return np.inf
    costs = np.sort(np.array(search.values, float) * (-1 if glass.source.sense == "max" else 1))
    return float(costs[: _REPLICAS // 2].mean() / glass.value_per_energy / glass.unit / glass.size)


if __name__ == "__main__":
    main()
