"""Self-timed phases in ngspice and in the closed loop, and faults in their detectors."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

import foveate as fv
from benchmarks.self_timed import is_same, ring
from foveate.verify.circuits.phase_check import DetectorDisagreement
from foveate.verify.cosim.options import ChipOptions
from foveate_model import storage
from tests.foveate.verify.test_crosscheck import TOLERANCES, agreeing_run, edited
from tests.foveate.verify.test_full_loop import CONTEST, FLAWED, SMALL, A, X, loop, table
from tests.random_objectives import random_clocked_network

pytestmark = pytest.mark.usefixtures("undrawn")
slow = pytest.mark.slow

# The drives are 2.4·exp(−t) and 3·exp(−t/2), and pass 0.2 at 2.48 τ and at 5.42 τ.
S, Y = fv.spin("s", 2, jitter=0), fv.linear("y", tau=2)
FIRST = fv.phase(-2.4 * S[0], "first", duration=4, settle=0.2, poll=1.5)
SECOND = fv.phase((Y - 3) ** 2 / 2, "second", duration=8, settle=0.2, poll=2)
TIMED = fv.Problem(FIRST ^ SECOND, fv.Schedule(2))
DURATIONS = [3, 6, 1.5, 2]

FAULTS = {
    "a missing sensor": (r"^Xs_0_sensor1 .*", "", 1),
    "too blunt a sensor": (r"^(Xy_sensor2 .*threshold=)\S+", r"\g<1>1", 2),
    "too keen a sensor": (r"^(Xs_0_sensor1 .*threshold=)\S+", r"\g<1>1e-6", 1),
}


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    agreeing_run(TIMED, folder := tmp_path_factory.mktemp("healthy"), "opamp")
    return folder


def test_a_deck_keeps_the_times_of_its_trial_run(healthy):
    assert storage.load(healthy)["durations"] == pytest.approx(DURATIONS)
    fv.report(healthy)
    assert "up to 4 τ, until settled to 0.2" in (healthy / "report.html").read_text()


def test_a_stored_self_timed_circuit_opens():
    stored = storage.load(Path(__file__).parent / "stored" / "format-5-self-timed")
    assert fv.solve(stored["problem"]).taus == sum(stored["durations"]) == sum(DURATIONS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_a_detector_is_named(healthy, tmp_path, fault):
    pattern, replacement, phase = FAULTS[fault]
    result = fv.spice.check(edited(healthy, tmp_path, pattern, replacement))
    assert f"DISAGREES, first at detector settled{phase} in phase {phase}" in str(result)


def test_the_detectors_end_the_sequencers_phases(tmp_path):
    result = loop(tmp_path, of=TIMED)
    assert (result.differences, result.disagreement) == ((), None)
    assert [int(row["clocks"]) / 16 for row in table(tmp_path)] == DURATIONS


@slow
def test_the_loop_follows_a_faulty_detector_and_names_it(tmp_path):
    result = loop(tmp_path, *FAULTS["too blunt a sensor"][:2], of=TIMED)
    assert (result.mismatches, table(tmp_path)[1]["clocks"]) == (0, "32")
    assert result.disagreement == DetectorDisagreement("settled2", 2, "second", 1)


@slow
def test_verilog_that_reads_the_wrong_detector_is_located(tmp_path):
    result = loop(tmp_path, r"(?<== |\? |: )settled2\b", "settled1", of=TIMED)
    assert re.search(r"phase 2 \(second\) of cycle 1: clock2 is 0", result.differences[0])


@slow
@pytest.mark.parametrize("poll", [0.5, 1 / 16])
def test_a_contest_and_its_gates_on_a_flawed_chip(tmp_path, poll):
    move = fv.phase(-X.when(A).sum(), "move", duration=4, settle=0.5, poll=poll)
    problem = replace(SMALL, objective=CONTEST ^ move)
    result = loop(tmp_path, parts=ChipOptions(devices=FLAWED), of=problem)
    assert (result.differences, result.disagreement) == ((), None)
    assert int(table(tmp_path)[1]["clocks"]) < 4 * 16


@slow
def test_a_chips_deck_has_its_own_times(tmp_path):
    result = agreeing_run(TIMED, tmp_path, "opamp", devices=fv.Devices(opamp_offset=0.5), chip=1)
    assert storage.load(tmp_path)["durations"] != pytest.approx(DURATIONS)
    assert fv.spice.check(tmp_path).max_error == result.max_error


@slow
@pytest.mark.parametrize("cells", TOLERANCES)
@pytest.mark.parametrize("seed", range(6))
def test_random_networks_raise_no_false_alarm(tmp_path, cells, seed):
    problem = random_clocked_network(seed, noise=0.02 * (seed % 2))
    settle = [1e-5, 0.05, 1e-3][seed % 3]
    phases = (fv.phase(x.objective, duration=16, settle=settle) for x in problem.objective.cycle())
    agreeing_run(replace(problem, objective=fv.clocked(*phases)), tmp_path, cells, cycles=2)


@slow
def test_block_descent_reaches_the_same_answer_in_half_the_clocks(tmp_path):
    fixed, timed = (fv.hdl.cosimulate(problem, "full", tmp_path) for problem in ring())
    assert (timed.differences, timed.disagreement) == ((), None)
    assert is_same(fixed, timed)
    assert timed.clocks <= fixed.clocks / 2


def test_transistor_cells_have_no_detector(tmp_path):
    with pytest.raises(fv.InputError, match="have no detector"):
        fv.spice.run(FIRST, tmp_path, cells="sky130", no_run=True)
