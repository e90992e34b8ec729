"""`solve` on a design's bit-exact model: its clocks, its budget, and a lattice's edits."""

import csv
import json

import numpy as np
import pytest

import foveate as fv
from foveate.build.jobs import plan_job
from foveate.build.prediction import predict
from foveate.build.streaming import plan_run
from foveate.hdl import Design
from tests.streaming_problems import noisy_disc, random_graph, random_mesh

MESH = random_mesh(6, 5, "x", steps=2)


@pytest.mark.parametrize(
    ("machine", "options"),
    [
        ("lattice:4", {}),
        ("lattice:4", {"dynamics": "cosm"}),
        ("sparse:8", {"weight_bits": 6}),
        ("torus:3x3", {}),
        ("crossbar:4", {"array": "analog", "converters": 2}),
        ("full", {"tau_clocks": 16}),
        ("full", {"tau_clocks": 16, "dynamics": "oscillator"}),
    ],
)
def test_every_machine_fills_most_of_a_budget_and_no_more(machine, options):
    result = fv.solve(MESH, machine=machine, clocks=20_000, seed=3, **options)
    assert 16_000 < result.clocks <= 20_000
    assert result.dynamics == options.get("dynamics", "hopfield")
    length = {"visits": result.visits} if result.visits else {"cycles": result.cycles}
    again = fv.solve(MESH, seed=3, **result.design, **length)
    assert (again.value, again.clocks) == (result.value, result.clocks)


def test_the_first_replica_is_the_run_that_the_hardware_makes():
    design = Design("sparse:8", problem=MESH)
    result = fv.solve(MESH, machine="sparse:8", cycles=2, seed=5, replicas=6, target=0)
    assert result.values[0] == predict(plan_run(design, MESH, cycles=2, seed=5)).value
    assert len(set(result.values)) > 1 and result.cost["sweeps"] == 2 and result.success == 1

    design = Design("torus:3x3", problem=MESH, array="digital", weight_bits=5)
    made = predict(plan_job(design, MESH, visits=9, seed=5))
    result = fv.solve(MESH, machine="torus:3x3", weight_bits=5, visits=9, seed=5)
    assert (result.value, result.clocks, result.cost) == (made.value, made.clocks, made.cost)
    assert Design(**result.design) == design
    assert fv.solve(MESH, machine=design, visits=9, seed=5).clocks == made.clocks


def test_the_options_of_a_design_change_its_clocks():
    def clocks(**options):
        return fv.solve(MESH, machine="crossbar:4", stepper="circuit", visits=4, **options).clocks

    assert clocks(converters=4) < clocks(converters=1) < clocks(converters=1, tau_clocks=640)


def test_a_streaming_run_fills_a_time_limit_replays_and_has_a_trace():
    found = fv.solve(MESH, machine="lattice:4", time=0.3, replicas=2, trace=True)
    again = fv.solve(MESH, machine="lattice:4", cycles=found.cycles, replicas=found.replicas)
    assert (found.values, found.clocks) == (again.values, again.clocks)
    assert found.trace["value"][-1] == found.value


def test_after_an_edit_a_lattice_skips_most_rows_and_ends_as_full_sweeps_do(tmp_path):
    fv.solve(noisy_disc(128), machine="lattice:16", folder=tmp_path)
    alone = tmp_path / "alone.json"
    alone.write_text((tmp_path / "result.json").read_text())
    edited = noisy_disc(128, patch=8)
    skipping, full = (
        fv.solve(edited, machine="lattice:16", init=x) for x in (tmp_path / "result.json", alone)
    )
    assert np.array_equal(skipping.solution, full.solution) and full.solution[9:15, 17:23].all()
    assert full.cost["updates"] >= 128 * 128 > 5 * skipping.cost["updates"]
    assert skipping.clocks < full.clocks / 3
    assert fv.solve(edited, machine="lattice:16", init=skipping).cost["updates"] == 0


