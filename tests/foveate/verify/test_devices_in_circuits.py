"""Chips in ngspice against their model, and the user's own parts."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate_spice.simulator.raw import read_raw
from tests.random_objectives import random_problem

# Its names are also the deck's own.
SWITCH = """\
.model contact sw vt=1.4 vh=0.1 ron=50 roff=1e12
.subckt switch left right logic power
Spass left right logic 0 contact
Xload power clamp ohms = 1e6
Xagain power clamp
.ends switch
.subckt clamp power ohms=1e3
Rload power 0 {ohms}
.ends
"""


def small():
    """Links of both signs and many sizes, and biases."""
    weights = np.random.default_rng(0).normal(size=(4, 4))
    return replace(fv.qubo(weights), schedule=fv.Schedule(2, gain=(2, 6), noise=0.2))


def own(tmp_path, part, text, name, pins):
    (tmp_path / "part.lib").write_text(text)
    return {part: {"file": tmp_path / "part.lib", "name": name, "pins": pins.split()}}


@pytest.fixture(scope="module")
def cheap(examples):
    return fv.Devices.read(examples / "chip.toml")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("opamp_gain", 50),
        ("opamp_bandwidth", 2e5),
        ("opamp_offset", 2e-2),
        ("opamp_offset_mean", -1e-2),
        ("sigmoid_offset", 2e-2),
        ("switch_resistance", 500),
        ("charge_injection", 2e-10),
        ("leakage", 1e-6),
        ("opamp_bias_current", 1e-6),
        ("resistor_mismatch", 0.05),
        ("capacitor_mismatch", 0.1),
        ("weight_bits", 2),
        ("dac_bits", 4),
    ],
)
def test_each_flaw_is_in_the_deck_and_in_the_model(tmp_path, key, value):
    result = fv.spice.run(small(), tmp_path, devices=fv.Devices(**{key: value}), tau=1e-4)
    assert result.max_error < 3e-3 < result.ideal_error
    assert result.max_error < result.ideal_error / 4


def test_an_op_amp_slews(tmp_path):
    ramp, devices = fv.phase(-2 * fv.linear("x"), duration=1), fv.Devices(opamp_slew=5e3)
    problem = fv.Problem(ramp, fv.Schedule(1))
    assert fv.spice.run(problem, tmp_path, devices=devices).max_error < 1e-3
    hurried = fv.spice.run(problem, tmp_path, devices=devices, tau=1e-4)
    waveforms = read_raw(tmp_path / "circuit.raw")
    slopes = np.diff(waveforms.volts(["x_u"])[:, 0]) / np.diff(waveforms.times)
    assert slopes.max() == pytest.approx(5e3, rel=0.01)
    assert not hurried.agrees  # the charge that piled up still arrives, which the model leaves out


@pytest.fixture(scope="module")
def built(cli, examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chip")
    options = "--devices", examples / "chip.toml", "--cycles", 4, "--tau", 1e-4, "--chip", 3
    return folder, cli("spice", examples / "prism.txt", *options, "-o", folder, "--json").record


def test_the_chips_model_follows_where_the_ideal_one_cannot(built):
    _, record = built
    assert (record["agrees"], record["chip"], record["warnings"]) == (True, 3, [])
    assert record["max_error"] < 3e-3
    assert record["ideal_error"] > 3e-2


def test_check_knows_the_chip_and_finds_a_fault(built, tmp_path):
    """Against any other chip's model, a neuron of the first phase would stray first."""
    folder = shutil.copytree(built[0], tmp_path / "copy")
    deck = folder / "circuit.cir"
    deck.write_text(re.sub(r"(Xs_7_neuron .*vos)=\S+", r"\1=0.2", deck.read_text()))
    assert fv.spice.check(folder).disagreement.neuron == "s[7]"


@pytest.mark.slow
def test_trimming_nulls_the_offsets_in_ngspice(cheap, tmp_path):
    s = fv.spin("s", 5, initial=0.5)
    problem = fv.Problem(fv.phase(s @ s.roll(1) / 20, duration=10), fv.Schedule(1))

    def stray(trim):
        result = fv.spice.run(problem, tmp_path, devices=replace(cheap, noise=0), trim=trim)
        assert result.agrees
        return np.abs(result.solution["s"]).max()

    assert stray(trim=True) < 4e-3 < stray(trim=False) / 4


