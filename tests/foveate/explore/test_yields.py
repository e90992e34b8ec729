"""Many chips on the fast simulator: their draws, their motion, their trims and their yield."""

from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate.explore.value_scale import value_scale
from foveate.explore.yields import Yield
from foveate.verify.circuits.designing import design_for
from foveate.verify.circuits.lots import Lot
from foveate_model.devices.non_idealities import NonIdealities
from foveate_model.network.noise import Noise
from foveate_model.support.types import no_progress
from foveate_sim.reference import Reference
from foveate_spice.tech import technology_for

SEED = 5
DATA = np.random.default_rng(0).random((6, 6))
SCHEDULE = fv.Schedule(cycles=3, gain=(1, 3), noise=(0.3, 0.1))
PROBLEMS = {
    "spins": lambda: replace(fv.qubo(DATA - 0.5), schedule=SCHEDULE),
    "tour": lambda: replace(fv.tsp(DATA[:4, :2]), schedule=SCHEDULE),
}


def lot_of(problem, devices, tau=None):
    return Lot(design_for(problem, technology_for(devices=devices), SEED, tau, no_progress)[0])


def test_chips_have_the_stated_spread_and_differ():
    devices = fv.Devices(opamp_offset=1e-3, resistor_mismatch=0.02, capacitor_mismatch=0.05)
    lot = lot_of(PROBLEMS["spins"](), devices)
    chips = [lot.untrimmed(k) for k in range(1000)]
    draws = np.array(
        [[*x.offsets / 1e-3, *(x.leaks - 1) / 0.02, *(x.farads / 1e-8 - 1) / 0.05] for x in chips]
    )
    np.testing.assert_allclose(np.cov(draws.T), np.eye(18), atol=0.15)
    np.testing.assert_allclose(draws.mean(axis=0), 0, atol=0.12)
    assert not np.allclose(replace(chips[0], seed=SEED + 1).offsets, chips[0].offsets)


def test_weak_weights_round_to_zero():
    edges = np.diag([1, 0.6, 0.2, 0.1], k=1)
    lot = lot_of(fv.maxcut(edges + edges.T), fv.Devices(weight_bits=3))
    chip = lot.untrimmed(0)
    assert chip.zeroed_weights == 0.25
    assert set(np.round(3 * chip.links / chip.links.max(), 9)) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"charge_injection": 1e-9},
        {"leakage": 6e-7},
        {"opamp_slew": 3e2},
        {"sigmoid_offset": 0.1},
    ],
    ids=lambda changes: "".join(changes),
)
def test_the_fast_simulator_follows_the_chips_reference(examples, name, changes):
    devices = replace(fv.Devices.read(examples / "chip.toml"), noise=0, **changes)
    problem = PROBLEMS[name]()
    lot = lot_of(problem, devices, tau=1e-3)
    batch = lot.stepper.start(SEED, 8, SCHEDULE.cycles)
    list(batch.advance())

    def distance(chip):
        model = Reference(problem, Noise(SEED, 13), non_idealities=NonIdealities.of(chip))
        *_, last = model.run()
        u = last.states[-1] + model.jump(last.interval, last.states[0])
        return np.abs(batch.state(5) - u).max()

    plain = replace(devices, **{key: getattr(fv.Devices, key) for key in changes})
    other = replace(lot.untrimmed(13), devices=plain) if changes else lot.untrimmed(12)
    assert distance(lot.untrimmed(13)) < 3e-3 < distance(other) / 3


def residual(**bits):
    """The share of the offsets' force that trimming leaves."""
    lot = lot_of(
        PROBLEMS["spins"](), fv.Devices(opamp_offset=0.02, capacitor_mismatch=0.05, **bits)
    )
    before, after = (
        np.std([NonIdealities.of(chip).constant for chip in chips])
        for chips in (lot.batch(0), lot.tester.trimmed(lot.batch(0)))
    )
    return after / before


