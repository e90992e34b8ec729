"""The emitted machines against the bit-exact model, visit by visit."""

import json
import random
import re
import shutil
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from benchmarks.random_machines import (
    clock_errors,
    glass,
    lattice,
    membrane,
    paged_loop,
    random_loop,
    read_visits,
)
from foveate.build.prediction import predict
from foveate.verify.cosim import simulators
from foveate.verify.cosim.options import SimulatorOptions
from foveate_model.problems.formulations import formulate


def run(loop, folder, edit=str, stalls=0.0):
    settings = SimulatorOptions("icarus", stalls, timeout=300)
    result = replace(loop, settings=settings, edit=edit).execute(folder)
    return result, read_visits(folder)


def require_predicted(loop, result, visits):
    """The model gives the Verilog's answer and counters, and its clocks nearly."""
    predicted = predict(loop.job)
    assert (predicted.value, predicted.cost) == (result.value, result.cost)
    assert predicted.clocks == result.predicted_clocks
    errors = clock_errors(loop, result.clocks, visits)
    assert abs(errors.pop("all")) < 0.01, "the clocks are not as predicted"
    assert errors == pytest.approx(dict.fromkeys(errors, 0), abs=0.02)


# The last are two membranes, and a rolling window of one cell.
RANDOM_SEEDS, QUICK_SEEDS = [*range(32), 38, 40, 100], (26, 31)


@pytest.mark.parametrize(
    "seed",
    [pytest.param(x, marks=() if x in QUICK_SEEDS else pytest.mark.slow) for x in RANDOM_SEEDS],
)
def test_random_machines_with_stalls_jitter_and_a_reset(seed, tmp_path):
    loop = replace(random_loop(seed), reset_after=random.Random(seed).randint(1, 900))
    stalls, build = (0.3, 0.0, 0.6)[seed % 3], loop.job.build
    result, visits = run(loop, tmp_path, stalls=stalls)
    assert result.differences == ()
    assert len(visits) == result.cost["visits"] >= 4
    if not stalls or (build.array, build.memory) == ("digital", "internal"):
        require_predicted(loop, result, visits)
    elif stalls > 0.5 and build.array == "analog":
        with pytest.raises(AssertionError, match="the clocks are not as predicted"):
            require_predicted(loop, result, visits)


def test_a_converter_for_each_cell_samples_sooner_than_one_for_each_diagonal(tmp_path):
    def loop(converters):
        options = {"converters": converters, "adc_clocks": 30, "tau_clocks": 1}
        return paged_loop(lattice(4, 3), "torus:3x2", options, {"visits": 3, "cycles": 1})

    result, visits = run(loop(6), tmp_path)
    assert result.differences == ()
    require_predicted(loop(6), result, visits)
    assert predict(loop(4).job).clocks > result.clocks + 3 * 30


def test_the_line_phase(tmp_path):
    options, settings = {"array": "digital", "weight_range": 1}, {"visits": 4, "cycles": 2}
    loop = paged_loop(membrane(4, 3), "torus:2x2", options, settings | {"dwell": 2})
    result, visits = run(loop, tmp_path)
    assert (result.differences, result.cost["visits"]) == ((), 4)
    assert 0 < np.sum(result.solution["lines_x"]) < 9
    require_predicted(loop, result, visits)


@pytest.mark.slow
def test_a_roll_moves_words_and_takes_clocks_in_proportion_to_the_side(tmp_path):
    """With cyclic attention on a mesh one column wider than the array, each move is such a roll."""
    rolls = {}
    for side in (5, 10):
        settings = {"attention": "cyclic", "visits": 2, "cycles": 1}
        options = {"tau_clocks": 1, "dac_clocks": 1, "dead_clocks": 1}
        loop = paged_loop(lattice(side + 1, side), f"torus:{side}x{side}", options, settings)
        result, (jump, rolls[side]) = run(loop, tmp_path)
        assert (result.mismatches, jump["first_neuron"], rolls[side]["first_neuron"]) == (0, 0, 1)
        require_predicted(loop, result, [jump, rolls[side]])
        assert jump["swap_reads"] == side**2
        assert rolls[side]["swap_reads"] <= 5 * side
    assert rolls[10]["swap_clocks"] - rolls[5]["swap_clocks"] <= 10 * 5


