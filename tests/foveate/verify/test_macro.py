"""The programmable macro in ngspice: one anneal, its chips, and the loop with the Verilog."""

import re
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from benchmarks import macro as benchmark
from foveate.build.jobs import RunOptions
from foveate.build.macros import macro_of
from foveate.verify.circuits.crosscheck import CrossCheck
from foveate.verify.cosim.options import ChipOptions
from foveate.verify.cosim.paged.macro_loop import MacroLoop
from foveate.verify.macro.anneal import MacroAnneal
from foveate.verify.macro.chip import make_chip
from foveate.verify.macro.sequence import AnnealSequence
from foveate_model import storage
from foveate_model.machines.macro import CLOCK_SECONDS
from foveate_model.machines.macro_program import program_for
from foveate_model.machines.words import codes
from foveate_model.network.noise import Noise
from foveate_sim.macro import state_of
from foveate_spice.generators.macro.deck import drops_of, spins_of
from foveate_spice.generators.macro.mismatch import MacroLot
from foveate_spice.generators.macro.stimulus import PinSequence
from foveate_spice.ir.circuit import Circuit
from foveate_spice.ir.flatten import flattened
from foveate_spice.simulator.ngspice import run_bench
from foveate_spice.tech.sky130.analog_cells import SINK
from foveate_spice.tech.sky130.flat_deck import transistor_deck
from foveate_spice.tech.sky130.transistors import add_transistor

slow = pytest.mark.slow
one_anneal = pytest.mark.xdist_group("macro")

# Weights of both signs, and biases: the best state is (−1, +1, +1), with an energy of −19.
SPINS = fv.ising({(0, 1): 7, (1, 2): -5, (0, 2): -2}, [6, 0, -3])
SMALL = {"machine": "crossbar:3", "cells": "sky130", "cycles": 8}


@pytest.fixture(scope="module")
def extracted(pdk, rules, tmp_path_factory):
    """A mismatched chip, with its layout's capacitances."""
    folder = tmp_path_factory.mktemp("macro")
    with rules():
        fv.spice.write_layout("crossbar:3", folder / "layout")
    options = {"layout": folder / "layout", "mismatch": True, "chip": 3}
    return fv.spice.run(SPINS, folder / "run", **SMALL, **options), folder


@one_anneal
def test_an_extracted_chip_finds_the_best_state_and_follows_its_model(extracted):
    result, folder = extracted
    assert (result.value, result.model_value, result.agrees) == (-19, -19, True)
    assert (result.chip, result.extracted, result.warnings) == (3, True, ())
    assert 5e-9 < result.tau < 50e-9
    # At least what the reference current alone takes from the supply.
    assert 1.8 * macro_of("crossbar:3").reference_amperes * result.anneal_time < result.energy
    deck = (folder / "run" / result.deck).read_text()
    assert {line[0] for line in deck.splitlines()[1:] if line[:1].isalpha()} == set("MCVIB")
    assert len(re.findall(r"^\.model", deck, re.M)) == len(re.findall(r"^M", deck, re.M))
    page = (folder / "run" / fv.report(folder / "run").files[0]).read_text()
    assert "agrees with the model of its chip" in page
    assert "energy to program" in page


@one_anneal
def test_the_extracted_latches_read_small_states_of_either_sign(extracted):
    macro, (_, folder) = macro_of("crossbar:3"), extracted
    chip = make_chip(macro, "sky130", 0, layout=folder / "layout")
    for sign in (1, -1):
        pins = AnnealSequence(macro, gain=24).pins
        pins.write(-sign, all_cells=1, slot_address=macro.bias_slot)
        pins.hold(20, run=1)
        stop = pins.now * CLOCK_SECONDS
        pins.read()
        pins.hold(0)
        waveforms = run_bench(chip.deck(pins.changes), 60)
        states = state_of(drops_of(macro, waveforms)[waveforms.times < stop][-1])
        assert states == pytest.approx(sign * 0.008, abs=0.004)
        assert spins_of(macro, waveforms).tolist() == [sign] * 3


