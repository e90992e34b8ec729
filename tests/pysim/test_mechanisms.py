"""Which focus each attention mechanism chooses."""

from dataclasses import dataclass
from itertools import islice, repeat

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foveate as fv
from foveate_model.machines import MACHINES, parse_machine
from foveate_model.network.noise import Noise
from foveate_model.support.options import option
from foveate_model.support.quantities import require_count
from foveate_sim.attention import MECHANISMS, choose_attention
from foveate_sim.attention.mechanism import Mechanism
from foveate_sim.attention.partition import partition
from foveate_sim.attention.ranking import Tournament
from foveate_sim.attention.synergy import best_combination
from foveate_sim.paging.fabric_model import Dwell
from foveate_sim.paging.kwta import winners
from foveate_sim.paging.loop import visit
from foveate_sim.paging.plans import plan
from foveate_sim.paging.scene import Scene
from foveate_sim.reference import Reference


def paged(problem, machine, u, score="rate"):
    chosen = plan(problem, parse_machine(machine), "circuit", score)
    return chosen.fabric(Noise(0), np.ravel(u).astype(float), 1.0)


def scored(scores, machine, graph=None):
    """A scene with just these scores, by default on a mesh."""
    graph = nx.grid_2d_graph(*np.shape(scores)) if graph is None else graph
    problem = fv.maxcut(nx.to_numpy_array(graph, nodelist=sorted(graph)))
    fabric = paged(problem, machine, np.zeros(np.size(scores)))
    fabric.refresh()
    fabric.scores[:] = np.ravel(scores)
    return Scene(fabric)


def first_focus(scene, attention):
    return next(choose_attention(attention, scene.machine)(scene)).tolist()


def test_every_mechanism_has_a_machine_and_the_machines_name_no_other():
    assert {name for machine in MACHINES.values() for name in machine.attentions} == {*MECHANISMS}


def test_a_new_mechanism_needs_only_its_class_the_table_and_a_machine(monkeypatch):
    @dataclass(frozen=True)
    class Fixed(Mechanism):
        name = "fixed"
        count: int = option(1, require_count, most=3)

        def __call__(self, scene):
            return repeat(np.arange(self.count))

    def solve(machine, attention):
        problem = fv.maxcut(nx.path_graph(6))
        return fv.solve(problem, machine=machine, attention=attention, visits=5, dwell=1)

    monkeypatch.setitem(MECHANISMS, Fixed.name, Fixed)
    monkeypatch.setattr(MACHINES["crossbar"], "attentions", ("queue", Fixed.name))
    assert solve("crossbar:4", "fixed:count=3").cost["updates"] == 5 * 3
    with pytest.raises(fv.InputError, match="fixed attention's count is 4"):
        solve("crossbar:4", "fixed:count=4")
    with pytest.raises(fv.InputError, match=r"cannot run fixed attention; .* crossbar:4"):
        solve("torus:2x2", "fixed")


@given(st.lists(st.integers(0, 4), min_size=1, max_size=20), st.integers(1, 22), st.data())
def test_the_queue_ranks_as_the_kwta_does(scores, k, data):
    values = np.array(scores, dtype=float)
    queue = Tournament(values)
    for _ in range(4):
        assert queue.best(k).tolist() == winners(values.tolist(), k)
        assert queue.total == values.sum()
        changed = data.draw(st.lists(st.integers(0, len(values) - 1)))
        values[changed] = data.draw(st.integers(0, 4))
        queue.update(np.array(changed, dtype=np.int64))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("score", ["rate", "step"])
def test_the_queue_picks_the_focus_of_the_clocked_objective(seed, score):
    """Eq. 68, with the restoring phase that the paper leaves understood, relaxed in full."""
    random = np.random.default_rng(seed)
    couplings = np.triu(random.normal(0, 0.4, (8, 8)), 1)
    s = fv.spin("s", 8, initial=random.uniform(-0.6, 0.6, 8), jitter=0)
    energy = s @ ((couplings + couplings.T) @ s) / 2
    objective = fv.three_phase_attention(energy, s, 3, score=score, choose_duration=40)
    network = (clocked := fv.Problem(objective)).network
    _, restored = islice(Reference(clocked, Noise(0)).run(), 2)
    state = network.by_name(restored.states[-1])
    scene = Scene(paged(fv.Problem(energy), "crossbar:3", state["s"], score))
    assert sorted(first_focus(scene, "queue")) == np.flatnonzero(state["χ"] > 0).tolist()


