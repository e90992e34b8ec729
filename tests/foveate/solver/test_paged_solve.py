"""`solve` on paged machines, as users call it."""

import json

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import foveate as fv
from benchmarks.oracles import graph_cut

PETERSEN = fv.maxcut(nx.petersen_graph())


def disc(radius, size=64, noise=0.1):
    y, x = np.indices((size, size))
    clean = 0.25 + 0.4 * (np.hypot(x - 20, y - 24) < radius)
    return np.random.default_rng(0).normal(clean, noise).clip(0, 1)


def two_label(image):
    return fv.segmentation(image, means=(0.25, 0.65), smoothness=0.05)


def excess(problem, result):
    return result.value / problem.instance.score(graph_cut(problem.instance)) - 1


@pytest.mark.parametrize("attention", ["queue", "blocks", "synergy", "cyclic"])
def test_a_small_crossbar_finds_the_best_cut(attention):
    result = fv.solve(PETERSEN, machine="crossbar:4", attention=attention, visits=300)
    assert result.value == 12
    assert (result.cost["scores"] == 0) == (attention == "cyclic")


@pytest.mark.parametrize("attention", ["blocks", "rolling", "cyclic"])
def test_a_small_torus_segments_an_image(attention):
    problem = two_label(disc(12))
    assert excess(problem, fv.solve(problem, machine="torus:8x6", attention=attention)) < 0.01


@pytest.mark.parametrize("stepper", ["coarse", "circuit"])
def test_the_torus_fits_the_weak_membrane_as_the_full_machine_does(stepper):
    problem = fv.membrane(disc(9, size=32, noise=0.05))
    result = fv.solve(problem, machine="torus:8x8", stepper=stepper)
    assert result.value < 1.03 * fv.solve(problem).value
    assert result.solution["lines_x"].any()


def test_a_virtual_machine_moves_multipliers(examples):
    assert fv.solve(fv.read(examples / "cities.tsp"), machine="virtual:40").feasible


def test_a_run_replays_and_counts_every_replica():
    one, again, three = (
        fv.solve(PETERSEN, machine="crossbar:4", attention="cyclic", visits=10, dwell=2, replicas=n)
        for n in (1, 1, 3)
    )
    assert list(one.solution) == list(again.solution)
    assert (one.cost["updates"], one.cost["visits"]) == (10 * 2 * 4, 10)
    assert three.cost["updates"] == 3 * one.cost["updates"]


def test_a_mechanism_is_a_generator_that_pays_for_what_it_reads():
    def two_visits(scene):
        s = scene.variables["s"]
        yield s[np.argsort(-scene.scores(s[:6]))]
        assert np.count_nonzero(np.abs(scene.v) > 0.1) <= scene.capacity == 4
        yield [9]

    result = fv.solve(PETERSEN, machine="crossbar:4", attention=two_visits, dwell=1)
    assert result.attention == "two_visits"
    assert [result.cost[name] for name in ("visits", "scores", "updates")] == [2, 6, 5]