@one_anneal
def test_the_yield_has_that_chip_among_its_own(extracted):
    result, folder = extracted
    lot = fv.chip_yield(SPINS, **SMALL, chips=300, layout=folder / "layout")
    assert (lot.untrimmed.values[3], lot.trimmed, lot.target) == (result.value, None, -18.81)
    assert lot.tau == pytest.approx(result.tau, rel=0.1)


@one_anneal
def test_a_wrong_layout_is_refused_or_warned_of(extracted, tmp_path):
    _, folder = extracted
    for other in ({"machine": "crossbar:4"}, {"weight_bits": 3}):
        with pytest.raises(fv.InputError, match="give the layout's own --machine"):
            fv.spice.run(SPINS, tmp_path, **SMALL | other, layout=folder / "layout")
    copy = shutil.copytree(folder / "layout", tmp_path / "layout") / "extracted.spice"
    verdict = copy.with_name("result.json")
    verdict.write_text(verdict.read_text().replace('"lvs_matches": true', '"lvs_matches": false'))
    deck = fv.spice.run(SPINS, tmp_path / "deck", **SMALL, layout=copy.parent, no_run=True)
    assert "failed its DRC or its LVS" in deck.warnings[0]
    copy.write_text(copy.read_text().replace(".ends", ".control\nshell true\n.endc\n.ends"))
    with pytest.raises(fv.InputError, match="none of a macro's transistors or capacitors"):
        fv.spice.run(SPINS, tmp_path / "out", **SMALL, layout=copy.parent)


@pytest.mark.parametrize(
    ("pattern", "replacement", "place"),
    [
        # The heaviest bit of one weight never turns on.
        (r"(Mcoupler0_1_weight_2_0_switch \S+) \S+", r"\1 0", r"cell 0 in step \d+ of the anneal"),
        # An output follows the wrong side of its latch.
        (r"(Mneuron1_output_\w+ \S+ neuron1_is)_low", r"\1_high", "cell 1 in the read-out"),
    ],
    ids=["weight", "latch"],
)
def test_a_planted_fault_is_found(pdk, cli, tmp_path, pattern, replacement, place):
    options = SMALL | {"machine": "crossbar:2"}
    pair = fv.ising({(0, 1): 7}, [0, 7])
    deck = tmp_path / fv.spice.run(pair, tmp_path, **options, no_run=True).deck
    faulty, count = re.subn(pattern, replacement, deck.read_text())
    assert count
    deck.write_text(faulty)
    result = cli("check", tmp_path)
    assert result.exit_code == 1
    assert re.search(f"DISAGREE, first at {place}", result.stdout), result.stdout
    assert re.search(place, (tmp_path / fv.report(tmp_path).files[0]).read_text())


def test_the_fitted_mismatch_is_that_of_the_transistors(pdk):
    """Each sink of a chip, alone in ngspice, against what the fast model takes it to be."""
    chip = make_chip(macro_of("crossbar:3"), "sky130", 7)
    lot, bench = MacroLot(chip.netlist, 7), Circuit("sinks")
    links = [(cell, slot) for cell, slot, *_ in chip.macro.machine.wiring()]
    names = [f"coupler{cell}_{slot}_weight_0_0_units" for cell, slot in links]
    assert set(names) < {x.name for block in chip.netlist.top.elements for x in flattened(block)}
    bench.add("I", "unit", ("vdd", "bias"), 240e-9)
    add_transistor(bench, "diode", "bias bias vss", SINK)
    for name in ("nominal", *names):
        bench.source(name, 0.85)
        add_transistor(bench, name, f"{name} bias vss", SINK)
    deck = transistor_deck(bench, chip.process, lot.normals_of(5))
    deck.transient(1e-9, 2e-9)
    waveforms = run_bench(deck, 60)
    found = [waveforms.amperes(x)[-1] / waveforms.amperes("nominal")[-1] - 1 for x in names]
    sinks = lot.errors([5], chip.sensitivities).sinks[0]
    # The fit is linear in each random value, so it is not exact for a large draw.
    np.testing.assert_allclose([sinks[*link, 0] for link in links], found, atol=0.015)
    assert np.std(found) > 0.02


