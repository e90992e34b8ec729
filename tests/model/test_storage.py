import json
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import foveate as fv
from foveate_model import storage
from tests.random_objectives import random_problem

STORED = Path(__file__).parent / "stored"


def round_trip(problem, folder):
    storage.save(folder, {"problem": problem})
    return storage.load(folder)["problem"]


def test_every_operation_comes_back(tmp_path):
    problem = random_problem(0)
    before, after = (fv.solve(x) for x in (problem, round_trip(problem, tmp_path)))
    assert after.value == before.value


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("prism.txt", {}),
        ("knapsack.qubo", {"maximize": True}),
        ("cities.tsp", {}),
        ("layout.dat", {}),
        ("shapes.png", {}),
        ("shapes.png", {"image_model": "membrane"}),
    ],
)
def test_an_instance_comes_back_with_its_scorer(examples, tmp_path, name, options):
    problem = fv.read(examples / name, **options)
    stored = round_trip(problem, tmp_path)
    result = fv.solve(problem)
    assert stored.instance.score(result.solution) == result.value
    assert (str(stored.objective), stored.schedule) == (str(problem.objective), problem.schedule)


def test_a_folder_of_format_1_still_opens():
    """The folder holds every stored class. It must never be written again."""
    contents = storage.load(STORED / "format-1")
    assert fv.solve(contents["problem"]).value == pytest.approx(contents["value"], rel=1e-5)
    for problem, solution, value in contents["answers"]:
        assert problem.instance.score(solution) == value


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    text = json.dumps({"format_version": storage.FORMAT_VERSION + 1})
    np.savez(tmp_path / storage.RUN_FILE, contents=np.frombuffer(text.encode(), np.uint8))
    with pytest.raises(fv.InputError, match="upgrade"):
        storage.load(tmp_path)


@pytest.mark.parametrize("share", [0, 0.5, 0.95])
def test_a_cut_file_is_refused(tmp_path, share):
    round_trip(random_problem(0), tmp_path)
    path = tmp_path / storage.RUN_FILE
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(fv.InputError, match="is damaged"):
        storage.load(tmp_path)


def test_a_pickle_is_never_opened(tmp_path):
    np.savez(tmp_path / storage.RUN_FILE, contents=np.array([{}], dtype=object))
    with pytest.raises(fv.InputError, match="is damaged"):
        storage.load(tmp_path)


def test_an_objective_keeps_the_hash_by_which_the_first_release_knew_it():
    x, weights = fv.linear("x", 2), csr_array([[1.0, 2.0], [0.0, 3.0]])
    objective = (weights @ x[::-1] + x @ weights).sum()
    assert storage.digest({"problem": objective}).startswith("0d88f7d88340310d")
