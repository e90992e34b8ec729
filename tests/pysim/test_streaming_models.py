"""The streaming machines' compilers and bit-exact models, against the problems' own data."""

from itertools import product

import numpy as np
import pytest

import foveate as fv
from foveate.build.budgets import fit_to_clocks
from foveate.build.jobs import RunOptions
from foveate.build.prediction import predict
from foveate.build.streaming import plan_run
from foveate.hdl import Design
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.machines.streaming.lattice_rows import cut_into_rows
from foveate_model.machines.streaming.program import EMPTY
from foveate_model.machines.streaming.sparse import LATENCY
from foveate_model.machines.streaming.words import bits_to_hold
from foveate_model.network.mesh import Mesh
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table
from tests.streaming_problems import random_graph, random_mesh


def planned(machine, problem, *, cycles=None, seed=0, **options):
    return plan_run(Design(machine, problem=problem, **options), problem, cycles=cycles, seed=seed)


@pytest.mark.parametrize("cells", [1, 2, 3, 5, 8])
def test_every_mesh_within_a_lattices_capacity_fits_with_no_link_inside_a_pass(cells):
    machine = Design(f"lattice:{cells}", mesh="7x7").hardware
    for width, height, periodic in product(range(1, 8), range(1, 8), ["", "x", "y", "xy"]):
        if ("x" in periodic and width < 3) or ("y" in periodic and height < 3):
            continue
        mesh, size = Mesh(width, height, periodic), width * height
        layout = cut_into_rows(np.arange(size).reshape(height, width), mesh, cells, 4)
        assert sorted(layout.neurons[layout.neurons != EMPTY]) == [*range(size)]
        assert len(layout.neurons) <= machine.rows and 2 <= len(layout.passes) <= 5
        if not periodic or not (width % 2 or height % 2):
            assert len(layout.passes) == 2
        table = neighbour_table(mesh)
        for span in layout.passes:
            members = np.setdiff1d(layout.neurons[span.start : span.stop], EMPTY)
            assert not np.isin(np.setdiff1d(table[members], NO_NEIGHBOUR), members).any()