def test_a_focus_of_variable_size_takes_the_scores_above_the_mean():
    scene = scored([[1, 9, 0, 5, 0, 3]], "crossbar:5")
    assert first_focus(scene, "queue") == [1, 3, 5, 0, 2]
    assert first_focus(scene, "queue:above=1") == [1, 3, 5]
    assert first_focus(scene, "queue:above=100") == [1]


def test_a_focus_grows_along_links():
    scene = scored([[0, 0, 9, 0, 0, 0, 0, 8, 7]], "crossbar:5")
    assert first_focus(scene, "queue:grow=2") == [2, 1, 3, 7, 6]
    assert first_focus(scene, "queue:grow=4") == [2, 1, 3, 0, 4]


def test_blocks_follow_the_graph():
    labels = np.random.default_rng(0).permutation(24)
    graph = nx.relabel_nodes(nx.ring_of_cliques(4, 6), dict(enumerate(labels)))
    blocks = partition(scored(np.zeros(24), "crossbar:6", graph), 6).membership
    found = {frozenset(np.flatnonzero(row)) for row in blocks.toarray()}
    assert found == set(map(frozenset, labels.reshape(4, 6)))


def test_more_levels_prefer_a_busy_region_to_one_busy_block():
    scores = np.zeros((8, 8))
    scores[0, 0], scores[4:, 4:], scores[7, 7] = 9, 1, 2
    scene = scored(scores, "torus:2x2")
    assert first_focus(scene, "blocks") == [0, 1, 8, 9]
    assert first_focus(scene, "blocks:levels=2") == [54, 55, 62, 63]


@pytest.mark.parametrize(("far", "origin"), [(8, 2), (9, 12)])
def test_the_window_rolls_unless_a_block_is_four_times_better(far, origin):
    scene = scored([[20] + [0] * 15], "torus:4x1")
    foci = choose_attention("rolling", scene.machine)(scene)
    assert next(foci)[0] == 0
    fabric = scene.fabric
    fabric.u[[5, 14]] = np.sqrt([2, far]) - [0, 1e-9]
    fabric.invalidate_all()
    assert next(foci)[0] == origin


def test_synergy_predicts_what_two_blocks_gain_by_relaxing_together():
    random, dt = np.random.default_rng(0), 0.01
    problem = fv.ising(nx.to_numpy_array(nx.complete_graph(6)), random.normal(0, 2, 6))
    u, blocks = random.normal(0, 0.5, 6), [np.arange(3), np.arange(3, 6)]

    def drop(focus):
        fabric = paged(problem, "crossbar:6", u)
        fabric.swap(focus)
        fabric.relax(Dwell(0.0, dt, 1.0, 0.0))
        fabric.read_back()
        return problem.energy(u, 1.0) - problem.energy(fabric.u, 1.0)

    scene = Scene(paged(problem, "crossbar:6", u))
    pairs, apart = scene.fabric.synergies(blocks), [drop(block) for block in blocks]
    assert apart == pytest.approx([dt * scene.scores(block).sum() for block in blocks], rel=0.05)
    together = drop(np.arange(6)) - sum(apart)
    assert together == pytest.approx(dt**2 * (pairs[0, 1] + pairs[1, 0]), rel=0.1)


def test_synergy_takes_a_weaker_block_that_cooperates():
    alone, pairs = np.array([5.0, 4.0, 3.0]), np.zeros((3, 3))
    assert best_combination(alone, pairs, 2) == [0, 1]
    pairs[0, 2] = pairs[2, 0] = 0.6
    assert best_combination(alone, pairs, 2) == [0, 2]


def test_under_noise_ageing_lets_no_neuron_starve():
    def least_visits(attention):
        fields = np.repeat([0.0, 50.0], 10)
        chosen = plan(fv.ising(nx.path_graph(20), fields), parse_machine("crossbar:4"))
        schedule, mechanism = fv.Schedule(1, 2, 1), choose_attention(attention, chosen.machine)
        visits = visit(chosen.start(Noise(0)), mechanism, schedule, 100, 2)
        return np.bincount(np.concatenate([x.focus for x in visits]), minlength=20).min()

    assert least_visits("queue:ageing=0") <= 2 < 8 <= least_visits("queue")
