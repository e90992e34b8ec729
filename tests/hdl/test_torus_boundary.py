from functools import cache

import pytest

from foveate_hdl.torus_boundary import TorusBoundary
from tests.hdl.benches.torus import torus
from tests.hdl.icarus import BenchError, Design, run_bench

SHAPES = {
    "one cell, one neuron": ("1x1", "1x1", ""),
    "one and two cells, periodic": ("1x2", "5x2", "xy"),
    "open, undivided": ("3x5", "10x13", ""),
    "periodic, divided": ("3x4", "9x16", "xy"),
    "periodic, undivided": ("4x3", "10x8", "xy"),
    "mesh smaller than the array": ("5x8", "3x2", "x"),
    "equal sides, one periodic": ("4x3", "4x3", "y"),
    "the widest mesh": ("6x2", "65536x65536", "y"),
}


@cache
def design(shape):
    return Design.emit(TorusBoundary(machine=torus(*shape)))


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_moves_match_the_model(shape, tmp_path):
    run_bench("boundary", design(shape), tmp_path, shape=shape)


@pytest.mark.parametrize(
    ("pattern", "fault", "symptom"),
    [
        (r"joins <= (\w+);", r"joins <= \1 | enables & {4{~rst}};", r"_join is \d+, expected"),
        (r"old_far != new_far", "1'h0", r"swap_\w+ is \d+, expected|move_ready is 1"),
    ],
    ids=["the seam conducts", "a changed cell is not swapped"],
)
def test_the_bench_finds_a_planted_fault(pattern, fault, symptom, tmp_path):
    shape = SHAPES["periodic, divided"]
    with pytest.raises(BenchError, match=symptom):
        run_bench("boundary", design(shape).edited(pattern, fault), tmp_path, shape=shape)