@pytest.mark.parametrize(
    ("focus", "message"),
    [([0, 0], "neuron 0 twice"), ([10], "from 0 to 9"), ([-1], "0 to 9"), ([True], "0 to 9")],
)
def test_a_bad_focus_is_refused(focus, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(PETERSEN, machine="crossbar:4", attention=lambda scene: iter([focus]))


def test_a_torus_takes_only_windows():
    with pytest.raises(fv.InputError, match=r"yield scene\.window"):
        fv.solve(two_label(disc(3, 8)), machine="torus:2x2", attention=lambda _: iter([[0, 5]]))


@pytest.mark.parametrize(
    ("file", "options", "remedy"),
    [
        ("prism.txt", "--machine torus:2x4 --attention queue", "crossbar:8"),
        ("prism.txt", "--machine crossbar:4 --attention rolling", "or torus:2x2"),
        ("prism.txt", "--machine virtual:4 --attention synergy", "crossbar:4"),
        ("prism.txt", "--machine virtual:4 --stepper coarse", "crossbar:4"),
        ("prism.txt", "--machine crossbar:4 --stepper reference", "virtual:4"),
        ("prism.txt", "--machine crossbar:4 --attention quue", "the nearest is queue"),
        ("prism.txt", "--machine crossbar:4 --attention queue:k=2", "give above or grow"),
        ("prism.txt", "--machine crossbar:4 --attention queue:grow=1.5", "whole number"),
        ("prism.txt", "--machine crossbar:4 --attention queue:grow", "give a whole number"),
        ("prism.txt", "--machine crossbar:4 --steps 9", "give visits"),
        ("prism.txt", "--machine crossbar:4 --dwell 0", "from 1e-06 to 1e+06"),
        ("prism.txt", "--machine crossbar:4 --init nowhere.json", "made with -o"),
        ("prism.txt", "--visits 9", "use crossbar:64"),
        ("knapsack.qubo", "--machine torus:2x2", "use crossbar:4"),
        ("cities.tsp", "--machine crossbar:9", "use virtual:9"),
        ("shapes.png", "--machine crossbar:9 --image-model membrane", "use torus:3x3"),
        ("shapes.png", "--machine torus:4x4 --attention blocks:k=2", "crossbar:16"),
    ],
)
def test_a_refusal_names_what_works(cli, examples, file, options, remedy):
    result = cli("solve", examples / file, *options.split())
    assert result.exit_code == 2
    assert remedy in result.stderr


@pytest.mark.parametrize(
    "model", [two_label, lambda x: fv.membrane(x, smoothness=2, line_cost=0.1)]
)
def test_resuming_works_only_near_the_edit(model):
    image = disc(12)
    earlier = fv.solve(model(image), machine="torus:8x8")
    image[50:56, 50:56] = 0.9
    resumed = fv.solve(model(image), machine="torus:8x8", init=earlier)
    assert resumed.value < 1.005 * fv.solve(model(image), machine="torus:8x8").value
    assert 0 < resumed.cost["updates"] < earlier.cost["updates"] / 20


def test_a_run_folder_has_pictures_and_resumes(cli, tmp_path):
    image = disc(12)
    for name in ("before", "after"):
        Image.fromarray((255 * image).astype(np.uint8)).save(tmp_path / f"{name}.png")
        image[50:56, 50:56] = 0.9
    options = "--machine", "torus:8x8", "--means", "0.25,0.65", "--smoothness", "0.05", "--json"
    earlier = cli("solve", tmp_path / "before.png", *options, "-o", tmp_path / "run").record
    with Image.open(tmp_path / "run" / "attention.gif") as animation:
        assert animation.n_frames >= 16
    assert {"attention.png", "energy.png"} < {file.name for file in (tmp_path / "run").iterdir()}

    (tmp_path / "alone.json").write_text(json.dumps(earlier))
    kept, alone = (
        cli("solve", tmp_path / "after.png", *options, "--init", tmp_path / name).record
        for name in ("run/result.json", "alone.json")
    )
    assert np.array(kept["solution"])[50:56, 50:56].all()
    assert alone["value"] == pytest.approx(kept["value"], rel=0.002)
    assert kept["cost"]["scores"] < image.size / 8 < image.size <= alone["cost"]["scores"]


def test_a_run_of_another_size_cannot_be_resumed():
    with pytest.raises(fv.InputError, match=r"shape \(10,\); resume a run of the same size"):
        fv.solve(fv.maxcut(nx.path_graph(4)), machine="crossbar:2", init=fv.solve(PETERSEN))


def test_tuning_follows_the_prices():
    problem = fv.maxcut(nx.random_regular_graph(3, 200, seed=0))

    def best(**prices):
        machines = ["crossbar:8", "crossbar:200"]
        return fv.tune(problem, machines=machines, dwells=[1, 8], prices=prices, starts=3)[0]

    dear_visits, dear_updates = best(visits=10), best(updates=0.5)
    assert (dear_visits.machine, dear_visits.dwell) == ("crossbar:200", 8)
    assert (dear_updates.machine, dear_updates.dwell) == ("crossbar:8", 1)
    assert 0 > dear_visits.held_out != dear_visits.tuned


def test_tuning_takes_one_setting_without_a_list():
    (trial,) = fv.tune(PETERSEN, machines="crossbar:4", dwells=1, prices={}, starts=1)
    assert (trial.machine, trial.dwell) == ("crossbar:4", 1)


def test_tuning_refuses_attention_that_makes_no_scene():
    with pytest.raises(fv.InputError, match="spreading attention runs only in solve"):
        fv.tune(PETERSEN, machines=["virtual:4"], dwells=[1], prices={}, attention="spreading")
