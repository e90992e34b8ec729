"""Images and a lattice on torus:16x16 from a cold start, beside round robin."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from benchmarks.frame import Figure, instance, median_solve, published, solves
from benchmarks.oracles import graph_cut


def measure() -> Iterator[Figure]:
    coins = instance("images/coins.png", means=(0.25, 0.65), smoothness=0.05)
    exact = coins.score(graph_cut(coins))
    for attention, energy, spent in _runs(coins):
        excess = energy / exact - 1
        judged = {} if attention == "cyclic" else {"target": "+1%", "met": excess <= 0.01}
        yield Figure(f"coins, {attention}", f"+{excess:.3%} on the graph cut; {spent}", **judged)

    _, best = published("maxcut/G81")["maxcut/G81.txt"]
    for attention, cut, spent in _runs(instance("maxcut/G81.txt")):
        judged = {} if attention == "cyclic" else {"target": "98%", "met": cut >= 0.98 * best}
        yield Figure(f"G81, {attention}", f"{cut:g}, {cut / best:.2%}; {spent}", **judged)

    membrane = instance("images/coins.png", image_model="membrane")
    full, _ = median_solve(membrane, seeds=[0])
    for attention, energy, spent in _runs(membrane, seeds=1):  # it has no noise
        yield Figure(f"membrane, {attention}", f"{energy / full - 1:+.2%} on full; {spent}")


def _runs(problem: Any, seeds: int = 3) -> Iterator[tuple[str, float, str]]:
    for attention in ("rolling", "blocks", "cyclic"):
        results = solves(problem, range(seeds), machine="torus:16x16", attention=attention)
        first = results[0]
        counts = ", ".join(f"{count:,} {name}" for name, count in first.cost.items())
        value = median(result.value or 0.0 for result in results)
        yield attention, value, f"{counts}, {first.seconds:.1f} s"
