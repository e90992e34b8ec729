"""A sweep over dynamics, and its time to solution on problems of each size."""

import math

import pandas as pd
import pytest

import foveate as fv

START = 'problems = ["prism.txt", "cubic16.txt"]\nchips = 8\n'
pytestmark = pytest.mark.usefixtures("here")


def test_each_problem_has_its_size_and_its_time_in_three_units(written, tmp_path):
    text = 'machines = "full"\ndynamics = ["hopfield", "CIM", "pbit"]\nrun.steps = 50\n'
    text += "goal.quality = 0.9"
    result = fv.sweep(written(text, START), tmp_path / "out", confirm=0)
    assert result.sizes == {"prism.txt": 10, "cubic16.txt": 16}
    assert {"problems.csv", "scaling.png"} < set(result.files)
    rows = pd.read_csv(tmp_path / "out" / "problems.csv").set_index(["dynamics", "size"])
    cim, pbit = rows.loc["cim", 16], rows.loc["pbit", 16]
    runs = cim.tts_seconds / cim.run_seconds
    assert (len(rows), cim.tts_taus) == (6, pytest.approx(60 * runs))
    assert cim.tts_steps > cim.tts_taus
    assert pbit.tts_steps == pytest.approx(50 * pbit.tts_seconds / pbit.run_seconds)
    assert math.isnan(pbit.tts_taus) and "only a model" in "".join(result.assumptions)
    assert result.choice["dynamics"] != "pbit"


@pytest.mark.usefixtures("tables_only")
def test_a_machine_that_cannot_run_a_dynamics_is_skipped_with_the_reason(written, tmp_path):
    text = 'machines = ["crossbar:4", "full"]\ndynamics = "cosm"'
    result = fv.sweep(written(text, START), tmp_path / "out")
    (reason,) = result.skipped
    assert "cannot run cosm dynamics" in reason
    assert "no such machine to write" in "".join(result.warnings)
    assert not (tmp_path / "out" / "verilog").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("tables_only")
def test_clauses_take_their_two_dynamics_and_only_the_full_machine(written, examples, tmp_path):
    start = f"problems = '{examples / 'seating.cnf'}'\nchips = 8\n"
    text = 'machines = ["crossbar:4", "full"]\ndynamics = ["hopfield", "memory"]\nrun.cycles = 12'
    result = fv.sweep(written(text, start), tmp_path / "out", confirm=0)
    assert "no multiplier neurons and no monitor" in "".join(result.skipped)
    runs = pd.read_csv(tmp_path / "out" / "runs.csv")
    assert len(runs) == 16 and (runs.groupby("design").value.min() == 0).all()
