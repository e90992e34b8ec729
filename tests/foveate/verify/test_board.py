"""`foveate board`, through a pseudo-terminal to the simulated Verilog of `foveate fpga`'s chip."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

import foveate as fv
from foveate.build.verilog import top_of
from foveate.hdl import Design, Driver, SerialLink
from foveate.runs import records
from foveate_hdl.fpga.flow import fpga_verilog
from foveate_hdl.fpga.target import Target
from tests.hdl.simulated_board import SimulatedBoard, build, terminal

pytestmark = pytest.mark.xdist_group("board")
EXAMPLES = Path(__file__).parents[3] / "examples"
PRISM, SHAPES = EXAMPLES / "prism.txt", EXAMPLES / "shapes.png"


@dataclass
class Built:
    """A design's simulator, and a folder like `foveate fpga`'s, with no routing done."""

    design: Design
    command: list
    folder: Path

    @classmethod
    def of(cls, design, folder, link="bursts"):
        target = Target.choose(board="ulx3s", mhz=24, baud=3_000_000, link=link)
        assert target.pll
        verilog = fpga_verilog(top_of(design), target)
        command = build(
            verilog, folder, clocks_per_bit=target.clocks_per_bit, unused=["wifi_gpio0"]
        )
        record = {"design": design.keywords, "bitstream": "foveate_fpga.bit", "link": link}
        record |= {"target_mhz": target.mhz, "meets_timing": True, "baud": target.baud}
        (folder / "result.json").write_text(records.to_json(record))
        return cls(design, command, folder)

    def recorded_as(self, folder, **changes):
        record = json.loads((self.folder / "result.json").read_text()) | changes
        folder.mkdir()
        (folder / "result.json").write_text(json.dumps({k: x for k, x in record.items() if x}))
        return folder

    @contextmanager
    def plugged_in(self, *, unplug_after=None, **faults):
        with SimulatedBoard(self.command, **faults) as board:
            with terminal(board, unplug_after=unplug_after) as port:
                yield board, port


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    return Built.of(Design("sparse:4", problem=fv.read(PRISM)), tmp_path_factory.mktemp("sparse"))


def run(cli, built, port, folder, *options, file=PRISM, design=None):
    where = ("--design", design or built.folder, "--port", port, "-o", folder)
    return cli("board", file, *where, "--json", *options)


def test_it_solves_as_the_model_does_and_writes_a_run_folder(sparse, cli, tmp_path):
    with sparse.plugged_in() as (_, port):
        found = run(cli, sparse, port, tmp_path, "--seed", 3, "--seeds", 4, "--cycles", 2)
    record = found.record
    assert (found.exit_code, record["mismatches"], record["warnings"]) == (0, 0, [])
    models = [
        fv.solve(fv.read(PRISM), machine=sparse.design, seed=seed, cycles=2, replicas=1)
        for seed in range(3, 7)
    ]
    assert record["values"] == [model.value for model in models]
    best = models[record["seed"] - 3]
    assert record["value"] == best.value == max(record["values"])
    assert (record["solution"], record["clocks"]) == (best.solution.tolist(), best.clocks)
    assert record == json.loads((tmp_path / "result.json").read_text())
    assert cli("report", tmp_path).exit_code == 0
    assert "The board matches its model" in (tmp_path / "report.html").read_text()
    resumed = fv.solve(fv.read(PRISM), machine="virtual:4", init=tmp_path)
    assert resumed.value >= record["value"]


def test_a_further_seed_writes_only_its_start(sparse):
    with SimulatedBoard(sparse.command) as board:
        link = SerialLink(board)
        driver = Driver(sparse.design, link.read, link.write, bursts=link)
        driver.load(fv.read(PRISM), cycles=64)
        loaded = link.traffic.bytes_sent
        driver.reseed(1)
    assert link.traffic.bytes_sent - loaded < loaded / 4


def test_faulty_bytes_change_nothing(sparse, cli, tmp_path):
    with sparse.plugged_in(fault_rate=0.003) as (board, port):
        record = run(cli, sparse, port, tmp_path, "--seeds", 5, "--cycles", 4).record
    assert record["mismatches"] == 0
    assert board.faults > 3
    assert record["traffic"]["retries"] > 0


def test_a_bitstream_with_no_link_on_record_is_driven_word_by_word(sparse, cli, tmp_path):
    design = sparse.recorded_as(tmp_path / "earlier", link=None)
    with sparse.plugged_in() as (_, port):
        record = run(cli, sparse, port, tmp_path / "out", "--cycles", 2, design=design).record
    assert (record["mismatches"], record["traffic"]) == (0, None)
    assert "has no checksum" in record["warnings"][0]


def test_a_board_that_differs_from_the_model_is_reported(sparse, cli, tmp_path, monkeypatch):
    start = Driver.start

    def start_from_another_seed(driver):
        job = driver._job
        driver.reseed(99)
        driver._job = job
        start(driver)

    monkeypatch.setattr(Driver, "start", start_from_another_seed)
    with sparse.plugged_in() as (_, port):
        found = run(cli, sparse, port, tmp_path, "--cycles", 1)
    assert found.exit_code == 1
    assert "of the states that the host reads differ" in found.record["differences"][0]


def test_another_design_is_refused(sparse, cli, tmp_path):
    design = sparse.recorded_as(tmp_path / "other", design={"machine": "sparse:8"})
    with sparse.plugged_in() as (_, port):
        found = run(cli, sparse, port, tmp_path / "out", design=design)
    assert found.exit_code == 2
    assert f"the board on {port} holds another design than sparse:8" in found.stderr


def test_a_run_that_was_left_going_is_stopped(sparse, cli, tmp_path):
    with SimulatedBoard(sparse.command) as board:
        link = SerialLink(board)
        driver = Driver(sparse.design, link.read, link.write, bursts=link)
        driver.load(fv.read(PRISM), cycles=10**6)
        driver.start()
        with terminal(board) as port:
            record = run(cli, sparse, port, tmp_path, "--cycles", 2).record
    assert record["mismatches"] == 0
    assert "another run, which has been stopped" in record["warnings"][0]


def test_a_pulled_cable_is_a_clear_error(sparse, cli, tmp_path):
    with sparse.plugged_in(unplug_after=200) as (_, port):
        found = run(cli, sparse, port, tmp_path / "out")
    assert found.exit_code == 3
    assert f"the port {port} has failed" in found.stderr
    assert found.stderr.endswith("check the cable\n")
    assert not (tmp_path / "out").exists()


def test_what_cannot_be_reached_or_read_is_named(sparse, cli, tmp_path):
    found = run(cli, sparse, tmp_path / "ttyNone", tmp_path)
    assert (found.exit_code, "No such file or directory; check" in found.stderr) == (3, True)
    found = run(cli, sparse, "unused", sparse.folder)
    assert (found.exit_code, "has been read as an input" in found.stderr) == (2, True)
    design = sparse.recorded_as(tmp_path / "solved", bitstream=None)
    assert "holds no bitstream" in run(cli, sparse, "unused", tmp_path, design=design).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("machine", "file", "reading", "options"),
    [
        ("torus:4x4", SHAPES, {}, {"visits": 40}),
        ("torus:2x2", SHAPES, {"image_model": "membrane"}, {"visits": 20}),
        ("crossbar:4", PRISM, {}, {"visits": 30}),
        ("lattice:12", SHAPES, {}, {"cycles": 20}),
        ("sparse:8", SHAPES, {}, {"cycles": 20}),
    ],
)
def test_each_machine_solves_on_a_clean_line_and_a_faulty_one(
    machine, file, reading, options, tmp_path
):
    problem = fv.read(file, **reading)
    built = Built.of(Design(machine, problem=problem, array="digital"), tmp_path)
    expected = fv.solve(problem, machine=built.design, replicas=1, **options).value
    for rate in (0, 0.001):
        with built.plugged_in(fault_rate=rate) as (board, port):
            # The simulated chip takes seconds over a window of frames.
            result = fv.hdl.run_on_board(problem, tmp_path, port, seeds=6, timeout=30, **options)
        assert (result.mismatches, result.values[0]) == (0, expected)
        assert (board.faults > 0) == (rate > 0)
