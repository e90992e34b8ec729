"""The paged machines' own Verilog under Verilator: its answers, its clocks and its mismatches.

The Verilog runs the first seed. The bit-exact model, which it must match, runs them all. Behind an
analog machine's pins stands the model's own array.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.clocks import TARGET
from benchmarks.frame import Figure, Unavailable, instance, published
from benchmarks.oracles import graph_cut
from benchmarks.random_machines import paged_loop, read_visits
from foveate.build.prediction import predict
from foveate.build.results import FabricResult
from foveate.verify.cosim.options import SimulatorOptions
from foveate.verify.cosim.simulators import choose_simulator
from foveate_hdl.arrays.digital import DigitalArray
from foveate_model.problems.formulations import formulate
from foveate_model.problems.problem import Problem

SEEDS = range(15)
_TORI = ("torus:4x4", "torus:8x8")
_CUTS = (
    ("g05_60.0", ["crossbar:16"], 0.99),
    ("G14.txt", ["crossbar:16"], 0.98),
    ("G11.txt", _TORI, 0.97),
)
# With so many converters, and the most clocks that a mean visit may take.
_ANALOG = (("G11.txt", "torus:8x8", 8, 800), ("G1.txt", "crossbar:16", 16, 4000))
_DIGITAL = {"array": "digital"}


def measure() -> Iterator[Figure]:
    yield from _analog_visits()
    yield from _digital_answers()


def _analog_visits() -> Iterator[Figure]:
    for file, machine, converters, most in _ANALOG:
        problem, options = formulate(instance(f"maxcut/{file}")), {"converters": converters}
        work, results = f"{file}, analog {machine}", _predicted(problem, machine, options)
        visits = [result.clocks / result.cost["visits"] for result in results]
        measured = f"a mean visit of {median(visits):.0f} clocks, and {max(visits):.0f} at worst"
        yield Figure(work, measured, target=f"{most}", met=median(visits) <= most)
        yield from _on_verilog(work, problem, machine, options)


def _digital_answers() -> Iterator[Figure]:
    for file, machines, target in _CUTS:
        ((_, best),) = published(f"maxcut/{file}").values()
        problem = formulate(instance(f"maxcut/{file}"))
        for machine in machines:
            work, share = f"{file}, {machine}", _median_value(problem, machine) / best
            yield Figure(
                work, f"{share:.2%} of the best", target=f"{target:.0%}", met=share >= target
            )
            yield from _on_verilog(work, problem, machine, _DIGITAL)

    coins = instance("images/coins-48x32.png", means=(0.25, 0.65), smoothness=0.05)
    problem, exact = formulate(coins), coins.score(graph_cut(coins))
    for machine in _TORI:
        work, excess = f"coins-48x32, {machine}", _median_value(problem, machine) / exact - 1
        yield Figure(work, f"+{excess:.2%} on the graph cut", target="+2%", met=excess <= 0.02)
        yield from _on_verilog(work, problem, machine, _DIGITAL)


def _predicted(problem: Problem, machine: str, options: dict[str, Any]) -> list[FabricResult]:
    return [predict(paged_loop(problem, machine, options, {"seed": seed}).job) for seed in SEEDS]


def _median_value(problem: Problem, machine: str) -> float:
    return median(result.value or 0.0 for result in _predicted(problem, machine, _DIGITAL))


def _on_verilog(
    work: str, problem: Problem, machine: str, options: dict[str, Any]
) -> Iterator[Figure]:
    if choose_simulator(None) != "verilator":
        raise Unavailable("the Verilog needs Verilator 5.036 or later on PATH")
    loop = replace(paged_loop(problem, machine, options, {}), settings=SimulatorOptions())
    with tempfile.TemporaryDirectory() as folder:
        result = loop.execute(Path(folder))
        visits = read_visits(Path(folder))
    found = f"value {result.value:g}, {result.mismatches} mismatches, {result.seconds:.0f} s"
    yield Figure(work, found, target="none", met=not result.mismatches)
    predicted = predict(loop.job).clocks
    error = predicted / result.clocks - 1
    yield Figure(
        work,
        f"{predicted:,} clocks predicted ({error:+.3%})",
        f"{result.clocks:,} counted",
        target=f"{TARGET:.0%}",
        met=abs(error) <= TARGET,
    )
    phases = (
        f"{name.removesuffix('_clocks')} {sum(x[name] for x in visits) / len(visits):.0f}"
        for name in visits[0]
        if name.endswith("_clocks")
    )
    build = loop.job.build
    rate = (
        f"{result.cost['updates'] / result.clocks:.3f} updates a clock, "
        f"against a peak of {build.cells / DigitalArray.latencies(build).step:.3f}"
    )
    yield Figure(
        work,
        f"{len(visits)} visits of {result.clocks / len(visits):.0f} clocks ({', '.join(phases)})",
        rate if build.array == "digital" else "",
    )
