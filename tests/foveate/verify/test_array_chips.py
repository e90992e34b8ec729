"""Chips of a paged array on the fast simulator: their droop, their trims and their yield."""

from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate.build.design import with_device_words
from foveate.build.jobs import plan_job
from foveate.build.prediction import predict
from foveate.verify.arrays.chips import ChipArray, chip_array, trims_of
from foveate.verify.arrays.circuit import design_array
from foveate.verify.arrays.trimming import circuit_trims
from foveate.verify.arrays.workload import Workload
from foveate_model.support.errors import ToolError
from foveate_sim.kernels.paging import Links
from foveate_sim.paging.fabric_model import Dwell
from foveate_spice.generators.arrays import netlist
from foveate_spice.generators.arrays.converters import ArrayConverters

CELLS = np.arange(4)
POOR = fv.Devices(opamp_offset=0.1, capacitor_mismatch=0.05, adc_bits=10, dac_bits=10)


@pytest.fixture(scope="module")
def job(examples):
    problem = fv.read(examples / "prism.txt")
    return plan_job(fv.hdl.Design("crossbar:4", problem=problem), problem, visits=20)


def visit(array, u, dwell, held=0.0):
    """With no links or biases. Loads the first cells with `u`."""
    array.load(CELLS[: len(u)], np.array(u, dtype=float))
    none = Links(np.zeros(5, np.uint32), np.zeros(0, np.uint32), np.zeros(0), np.zeros(4))
    array.connect(none, CELLS, CELLS, np.array([0, 4]))
    array.hold(held)
    array.run(Dwell(0.0, dwell, 1.0, 0.0))
    return array.sample(CELLS)[0]


def test_ideal_cells_run_as_the_ideal_array_does(job):
    ideal = chip_array(design_array(job.build, "ideal", None, 0, 0), job)
    ours, usual = predict(job, ideal), predict(job)
    assert (list(ours.solution), ours.clocks) == (list(usual.solution), usual.clocks)


def test_a_cell_droops_only_since_its_load_and_stops_at_the_rail(job):
    array = chip_array(design_array(job.build, None, fv.Devices(leakage=5e-9), 0, 0), job)
    visit(array, [0, 0, 0, 0], 0)
    # 5 nA for 1,000 τ of 100 µs, into 10 nF, is 50 mV, and u is twice the volts.
    assert visit(array, [0, 0], 0, held=np.array([0, 0, 1000, 1000])) == pytest.approx(
        [0, 0, -0.1, -0.1], abs=3e-3
    )
    assert visit(array, [0, 0], 0, held=1e9)[2:] == pytest.approx([-10, -10], rel=0.02)


def residuals(job, **changes):
    """The share of the offsets that trimming leaves in a load, and in a long run."""
    designs = [design_array(job.build, None, replace(POOR, **changes), 0, k) for k in range(4)]

    def errors(trim, dwell):
        """As an exact ADC reads them."""
        found = []
        for design in designs:
            unrounded = replace(design.devices, adc_bits=None)
            exact = replace(design, technology=replace(design.technology, devices=unrounded))
            converters = ArrayConverters(exact, trims_of(design) if trim else None)
            found.append(visit(ChipArray(converters, Workload.of(job)), [0, 0, 0, 0], dwell))
        return np.std(found)

    return np.array([errors(True, dwell) / errors(False, dwell) for dwell in (0, 10)])


def test_trimming_is_as_good_as_its_converters(job):
    assert (residuals(job) < 0.04).all()
    assert (residuals(job, adc_bits=6) < 0.12).all()  # whose one step is as large as the offsets
    assert (residuals(job, adc_bits=2) > 0.3).all()
    assert (residuals(job, dac_bits=4) > 0.3).all()


def written(design, folder):
    (folder / netlist.FILE).write_text(netlist.ArrayNetlist(design).files()[netlist.FILE])
    return folder


def test_trimming_measures_the_circuit_and_not_the_draws(tmp_path):
    """The netlist is that of another chip than the tester is told of."""
    build = fv.hdl.Design("crossbar:2", tau_clocks=16).build
    told, real = (design_array(build, None, POOR, 0, k) for k in (0, 1))
    found = circuit_trims(told, written(real, tmp_path), timeout=60)
    assert np.array(found) == pytest.approx(np.array(trims_of(real)), abs=5e-3)
    assert np.abs(np.subtract(found, trims_of(told))).max() > 0.3


