"""A full machine's circuit under its sequencer, and the faults that the loop must find."""

import csv
import json
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import foveate as fv
from foveate.verify.circuits.phase_check import Disagreement
from foveate.verify.cosim import simulators
from foveate.verify.cosim.full.loop import SequencerLoop
from foveate.verify.cosim.options import ChipOptions
from foveate_model import storage
from foveate_spice.ir.deck import Deck
from tests.sequenced_problems import SHIPPED, problem

slow = pytest.mark.slow

# All three of `a` end above ½, so latches would free all of x. The sequencer frees only x[1].
A, X = fv.binary("a", 3, noisy=False), fv.spin("x", 3, jitter=0)
CONTEST = fv.phase(-(np.array([0.3, 0.9, 0.6]) @ A), "count", duration=1.1, winners=(A, 1))
MOVE = fv.phase(-X.when(A).sum(), "move", duration=1)
SMALL = fv.Problem(CONTEST ^ MOVE, fv.Schedule(2, gain=(1, 2), noise=(0.2, 0.1), noise_hold=0.45))
FLAWED = fv.Devices(
    opamp_offset=0.01,
    resistor_mismatch=0.03,
    capacitor_mismatch=0.03,
    charge_injection=1e-11,
    leakage=3e-6,
    adc_bits=10,
    noise=0.05,
)


def loop(folder, pattern=None, fault=None, parts=None, of=SMALL, **options):
    planted = []

    def plant(text):
        faulty, count = re.subn(pattern, fault, text, flags=re.M) if pattern else (text, 1)
        planted.append(count)
        return faulty

    design = fv.hdl.Design("full", problem=of, tau_clocks=16, **options)
    result = SequencerLoop(of, design, {}, chip=parts or ChipOptions(), edit=plant).execute(folder)
    assert any(planted), f"nothing in the Verilog or the circuit matches {pattern!r}"
    return result


def table(folder):
    with (folder / "visits.csv").open() as file:
        return list(csv.DictReader(file))


def test_three_phase_attention_visits_every_neuron(cli, examples, tmp_path):
    folder, file = tmp_path / "a folder; with $(odd) name", examples / "three_phase_attention.py"
    result = cli("cosim", f"{file}:problem", "--machine", "full", "--waves", "--json", "-o", folder)
    record = result.record
    assert (result.exit_code, record["mismatches"], record["agrees"]) == (0, 0, True)
    assert record == json.loads((folder / "result.json").read_text())
    assert 0 < record["max_error"] < record["tolerance"] / 5
    assert [record[key] for key in ("attention", "visits", "dwell", "disagreement")] == [None] * 4
    assert (record["clocks"], record["cost"]["scores"]) == (3 * (23 * 64 + 4 * 2 + 6 + 2) + 2, 18)
    assert [row["enables_high"] for row in table(folder)] == ["0", "0", "2"] * 3
    model = fv.solve(problem("three_phase_attention.py:problem"), stepper="reference", replicas=1)
    assert record["solution"]["s"] == pytest.approx(model.solution["s"], abs=1e-3)
    assert {"loop.png", "waves.vcd", "foveate_sequencer.v", record["deck"]} < set(record["files"])
    assert " latch" not in (folder / record["deck"]).read_text()
    alone = subprocess.run(["ngspice", "-b", record["deck"]], cwd=folder, capture_output=True)
    assert (alone.returncode, b"s_0_final" in alone.stdout) == (0, True)


def test_the_codes_decide_the_clamps_of_a_flawed_chip(tmp_path):
    result = loop(tmp_path, parts=ChipOptions(devices=FLAWED))
    assert (result.differences, result.disagreement) == ((), None)
    assert result.max_error < 1e-3
    assert (result.solution["a"] > 0.5).all()
    assert (result.solution["x"] > 0.5).tolist() == [False, True, False]
    assert "ended with 3 winners, not 1" in result.warnings[0]
    # 3 µA into 10 nF for half a dead time, three readings, one rank and another dead time.
    assert result.droop == pytest.approx(3e-6 / 10e-9 * 7 * result.tau / 16, rel=0.1)


def test_a_stuck_adc_bit_is_located(tmp_path):
    result = loop(tmp_path, r"\((adc_code)\),", r"(\1 | 12'h200),")
    (difference,) = result.differences
    assert re.match(r"clock \d+, after phase 1 \(count\) of cycle 1: the ADC gave", difference)
    assert difference.endswith("bit 9 of adc_code looks stuck at 1")


