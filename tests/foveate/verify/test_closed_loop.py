"""The emitted Verilog and ngspice together, and the faults that the loop must find."""

import json
import re
import subprocess
from dataclasses import replace
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from benchmarks.random_machines import paged_loop
from foveate.build.prediction import ModelRun
from foveate.verify.arrays.chips import chip_array
from foveate.verify.arrays.circuit import design_array
from foveate.verify.arrays.spice_array import SpiceArray
from foveate.verify.cosim.options import ChipOptions, SimulatorOptions
from foveate.verify.cosim.paged.scoreboard import VisitScoreboard
from foveate_model.machines.array_port import array_port
from foveate_model.problems.formulations import formulate
from foveate_spice.generators.arrays.visit import read_out

FLAWED = fv.Devices(
    opamp_offset=0.02,
    opamp_bandwidth=1e6,
    switch_resistance=100,
    resistor_mismatch=0.05,
    capacitor_mismatch=0.05,
    charge_injection=1e-10,
    leakage=2e-8,
    weight_bits=6,
    dac_bits=10,
    adc_bits=10,
    noise=0.02,
)


def glass(graph):
    dice = np.random.default_rng(0)
    couplings = np.triu(nx.to_numpy_array(graph, nodelist=sorted(graph)))
    couplings *= dice.choice([-1, 1], couplings.shape)
    return formulate(fv.ising(couplings + couplings.T, dice.uniform(-1, 1, len(graph))))


TORUS = paged_loop(
    glass(nx.grid_2d_graph(4, 5)),
    "torus:3x3",
    {"memory": "external", "tau_clocks": 16},
    {"visits": 5, "cycles": 2},
    ChipOptions(devices=FLAWED),
)


def execute(loop, folder, **settings):
    return replace(loop, settings=SimulatorOptions("icarus", **settings)).execute(folder)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop")
    return execute(TORUS, folder, waves=True), folder


def events(folder):
    return (folder / "trace.txt").read_text().rpartition("X\n")[2].splitlines()


def replay(recording, folder, edit=str, design=TORUS.array):
    """The recorded pins drive an edited netlist, until the circuit's codes part from theirs."""
    (folder / "array.cir").write_text(edit((recording / "array.cir").read_text()))
    circuit = SpiceArray(TORUS.job, design, folder, timeout=60)
    scoreboard = VisitScoreboard(TORUS.job, lambda codes: None, circuit)
    for line in events(recording):
        scoreboard.follow(line)
    return circuit.check, scoreboard


def test_a_flawed_chip_agrees_on_every_visit(recorded):
    result, folder = recorded
    assert (result.differences, result.cost["visits"], result.disagreement) == ((), 5, None)
    assert result.agrees and 0 < result.max_error < result.tolerance / 2
    assert {"loop.png", "array.cir", result.deck} < set(result.files)
    alone = ["ngspice", "-b", "-r", "alone.raw", result.deck]
    assert subprocess.run(alone, cwd=folder, capture_output=True).returncode == 0


class Shadowed(SpiceArray):
    """Fast models hear the same port as the circuit. `gaps` has their worst error in each visit."""

    def __init__(self, loop, folder, designs):
        super().__init__(loop.job, loop.array, folder, timeout=60)
        self.models, self.gaps = [chip_array(design, loop.job) for design in designs], []

    def load(self, *given):
        for array in (super(), *self.models):
            array.load(*given)

    def connect(self, *given):
        for array in (super(), *self.models):
            array.connect(*given)

    def hold(self, taus):
        for model in self.models:
            model.hold(taus)

    def run(self, dwell):
        return max(array.run(dwell) for array in (super(), *self.models))

    def sample(self, cells):
        found = super().sample(cells)
        self.gaps.append([np.abs(x.sample(cells)[0] - found[0]).max() for x in self.models])
        return found


def gaps_in_u(loop, recording, folder):
    """A row each for the chip's model, the next chip's and the ideal one. None ever restarts."""
    own = loop.array
    ideal = design_array(own.build, "ideal", None, 0, 0)
    (folder / "array.cir").write_text((recording / "array.cir").read_text())
    circuit = Shadowed(loop, folder, [own, replace(own, chip=own.chip + 1), ideal])
    scoreboard = VisitScoreboard(loop.job, lambda codes: None, circuit)
    for line in events(recording):
        scoreboard.follow(line)
    assert len(circuit.gaps) == loop.job.visits
    return np.transpose(circuit.gaps)