def test_the_command_gives_clocks_and_a_folder_that_opens(cli, examples, tmp_path):
    done = cli("solve", examples / "prism.txt", "--machine", "sparse:4", "--json", "-o", tmp_path)
    result = json.loads(done.stdout)
    assert (
        result["clocks"] > 0 and result["value"] == fv.solve(fv.read(examples / "prism.txt")).value
    )
    assert cli("report", tmp_path).exit_code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"machine": "lattice:4", "visits": 3}, "takes no visits; give cycles or clocks"),
        ({"machine": "lattice:4", "stepper": "circuit"}, "has no circuit stepper"),
        ({"machine": "lattice:4", "dynamics": "pbit"}, "cannot run pbit"),
        ({"machine": "sparse:4", "init": "result.json"}, "takes no init"),
        ({"machine": "torus:2x2", "clocks": 10}, "too few for one visit"),
        ({"machine": "torus:2x2", "array": "analog", "stepper": "coarse"}, "stepper is circuit"),
        ({"machine": "virtual:4", "clocks": 1000}, "has no Verilog"),
        ({"clocks": 1000, "stepper": "coarse"}, "has no clocks"),
        ({"clocks": 0}, "number of clocks"),
        ({"weight_bit": 4}, "nearest is weight_bits"),
        ({"replica": 4}, "nearest is replicas"),
        ({"machine": "torus:2x2", "weight_bits": 6, "score": "rate"}, "takes no rate score"),
        ({"machine": "torus:2x2", "weight_bits": 6, "attention": iter}, "attention of your own"),
        ({"machine": Design("lattice:2"), "dynamics": "cosm"}, "give it to Design"),
    ],
)
def test_what_a_design_cannot_run_is_refused(options, message):
    with pytest.raises(fv.InputError, match=message):
        fv.solve(MESH, **options)


def test_a_streaming_machine_has_no_circuit(tmp_path):
    with pytest.raises(fv.InputError, match="is all digital"):
        fv.spice.run(MESH, tmp_path, machine="lattice:4")
    with pytest.raises(fv.InputError, match="is all digital"):
        fv.chip_yield(random_graph(5, 2), fv.Devices(), machine="sparse:4")


@pytest.mark.parametrize("confirm", [0, pytest.param(4, marks=pytest.mark.slow)])
def test_a_sweep_compares_streaming_machines_that_hold_all_its_problems(
    confirm, examples, tmp_path
):
    spec = tmp_path / "sweep.toml"
    glass = "".join(f"{k} {k % 40 + 1} {(-1) ** k * (k % 3 + 1)}\n" for k in range(1, 40))
    (tmp_path / "path.txt").write_text(f"40 39\n{glass}")
    spec.write_text(
        f'problems = ["{examples / "shapes.png"}", "path.txt"]\nchips = 3\n'
        'machines = ["lattice:4", "sparse:8"]\ndynamics = ["hopfield", "cosm"]\n'
        "[goal]\nquality = 0.8\n[run]\nsweeps = [16, 32]\n"
    )
    result = fv.sweep(spec, tmp_path / "out", workers=1, confirm=confirm)
    assert (result.designs, result.failed, result.choice["machine"]) == (6, 0, "lattice:4")
    assert "sparse:8 cannot run cosm" in result.skipped[0]
    assert (result.options["mesh"], result.options["bias_bits"]) == ("40x16", 7)
    assert result.choice["run_seconds"] == pytest.approx(result.choice["clocks"] / 80e6)
    assert not confirm or result.confirmation.agrees
    assert (tmp_path / "out" / "verilog" / "foveate_lattice.v").exists()

    with (tmp_path / "out" / "runs.csv").open() as table:
        row = next(x for x in csv.DictReader(table) if x["chip"] == "2")
    run = {"seed": int(row["seed"]), "cycles": int(row["sweeps"]), "dynamics": row["dynamics"]}
    options = {**result.options, **run}
    again = fv.solve(fv.read(examples / "shapes.png"), machine=row["machine"], **options)
    assert (again.value, again.clocks) == (float(row["value"]), int(row["clocks"]))
    if confirm:
        (page,) = fv.report(tmp_path / "out").files
        assert "lattice:4" in (tmp_path / "out" / page).read_text()
