"""A new kind of problem takes one class and one line of the table."""

import base64
import json
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

import foveate as fv
from foveate_model import storage
from foveate_model.problems import PROBLEMS
from foveate_model.problems.instance import Instance
from foveate_model.problems.pictures import ImagePanels


@dataclass(frozen=True, eq=False)
class SubsetSum(Instance):
    """Choose the numbers whose sum is nearest to a target."""

    title = "Subset sum"
    solution_caption = "1 for each number that is chosen{order}:"

    numbers: np.ndarray
    target: int

    @property
    def variables(self):
        return len(self.numbers)

    def counts(self):
        return {"numbers": self.variables}

    def formulation(self):
        x = fv.binary("x", self.variables)
        miss = (self.numbers @ x - self.target) / self.numbers.max()
        return fv.phase(miss**2, duration=2), fv.Schedule(cycles=3, gain=(2, 8))

    def decode(self, outputs):
        return (outputs["x"] > 0.5).astype(int)

    def score(self, solution):
        return abs(int(self.numbers @ solution) - self.target)

    def picture(self, solution):
        return ImagePanels({"chosen": solution[None]})


TOY = SubsetSum(np.array([3, -5, 4]), 7)


@pytest.fixture
def listed(monkeypatch):
    monkeypatch.setitem(PROBLEMS, "SubsetSum", SubsetSum)


@pytest.mark.parametrize("run", [fv.solve, fv.spice.run], ids=["solve", "spice"])
def test_a_listed_problem_is_solved_stored_and_reported(listed, run, tmp_path):
    result = run(TOY, folder=tmp_path)
    assert (list(result.solution), result.value) == ([1, 0, 1], 0)
    assert json.loads(result.to_json()).get("agrees") is (None if run is fv.solve else True)

    stored = storage.load(tmp_path)["problem"].instance
    assert type(stored) is SubsetSum
    assert stored.score([0, 1, 1]) == 8

    fv.report(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "Subset sum, 3 neurons" in page
    assert "1 for each number that is chosen, in index order:" in page
    assert "The answer, in the problem" in page  # the picture's caption


def test_its_picture_shows_the_solution(listed, tmp_path):
    fv.solve(TOY, folder=tmp_path)
    greys = np.asarray(Image.open(tmp_path / "answer.png").convert("L"))
    height, width = greys.shape
    assert greys[height * 6 // 10, [width // 5, width // 2, width * 4 // 5]].tolist() == [
        255,
        0,
        255,
    ]
    fv.report(tmp_path)
    picture = base64.b64encode((tmp_path / "answer.png").read_bytes()).decode()
    assert picture in (tmp_path / "report.html").read_text()


def test_a_problem_that_is_not_listed_cannot_be_stored(tmp_path):
    with pytest.raises(fv.InputError, match="a SubsetSum cannot be stored"):
        fv.solve(TOY, folder=tmp_path)