def test_the_model_leaks_while_it_is_trimmed_as_the_circuit_does(tmp_path):
    build = fv.hdl.Design("crossbar:3", tau_clocks=16).build
    design = design_array(build, None, fv.Devices(leakage=2e-6), 0, 0)
    found = circuit_trims(design, written(design, tmp_path), timeout=60)
    assert np.array(found) == pytest.approx(np.array(trims_of(design)), abs=5e-3)


def test_a_failure_while_trimming_says_so(job, tmp_path):
    design = design_array(job.build, None, POOR, 0, 0)
    with pytest.raises(ToolError, match="while trimming, ngspice did not finish"):
        circuit_trims(design, written(design, tmp_path), timeout=1e-4)


@pytest.fixture(scope="module")
def lot(cli, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("poor") / "poor.toml"
    path.write_text(replace(POOR, opamp_offset=0.15, weight_bits=5).to_toml())
    common = [examples / "prism.txt", "--machine", "crossbar:4", "--visits", 12, "--json"]
    common += ["--tau-clocks", 16]
    options = ["--chips", "40", "--seed", "100", "--target", "13"]
    return common, path, cli("yield", *common, "--devices", path, *options).record


def test_trimming_restores_a_paged_machines_yield(lot):
    record = lot[2]
    flawless, before, after = (record[x] for x in ("flawless", "untrimmed", "trimmed"))
    assert before["high"] < after["low"] < flawless["share"] <= after["high"]
    run = [record[x] for x in ("machine", "attention", "visits", "dwell", "chips")]
    assert run == ["crossbar:4", "queue", 12, 2.0, 40]


@pytest.mark.slow
@pytest.mark.parametrize("row", ["flawless", "untrimmed", "trimmed"])
def test_the_closed_loop_repeats_a_chip_of_the_lot(row, lot, cli, tmp_path):
    common, devices, record = lot
    chip = int(np.argmax(np.subtract(record["trimmed"]["values"], record["untrimmed"]["values"])))
    parts = ["--devices", devices, "--lot", 100, "--chip", chip, *["--trim"] * (row == "trimmed")]
    parts = ["--cells", "ideal"] if row == "flawless" else parts
    options = ["--array", "analog", "--simulator", "icarus", "--seed", 100 + chip, "-o", tmp_path]
    result = cli("cosim", *common, *options, *parts)
    assert (result.exit_code, result.record["value"]) == (0, record[row]["values"][chip])


def test_the_devices_set_the_width_of_a_weight():
    edges, three = np.diag([1, 0.6, 0.2, 0.1], k=1), fv.Devices(weight_bits=3)
    lots = [
        fv.chip_yield(fv.maxcut(edges + edges.T), x, machine="crossbar:2", chips=1, visits=1)
        for x in (three, fv.Devices())
    ]
    assert lots[0].zeroed_weights > lots[1].zeroed_weights == 0
    assert with_device_words({"weight_bits": 3}, three) == {"weight_bits": 3}
    with pytest.raises(fv.InputError, match="is 3 in the devices, and 8 in the fabric"):
        design_array(fv.hdl.Design("crossbar:2").build, None, three, 0, 0)


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("yield", "--visits 5", "the full machine takes no visits"),
        ("yield", "--converters 2", "the full machine takes no converters"),
        ("yield", "--machine crossbar:2 --tau 1e-3", "set it in the devices"),
        ("yield", "--machine crossbar:2 --array digital", "use --array analog"),
        ("yield", "--machine virtual:2", "crossbar:2"),
        ("yield", "--machine crossbar:2 --weight-bits 8", "give only one of them"),
        ("cosim", "--machine crossbar:2 --weight-bits 8 --array analog", "give only one of them"),
    ],
)
def test_what_does_not_apply_exits_2(command, options, message, cli, examples, tmp_path):
    files = examples / "prism.txt", "--devices", examples / "chip.toml", "-o", tmp_path
    result = cli(command, *files, *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
