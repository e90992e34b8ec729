"""What holds on every visit, and what each machine's fabric does with a focus."""

from dataclasses import replace
from itertools import islice

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate_model.machines import parse_machine
from foveate_model.machines.torus import Torus
from foveate_model.machines.words import Words, fixed_point
from foveate_model.network.mesh import Mesh
from foveate_model.network.noise import Noise, mix
from foveate_sim.attention import choose_attention
from foveate_sim.paging.allocation import DirectMappedAllocation
from foveate_sim.paging.loop import visit
from foveate_sim.paging.plans import plan
from foveate_sim.paging.window import Window
from foveate_sim.reference import Reference


def lattice(height, width, periodic=False):
    """Couplings of both signs on a mesh that is numbered row by row."""
    graph = nx.grid_2d_graph(height, width, periodic=periodic)
    weights = np.random.default_rng(0).uniform(-1, 1, len(graph.edges))
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return nx.to_numpy_array(graph, nodelist=sorted(graph))


GLASS = fv.ising(lattice(7, 6, periodic=True))
IMAGE = np.random.default_rng(1).normal(0.3 + 0.4 * np.tri(9, 11), 0.05).clip(0, 1)
PROBLEMS = {
    "glass": GLASS,
    "membrane": fv.membrane(IMAGE),
    "tour": fv.tsp(np.random.default_rng(2).random((4, 2))),
}
RUNS = [
    *(("glass", "crossbar:8", x, {}) for x in ("queue", "queue:grow=3", "queue:above=2", "cyclic")),
    *(("glass", "crossbar:8", x, {}) for x in ("blocks", "blocks:k=3,levels=3", "synergy")),
    *(("glass", "torus:3x4", x, {}) for x in ("blocks", "blocks:levels=2", "rolling", "cyclic")),
    ("glass", "torus:8x3", "rolling", {"stepper": "circuit", "score": "rate"}),
    ("glass", "crossbar:8", "queue", {"numbers": fixed_point(Words())}),
    ("glass", "virtual:8", "blocks", {"stepper": "reference"}),
    ("membrane", "torus:4x4", "rolling", {}),
    ("membrane", "torus:4x4", "blocks", {"stepper": "circuit"}),
    ("tour", "virtual:9", "queue", {}),
]


def started(problem, machine, attention, visits=30, **options):
    chosen = plan(problem, parse_machine(machine), **options)
    fabric, schedule = chosen.start(Noise(0)), replace(chosen.schedule, cycles=3)
    mechanism = choose_attention(attention, chosen.machine)
    return fabric, visit(fabric, mechanism, schedule, visits, chosen.dwell)


@pytest.mark.parametrize(("name", "machine", "attention", "options"), RUNS)
def test_every_visit_keeps_the_rules(name, machine, attention, options):
    fabric, visits = started(PROBLEMS[name], machine, attention, **options)
    before = np.array([fabric.u, fabric.v])
    first = before.copy()
    for done in visits:
        assert 0 < len(set(done.focus)) == len(done.focus) <= parse_machine(machine).cells
        after = np.array([fabric.u, fabric.v])
        assert np.array_equal(np.delete(after, done.focus, 1), np.delete(before, done.focus, 1))
        before, cached = after, fabric.scores.copy()
        fabric._evaluate(np.arange(len(cached)))
        assert np.array_equal(cached[~fabric.is_stale], fabric.scores[~fabric.is_stale])
        fabric.scores[:] = cached
    assert fabric.cost.visits >= 20
    assert np.mean(before != first) > 0.5


def test_a_visit_refreshes_only_the_focus_and_its_neighbours():
    fabric, visits = started(GLASS, "crossbar:2", "queue")
    assert [fabric.cost.scores for _ in islice(visits, 1)] == [42]
    for _ in islice(visits, 8):
        assert 0 < fabric.is_stale.sum() <= 10


