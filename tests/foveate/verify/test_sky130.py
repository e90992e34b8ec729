"""Transistor circuits in ngspice, on the PDK in PDK_ROOT or else in .pdk."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import foveate as fv
from benchmarks.sky130 import best_cut
from foveate_spice.ir.deck import Deck
from foveate_spice.simulator.ngspice import run_bench
from foveate_spice.simulator.raw import read_raw
from foveate_spice.tech import technology_for
from foveate_spice.tech.sky130.cells import SIZES
from foveate_spice.tech.sky130.pdk import model_cards
from foveate_spice.tech.sky130.transistors import geometry

FETCHED = Path(__file__).parents[3] / ".pdk"
# Two spins that pull each other both ways, and a bias: a resistor of every kind.
PAIR = """
import foveate as fv
s = fv.spin("s", 2)
energy = -0.6 * s[0] * s[1] + 0.3 * s[0]
cycle = fv.blocks(energy, [s.when([1, 0]), s.when([0, 1])], duration=1)
problem = fv.Problem(cycle, fv.Schedule(3, gain=(1, 8), noise=(0.1, 0)))
"""


@pytest.fixture
def fetched(pdk):
    if pdk != FETCHED:
        pytest.skip("this test knows the layout that scripts/fetch-sky130 leaves")
    return pdk / "sky130_fd_pr"


@pytest.fixture(scope="module")
def finished(pdk, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("transistors")
    (folder / "pair.py").write_text(PAIR)
    options = "--cells", "sky130", "--corner", "ss", "--temperature", 85, "-o", folder, "--json"
    return folder, cli("spice", f"{folder / 'pair.py'}:problem", *options).record


def test_the_fitted_model_predicts_the_transistors(finished):
    _, record = finished
    assert record["max_error"] < record["tolerance"] == 0.05
    assert (record["corner"], record["temperature"], record["warnings"]) == ("ss", 85, [])
    np.testing.assert_allclose(record["solution"]["s"], -1, atol=0.03)


def test_the_array_is_transistors_resistors_and_capacitors(finished):
    array = (finished[0] / "circuit.cir").read_text().split("\n", 1)[1].split("= Stimulus")[0]
    assert set(re.findall(r"^[A-Za-z]", array, re.M)) == {"M", "R", "C", "X"}


def test_the_area_is_that_of_every_gate_in_the_hierarchy():
    cells = technology_for("sky130")
    square_microns = 2 * (4 * 0.6 + 4 * 0.16) + 4 * 0.16 + 0.9 * 0.16  # two gates, one inverter
    assert cells.area(cells.clamp) * 1e12 == pytest.approx(square_microns)


def test_time_and_energy(finished):
    folder, record = finished
    waveforms = read_raw(folder / "circuit.raw")
    # Each neuron has three op-amps of 8 µA, and two pairs of 3 µA beside the variable one.
    amperes = record["energy"] / waveforms.times[-1] / 1.8
    assert 2 * 30e-6 < amperes < 2 * 45e-6
    outputs = waveforms.volts(["s_0_v", "s_1_v"])
    settled = np.searchsorted(waveforms.times, record["settling_time"])
    assert outputs[settled:].max() <= 0 < outputs[settled - 1].max()
    assert "the noise sources" in record["ideal_parts"]


def test_the_fitted_devices_can_be_read_back(finished):
    devices = fv.Devices.read(finished[0] / "fitted.toml")
    assert 3e6 < devices.opamp_bandwidth < 1e7  # gm/2πC, for about 20 µS and 0.5 pF
    assert devices.opamp_slew == pytest.approx(2e-6 / 0.5e-12, rel=0.2)


def test_the_fitted_devices_keep_the_runs_tau(finished):
    folder, record = finished
    devices = fv.Devices.read(folder / "fitted.toml")
    lot = fv.chip_yield(fv.maxcut(np.array([[0, 1], [1, 0]])), devices, chips=1, cycles=2)
    assert lot.tau == devices.tau == record["tau"]


def test_check_needs_no_pdk_and_finds_a_weak_transistor(cli, finished, tmp_path, monkeypatch):
    monkeypatch.delenv("PDK_ROOT")
    folder = shutil.copytree(finished[0], tmp_path / "copy")
    deck = folder / "circuit.cir"
    deck.write_text(re.sub(r"(Mtail tail control .*) m=3", r"\1 m=2", deck.read_text()))
    result = cli("check", folder)
    assert result.exit_code == 1
    assert "DISAGREES" in result.stdout
    assert "the energy excludes them" in result.stdout


def test_the_extracted_models_are_the_pdks_own(fetched):
    lines = [".param mc_mm_switch=0", f".include {fetched}/models/parameters/lod.spice"]
    for kind in "np":
        stem = fetched / f"cells/{kind}fet_01v8/sky130_fd_pr__{kind}fet_01v8"
        lines += [f".include {stem}__mismatch.corner.spice", f".include {stem}__ff.pm3.spice"]
    lines += model_cards("ff", SIZES)
    bench = Deck("Ours and theirs")
    bench.card("\n".join(lines))
    bench.transient(1e-6, 1e-5)
    for k, size in enumerate(SIZES):
        wrapped = f"sky130_fd_pr__{size.kind}fet_01v8"
        for letter, node, model in (("M", f"mours{k}", size.model), ("X", f"xtheirs{k}", wrapped)):
            bench.add("I", node, ("0", node), 1e-6 if size.kind == "n" else -1e-6)
            bench.add(letter, node, (node, node, "0", "0"), model, **geometry(size))
    found = run_bench(bench, 120)
    ours, theirs = (found.volts(f"{x}{k}" for k in range(len(SIZES))) for x in ("mours", "xtheirs"))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    assert np.abs(ours).min() > 0.3


@pytest.mark.parametrize(
    "place", ["", "sky130_fd_pr", "skywater-pdk-libs-sky130_fd_pr", "libraries/sky130_fd_pr/latest"]
)
def test_skywaters_own_repository(fetched, tmp_path, monkeypatch, place):
    """It has the wheel's files, but gives each random term a parameter of its own."""
    expected, term = (
        model_cards("tt", SIZES),
        r"MC_MM_SWITCH\*AGAUSS\(.*?\)(\*.*?(sky130\w+_slope))",
    )
    shutil.copytree(fetched / "models", tmp_path / place / "models")
    for file in fetched.glob("cells/*/*__tt.pm3.spice"):
        text, count = re.subn(term, r"\2_spectre\1", file.read_text())
        assert count > 100
        (copy := tmp_path / place / file.relative_to(fetched)).parent.mkdir(parents=True)
        copy.write_text(text)
    monkeypatch.setenv("PDK_ROOT", str(tmp_path))
    assert model_cards("tt", SIZES) == expected


