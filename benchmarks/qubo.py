"""The Biq Mac and QUBO files, whose optima are known, with --time 1 on one thread."""

from collections.abc import Iterator

from benchmarks.frame import Figure, instance, median_solve, published


def measure() -> Iterator[Figure]:
    files = published("maxcut/g05") | published("maxcut/pm1s") | published("qubo/")
    for name, (sense, optimum) in files.items():
        # A qbsolv file does not state its sense.
        value, _ = median_solve(
            instance(name, maximize=name.endswith(".qubo") and sense == "max"), time=1
        )
        yield Figure(name, f"{value:g}", target=f"{optimum:g}", met=abs(value - optimum) < 1e-9)
