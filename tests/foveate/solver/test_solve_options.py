import json

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import foveate as fv

DATA = np.random.default_rng(0).random((2, 14, 14))
STEPPERS = ["coarse", "circuit", "reference"]
REPLAY = ("seed", "stepper", "steps", "cycles", "replicas")
PROBLEMS = {
    "maxcut": lambda: fv.maxcut(nx.gnm_random_graph(300, 900, seed=0)),
    "qap": lambda: fv.qap(*DATA),
    "membrane": lambda: fv.membrane(DATA[0]),
}


def outcome(result):
    record = json.loads(result.to_json())
    return {key: record[key] for key in ("value", "solution", *REPLAY)}


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("how", [{"steps": 40}, {"stepper": "circuit", "cycles": 20}], ids=str)
def test_the_seed_matters_and_the_threads_do_not(name, how):
    problem = PROBLEMS[name]()
    one, three = (fv.solve(problem, replicas=27, threads=n, **how) for n in (1, 3))
    assert one.feasible
    assert outcome(one) == outcome(three)
    assert one.cost == three.cost
    if name == "maxcut":
        assert (
            outcome(fv.solve(problem, replicas=27, seed=1, **how))["solution"]
            != outcome(one)["solution"]
        )


@pytest.mark.parametrize("stepper", STEPPERS)
def test_a_timed_run_records_what_replays_it(stepper):
    problem = PROBLEMS["maxcut"]()
    timed = fv.solve(problem, time=0.1, seed=4, stepper=stepper)
    again = fv.solve(problem, threads=1, **{key: getattr(timed, key) for key in REPLAY})
    assert outcome(again) == outcome(timed)


def test_a_time_too_short_for_set_up_is_answered_with_a_warning():
    result = fv.solve(PROBLEMS["maxcut"](), time=1e-9)
    assert result.feasible
    assert "allow it more time" in result.warnings[0]


TRIVIAL = {
    "no vertices": (lambda: fv.maxcut(nx.empty_graph(0)), 0),
    "no edges": (lambda: fv.maxcut(nx.empty_graph(3)), 0),
    "one vertex": (lambda: fv.maxcut(nx.empty_graph(1)), 0),
    "empty qubo": (lambda: fv.qubo([]), 0),
    "one bit": (lambda: fv.qubo([[-2]]), -2),
    "uncoupled bits": (lambda: fv.qubo(np.diag([-2, 3, 0, -1])), -3),
    "one spin": (lambda: fv.ising([[0]], [2], maximize=True), 2),
    "no cities": (lambda: fv.tsp([]), 0),
    "one city": (lambda: fv.tsp([[1, 1]]), 0),
    "two cities": (lambda: fv.tsp([[0, 0], [3, 4]]), 10),
    "cities in one place": (lambda: fv.tsp(np.zeros((4, 2))), 0),
    "empty assignment": (lambda: fv.qap([], []), 0),
    "one facility": (lambda: fv.qap([[2]], [[3]]), 6),
    "no flows": (lambda: fv.qap(np.zeros((3, 3)), np.ones((3, 3))), 0),
    "empty graphs": (lambda: fv.matching(nx.empty_graph(2), nx.empty_graph(0)), 0),
    "one pixel": (lambda: fv.segmentation([[1]], means=(0, 1)), 0),
    "uncoupled pixels": (lambda: fv.segmentation(np.eye(2), means=(0, 1), smoothness=0), 0),
    "one-pixel membrane": (lambda: fv.membrane([[0.5]]), 0),
    "slack membrane": (lambda: fv.membrane(np.eye(2), smoothness=0, line_cost=0), 0),
}


@pytest.mark.parametrize("stepper", STEPPERS)
@pytest.mark.parametrize("name", TRIVIAL)
def test_trivial_problems_are_solved(name, stepper):
    make, value = TRIVIAL[name]
    assert fv.solve(make(), stepper=stepper).value == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    ("source", "stepper"),
    [
        ("block_descent.py:problem", "circuit"),
        ("tsp.py:problem", "circuit"),
        ("membrane.py:problem", "circuit"),
        ("line_minimization.py:problem", "circuit"),
        ("three_phase_attention.py:problem", "reference"),
    ],
)
def test_a_script_gets_a_kernel_if_one_serves(cli, examples, source, stepper):
    assert cli("solve", examples / source, "--json").record["stepper"] == stepper


def test_cycles_ask_for_the_problems_own_schedule():
    result = fv.solve(PROBLEMS["maxcut"](), cycles=7)
    assert (result.stepper, result.cycles, result.steps) == ("circuit", 7, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stepper": "coarse"}, "coarse stepper cannot run this problem, since s has a rate"),
        ({"stepper": "circuit"}, "circuit stepper cannot run .*; use the reference stepper"),
        ({"stepper": "fast"}, "the stepper is 'fast'"),
        ({"stepper": "coarse", "cycles": 3}, "give steps instead of 3 cycles"),
        ({"steps": 5}, "give cycles instead of 5 steps"),
        ({"steps": 0}, "the number of steps is 0"),
        ({"replicas": 2.5}, "the number of replicas is 2.5"),
        ({"threads": 0}, "the number of threads is 0"),
        ({"time": float("nan")}, "the time is nan"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(fv.spin("s", 2).at_rate(0.5).sum(), **options)


def test_progress_rises_to_one():
    fractions = []
    fv.solve(
        PROBLEMS["maxcut"](), replicas=20, threads=2, progress=lambda _, x: fractions.append(x)
    )
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1


def test_a_folder_holds_the_pictures_of_its_last_run(cli, examples, tmp_path):
    for words in (["cities.tsp"], ["shapes.png"], ["shapes.png", "--image-model", "membrane"]):
        plain = cli("solve", examples / words[0], *words[1:], "--json").record
        drawn = cli("solve", examples / words[0], *words[1:], "--json", "-o", tmp_path).record
        assert drawn["solution"] == plain["solution"]
        assert json.loads((tmp_path / "result.json").read_text()) == drawn
        for name in ("answer.png", "energy.png"):
            assert np.ptp(Image.open(tmp_path / name).convert("L")) > 200

    options = "--stepper", "circuit", "--steps", 400, "--replicas", 3, "--threads", 1
    assert (
        "steps 400, cycles" in cli("solve", examples / "prism.txt", *options, "-o", tmp_path).stdout
    )
    assert {file.name for file in tmp_path.iterdir()} == {
        "energy.png",
        "result.json",
        "run.npz",
        "provenance.json",
    }


@pytest.mark.parametrize("make", [PROBLEMS["qap"], lambda: fv.bisection_tree(np.sin, -1, 2)])
def test_an_unwritable_folder_is_refused_before_the_search(tmp_path, make):
    (tmp_path / "file").touch()
    with pytest.raises(fv.InputError, match="cannot write there"):
        fv.solve(make(), folder=tmp_path / "file" / "run", progress=pytest.fail)
