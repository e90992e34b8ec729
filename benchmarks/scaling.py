"""Memory and time on a million-neuron mesh, two threads against one, and start-up."""

import resource
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np

import foveate
from benchmarks.frame import ROOT, SEEDS, Figure, instance, timed
from foveate_model.problems.formulations import formulate
from foveate_model.problems.segmentation import TwoLabel
from foveate_sim.solvers.steppers import choose_stepper


def measure() -> Iterator[Figure]:
    yield from _start_up()
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
        peak = fresh.submit(_peak_bytes, 1000).result() / 1e9
    yield Figure("10⁶-neuron mesh, memory", f"{peak:.2f} GB", target="1 GB", met=peak < 1)

    small, large = _step_seconds(316, 1000)
    measured = f"{large * 1e3:.2f} ms, {large / small:.1f} times"
    peer = f"10⁵ neurons: {small * 1e3:.3f} ms"
    yield Figure("10⁶-neuron mesh, a step", measured, peer, "13 times", large <= 13 * small)

    graph = instance("maxcut/G22.txt")
    pairs = [
        [
            foveate.solve(graph, seed=seed, steps=5000, replicas=64, threads=n).seconds
            for n in (1, 2)
        ]
        for seed in SEEDS
    ]
    speedup = median(one / two for one, two in pairs)
    yield Figure("two threads, G22", f"{speedup:.2f} times one", target="1.7", met=speedup >= 1.7)


def _start_up() -> Iterator[Figure]:
    program = Path(sys.executable).with_name("foveate")
    for words, most in ((["--help"], 0.3), (["solve", "examples/prism.txt"], 2.0)):
        runs = [
            timed(subprocess.run, [program, *words], cwd=ROOT, check=True, capture_output=True)[1]
            for _ in range(6)
        ]
        seconds = median(runs[1:])  # the first may compile
        yield Figure(" ".join(words), f"{seconds:.2f} s", target=f"{most} s", met=seconds <= most)


def _mesh(side: int) -> TwoLabel:
    return TwoLabel.from_image(np.random.default_rng(0).random((side, side)), (0.25, 0.65), 0.05)


def _peak_bytes(side: int) -> int:
    foveate.solve(_mesh(side), threads=1)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _step_seconds(*sides: int, steps: int = 100) -> list[float]:
    """The sizes take turns, so that other work on the machine slows them alike."""
    steppers = [choose_stepper(formulate(_mesh(side)), "coarse") for side in sides]
    runs = [[timed(list, x.start(seed, 0, steps).advance())[1] for x in steppers] for seed in SEEDS]
    return [median(seconds) / steps for seconds in zip(*runs, strict=True)]
