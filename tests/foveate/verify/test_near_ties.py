"""Nearly tied contests: no false alarm, and no cover for a fault."""

import numpy as np
import pytest

import foveate as fv
from foveate.verify.circuits import phase_check
from foveate.verify.circuits.crosscheck import NUDGE, follow_sensitive_span
from tests.foveate.verify.test_crosscheck import TOLERANCES, agreeing_run, analog_kwta, edited

pytestmark = pytest.mark.usefixtures("undrawn")


def test_only_the_diverging_neurons_restart():
    """The first neuron runs away from 0. The second should stand still, and drifts."""
    times = np.linspace(0, 1, 101)
    circuit = np.column_stack([1e-4 * np.expm1(9 * times), 0.1 * times])

    def advance(points, start):
        return start * np.exp(np.outer(times[points] - times[points][0], [9, -1e-9]))

    errors = np.abs(follow_sensitive_span(circuit, advance, np.full(2, NUDGE)) - circuit)
    assert errors[:, 0].max() < 1e-2 < circuit[:, 0].max()
    assert errors[-1, 1] == pytest.approx(0.1)


@pytest.fixture(scope="module")
def near_tie(tmp_path_factory):
    folder = tmp_path_factory.mktemp("near_tie")
    problem = analog_kwta(np.array([30, 10, 11, 0, 5, 2]) / 1e4, 2, choose_duration=2)
    agreeing_run(problem, folder, "ideal")
    return folder


def test_a_near_tie_is_a_false_alarm_over_a_whole_tau(near_tie, monkeypatch):
    monkeypatch.setattr(
        phase_check, "follow_sensitive_span", lambda u, advance, _: advance(slice(None), u[0])
    )
    assert not fv.spice.check(near_tie).agrees


def heavier(share):
    return lambda match: f"{match[1]} {float(match[2]) / (1 + share)}"


@pytest.mark.parametrize("neuron", [2, 3], ids=["in the tie", "beside it"])
def test_a_small_fault_in_a_near_tie_is_named(near_tie, tmp_path, neuron):
    pattern = rf"^(Rxi_{neuron}_phase1_bias \S+ \S+) (\S+)$"
    fault = fv.spice.check(edited(near_tie, tmp_path, pattern, heavier(0.002))).disagreement
    assert (fault.neuron, fault.phase) == (f"ξ[{neuron}]", 1)


@pytest.mark.slow
@pytest.mark.parametrize("cells", TOLERANCES)
def test_three_phase_attention_runs_ten_cycles(examples, tmp_path, cells):
    folder, problem = tmp_path / "sound", fv.read(examples / "three_phase_attention.py:problem")
    agreeing_run(problem, folder, cells, cycles=10)
    # A current into one contender, from the eighth cycle on, when all the scores are nearly tied.
    leak = r"Bfault 0 xi_2_phase1 i=time > 0.08 ? 1e-5 : 0\n\g<0>"
    fault = fv.spice.check(edited(folder, tmp_path, "^Xxi_2_phase1_clamp", leak)).disagreement
    assert fault == phase_check.Disagreement("ξ[2]", 1, "choose", 8)


@pytest.mark.slow
def test_so_does_its_closed_loop(examples, tmp_path):
    problem = fv.read(examples / "three_phase_attention.py:problem")
    result = fv.hdl.cosimulate(problem, "full", tmp_path, cycles=10)
    assert (result.differences, result.disagreement) == ((), None)
