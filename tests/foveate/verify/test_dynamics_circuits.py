"""The continuous dynamics as circuits: in ngspice, as mismatched chips, and under a sequencer."""

from pathlib import Path

import pytest

import foveate as fv
from foveate_model import storage

pytestmark = pytest.mark.usefixtures("undrawn")
FORMS = ["bifurcation:form=ballistic", "bifurcation:form=discrete"]
CONTINUOUS = ["oscillator", "cim", *FORMS]
FIELDS = fv.ising({(0, 1): 1, (1, 2): -2, (2, 3): 1, (0, 3): 1.5}, {0: 0.5, 2: -1})


@pytest.mark.parametrize("dynamics", CONTINUOUS)
def test_a_deck_agrees_with_its_model(dynamics, tmp_path):
    result = fv.spice.run(FIELDS, tmp_path, dynamics=dynamics, cycles=20)
    assert (result.agrees, result.tolerance, result.dynamics) == (True, 0.01, dynamics)
    assert result.value == result.model_value == FIELDS.instance.score(result.solution)


@pytest.mark.slow
@pytest.mark.parametrize("cells", ["ideal", "opamp"])
@pytest.mark.parametrize("dynamics", CONTINUOUS)
def test_a_larger_deck_agrees_and_finds_a_good_cut(dynamics, cells, examples, tmp_path):
    problem = fv.read(examples / "cubic16.txt")
    result = fv.spice.run(problem, tmp_path, dynamics=dynamics, cells=cells)
    assert result.agrees and result.value >= fv.solve(problem).value - 2


def test_a_fault_in_a_parameters_line_is_found(tmp_path):
    fv.spice.run(FIELDS, tmp_path, dynamics="cim", cycles=6, no_run=True)
    deck = tmp_path / "circuit.cir"
    swapped = deck.read_text().replace("Vparameter1 parameter1 0", "Vparameter1 0 parameter1")
    assert swapped != deck.read_text()
    deck.write_text(swapped)
    assert not fv.spice.check(tmp_path).agrees


@pytest.mark.parametrize("dynamics", ["pbit", "cosm"])
@pytest.mark.parametrize("command", ["spice", "yield"])
def test_a_discrete_dynamics_says_that_it_has_no_deck(command, dynamics, cli, examples, tmp_path):
    result = cli(command, examples / "prism.txt", "--dynamics", dynamics, "-o", tmp_path)
    assert result.exit_code == 2 and "is discrete, so it has no deck" in result.stderr


@pytest.mark.parametrize("dynamics", ["oscillator", "cim", "bifurcation"])
def test_offsets_lower_the_yield(dynamics, examples):
    problem = fv.read(examples / "cubic16.txt")
    good, bad = (
        fv.chip_yield(problem, fv.Devices(opamp_offset=volts), chips=32, dynamics=dynamics)
        for volts in (1e-4, 0.8)
    )
    assert good.dynamics == dynamics
    assert good.untrimmed.share > bad.untrimmed.share + 0.2


def test_a_sequencer_ramps_the_parameters(tmp_path):
    x = fv.linear("x", 2)
    energy = x @ x / 2 - fv.parameter("p") * x[0] - fv.parameter("q") * x[1]
    schedule = fv.Schedule(3, parameters={"p": (-1, 0.5), "q": (2, -1)})
    problem = fv.Problem(fv.phase(energy, duration=4), schedule)
    result = fv.hdl.cosimulate(problem, "full", tmp_path, tau_clocks=8)
    assert (result.mismatches, result.agrees) == (0, True)
    assert result.solution["x"] == pytest.approx([0.5, -1], abs=0.04)
    assert "parameter2" in (tmp_path / "foveate_sequencer.v").read_text()


def test_a_stored_circuit_of_another_dynamics_opens():
    problem = storage.load(Path(__file__).parent / "stored" / "format-4")["problem"]
    result = fv.solve(problem, replicas=8)
    assert (result.dynamics, result.stepper, result.value) == ("cim", "circuit", -5)