def test_enables_swapped_in_the_verilog_are_located_on_both_sides(tmp_path):
    result = loop(tmp_path, r"gate2_([12]) <=", lambda x: f"gate2_{3 - int(x[1])} <=")
    assert [x.partition(": ")[::2] for x in result.differences] == [
        ("clock 28, in phase 2 (move) of cycle 1", difference)
        for difference in (
            "gate2_1, which frees x[0], is 1 in the Verilog, and 0 in the model",
            "gate2_2, which frees x[1], is 0 in the Verilog, and 1 in the model",
        )
    ]
    assert result.disagreement in [Disagreement(f"x[{k}]", 2, "move", 1) for k in (0, 1)]


@slow
@pytest.mark.parametrize(
    ("pattern", "fault", "neuron", "phase"),
    [
        (r"gate2_3 clamp", "clock2 clamp", "x[2]", 2),
        (r"gate2_2 clamp", "0 clamp", "x[1]", 2),
        (r"^Ra_2_phase1_bias .*", "", "a[2]", 1),
        (r"^(Xx_0_neuron .*)", r"\1\nIleak 0 x_0_in 1e-5", "x[0]", 1),
    ],
    ids=["an enable stuck high", "an enable stuck low", "a missing bias", "a leak"],
)
def test_a_fault_in_the_circuit_is_located(pattern, fault, neuron, phase, tmp_path):
    result = loop(tmp_path, pattern, fault)
    assert (result.mismatches, result.agrees) == (0, False)
    assert result.disagreement == Disagreement(neuron, phase, ["count", "move"][phase - 1], 1)
    span = (tmp_path / result.deck).read_text()
    assert (".ic v(xx_0_neuron.xintegrator.xopamp.pole)" in span) == (phase == 2)


@slow
@pytest.mark.parametrize(
    ("pattern", "fault", "symptom"),
    [
        (r"(gate2_2 <= )[^;]+", r"\g<1>1'h0", r"gate2_2, which frees x\[1\], is 0 in the Verilog"),
        (r"(gate2_2 <= )[^;]+", r"\g<1>1'hx", r"gate2_2, which frees x\[1\], is X"),
        (r"score_value > ", "score_value < ", r"winners is \[\d?\] in the Verilog, and \[1\]"),
        (r"(busy <= )[^;]+", r"\g<1>1'h0", "clock 0, before the first phase: busy is 0"),
        (r"(done <= )[^;]+", r"\g<1>1'h0", r"after phase 2 \(move\) of cycle 2: done is 0"),
        (r"clocks_left - \d+'h1", "clocks_left", r"in phase 1 \(count\) of cycle 1: clock1 is 0"),
        (r"(adc_ready <= )1'h1", r"\g<1>1'h0", "adc_ready is 0"),
    ],
)
def test_a_fault_in_the_verilog_is_located(pattern, fault, symptom, tmp_path):
    result = loop(tmp_path, pattern, fault)
    assert re.search(symptom, "\n".join(result.differences))
    assert json.loads((tmp_path / "result.json").read_text())["mismatches"] == result.mismatches


@slow
def test_a_circuit_that_fails_leaves_its_deck_and_no_result(tmp_path):
    with pytest.raises(fv.ToolError, match=r"ngspice .*\nSee .*failed\.log"):
        loop(tmp_path, r"gate2_3 clamp", "gate2_3 no_such_cell")
    assert {file.name for file in tmp_path.iterdir()} == {"failed.cir", "failed.log"}


@slow
def test_one_score_bit_makes_a_tie_that_the_lowest_channel_wins(tmp_path):
    result = loop(tmp_path, score_bits=1)
    assert (result.mismatches, result.agrees) == (0, True)
    assert (result.solution["x"] > 0.5).tolist() == [True, False, False]


@slow
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, "ideal") for name in [*SHIPPED, "any weights", "half analog", 1]),
        *((name, "opamp") for name in ["line_minimization.py:ready_made", "tsp.py:problem", 8]),
        *(
            (f"clocked_attention.py:{x}", "opamp")
            for x in ["variable_queue", "synergy", "orthogonal"]
        ),
    ],
)
def test_every_kind_of_problem_agrees(name, cells, tmp_path):
    cycles = min(problem(name).schedule.cycles, 2)
    result = fv.hdl.cosimulate(problem(name), "full", tmp_path, cells=cells, cycles=cycles)
    assert (result.differences, result.disagreement) == ((), None)