@slow
@pytest.mark.parametrize(("corner", "temperature"), [("tt", 27), ("sf", -40), ("fs", -40)])
def test_a_whole_row_of_memory_is_cleared_at_once(pdk, corner, temperature):
    """Seven words a row is the most for each copy of a driver. Every bit starts at 1."""
    chip = make_chip(macro_of("crossbar:7"), "sky130", 0, corner=corner, temperature=temperature)
    pins = PinSequence(chip.macro)
    pins.hold(1)
    pins.write(0, cell_address=0, all_slots=1)
    deck = chip.deck(pins.changes)
    deck.card(".save", "all")
    volts = run_bench(deck, 120).last_volts()
    bits = [x for net, x in volts.items() if re.fullmatch(r"(neuron0|coupler0_\d)_q_\d", net)]
    assert (len(bits), max(bits) < 0.3) == (6 * 3 + 5, True)


def test_a_stored_anneal_opens():
    stored = storage.load(Path(__file__).parent / "stored" / "format-3")
    anneal = MacroAnneal.from_stored(stored)
    (spins,) = anneal.model(np.full(3, 10e-9), [anneal.chip.number], mismatch=True).spins()
    assert (anneal.chip.number, anneal.answer(spins).value) == (3, -19)


def test_the_words_hold_the_weights_exactly_where_they_can():
    program = program_for(SPINS, macro_of("crossbar:4"))
    assert program.words[:3].tolist() == [[0, 7, -2, 0, 6], [7, 0, -5, 0, 0], [-2, -5, 0, 0, -3]]
    assert (program.switches, program.warnings) == ({"array_enable": 0b111}, ())
    (warning,) = program_for(fv.ising({(0, 1): 100, (1, 2): 1}), macro_of("crossbar:3")).warnings
    assert re.search("beyond 4-bit words.* 50% of them become zero; --weight-bits", warning)


def test_words_that_are_too_small_to_anneal_are_warned_of():
    path = fv.ising({(0, 1): 1, (1, 2): 1})
    assert program_for(path, macro_of("crossbar:3", 4)).warnings == ()
    assert "raise --weight-bits" in program_for(path, macro_of("crossbar:3", 2)).warnings[0]


def test_a_heavy_cell_limits_the_gain():
    problem = fv.ising({(0, k): 7 for k in range(1, 4)}, [31, 0, 0, 0])
    last = program_for(problem, macro_of("crossbar:8")).anneal(Noise(0))[-1]
    lighter = fv.ising({(0, k): 7 for k in range(1, 4)}, [16, 15, 15, 15])  # of the same field
    assert last.gain < 0.8 * program_for(lighter, macro_of("crossbar:8")).anneal(Noise(0))[-1].gain


def test_a_design_gives_the_words_of_its_macro():
    assert macro_of(fv.hdl.Design("crossbar:2", weight_bits=3)).greatest_weight == 3
    with pytest.raises(fv.InputError, match=r"give Design\(…, weight_bits=4\)"):
        macro_of(fv.hdl.Design("crossbar:2"))
    with pytest.raises(fv.InputError, match="an analog array of spins"):
        macro_of(fv.hdl.Design("torus:2x2", weight_bits=4, membrane=True))


@pytest.mark.parametrize("biases", [[0, 0], [3, -1], [1e-3, 0]])
def test_a_loop_with_no_couplings_still_has_a_gain(biases):
    problem = fv.ising(np.zeros((2, 2)), biases)
    plan = MacroLoop(problem, "crossbar:2", {}, RunOptions(), ChipOptions("sky130"))
    assert codes(plan.job.schedule.gains(), plan.port.gain).min() > 0


def test_an_error_that_is_no_number_is_a_disagreement():
    check = CrossCheck(tolerance=0.1)
    check.record(np.array([[0, np.nan]]), lambda point, cell: cell)
    assert (check.disagreement, check.max_error) == (1, 1)