def test_the_layout_of_open_pdks(fetched, tmp_path, monkeypatch):
    expected = model_cards("tt", SIZES)
    shutil.copytree(fetched / "models", tmp_path / "sky130A/libs.tech/ngspice")
    (transistors := tmp_path / "sky130A/libs.ref/sky130_fd_pr/spice").mkdir(parents=True)
    for file in fetched.glob("cells/*/*__tt.pm3.spice"):
        shutil.copy(file, transistors)
    monkeypatch.setenv("PDK_ROOT", str(tmp_path))
    assert model_cards("tt", SIZES) == expected
    with pytest.raises(fv.ToolError, match=r"nfet_01v8__ss.pm3.spice: No such file"):
        model_cards("ss", SIZES)


@pytest.mark.parametrize(("is_set", "cause"), [(False, "is not set"), (True, "holds no SKY130")])
def test_a_missing_pdk_exits_3(cli, examples, tmp_path, monkeypatch, is_set, cause):
    monkeypatch.setenv("PDK_ROOT", str(tmp_path) if is_set else "")
    result = cli("spice", examples / "prism.txt", "--cells", "sky130", "-o", tmp_path)
    assert result.exit_code == 3
    assert cause in result.stderr
    assert "set PDK_ROOT to" in result.stderr


@pytest.mark.parametrize(
    ("objective", "options", "message"),
    [
        (fv.binary("x").sum(), {}, "only spins on the gain line, and x is binary"),
        (fv.spin("s", 201).sum(), {}, "take 200 neurons"),
        (fv.spin("s").sum(), {"corner": "typical"}, "give tt, ss"),
        (fv.spin("s").sum(), {"temperature": 300}, "-40 to 125 °C"),
        (fv.spin("s").sum(), {"devices": fv.Devices(rail=3)}, "have their own rail"),
        (
            fv.spin("s").sum(),
            {"cells": "opamp", "corner": "ss"},
            "opamp cells takes no corner",
        ),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, objective, options, message):
    with pytest.raises(fv.InputError, match=message):
        fv.spice.run(objective, tmp_path, **{"cells": "sky130"} | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (fv.spin("s") ** 4, "have no multiplier, which phase 1 needs"),
        (fv.Problem(fv.spin("s").sum(), fv.Schedule(2, gain=(1, 500))), "narrow the schedule's"),
    ],
)
def test_what_the_cells_cannot_build_is_refused(pdk, tmp_path, problem, message):
    with pytest.raises(fv.InputError, match=message):
        fv.spice.run(problem, tmp_path, cells="sky130")


@pytest.mark.slow
def test_corner_and_temperature_reach_the_transistors(pdk):
    typical, slow, hot = (
        technology_for("sky130", **conditions).measured(120)
        for conditions in ({}, {"corner": "ss"}, {"temperature": 125})
    )
    assert slow.devices.switch_resistance > 1.2 * typical.devices.switch_resistance
    assert hot.calibration.slopes[-1] < 0.7 * typical.calibration.slopes[-1]


@pytest.mark.slow
def test_mismatch_on_transistors_with_a_summing_amplifier(pdk, tmp_path):
    s = fv.spin("s", 5)
    problem = fv.Problem(fv.phase((s.sum() - 1) ** 2 / 8, duration=1), fv.Schedule(3, gain=(1, 4)))
    devices = fv.Devices(opamp_offset=2e-2, resistor_mismatch=0.05)
    result = fv.spice.run(problem, tmp_path, cells="sky130", devices=devices)
    assert result.max_error < result.tolerance < result.ideal_error


@pytest.mark.slow
@pytest.mark.parametrize("corner", ["tt", "ss", "ff"])
def test_sixteen_neurons_find_the_best_cut(pdk, examples, tmp_path, corner):
    problem = fv.read(examples / "cubic16.txt")
    result = fv.spice.run(problem, tmp_path, cells="sky130", corner=corner, cycles=10)
    assert (result.value, result.agrees) == (best_cut(problem.instance), True)
