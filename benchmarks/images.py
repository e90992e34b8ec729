"""Two-label segmentation with --time 2 on one thread, beside the exact graph cut."""

from collections.abc import Iterator

from benchmarks.frame import Figure, instance, median_solve, timed
from benchmarks.oracles import graph_cut


def measure() -> Iterator[Figure]:
    for name in ("images/coins.png", "images/camera.png"):
        image = instance(name, means=(0.25, 0.65), smoothness=0.05)
        labels, exact_seconds = timed(graph_cut, image)
        energy, seconds = median_solve(image, time=2)
        excess = energy / image.score(labels) - 1
        measured, peer = f"+{excess:.4%} in {seconds:.2f} s", f"exact in {exact_seconds:.2f} s"
        yield Figure(name, measured, f"graph cut: {peer}", "+0.05%", excess <= 0.0005)