def test_a_torus_as_large_as_the_mesh_equals_the_full_network():
    s = fv.spin("s", 20, jitter=0.3)
    energy = s @ (lattice(4, 5, periodic=True) @ s) / 2 + np.linspace(-0.3, 0.3, 20) @ s
    schedule = fv.Schedule(cycles=4, gain=(0.5, 2), noise=0.3)
    problem = fv.Problem(fv.phase(energy, duration=2.0), schedule)
    *_, last = Reference(problem, Noise(0)).run()

    def distance(machine):
        chosen = plan(problem, parse_machine(machine), "circuit")
        fabric = chosen.start(Noise(0))
        list(visit(fabric, choose_attention("cyclic", chosen.machine), schedule, 4, 2.0))
        return np.abs(fabric.u - last.states[-1]).max()

    assert max(map(distance, ("torus:5x4", "crossbar:20", "virtual:20"))) < 5e-3
    # One column more, and the wrap link enters as a bias that is a visit old.
    assert distance("torus:6x4") > 5e-2


@pytest.mark.parametrize("width", [3, 4, 5, 8])
@pytest.mark.parametrize("periodic", ["", "x"])
def test_the_links_that_conduct_are_those_that_the_switches_join(width, periodic):
    machine = Torus((4, 1), mesh=Mesh(width, 1, periodic))
    window, torus = Window(machine), DirectMappedAllocation(machine)
    for origin in range(width):
        seated, *_ = torus.allocate(window.neurons_at(origin, 0), np.empty(0))
        following = (seated + 1) % width if periodic else seated + 1
        conducts = np.isin(following, seated) & torus.wires(seated, following)
        joins = window.switches_at(origin, 0).column_join
        assert conducts @ (1 << np.arange(len(seated))) == joins


def words_of(*origins):
    def follow(scene):
        return (scene.window(*origin) for origin in origins)

    return fv.solve(fv.ising(lattice(12, 12)), machine="torus:4x4", attention=follow).cost["words"]


def test_a_roll_moves_one_column_and_a_jump_the_whole_array():
    read_back, whole = 2 * 16, 16 + 16 + 48  # states, biases, and each link in both directions
    assert words_of((1, 1)) == whole + read_back
    assert words_of((1, 1), (1, 1)) == whole + 2 * read_back
    assert words_of((1, 1), (7, 7)) == 2 * whole + 2 * read_back
    # The new column's states, biases and links, and the biases on both sides of the seam.
    assert words_of((1, 1), (2, 1)) == whole + (4 + 4 + 14 + 8) + 2 * read_back


def test_finite_words_give_the_bits_of_integer_arithmetic():
    """Weights and outputs have 6 bits after the point, states 12, and the gain and noise 8."""
    fabric, visits = started(GLASS, "crossbar:42", "cyclic", numbers=fixed_point(Words()))
    weights = (fabric.couplings.toarray() * 64).astype(int)
    u, generators = (fabric.u * 4096).astype(int), mix(np.arange(42) ^ Noise(0).key) | 1

    def rounded(value, shift, limit):
        return np.clip((value + (1 << shift - 1)) >> shift, -limit, limit)

    for done in islice(visits, 12):
        gain, noise = int(done.dwell.gain * 256), int(done.dwell.noise * 256)
        v = rounded(gain * u, 14, 64)
        for i in list(range(42)) * round(done.dwell.duration):
            x = generators[i : i + 1]
            x ^= x << 13
            x ^= x >> 17
            x ^= x << 5
            kick = noise * (int(x.view(np.uint8).sum()) - 510)
            u[i] = rounded(kick - 8 * (weights[i] @ v), 3, 32767)
            v[i] = rounded(gain * u[i], 14, 64)
        assert np.array_equal([fabric.u * 4096, fabric.v * 64], [u, v])


def test_another_array_can_stand_behind_the_port():
    def stuck(array):
        sample = array.sample
        array.sample = lambda cells: tuple(np.where(cells == 0, 0.5, x) for x in sample(cells))
        return array

    fabric, visits = started(GLASS, "crossbar:42", "cyclic", port=stuck)
    list(visits)
    assert np.flatnonzero(fabric.v == 0.5).tolist() == [0]


@pytest.mark.parametrize("score", ["step", "rate"])
def test_the_fabric_scores_as_the_language_does(score):
    u, everyone = np.random.default_rng(3).normal(0, 0.5, 42), np.arange(42)
    fabrics = [
        plan(GLASS, parse_machine(machine), "circuit", score).fabric(Noise(0), u, 1.5)
        for machine in ("crossbar:8", "virtual:8")
    ]
    for fabric in fabrics:
        assert np.array_equal(fabric.refresh(), everyone)
    assert fabrics[0].scores == pytest.approx(fabrics[1].scores)
    assert fabrics[0].scores.min() > 0