@pytest.mark.parametrize(("lanes", "size", "degree"), [(64, 300, 20), (32, 30, 25), (5, 40, 1)])
def test_a_timetable_reads_each_link_once_and_never_before_its_source_is_written(
    lanes, size, degree
):
    program = planned(f"sparse:{lanes}", random_graph(size, degree, steps=3)).program
    timetable, width = program.timetable, program.neurons.shape[1]
    sources, weights = timetable.reads(program.weights, lanes)
    found = np.zeros((size, size), dtype=int)
    for step, lane in zip(*np.nonzero(weights), strict=True):
        own = (timetable.groups == lane // width) & (timetable.finishes >= step)
        row, source_row = np.flatnonzero(own)[0], sources[step, lane] // width
        assert source_row > row or step >= timetable.finishes[source_row] + LATENCY
        ends = program.neurons[row, lane % width], program.neurons.flat[sources[step, lane]]
        found[ends] += weights[step, lane]
    assert np.array_equal(found, program.weights.toarray()) and found.any()
    assert np.all(np.diff(timetable.finishes) > 0)


def test_a_sparse_machine_keeps_most_of_its_lanes_busy():
    program = planned("sparse:64", random_graph(1000, 40)).program
    assert program.weights.nnz / 64 > 0.85 * program.sweep_clocks


@pytest.mark.parametrize(
    ("machine", "dynamics"), [("lattice:3", "hopfield"), ("lattice:3", "cosm"), ("sparse:32", None)]
)
@pytest.mark.parametrize("biased", [False, True])
def test_it_finds_the_optimum_of_a_small_odd_torus(machine, dynamics, biased):
    problem = random_mesh(5, 3, "xy", steps=3, biased=biased)
    couplings, fields = problem.instance.spin_glass()
    spins = np.array([*product([-1, 1], repeat=15)])
    best = np.argmin(np.sum(spins * (spins @ couplings.toarray() / 2 + fields), axis=1))
    runs = (planned(machine, problem, seed=seed, dynamics=dynamics) for seed in range(5))
    optimum = problem.instance.score(spins[best] > 0)
    assert np.median([predict(run).value for run in runs]) == pytest.approx(optimum)


def test_a_lattice_stops_only_where_no_flip_would_gain():
    problem = random_mesh(31, 40, "xy", steps=3)
    result = predict(planned("lattice:8", problem, cycles=400))
    spins = 2 * result.solution - 1
    assert np.all(spins * (problem.instance.spin_glass()[0] @ spins) <= 0)
    assert result.cost["sweeps"] < 400
    assert result.cost["updates"] < result.cost["sweeps"] * 31 * 40


def test_an_answer_does_not_depend_on_spare_capacity():
    problem = random_mesh(12, 10, "y")
    for machine, more in ("lattice:4", {"mesh": "64x64"}), ("sparse:32", {"neurons": 5000}):
        tight, roomy = (predict(planned(machine, problem, cycles=30, **x)) for x in ({}, more))
        assert np.array_equal(tight.solution, roomy.solution)


@pytest.mark.parametrize("machine", ["lattice:6", "sparse:16"])
def test_a_budget_gives_the_longest_run_that_is_sure_to_fit(machine):
    problem = random_mesh(12, 10, "xy")
    design = Design(machine, problem=problem)
    for clocks in (500, 5_000, 100_000):
        cycles = fit_to_clocks(design, problem, RunOptions(), clocks).cycles
        run, longer = (plan_run(design, problem, cycles=x) for x in (cycles, cycles + 1))
        assert predict(run).clocks <= run.most_clocks <= clocks < longer.most_clocks
    with pytest.raises(fv.InputError, match=r"20 clocks are too few for one sweep; give \d+"):
        fit_to_clocks(design, problem, RunOptions(), 20)
    with pytest.raises(fv.InputError, match="takes no cycles"):
        fit_to_clocks(design, problem, RunOptions(cycles=3), 5_000)


@pytest.mark.parametrize(
    ("weights", "bits"), [([], 2), ([0.3, -0.3], 2), ([0.2, 0.3], 3), ([1, 7], 4), ([1, np.pi], 6)]
)
def test_a_weights_word_is_the_narrowest_that_is_exact(weights, bits):
    assert bits_to_hold(np.array(weights, dtype=float), most=6) == bits


def test_weights_that_round_to_zero_are_reported():
    run = planned("sparse:4", random_graph(20, 6, steps=0), weight_bits=2, cycles=2)
    assert "round to zero; raise --weight-bits" in predict(run).warnings[0]


@pytest.mark.parametrize(
    ("machine", "options", "message"),
    [
        ("lattice:4", {"mesh": "5x9"}, "build it with --mesh 6x9"),
        ("lattice:4", {"bias_bits": 0}, "build it with --bias-bits 6"),
        ("lattice:4", {"mesh": "2048x1024"}, "holds 1,048,576 at most"),
        ("lattice:4", {"array": "analog"}, "is all digital"),
        ("lattice:4", {"converters": 2}, "takes no converters"),
        ("lattice:4", {"weight_bits": 13}, "weight bits"),
        ("lattice:1025", {}, "number of cells"),
        ("sparse:4", {"neurons": 35}, "build it with --neurons 36"),
        ("sparse:4", {"links": 100}, "build it with --links 120"),
        ("sparse:4", {"dynamics": "cosm"}, "cosm"),
        ("torus:4x4", {"bias_bits": 4}, "use lattice:16"),
    ],
)
def test_what_it_cannot_build_or_hold_is_refused_with_the_remedy(machine, options, message):
    with pytest.raises(fv.InputError, match=message):
        Design(machine, problem=random_mesh(6, 6, biased=True), **options)


def test_a_problem_of_another_kind_is_refused_with_a_machine_that_holds_it():
    with pytest.raises(fv.InputError, match=r"needs a mesh .* use sparse:4"):
        Design("lattice:4", problem=random_graph(20, 8))
    with pytest.raises(fv.InputError, match=r"not a quadratic .* use torus:2x2"):
        Design("sparse:4", problem=fv.membrane(np.eye(3)))


def test_a_designs_keywords_make_it_again():
    for machine in ("lattice:4", "sparse:64"):
        design = Design(machine, problem=random_mesh(7, 5, "x", steps=3, biased=True))
        assert Design(**design.keywords) == design


def test_an_edit_of_no_sweeps_is_refused():
    run = planned("lattice:4", random_mesh(4, 4), cycles=2)
    with pytest.raises(fv.InputError, match="number of cycles"):
        StreamingJob(run).edited(run, 0)
