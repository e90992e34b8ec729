"""A sweep's area, time and energy: the choice by them, their Pareto front, macros and the CPU."""

import json
import math
import os
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foveate as fv
from foveate.explore.sweeps.cases import Case
from foveate.explore.sweeps.cpu import BatchTrial, CpuRuns
from foveate.explore.sweeps.grid import expand
from foveate.explore.sweeps.spec import Spec
from foveate.verify.macro.measurement import MacroMeasurement

COSTS = ["area_mm2", "tts_seconds", "ets_joules"]
KINDS = """problems = ["prism.txt"]
    machines = ["crossbar:2", "crossbar:8", "sparse:4", "full"]
    chips = 4
    fabric.clock_mhz = "routed"
    run.sweeps = [4, 8]
    run.cycles = 10
    goal.quality = 0.8
    goal.yield = 0.5
"""
MACRO = """problems = ["prism.txt"]
    machines = ["crossbar:2"]
    cells = "sky130"
    chips = 6
    goal = {quality = 0.8, yield = 0.5}
    run.sweeps = 4
"""


@pytest.mark.usefixtures("here", "tables_only")
def test_each_preference_takes_the_least_of_its_column_from_the_front(written, tmp_path):
    chosen = set()
    for prefer, column in zip(["smallest", "fastest", "Most Frugal"], COSTS, strict=True):
        result = fv.sweep(written(f'goal.prefer = "{prefer}"', KINDS), tmp_path, confirm=0)
        designs = pd.read_csv(tmp_path / "designs.csv")
        meeting = designs[designs.meets_goal]
        assert result.choice[column] == pytest.approx(meeting[column].min())
        assert result.choice in result.front
        chosen.add(result.choice["design"])
    assert len(chosen) > 1

    costs = meeting[COSTS].to_numpy()
    is_beaten = [((costs <= own).all(axis=1) & (costs < own).any(axis=1)).any() for own in costs]
    assert list(~meeting.pareto) == is_beaten
    assert 1 < len(result.front) < len(meeting)
    paged = designs[designs.machine.str.startswith("crossbar")]
    assert list(paged.clocks / paged.run_seconds) == pytest.approx([100e6] * 4, rel=0.01)
    assert 0 < result.cpu["tts_seconds"] < 0.1
    assert "one CPU core, of which only the time is measured" in str(result)

    goal = 'goal.prefer = "fastest"\ngoal.array = "analog"'
    result = fv.sweep(written(goal, KINDS), tmp_path, confirm=0)
    assert result.choice["array"] == "analog"
    assert any("were the array not to be analog" in text for text in result.warnings)


def test_a_cpu_takes_the_quickest_length_and_at_least_one_batch(written, examples):
    spec, case = Spec.read(written("")), Case.of("prism", fv.read(examples / "prism.txt"))
    never, half = BatchTrial(1.0, [12, 12]), BatchTrial(2.0, [12, 13])
    assert CpuRuns("", 1, [never]).to_solution(case, 13, spec) == math.inf
    assert CpuRuns("", 1, [never, half]).to_solution(case, 13, spec) == pytest.approx(
        2 * 6.644, 1e-3
    )
    assert CpuRuns("", 32, [never, half]).to_solution(case, 13, spec) == 2.0


@pytest.mark.parametrize(
    ("file", "reading", "machines"),
    [
        ("cubic16.txt", {}, ["crossbar:4", "crossbar:16", "sparse:4", "sparse:64", "full"]),
        ("shapes.png", {"means": (0.2, 0.7)}, ["lattice:8", "lattice:64"]),
        ("shapes.png", {"means": np.array([0.2, 0.7])}, ["lattice:8", "lattice:64"]),
        ("shapes.png", {"image_model": "membrane"}, ["torus:2x2", "torus:4x4"]),
        ("cities.tsp", {}, ["full"]),
    ],
)
def test_a_problem_alone_gets_machines_that_can_hold_it(
    file, reading, machines, examples, monkeypatch
):
    monkeypatch.delenv("PDK_ROOT", raising=False)
    spec = Spec.read(examples / file, **reading)
    assert tomllib.loads(spec.text)["problems"][0].keys() == {"file", *reading}
    entries, _ = expand(spec)
    assert list(dict.fromkeys(x.settings["machine"] for x in entries)) == machines


def test_a_problem_whose_name_is_not_unicode_is_refused_before_any_run(examples, tmp_path):
    (file := tmp_path / os.fsdecode(b"caf\xe9.txt")).write_text(
        (examples / "prism.txt").read_text()
    )
    with pytest.raises(fv.InputError, match="rename the file"):
        Spec.read(file)


