"""What a sweep tells its user beside the figures: its warnings, and how to rebuild the choice."""

import shlex
import shutil

import pandas as pd
import pytest

import foveate as fv

pytestmark = pytest.mark.usefixtures("here", "tables_only")

SHORT = "chips = 1\ngoal.quality = 0.5\nrun.sweeps = 3\n"


def test_a_given_best_that_runs_beat_gives_way(written, tmp_path):
    start = 'problems = {file = "prism.txt", best = -13}\nmachines = "crossbar:4"\n'
    result = fv.sweep(written(SHORT, start), tmp_path / "out", confirm=0)
    (run,) = pd.read_csv(tmp_path / "out" / "runs.csv").itertuples()
    assert (result.best_values["prism.txt"], result.choice["quality"]) == (run.value, 1)
    assert "beats its given best of -13" in str(result)
    assert "only the luck of the runs" in str(result)
    assert (run.visits, run.weight_range) == (3 * 3, result.options["weight_range"])


def test_a_digital_choice_names_its_analog_rival_and_how_to_build_it(written, tmp_path, cli):
    spec = written(SHORT + 'arrays = ["analog", "digital"]\nfabric.mesh = "4x4"')
    result = fv.sweep(spec, tmp_path / "out", confirm=0)
    assert fv.hdl.Design("crossbar:4", **result.options).build.array == "digital"
    assert "the smallest analog one is design 1" in str(result)
    assert "has a use for fabric.mesh" in str(result)
    command = shlex.split(str(result).partition("its Verilog: foveate")[2].splitlines()[0])
    built = cli(*command, "-o", tmp_path / "again").stdout
    assert built.startswith(str(fv.hdl.Design("crossbar:4", **result.options)))


def test_the_chosen_devices_keep_the_users_own_opamp(written, examples, tmp_path):
    for name in ("own-opamp.toml", "opamp.lib"):
        shutil.copy(examples / name, tmp_path)
    out, text = tmp_path / "out", SHORT + 'devices.file = "own-opamp.toml"\ndevices.tau = 1e-6'
    result = fv.sweep(written(text), out, confirm=0)
    chosen, given = (
        fv.Devices.read(x) for x in (out / "chosen-devices.toml", tmp_path / "own-opamp.toml")
    )
    assert (chosen.opamp, chosen.tau) == (given.opamp, 1e-6)
    assert "your subcircuit is only in" in str(result) and "too slow for tau" in str(result)
    fv.sweep(written(SHORT), out, confirm=0)
    assert not (out / "chosen-opamp.lib").exists()


def test_a_full_machine_has_the_chips_of_foveate_yield(written, examples, tmp_path):
    start = 'problems = "cubic16.txt"\nmachines = "full"\nchips = 10\nlot = 3\nseeds = [3]\n'
    fv.sweep(written("devices.opamp_offset = 0.3\nrun.cycles = 8", start), tmp_path, confirm=0)
    problem, devices = fv.read(examples / "cubic16.txt"), fv.Devices(opamp_offset=0.3)
    values = fv.chip_yield(problem, devices, chips=10, seed=3, cycles=8).untrimmed.values
    assert list(pd.read_csv(tmp_path / "runs.csv").value) == values and len(set(values)) > 1


def test_a_full_machine_warns_of_the_weights_that_are_not_rounded(written, examples, tmp_path):
    start = f"problems = '{examples / 'projection.py'}:problem'\nmachines = 'full'\nchips = 1\n"
    result = fv.sweep(
        written("goal.quality = 0.5\nrun.cycles = 6\nfabric.weight_bits = 8", start),
        tmp_path,
        confirm=0,
    )
    assert "rounds only the direct links" in str(result)
