"""`foveate fpga` on real machines. tests/hdl/test_fpga_flow.py tries the flow's every turn."""

import json

import pytest

from foveate.hdl import Design
from foveate.runs.provenance import keep_failure
from foveate_hdl.fpga.capacity import require_memory_fits
from foveate_hdl.fpga.parts import PARTS
from foveate_hdl.top import Top
from tests.earlier_runs import leave_run

TINY = ("--machine", "crossbar:2", "--neurons", 4, "--array", "digital")


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=() if x == "up5k" else pytest.mark.slow) for x in PARTS]
)
def test_the_default_capacities_pass_the_estimate_of_memory(name):
    part = PARTS[name]
    for design in (Design("torus:2x2", mesh=part.mesh), Design("crossbar:2", neurons=part.neurons)):
        require_memory_fits(Top(build=design.build), part)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--machine torus:8x8 --part up5k", "pins, and up5k in sg48 has 39; use --array digital"),
        ("--machine torus:2x2 --mesh 128x128 --part up5k", "block RAM, and up5k has 122,880"),
        ("--machine crossbar:2 --board ulx3s --array analog", "give --pins a site for phase_"),
        ("--machine crossbar:2 --part up5k --seed -1", "the seed is -1"),
        ("--machine torus:32x32 --board ulx3s", "each of its 1,024 cells, and ecp5-85k has 156"),
        ("--machine torus:8x8 --mesh 512x512 --board ulx3s", "block RAM, and ecp5-85k has"),
        ("--machine crossbar:2 --part up5k --mhz 1e-5 --baud 1", "from 0.001 to 1000"),
        ("--machine full --part up5k", "use crossbar:64 or torus:8x8"),
    ],
)
def test_what_cannot_be_built_is_bad_input(options, message, cli, tmp_path):
    run = cli("fpga", *options.split(), "-o", tmp_path)
    assert (run.exit_code, run.stdout) == (2, "")
    assert message in run.stderr
    assert not list(tmp_path.iterdir())


def test_a_failed_run_leaves_its_log_and_the_earlier_result(cli, tmp_path):
    leave_run(tmp_path, "fpga")
    earlier = {file: file.read_bytes() for file in tmp_path.iterdir()}
    run = cli("fpga", *TINY, "--board", "ulx3s", "--timeout", 0.01, "-o", tmp_path)
    assert run.exit_code == 3
    assert f"raise --timeout\nits log is {tmp_path / 'failed.log'}" in run.stderr
    assert set(tmp_path.iterdir()) == {*earlier, tmp_path / "failed.log"}
    assert {file: file.read_bytes() for file in earlier} == earlier


@pytest.mark.slow
@pytest.mark.parametrize(("mhz", "status"), [(10, 0), (500, 1)])
def test_a_machine_is_routed_and_judged(mhz, status, cli, tmp_path):
    leave_run(tmp_path, "fpga", "foveate_fpga.bin")
    keep_failure(tmp_path, b"stale")
    run = cli("fpga", *TINY, "--part", "ecp5-25k", "--mhz", mhz, "-o", tmp_path, "--json")
    record = run.record
    assert (run.exit_code, record["meets_timing"]) == (status, status == 0)
    assert record == json.loads((tmp_path / "result.json").read_text())
    assert {file.name for file in tmp_path.iterdir()} == {
        *record["files"],
        "result.json",
        "provenance.json",
    }
    assert (tmp_path / record["bitstream"]).stat().st_size > 500_000
    assert f"{record['fmax_mhz']:.2f} MHz" in (tmp_path / "nextpnr.log").read_text()
    assert record["critical_path"].keys() == {"start", "end"}
    for name in ("luts", "flip_flops", "dsps"):
        assert 0 < record[name] <= record["available"][name]
    assert "do not load this bitstream" in record["warnings"][-1]
    assert len(record["warnings"]) == 1 + status
