"""The multiplier networks on generated problems: the share of circuits that match the kernel.

`python -m benchmarks.multiplier_recipes coarse` finds the kernel's best rates for each family,
for its ranges. `circuit` searches for the network's constants. No public problem takes part.
"""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import partial

import click
import numpy as np

import foveate as fv
from benchmarks.frame import Figure, solve
from benchmarks.generated_constraints import FAMILIES, SMALL_FAMILIES
from foveate_model.problems.constrained.multipliers import LeakyMultipliers
from foveate_model.support.types import Floats
from foveate_sim.solvers.search import Search
from foveate_sim.solvers.steppers import choose_stepper
from foveate_sim.solvers.steppers.base import Batch
from foveate_sim.solvers.steppers.constrained.multipliers import RANGES

_GENERATIONS, _TRIALS, _PARENTS = 5, 24, 6
_STEPS = 1600


def measure() -> Iterator[Figure]:
    for family, generate in SMALL_FAMILIES.items():
        best = solve(problem := generate()).value
        found = solve(problem, stepper="circuit", replicas=32, target=best, threads=1)
        yield Figure(family, f"{found.success:.0%} of circuits reach {best}", f"best {found.value}")


def evolved(start: dict[str, float], loss: Callable[[dict[str, float]], float]) -> dict[str, float]:
    """The cross-entropy method, on the logarithms."""
    random, mean = np.random.default_rng(0), np.log(list(start.values()))
    spread: Floats = np.ones(len(mean))
    for _ in range(_GENERATIONS):
        trials = random.normal(mean, spread, (_TRIALS, len(mean)))
        losses = [loss(dict(zip(start, np.exp(x).tolist(), strict=True))) for x in trials]
        parents = trials[np.argsort(losses)[:_PARENTS]]
        mean, spread = parents.mean(axis=0), (spread + parents.std(axis=0)) / 2
    return dict(zip(start, np.exp(mean).tolist(), strict=True))


def _finished(batch: Batch) -> Batch:
    for _ in batch.advance():
        pass
    return batch


def _kernel_loss(problem: fv.Problem, rates: dict[str, float]) -> float:
    """The replicas' median rank, and then the steps that they took."""
    stepper = choose_stepper(problem, "coarse")
    stepper.ranges = {name: (rate, rate) for name, rate in rates.items()}
    batch = _finished(stepper.start(0, 0, _STEPS))
    return float(np.median(batch.costs())) + batch.report().steps_taken / _STEPS


def _circuit_loss(problems: dict[fv.Problem, float], constants: dict[str, float]) -> float:
    """The mean shortfall in units of cost, with the τ and the steps that a run takes."""
    losses = []
    for problem, best in problems.items():
        system = problem.instance.system
        objective, schedule = LeakyMultipliers(**constants).formulation(system)
        tried = replace(problem, objective=objective, schedule=schedule)
        batch = _finished(choose_stepper(tried, "circuit").start(0, 0, schedule.cycles))
        report, shortfall = batch.report(), (batch.costs() - best) / system.cost_unit
        losses.append(np.sqrt(shortfall.clip(0, 3).mean()) + 0.1 * np.log(report.steps_taken))
    return float(np.mean(losses))


@click.command()
@click.argument("stepper", type=click.Choice(["coarse", "circuit"]))
def main(stepper: str) -> None:
    def show(name: str, constants: dict[str, float]) -> None:
        click.echo(f"{name}: " + ", ".join(f"{key} {x:.2g}" for key, x in constants.items()))

    if stepper == "coarse":
        middles = {name: float(np.sqrt(low * high)) for name, (low, high) in RANGES.items()}
        for family, generate in FAMILIES.items():
            show(family, evolved(middles, partial(_kernel_loss, generate())))
        return
    problems = [generate() for generate in SMALL_FAMILIES.values()]
    bests = {x: Search(choose_stepper(x, "coarse"), seed=0).run(5000, 8).cost for x in problems}
    start = {x.name: x.default for x in fields(LeakyMultipliers) if isinstance(x.default, float)}
    show("all", evolved(start, lambda constants: _circuit_loss(bests, constants)))


if __name__ == "__main__":
    main()