@slow
def test_a_neuron_that_no_latch_would_free_fits_the_rails(tmp_path):
    """Every `a` ends below ½. The contest also ends the cycle, which makes the last span brief."""
    a = fv.binary("a", 3, initial=0.1)
    losing = fv.phase(np.array([0.9, 0.3, 0.6]) @ a, duration=4, winners=(a, 1))
    late = fv.Problem(fv.phase(-20 * X.when(a).sum(), duration=1) ^ losing, fv.Schedule(2))
    result = fv.hdl.cosimulate(late, "full", tmp_path)
    assert (result.differences, result.disagreement) == ((), None)
    assert (result.solution["x"] > 0.5).tolist() == [False, True, False]


@slow
def test_the_stopping_rule_drives_the_stop_pin(tmp_path):
    settles = fv.Problem(fv.phase(-X.sum(), duration=5), fv.Schedule(50), cycle_cost=1e-3)
    result = loop(tmp_path, of=settles)
    assert (result.mismatches, result.agrees, len(table(tmp_path))) == (0, True, 2)


@slow
def test_the_lot_draws_the_chip_and_the_seed_the_noise(examples, tmp_path):
    def run(**options):
        devices, prism = fv.Devices(opamp_offset=0.02, noise=0.05), fv.read(examples / "prism.txt")
        result = fv.hdl.cosimulate(prism, "full", tmp_path, devices=devices, cycles=2, **options)
        assert (result.mismatches, result.agrees) == (0, True)
        deck = (tmp_path / result.deck).read_text()
        return [re.findall(x, deck, re.M) for x in (r"vos=(\S+)", r"^V\S+_noise .*", r"_bias .*")]

    first, other_seed, other_lot = run(seed=1), run(seed=2, lot=1), run(seed=1, lot=2)
    assert first[0] == other_seed[0] != other_lot[0]
    assert first[1] == other_lot[1] != other_seed[1]
    assert run(seed=1, chip=1)[0] != first[0]
    assert run(seed=1, trim=True)[2] != first[2]


@slow
def test_the_circuits_own_noise_needs_no_pin(tmp_path):
    quiet = replace(SMALL, schedule=fv.Schedule(2, noise_hold=0.3))
    result = loop(tmp_path, of=quiet, parts=ChipOptions(devices=fv.Devices(noise=0.3)))
    assert (result.mismatches, result.agrees) == (0, True)
    assert "noise" not in (tmp_path / "foveate_sequencer.v").read_text().partition("module")[0]
    assert storage.load(tmp_path)["problem"].schedule == quiet.schedule


@slow
def test_the_poles_of_a_users_op_amp_are_carried_over(examples, tmp_path):
    result = loop(
        tmp_path,
        r"gate2_3 clamp",
        "clock2 clamp",
        ChipOptions(devices=fv.Devices.read(examples / "own-opamp.toml")),
    )
    assert result.disagreement == Disagreement("x[2]", 2, "move", 1)
    assert re.search(
        r"^\.ic v\(xa_0_neuron\.\S+\.second\)", (tmp_path / result.deck).read_text(), re.M
    )


@slow
def test_a_span_that_forgets_its_charge_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(Deck, "resume", lambda deck, volts: None)
    assert loop(tmp_path).disagreement == Disagreement("a[1]", 1, "count", 1)


@slow
def test_verilator_gives_the_same_run(tmp_path):
    if simulators.choose_simulator(None) != "verilator":
        pytest.skip("cocotb needs Verilator 5.036 or later")
    icarus, verilator = (
        fv.hdl.cosimulate(SMALL, "full", tmp_path, simulator=name) for name in (None, "verilator")
    )
    assert (icarus.simulator, verilator.simulator) == ("icarus", "verilator")
    assert (verilator.differences, verilator.max_error) == ((), icarus.max_error)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--array digital", "give --array analog"),
        ("--visits 3", "takes no visits; give cycles"),
        ("--attention queue", "takes no attention; drop that"),
        ("--dwell 2", "takes no dwell"),
        ("--stalls 0.2", "takes no stalls"),
        ("--weight-bits 4", "takes no weight_bits"),
        ("--memory external", "takes no memory"),
        ("--chip 2", "give --devices"),
        ("--lot 2", "give --devices"),
        ("--trim", "give --devices"),
        ("--tau-clocks 1000000", "lower --tau-clocks"),
        ("--score-bits 0", "score bits is 0"),
        ("--cycles 100000", "lower --cycles"),
        ("--timeout 0", "time limit"),
    ],
)
def test_what_does_not_apply_exits_2(options, message, cli, examples, tmp_path):
    arguments = [examples / "prism.txt", "--machine", "full", *options.split()]
    result = cli("cosim", *arguments, "-o", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
