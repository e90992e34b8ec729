"""A new technology takes one class and one line of the table."""

import json
from functools import cached_property

import pytest

import foveate as fv
from foveate_model import storage
from foveate_spice import tech
from foveate_spice.ir.circuit import GROUND
from foveate_spice.tech.cells import new_opamp
from foveate_spice.tech.technology import Technology


class ToyParts(Technology):
    name, description = "toy", "Each op-amp is a toy: a transconductor and nothing else."

    @cached_property
    def opamp(self):
        cell = new_opamp("A toy op-amp.")
        cell.add("G", "toy", (GROUND, "out", "plus", "minus"), 1e3)
        return cell


@pytest.fixture
def listed(monkeypatch):
    monkeypatch.setattr(tech, "TECHNOLOGIES", [*tech.TECHNOLOGIES, ToyParts])


def test_a_listed_technology_is_simulated_stored_and_reported(listed, cli, examples, tmp_path):
    prism = examples / "prism.txt"
    run = cli("spice", prism, "--cells", "toy", "--cycles", 3, "-o", tmp_path, "--json")
    assert (run.exit_code, run.record["cells"], run.record["agrees"]) == (0, "toy", True)
    assert "\nGtoy 0 out plus minus" in (tmp_path / "circuit.cir").read_text()

    assert storage.load(tmp_path)["cells"] == "toy"
    again = json.loads(fv.spice.check(tmp_path).to_json())
    assert (again["cells"], again["agrees"], again["value"]) == ("toy", True, run.record["value"])

    fv.report(tmp_path)
    assert ToyParts.description in (tmp_path / "report.html").read_text()


def test_a_listed_technology_builds_an_array(listed, tmp_path):
    fv.spice.write_array("crossbar:2", tmp_path, cells="toy")
    assert "\nGtoy 0 out plus minus" in (tmp_path / "array.cir").read_text()


def test_a_technology_that_is_not_listed_is_refused(examples, tmp_path):
    with pytest.raises(fv.InputError, match="no circuit has 'toy' cells; give ideal, opamp"):
        fv.spice.run(fv.read(examples / "prism.txt"), tmp_path, cells="toy")
