"""The cells between neurons: their errors on a chip, and the cells of clauses and constraints."""

import re
from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate.verify.circuits.designing import circuit_problem, design_for, under_dynamics
from foveate.verify.circuits.lots import Lot
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.machines import parse_machine
from foveate_model.network.noise import Noise
from foveate_model.support.types import no_progress
from foveate_sim.reference import Reference
from foveate_spice.tech import technology_for

pytestmark = pytest.mark.usefixtures("undrawn")

DEVICES = fv.Devices(opamp_offset=0.02, opamp_offset_mean=0.005, resistor_mismatch=0.05)
CLAUSES = [[1, -2, 3], [2, 3, -4], [-1, 4], [-3, -4]]
CITIES = np.random.default_rng(0).random((4, 2))


def program():
    x = fv.binary("x", 4)
    rules = [x @ [3, 5, 2, 4] <= 7, x[0] + x[1] <= 1, x[1:].sum() == 2]
    return fv.Problem(x @ [2, 5, 1, 3], constraints=rules, sense="max")


def with_holds_and_rates():
    x, y = fv.spin("x", 2, initial=[0.5, -0.2]), fv.linear("y", 2, initial=[0.3, 0.6])
    energy = ((y - x.held) ** 2).sum() + (x.at_rate(y * y) * np.sin(y.sensed)).sum()
    return fv.Problem(fv.phase(energy, duration=1), fv.Schedule(2, noise=0.2))


def tour():
    return fv.tsp(CITIES)


def formula():
    return fv.sat(CLAUSES)


def amplitudes():
    return under_dynamics(fv.maxcut(1 - np.eye(3)), parse_machine("full"), "cim")


PROBLEMS = [
    formula,
    *(pytest.param(x, marks=pytest.mark.slow) for x in (program, tour, amplitudes)),
]


@pytest.mark.parametrize("make", [*PROBLEMS, with_holds_and_rates])
def test_a_chip_follows_its_model_only_with_the_cells_errors(make, tmp_path, monkeypatch):
    result = fv.spice.run(make(), tmp_path, devices=DEVICES, chip=2, cycles=2)
    assert result.agrees and not any("between the neurons" in x for x in result.warnings)
    monkeypatch.setattr(NonIdealities, "cell_errors", lambda _: None)
    assert fv.spice.check(tmp_path).max_error > max(result.tolerance, 5 * result.max_error)


@pytest.mark.parametrize("make", PROBLEMS)
def test_the_fast_simulator_runs_the_same_chip(make):
    problem = circuit_problem(make(), cycles=2)
    design, _ = design_for(problem, technology_for(devices=DEVICES), 0, None, no_progress)
    batch = (lot := Lot(design)).stepper.start(0, 0, 2)
    batch.monitor = None
    for _ in batch.advance():
        pass
    errors = NonIdealities.of(lot.untrimmed(3))
    built, exact = (
        [*Reference(problem, Noise(0, 3), non_idealities=x).run()][-1].states[-1]
        for x in (errors, replace(errors, built_cells=None))
    )
    assert np.abs(batch.state(3) - built).max() < 0.1 * np.abs(exact - built).max()


def test_a_deck_has_a_cell_for_each_clause_and_constraint(tmp_path):
    fv.spice.run(program(), tmp_path, no_run=True, cycles=1)
    deck = (tmp_path / "circuit.cir").read_text().replace("\n+", "")
    placed = re.findall(r"^X(\w+) .* (clause|constraint)_cell\d", deck, re.M)
    assert sorted(name for name, _ in placed) == ["clause_0", "constraint_0", "constraint_1"]
    links = re.findall(r"^Rx_(\d)_phase1_weight_x_(\d)", deck, re.M)
    assert links == [(bit, bit) for bit in "0123"]  # a row is not expanded into couplings


@pytest.mark.slow
def test_the_monitor_reads_a_deck_and_a_yield(tmp_path):
    result = fv.spice.run(formula(), tmp_path, cycles=5)
    assert (result.value, result.model_value, result.readout) == (0, 0, "best")
    fv.report(tmp_path)
    good, bad = (
        fv.chip_yield(formula(), fv.Devices(opamp_offset=x), chips=16, cycles=10) for x in (1e-3, 1)
    )
    assert good.untrimmed.share == good.flawless.share == 1 > bad.untrimmed.share


@pytest.mark.slow
def test_memcomputing_as_a_circuit(tmp_path):
    result = fv.spice.run(fv.sat(CLAUSES), tmp_path, dynamics="memory", cycles=6)
    assert (result.agrees, result.value) == (True, 0)