TORUS = paged_loop(
    lattice(5, 4), "torus:2x2", {"array": "digital"}, {"visits": 8, "cycles": 2, "dwell": 2}
)
CROSSBAR = paged_loop(glass(nx.petersen_graph()), "crossbar:3", {"tau_clocks": 2}, {"visits": 4})


@pytest.mark.parametrize(
    ("loop", "pattern", "fault", "symptom"),
    [
        (TORUS, r"(joins <= )[^;]+", r"\g<1>2'h0", "visit 1: the switches"),
        (CROSSBAR, r"(array_load <= )([^;]*);", r"\1\2 | pins_array_select;", "dead time"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (
                    CROSSBAR,
                    r"assign phase_relax = .*;",
                    "assign phase_relax = 1'hx;",
                    "an output, or a write to memory, is X",
                ),
                (TORUS, r"(generator <= )", r"\1~", "visit 1: u of neuron"),
                (TORUS, r"score_value > ", "score_value < ", r"visit \d: the focus"),
                (CROSSBAR, r"(new_scores <= )", r"\1~", "visit 1: the count of scores"),
                (
                    CROSSBAR,
                    r"(dac_code <= )",
                    r"\1~",
                    "visit 1: the states loaded",
                ),
                (CROSSBAR, r"(adc_ready <= )[^;]+", r"\g<1>1'h0", "before its result is taken"),
                (CROSSBAR, r"(is_over <= )[^;]*;", r"\g<1>0;", "a phase does not end"),
            ]
        ),
    ],
)
def test_a_planted_fault_is_found(loop, pattern, fault, symptom, tmp_path):
    def plant(text):
        faulty, count = re.subn(pattern, fault, text)
        assert count or "endmodule" not in text, f"nothing in the Verilog matches {pattern!r}"
        return faulty

    result, _ = run(loop, tmp_path, edit=plant)
    assert result.mismatches == len(result.differences) > 0
    assert re.search(symptom, "\n".join(result.differences))


@pytest.mark.slow
def test_a_bench_that_dies_is_a_tool_error(tmp_path):
    def plant(text):
        return re.sub(r"assign wb_ack = .*;", "assign wb_ack = 1'h0;", text)

    with pytest.raises(fv.ToolError, match="the bench failed under icarus"):
        run(CROSSBAR, tmp_path, edit=plant)


@pytest.mark.slow
def test_a_run_that_outlasts_its_time_limit_is_ended(tmp_path):
    options = {"visits": 100_000, "simulator": "icarus", "timeout": 15}
    with pytest.raises(fv.ToolError, match="vvp did not finish in 15 s"):
        fv.hdl.cosimulate(CROSSBAR.problem, "crossbar:2", tmp_path, **options)