def test_a_sweeps_file_is_known_under_any_name_and_takes_no_reading_option(written, cli):
    spec = written("chips = 7")
    assert Spec.read(spec.rename(other := spec.with_name("spec.txt"))).chips == 7
    assert "takes no format" in cli("sweep", other, "--format", "maxcut").stderr


@pytest.mark.usefixtures("here", "tables_only")
def test_the_table_and_a_warning_say_which_designs_have_which_clock(written, tmp_path):
    text = 'arrays = ["analog", "digital"]\nchips = 1\nfabric.clock_mhz = ["routed", 50]'
    result = fv.sweep(written(text + "\nrun.visits = 4"), tmp_path, confirm=0)
    designs = pd.read_csv(tmp_path / "designs.csv")
    assert list(designs.clock_mhz.fillna(0)) == [100, 0, 75, 50]
    assert list(designs.clocks / designs.run_seconds / 1e6) == pytest.approx([100, 0.64, 75, 50])
    assert any("analog array, such as design 2" in warning for warning in result.warnings)


@pytest.mark.usefixtures("here", "tables_only")
def test_the_cpus_answer_corrects_a_given_best_that_no_design_beats(written, tmp_path):
    start = 'problems = [{file = "cubic16.txt", best = 20}]\nmachines = ["crossbar:2"]\n'
    result = fv.sweep(written("chips = 2\nrun.visits = 1", start), tmp_path, confirm=0)
    assert pd.read_csv(tmp_path / "runs.csv").value.max() < 20
    assert result.best_values == {"cubic16.txt": 21}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('goal.prefer = "cheapest"', "goal.prefer is 'cheapest'; give fewest cells, smallest"),
        ('cells = "ideal"', "the kind of cells is 'ideal'; give opamp"),
        ('fabric.clock_mhz = "fast"', "clock_mhz, unless it is a number, is 'fast'; give routed"),
        ('fabric = {clock_mhz = "routed", tau_clocks = 64}', "sets fabric.tau_clocks; give only"),
        ('fabric = {clock_mhz = "routed", dac_clocks = 4}', "sets fabric.dac_clocks; give only"),
        ('goal.array = "digital"', 'goal.array is "digital", and no design is'),
        ("area.lut_mm2 = -1", "area.lut_mm2 is -1"),
        (
            'cells = "sky130"\nfabric.weight_bits = 8',
            "sky130 crossbar:4: the number of weight bits",
        ),
    ],
)
def test_a_wrong_setting_is_refused(text, message, written, tmp_path):
    with pytest.raises(fv.InputError, match=message):
        fv.sweep(written(text), tmp_path)


@pytest.mark.slow
@pytest.mark.usefixtures("here")
def test_a_problem_alone_is_swept_and_confirmed(cli, examples, tmp_path, monkeypatch):
    monkeypatch.delenv("PDK_ROOT", raising=False)
    run = cli("sweep", examples / "prism.txt", "-o", tmp_path, "--json")
    assert (run.exit_code, run.record["confirmation"]["agrees"]) == (0, True)
    assert Spec.read(tmp_path / "spec-as-run.toml").chips == 20


@pytest.mark.slow
@pytest.mark.usefixtures("here")
def test_a_chosen_macro_is_measured_laid_out_and_confirmed(
    written, pdk, rules, cli, tmp_path, monkeypatch
):
    (root := tmp_path / "pdk").mkdir()
    with rules():
        for folder in {*pdk.iterdir(), *Path(os.environ["PDK_ROOT"]).iterdir()}:
            (root / folder.name).symlink_to(folder)
    monkeypatch.setenv("PDK_ROOT", str(root))
    spec, folder = written("", MACRO), tmp_path / "out"
    run = cli("sweep", spec, "-o", folder, "--confirm", 2, "--json")
    choice, layout, confirmed = (run.record[x] for x in ("choice", "layout", "confirmation"))
    assert (run.exit_code, layout["drc_errors"], layout["lvs_matches"]) == (0, 0, True)
    assert choice["macro_area_mm2"] == pytest.approx(layout["width_um"] * layout["height_um"] / 1e6)
    most_watts = json.loads((folder / "layout" / "result.json").read_text())["max_power"]
    assert most_watts / 20 < choice["macro_watts"] < most_watts
    assert choice["clocks"] / choice["run_seconds"] == pytest.approx(100e6)
    assert confirmed["predicted_clocks"] == pytest.approx(confirmed["clocks"], rel=0.05)
    assert confirmed["extracted"] and confirmed["agrees"]
    files = set(run.record["files"])
    assert {"netlist/foveate_crossbar2_macro.spice", "verilog/foveate_macro_adapter.v"} < files
    assert cli("report", folder).exit_code == 0
    assert "The layout matches its netlist" in (folder / "report.html").read_text()

    monkeypatch.delattr(MacroMeasurement, "of")
    assert fv.sweep(spec, folder, confirm=0).choice == choice