def test_the_fast_model_of_a_chip_reads_as_the_circuit_does(recorded, tmp_path):
    """In steps of the ADC. One visit passes a bifurcation, which magnifies any error in droop."""
    own, other, ideal = np.rint(gaps_in_u(TORUS, recorded[1], tmp_path) / (2 * 5 / 511))
    assert np.median(own) == 0 and own.max() < 4 < min(other.min(), ideal.min())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "machine"),
    [
        (glass(nx.petersen_graph()), "crossbar:4"),
        (glass(nx.grid_2d_graph(4, 3)), "torus:2x2"),
        (glass(nx.grid_2d_graph(4, 2)), "torus:3x2"),
        (formulate(fv.membrane(np.tri(3, 4) / 2, smoothness=4, line_cost=0.03)), "torus:2x3"),
    ],
    ids=["crossbar", "rings of two", "surplus cells", "membrane"],
)
def test_the_fast_model_follows_any_machine(problem, machine, tmp_path):
    """With no rounding in the ADC, and a dwell that is no whole number of clocks."""
    devices = replace(FLAWED, adc_bits=None, weight_bits=None, opamp_gain=300)
    run = {"visits": 5, "cycles": 2, "dwell": 1.3, "seed": 3}
    loop = paged_loop(problem, machine, {"tau_clocks": 8}, run, ChipOptions(None, devices, 2, 7))
    assert execute(loop, tmp_path / "loop", waves=True).agrees
    own, other, ideal = gaps_in_u(loop, tmp_path / "loop", tmp_path).max(axis=1)
    assert own < 5e-3 and min(other, ideal) > 0.1


def test_a_sigmoids_offset_is_in_the_array_and_in_its_fast_model(tmp_path):
    chip, run = ChipOptions(devices=fv.Devices(sigmoid_offset=0.1)), {"visits": 4, "cycles": 2}
    loop = paged_loop(glass(nx.petersen_graph()), "crossbar:3", {"tau_clocks": 8}, run, chip)
    assert execute(loop, tmp_path / "loop", waves=True).agrees
    own, other, ideal = gaps_in_u(loop, tmp_path / "loop", tmp_path).max(axis=1)
    assert own < 5e-3 < min(other, ideal) / 5


def test_the_model_of_another_chip_disagrees(recorded, tmp_path):
    check, _ = replay(recorded[1], tmp_path, design=replace(TORUS.array, chip=1))
    assert check.disagreement.visit == 1


@pytest.mark.parametrize(
    ("pattern", "fault", "cell", "stage", "link"),
    [
        (r"(Xcell3_seam0 \S+ \S+) \S+", r"Vstuck stuck 0 1\n\1 stuck", 3, "run", "west"),
        (r"(Xcell4_loader .*) array_load_4", r"\1 0", 4, "load", None),
        (r"(Xcell1_seam1) cell2_v", r"\1 cell7_v", 1, "run", "east"),
        (r"(Xcell5_read_u \S+) array_adc_u_0", r"\1 array_adc_v_0", 5, "read-out", None),
    ],
    ids=["seam stuck closed", "load stuck open", "link miswired", "read-out miswired"],
)
def test_a_fault_in_the_array_is_located(pattern, fault, cell, stage, link, recorded, tmp_path):
    def plant(netlist):
        faulty, count = re.subn(pattern, fault, netlist)
        assert count == 1
        return faulty

    found = replay(recorded[1], tmp_path, plant)[0].disagreement
    assert (found.cell, found.stage, found.link) == (cell, stage, link)


def test_a_swapped_pair_of_wires_is_located(recorded, tmp_path):
    def swap(netlist):
        ports, body = netlist.split("* Cell 0")
        pair = {"array_set_code_2_4": "array_set_code_6_4"}
        pair |= {second: first for first, second in pair.items()}
        return ports + re.sub("|".join(pair), lambda found: pair[found[0]], body)

    found = replay(recorded[1], tmp_path, swap)[0].disagreement
    assert (found.visit, found.stage) == (1, "run") and found.cell in (2, 6)


def test_the_fabric_is_judged_by_the_circuits_codes(recorded, tmp_path):
    """A resistor 2 % out is within tolerance, but the recorded fabric was given other codes."""

    def detune(netlist):
        leak = r"(Rcell0_leak \S+ \S+) (\S+)"
        return re.sub(leak, lambda found: f"{found[1]} {float(found[2]) * 1.02}", netlist)

    check, scoreboard = replay(recorded[1], tmp_path, detune)
    assert check.disagreement is None and " of neuron" in scoreboard.mismatches[0]


@pytest.mark.slow
def test_a_stuck_adc_bit_is_located(tmp_path):
    def plant(verilog):
        faulty, count = re.subn(r"(\.adc_codes\(.*array_adc_u)", r"\1 | 16'h0200", verilog)
        assert count or "endmodule" not in verilog
        return faulty

    loop = paged_loop(glass(nx.petersen_graph()), "crossbar:4", {}, {"visits": 1}, ChipOptions())
    result = replace(loop, edit=plant).execute(tmp_path)
    assert "visit 1: bit 9 of array_adc_u looks stuck at 1" in result.differences


@pytest.mark.slow
def test_a_stalled_memory_shows_as_droop(recorded, tmp_path):
    stalled = execute(TORUS, tmp_path, stalls=0.7)
    assert stalled.agrees and stalled.mismatches == 0
    assert stalled.droop > 2 * recorded[0].droop > 0