def test_the_command_leaves_a_run_folder(cli, examples, tmp_path):
    folder = tmp_path / "a folder; with $(odd) name"
    options = "--machine crossbar:4 --visits 3 --dwell 2 --weight-range 1 --simulator icarus"
    result = cli(
        "cosim", examples / "prism.txt", *options.split(), "--waves", "--json", "-o", folder
    )
    record = result.record
    assert (result.exit_code, record["mismatches"], record["cost"]["visits"]) == (0, 0, 3)
    assert record == json.loads((folder / "result.json").read_text())
    assert {file.name for file in folder.iterdir()} == {
        *record["files"],
        "result.json",
        "provenance.json",
    }
    assert record["value"] == fv.read(examples / "prism.txt").instance.score(record["solution"])
    assert "probe_bid_value" in (folder / "waves.vcd").read_text()
    problem, run = formulate(fv.read(examples / "prism.txt")), {"visits": 3, "dwell": 2}
    loop = paged_loop(problem, "crossbar:4", {"array": "digital", "weight_range": 1}, run)
    assert not any(clock_errors(loop, record["clocks"], read_visits(folder)).values())


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (
            "prism.txt",
            "--machine crossbar:4 --neurons 9",
            "has 10 neurons, and the machine holds 9",
        ),
        ("prism.txt", "--machine crossbar:4 --links 29", "has 30 links, and the machine holds 29"),
        ("knapsack.qubo", "--machine torus:2x2", "use crossbar:4"),
        ("shapes.png", "--machine torus:2x2 --mesh 30x8", "is 24x16, and the machine holds 30x8"),
        ("shapes.png", "--machine torus:2x2 --membrane", "without --membrane"),
        ("shapes.png", "--machine torus:2x2 --attention queue", "rolling, blocks or cyclic"),
        ("shapes.png", "--machine torus:2x2 --attention rolling:jump=1.5", "takes 1, 2, … 255"),
        (
            "prism.txt",
            "--machine crossbar:4 --attention queue:grow=2",
            "grow is 2; the fabric takes",
        ),
        ("prism.txt", "--machine crossbar:4 --cycles 300 --visits 400", "300 ticks"),
        ("prism.txt", "--machine crossbar:4 --stalls 1", "give 0.95 at most"),
        ("prism.txt", "--machine crossbar:4 --visits 0", "visits is 0"),
        ("cities.tsp", "--machine crossbar:4", "use virtual:4"),
        ("prism.txt", "--machine crossbar:4 --dwell 1024", "1,023 steps; give 1023 at most"),
        ("prism.txt", "--machine crossbar:4 --array analog --dwell 1e6", "clocks at 64 to a τ"),
        ("prism.txt", "--machine crossbar:4 --array analog --dwell 1e5", "4 cells takes 20,000"),
        ("prism.txt", "--machine crossbar:4 --array analog --lot -1", "the lot is -1"),
        ("prism.txt", "--machine crossbar:4 --visits 200000000", "which no simulator makes"),
        ("prism.txt", "--machine crossbar:4 --dead-clocks 16777216 --visits 200", "no simulator"),
        (
            "prism.txt",
            "--machine crossbar:4 --array analog --tau-clocks 1 --dac-clocks 16777216",
            "lower --dead-clocks, --dac-clocks",
        ),
    ],
)
def test_what_cannot_run_exits_2(file, options, message, cli, examples, tmp_path):
    result = cli("cosim", examples / file, *options.split(), "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_settings_of_a_users_other_benches_change_nothing(cli, examples, tmp_path, monkeypatch):
    exported = {
        "COCOTB_TEST_FILTER": "test_uart",
        "COCOTB_TESTCASE": "test_uart",
        "COCOTB_LIST_TESTS": "1",
        "COCOTB_USER_COVERAGE": "1",
        "COCOTB_LOG_LEVEL": "LOUD",
        "COVERAGE": "1",
        "GPI_EXTRA": "libabsent.so:entry",
        "PYGPI_USERS": "absent:entry",
        "IVERILOG_DUMPER": "none",
    }
    for name, value in exported.items():
        monkeypatch.setenv(name, value)
    options = ["--machine", "crossbar:2", "--visits", 1, "--dwell", 1, "--simulator", "icarus"]
    result = cli("cosim", examples / "prism.txt", *options, "--waves", "-o", tmp_path, "--json")
    assert (result.exit_code, result.record["mismatches"]) == (0, 0)
    assert "probe_bid_value" in (tmp_path / "waves.vcd").read_text()


def test_a_missing_simulator_exits_3(cli, examples, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("cosim", examples / "prism.txt", "--machine", "crossbar:2", "-o", tmp_path)
    assert (result.exit_code, "iverilog is not on PATH" in result.stderr) == (3, True)


def test_an_old_verilator_is_passed_over_unless_it_is_named(tmp_path, monkeypatch):
    assert shutil.which("verilator")
    monkeypatch.setattr(simulators, "OLDEST_VERILATOR", (99, 0))
    assert simulators.choose_simulator(None) == "icarus"
    with pytest.raises(fv.ToolError, match=r"cocotb needs 99\.000 or later"):
        simulators.choose_simulator("verilator")


@pytest.fixture
def verilator(tmp_path):
    if simulators.choose_simulator(None) != "verilator":
        pytest.skip("these runs take hours without Verilator 5.036 or later")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"array": "analog", "memory": "external"}])
def test_a_whole_membrane(options, verilator, tmp_path):
    result = fv.hdl.cosimulate(membrane(13, 9), "torus:4x3", tmp_path, stalls=0.2, **options)
    assert result.mismatches == 0
    assert result.value < 1.1 * fv.solve(membrane(13, 9)).value


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "machine"),
    [
        ("images/coins-48x32.png", "torus:4x4"),
        ("maxcut/G11.txt", "torus:8x8"),
        ("maxcut/G14.txt", "crossbar:16"),
    ],
)
def test_public_problems(file, machine, data, verilator, tmp_path):
    assert fv.hdl.cosimulate(fv.read(data / file), machine, tmp_path).differences == ()
