"""The digital machines' own Verilog under Verilator: its answers, its clocks and its mismatches.

The Verilog runs the first seed. The bit-exact model, which it must match, runs them all.
"""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.frame import Figure, Unavailable, instance, published
from benchmarks.oracles import graph_cut
from foveate.cosim.run import USUAL_SWEEPS, cosimulate
from foveate.cosim.simulators import choose_simulator
from foveate.cosim.twin import Twin
from foveate.design import Design
from foveate.driver import plan_job
from foveate_model.formulations import formulate
from foveate_model.problem import Problem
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


def _median_value(problem: Problem, machine: str) -> float:
    build, values = Design(machine, problem=problem, array="digital").build, []
    for seed in SEEDS:
        job = plan_job(build, problem, seed=seed, most_sweeps=USUAL_SWEEPS[build.machine.kind])
        twin = Twin(job, job.attention)
        twin.advance()
        while twin.last:
            twin.advance()
        values.append(problem.answer(twin.pager.state(), twin.pager.gain).value or 0.0)
    return median(values)


def _on_verilog(work: str, problem: Problem, machine: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        if choose_simulator(None) != "verilator":
            raise Unavailable("the Verilog needs Verilator 5.036 or later on PATH")
        result = cosimulate(problem, machine, folder)
        with Path(folder, "visits.csv").open() as table:
            visits = [{name: int(x) for name, x in row.items()} for row in csv.DictReader(table)]
    found = f"value {result.value:g}, {result.mismatches} mismatches, {result.seconds:.0f} s"
    yield Figure(work, found, target="none", met=not result.mismatches)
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