def test_a_mesh_that_is_smaller_than_its_torus_leaves_the_seams_open():
    program = program_for(
        fv.maxcut(nx.to_numpy_array(nx.grid_2d_graph(2, 3))), macro_of("torus:4x3")
    )
    assert program.cells.tolist() == [0, 1, 2, 4, 5, 6]
    assert list(program.switches.values()) == [0b0111, 0b011, 0b0011, 0b001]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("spice --machine crossbar:8", "does not fit crossbar:8 at once.* `foveate cosim`"),
        ("yield --machine crossbar:8", "does not fit crossbar:8"),
        ("yield", "the full machine has no fabric; use"),
        ("spice --machine crossbar:17", "too large to simulate"),
        ("cosim --machine crossbar:17", "too large to simulate"),
        ("spice --machine crossbar:10 --chip 2", "give --mismatch"),
        ("spice --machine crossbar:10 --tau 1e-6", "a macro takes no tau"),
        ("spice --machine crossbar:10 --layout nowhere", "nowhere holds no extracted.spice"),
        ("spice --machine crossbar:10 --cycles 1", "the number of cycles is 1"),
        ("spice --mismatch", "no macro takes no mismatch"),
        ("cosim --machine crossbar:4 --array digital", "a macro is an analog array"),
        ("cosim --machine crossbar:4 --converters 2", "one DAC for states"),
        ("cosim --machine crossbar:4 --weight-bits 8", "weight bits of a macro is 8"),
        ("cosim --machine crossbar:4 --dwell 0.5", "give a macro 2 or more"),
        ("cosim --machine crossbar:4 --trim", "a macro takes no trim"),
    ],
)
def test_refusals(cli, examples, tmp_path, line, message):
    result = cli(*line.split(), examples / "prism.txt", "--cells", "sky130", "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert re.search(message, result.stderr), result.stderr
    assert not (tmp_path / "out").exists()


def test_a_missing_pdk_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("PDK_ROOT", raising=False)
    with pytest.raises(fv.ToolError, match="PDK_ROOT is not set; install"):
        fv.spice.run(SPINS, tmp_path, **SMALL)


def loop(edit=str):
    return MacroLoop(
        SPINS, "crossbar:2", {}, RunOptions(visits=3), ChipOptions("sky130"), edit=edit
    )


def test_two_cells_page_through_three_spins(pdk, tmp_path):
    result = loop().execute(tmp_path)
    assert (result.mismatches, result.agrees, result.cost["visits"]) == (0, True, 3)
    assert result.droop < 0.03
    assert "foveate_macro_adapter.v" in result.files
    assert "programmable macro" in (tmp_path / fv.report(tmp_path).files[0]).read_text()


@slow
@pytest.mark.parametrize(
    ("pin", "stuck", "fault"),
    [("macro_sign", "1'b0", "the run of cell"), ("macro_write", "1'b0", "the run of cell")],
)
def test_a_fault_in_the_adapter_is_found(pdk, tmp_path, pin, stuck, fault):
    def edit(text):
        if "module foveate_macro_adapter" not in text:
            return text
        return re.sub(rf"\b{pin} <= [^;]*;", f"{pin} <= {stuck};", text)

    assert str(loop(edit).execute(tmp_path).disagreement).startswith(fault)


@slow
@pytest.mark.parametrize(
    ("corner", "temperature"), [("ss", 125), ("ff", -40), ("sf", 125), ("fs", -40)]
)
def test_every_corner_works(pdk, tmp_path, corner, temperature):
    result = fv.spice.run(SPINS, tmp_path, **SMALL, corner=corner, temperature=temperature)
    assert (result.value, result.agrees) == (-19, True)


@slow
def test_a_torus_anneals_a_mesh_that_fits(pdk, tmp_path):
    graph = fv.maxcut(nx.to_numpy_array(nx.grid_2d_graph(2, 3)))
    result = fv.spice.run(graph, tmp_path, **SMALL | {"machine": "torus:3x2", "cycles": 20})
    assert (result.value, result.agrees) == (7, True)


@slow
@pytest.mark.parametrize("is_extracted", [False, True])
def test_a_torus_rolls_across_an_image(pdk, rules, tmp_path, is_extracted):
    image, options = benchmark.noisy_disc(3, seed=0), {"cells": "sky130", "visits": 4}
    if is_extracted:
        with rules():
            options["layout"] = fv.spice.write_layout("torus:2x2", tmp_path / "layout").folder
    result = fv.hdl.cosimulate(image, "torus:2x2", tmp_path / "loop", **options)
    assert (result.mismatches, result.agrees, result.cost["visits"]) == (0, True, 4)