def test_the_circuits_own_noise_outlasts_the_schedules(tmp_path):
    problem = fv.Problem(fv.phase(fv.spin("s", 40).sum() / 1e6, duration=1), fv.Schedule(4))
    result = fv.spice.run(problem, tmp_path, devices=fv.Devices(noise=0.1))
    # Samples held for one τ each pass through the leak with √tanh(½) of their size.
    assert result.solution["s"].std() == pytest.approx(0.068, rel=0.3)
    assert result.agrees


def test_latches_and_sums_take_devices(cheap, tmp_path):
    s, gate = fv.spin("s", 2), fv.binary("gate", 2, initial=[0.9, 0.1])
    problem = fv.Problem(fv.phase((s.when(gate).sum() - 1) ** 4 / 8, duration=1), fv.Schedule(2))
    result = fv.spice.run(problem, tmp_path, devices=replace(cheap, charge_injection=5e-10))
    assert result.max_error < 3e-3 < result.ideal_error
    assert "rounds only the direct links" in result.warnings[-1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_objective_takes_devices(cheap, tmp_path, seed):
    result = fv.spice.run(random_problem(seed), tmp_path, devices=cheap, seed=seed)
    assert result.max_error < 3e-3 < result.ideal_error


def test_the_users_parts_are_in_the_deck(examples, tmp_path):
    switch = own(tmp_path, "switch", SWITCH, "switch", "a b control vdd")
    devices = replace(fv.Devices.read(examples / "own-opamp.toml"), **switch)
    described = fv.spice.run(small(), tmp_path, devices=replace(devices, switch_resistance=50))
    assert "Csecond second 0" in (tmp_path / "circuit.cir").read_text()
    assert described.max_error < fv.spice.run(small(), tmp_path, devices=devices).max_error / 3


@pytest.mark.parametrize("pins", ["minus plus vdd vss out", "plus minus vss vdd out"])
def test_an_op_amp_with_its_pins_in_the_wrong_order(examples, tmp_path, pins):
    opamp = own(tmp_path, "opamp", (examples / "opamp.lib").read_text(), "twopole", pins)
    with pytest.raises(fv.InputError, match=r"twopole, tried as an inv.*the order of its pins"):
        fv.spice.run(small(), tmp_path, devices=fv.Devices(**opamp))


def test_a_switch_with_its_pins_in_the_wrong_order(tmp_path):
    switch = own(tmp_path, "switch", SWITCH, "switch", "a b vdd control")
    with pytest.raises(fv.InputError, match=r"gave 1 V and not 0 V; check the order"):
        fv.spice.run(small(), tmp_path, devices=fv.Devices(**switch))


def test_a_part_that_does_not_converge(tmp_path):
    text = ".subckt jumpy p m o\nBout o 0 v=v(p, m) > 0 ? 5 : -5\n.ends"
    devices = fv.Devices(**own(tmp_path, "opamp", text, "jumpy", "plus minus out"))
    with pytest.raises(fv.ToolError, match=r"jumpy.*too small.*did not converge: smooth any jump"):
        fv.spice.run(small(), tmp_path, devices=devices)


@pytest.mark.parametrize("vertices", [0, 1])
def test_a_graph_with_no_edges(cheap, tmp_path, vertices):
    problem = fv.maxcut(np.zeros((vertices, vertices)))
    assert fv.spice.run(problem, tmp_path, devices=cheap, trim=True, cycles=1).agrees
    assert fv.chip_yield(problem, cheap, chips=1, cycles=1).trimmed.share == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trim": True}, "give --devices"),
        ({"devices": "chip.toml"}, "Devices.read"),
        ({"devices": fv.Devices(), "chip": -1}, "the chip's number is -1"),
        ({"devices": fv.Devices(), "cells": "ideal"}, "ideal cells have no flaws"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, message):
    with pytest.raises(fv.InputError, match=message):
        fv.spice.run(small(), tmp_path, **options)
