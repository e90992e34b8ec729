"""The digital machines' own Verilog under Verilator: its answers, its clocks and its mismatches.

The Verilog runs the first seed. The bit-exact model, which it must match, runs them all.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.clocks import TARGET
from benchmarks.frame import Figure, Unavailable, instance, published
from benchmarks.oracles import graph_cut
from benchmarks.random_machines import read_visits
from foveate.build.design import Design
from foveate.build.driver import FabricResult
from foveate.build.jobs import plan_job
from foveate.build.prediction import predict
from foveate.verify.cosim.paged.loop import usual_visits
from foveate.verify.cosim.run import cosimulate
from foveate.verify.cosim.simulators import choose_simulator
from foveate_model.problems.formulations import formulate
from foveate_model.problems.problem import Problem
from foveate_sim.fabric.clocks.arrays import step_clocks

SEEDS = range(15)
_TORI = ("torus:4x4", "torus:8x8")
_CUTS = (
    ("g05_60.0", ["crossbar:16"], 0.99),
    ("G14.txt", ["crossbar:16"], 0.98),
    ("G11.txt", _TORI, 0.97),
)


def measure() -> Iterator[Figure]:
    for file, machines, target in _CUTS:
        ((_, best),) = published(f"maxcut/{file}").values()
        problem = formulate(instance(f"maxcut/{file}"))
        for machine in machines:
            work, share = f"{file}, {machine}", _median_value(problem, machine) / best
            yield Figure(
                work, f"{share:.2%} of the best", target=f"{target:.0%}", met=share >= target
            )
            yield from _on_verilog(work, problem, machine)

    coins = instance("images/coins-48x32.png", means=(0.25, 0.65), smoothness=0.05)
    problem, exact = formulate(coins), coins.score(graph_cut(coins))
    for machine in _TORI:
        work, excess = f"coins-48x32, {machine}", _median_value(problem, machine) / exact - 1
        yield Figure(work, f"+{excess:.2%} on the graph cut", target="+2%", met=excess <= 0.02)
        yield from _on_verilog(work, problem, machine)


def _predicted(problem: Problem, machine: str, seed: int = 0) -> FabricResult:
    design = Design(machine, problem=problem, array="digital")
    job = plan_job(design, problem, seed=seed, visits=usual_visits(design.build, problem))
    return predict(job)


def _median_value(problem: Problem, machine: str) -> float:
    return median(_predicted(problem, machine, seed).value or 0.0 for seed in SEEDS)


def _on_verilog(work: str, problem: Problem, machine: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        if choose_simulator(None) != "verilator":
            raise Unavailable("the Verilog needs Verilator 5.036 or later on PATH")
        result = cosimulate(problem, machine, folder)
        visits = read_visits(Path(folder))
    found = f"value {result.value:g}, {result.mismatches} mismatches, {result.seconds:.0f} s"
    yield Figure(work, found, target="none", met=not result.mismatches)
    predicted = _predicted(problem, machine).clocks
    error = predicted / result.clocks - 1
    yield Figure(
        work,
        f"{predicted:,} clocks predicted ({error:+.3%})",
        f"{result.clocks:,} counted",
        target=f"{TARGET:.0%}",
        met=abs(error) <= TARGET,
    )
    build = Design(machine, array="digital").build
    phases = (
        f"{name.removesuffix('_clocks')} {sum(x[name] for x in visits) / len(visits):.0f}"
        for name in visits[0]
        if name.endswith("_clocks")
    )
    yield Figure(
        work,
        f"{len(visits)} visits of {result.clocks / len(visits):.0f} clocks ({', '.join(phases)})",
        f"{result.cost['updates'] / result.clocks:.3f} updates a clock, "
        f"against a peak of {build.cells / step_clocks(build):.3f}",
    )