def test_trimming_is_as_good_as_its_converters():
    assert residual() < 0.05
    assert residual(adc_bits=8) < 0.06  # whose one step is as large as the offsets
    assert residual(adc_bits=3) > 0.3
    assert residual(dac_bits=5) > 0.3
    assert residual(noise=0.1) > 0.3


@pytest.fixture(scope="module")
def poor(tmp_path_factory):
    path = tmp_path_factory.mktemp("poor") / "poor.toml"
    path.write_text("opamp_offset = 0.15\nadc_bits = 10\ndac_bits = 10\n")
    return path


def test_trimming_restores_the_yield_and_ngspice_confirms_it(cli, examples, poor, tmp_path):
    options = examples / "prism.txt", "--devices", poor, "--cycles", 10, "-o", tmp_path, "--json"
    result = cli("yield", *options, "--chips", 99, "--target", 13)
    assert (tmp_path / "yield.json").read_text() == result.stdout
    flawless, before, after = (result.record[x] for x in ("flawless", "untrimmed", "trimmed"))
    assert before["high"] < after["low"] < flawless["share"] <= after["high"]
    assert len(after["values"]) == 99

    chip = int(np.argmax(np.subtract(after["values"], before["values"])))
    assert cli("spice", *options, "--chip", chip).record["value"] == before["values"][chip]
    assert cli("spice", *options, "--chip", chip, "--trim").record["value"] == 13


@pytest.mark.parametrize("unit", [1e-3, 1])
def test_the_usual_target_does_not_vanish_with_the_best_value(unit):
    s, schedule = fv.spin("s", 8, gain=8 / unit), fv.Schedule(cycles=20, noise=(0.3 * unit, 0))
    ring, devices = unit * s @ s.roll(1) / 2, fv.Devices(resistor_mismatch=0.02)
    plain, lifted = (
        fv.chip_yield(fv.Problem(ring + shift, schedule), devices, chips=32)
        for shift in (0, 4 * unit)
    )
    assert lifted.untrimmed.share == plain.untrimmed.share > 0.5
    assert lifted.target == pytest.approx(plain.target + 4 * unit, rel=0.2)
    assert ["is near 0" in str(result) for result in (plain, lifted)] == [False, True]


def test_a_best_value_of_0_lets_no_broken_constraint_pass():
    count = fv.qubo(np.ones((300, 300)))  # (Σx)², which is 1 or more unless every x is 0
    assert 0 < 0.01 * value_scale(count, 0) < 1
    assert value_scale(count, -5) == 5


@pytest.mark.parametrize("target", [np.nan, np.inf, -1e300, 10**400, "13"], ids=range(5))
def test_a_target_is_a_number_of_some_sense(target):
    with pytest.raises(fv.InputError, match="the target is"):
        fv.chip_yield(PROBLEMS["spins"](), fv.Devices(), target=target)


def test_the_interval_is_the_exact_one():
    found = Yield.of([3, 2, None, 1] * 5, target=2, sense="min")
    assert (found.share, found.low, found.high) == pytest.approx((0.5, 0.272, 0.728), abs=1e-3)


def test_integrators_cannot_be_silenced_for_trimming(examples):
    result = fv.chip_yield(
        fv.read(examples / "cities.tsp"), fv.Devices(), chips=2, cycles=2, target=1
    )
    assert result.trimmed is None
    assert "cannot be trimmed" in str(result)


def test_an_objective_beyond_the_fast_simulator_is_refused(examples):
    with pytest.raises(fv.InputError, match="foveate spice --chip"):
        fv.chip_yield(
            fv.read(examples / "three_phase_attention.py:problem"), fv.Devices(), cycles=1
        )


def test_a_misspelt_key_exits_2(cli, examples, tmp_path):
    (tmp_path / "chip.toml").write_text("leekage = 1e-9")
    result = cli("yield", examples / "prism.txt", "--devices", tmp_path / "chip.toml")
    assert result.exit_code == 2
    assert "the nearest is leakage" in result.stderr