def pin_changes(build, folder):
    """The clock of each, and the pins before and after it."""
    names = [pin.name.removeprefix("array_") for pin in array_port(build)]
    pins = dict.fromkeys(names, 0)
    for clock, *values in (
        [int(x, 16) for x in e.split()[1:]] for e in events(folder) if e[0] == "P"
    ):
        yield clock, pins, (pins := dict(zip(names, values, strict=True)))


def assert_holds_are_foreseen(loop, folder):
    """The clocks for which each newcomer holds its load before the run."""
    job, seen, released = loop.job, [], {}
    for clock, before, pins in pin_changes(job.build, folder):
        falls = before["load"] & ~pins["load"]
        released |= {cell: clock for cell in range(job.build.cells) if falls >> cell & 1}
        if pins["run"] and not before["run"]:
            seen.append({cell: clock - since for cell, since in released.items()})
            released = {}
    chip, tau = chip_array(loop.array, job), job.build.machine.timing.tau_clocks
    run, chip.hold = ModelRun(job, chip), Mock(wraps=chip.hold)
    foreseen = [
        {job.cells[x]: round(tau * chip.hold.call_args.args[0][x]) for x in run.timing.newcomers}
        for _ in run.visits
    ]
    assert seen == foreseen and any(seen)


def assert_read_out_is_foreseen(loop, folder):
    build, foreseen, seen = loop.job.build, [], []
    for clock, before, pins in pin_changes(build, folder):
        if before["run"] and not pins["run"]:
            cells = [x for x in range(build.cells) if pins.get("enable", -1) >> x & 1]
            foreseen += [
                (t, x.cell) for x in read_out(build, cells, clock) for t in (x.rise, x.fall)
            ]
        flipped = pins["select"] ^ before["select"]
        seen += [(clock, cell) for cell in range(build.cells) if flipped >> cell & 1]
    assert seen == sorted(foreseen) != []


def test_loads_and_read_out_have_the_verilogs_timing(recorded):
    assert_holds_are_foreseen(TORUS, recorded[1])
    assert_read_out_is_foreseen(TORUS, recorded[1])


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["internal", "external"])
@pytest.mark.parametrize(
    ("converters", "dead", "adc"), [(1, 1, 1), (2, 1, 3), (3, 4, 2), (6, 2, 4)]
)
def test_loads_and_read_out_have_any_verilogs_timing(converters, dead, adc, memory, tmp_path):
    options = {"converters": converters, "dead_clocks": dead, "adc_clocks": adc, "memory": memory}
    loop = paged_loop(glass(nx.petersen_graph()), "crossbar:6", options, {"visits": 2})
    execute(loop, tmp_path, waves=True)
    assert_holds_are_foreseen(loop, tmp_path)
    assert_read_out_is_foreseen(loop, tmp_path)


def test_the_command_cuts_a_graph(cli, examples, tmp_path):
    options = "--machine crossbar:5 --array analog --cells ideal --converters 2 --tau-clocks 8"
    options += " --visits 10 --simulator icarus --json"
    result = cli("cosim", examples / "prism.txt", *options.split(), "-o", tmp_path)
    record = result.record
    assert (result.exit_code, record["mismatches"], record["agrees"]) == (0, 0, True)
    assert record["max_error"] < record["tolerance"] == 1e-4
    assert record["value"] == 13
    assert record == json.loads((tmp_path / "result.json").read_text())


@pytest.mark.slow
def test_a_membrane(tmp_path):
    image = np.random.default_rng(0).normal(0.3 + 0.4 * np.tri(3, 4), 0.05).clip(0, 1)
    problem = fv.membrane(image, smoothness=4, line_cost=0.03)
    result = fv.hdl.cosimulate(
        problem, "torus:2x2", tmp_path, array="analog", visits=8, simulator="icarus"
    )
    assert result.agrees and result.mismatches == 0


@pytest.mark.slow
def test_a_failure_of_ngspice_names_its_visit(tmp_path):
    loop = replace(TORUS, edit=lambda text: text.replace(".subckt loader", ".subckt absent"))
    with pytest.raises(fv.ToolError, match="visit 1: ngspice "):
        execute(loop, tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cells ideal", "use --array analog"),
        ("--array analog --chip 2", "give --devices"),
        ("--array analog --cells ideal --devices {}/chip.toml", "ideal cells have no flaws"),
    ],
)
def test_parts_that_cannot_apply_exit_2(options, message, cli, examples, tmp_path):
    words = [word.format(examples) for word in options.split()]
    result = cli("cosim", examples / "prism.txt", "--machine", "crossbar:2", *words, "-o", tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.slow
def test_a_users_op_amp_keeps_its_poles_from_visit_to_visit(examples, tmp_path):
    problem, devices = fv.read(examples / "prism.txt"), fv.Devices.read(examples / "own-opamp.toml")
    options = {"array": "analog", "devices": devices, "visits": 2, "simulator": "icarus"}
    result = fv.hdl.cosimulate(problem, "crossbar:2", tmp_path, **options)
    assert result.agrees and result.droop < 1e-3
