"""The sequencer beside the deck that it drives, and what it refuses."""

import re
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from amaranth import Fragment

import foveate as fv
from foveate.build.verilog import verilog_sources
from foveate.verify.circuits.designing import design_for
from foveate_hdl.sequencer.top import Sequencer
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.network.noise import Noise
from foveate_model.support.types import no_progress
from foveate_sim.fabric.sequencer import SequencerModel
from foveate_sim.reference import Reference
from foveate_spice.generators.fixed.deck import write_deck
from foveate_spice.generators.fixed.timing import Clocking
from foveate_spice.tech import technology_for
from tests.sequenced_problems import GATES, A, X, gated, problem, timetable

ATTENTION = "three_phase_attention.py:problem"
CLOCKS = {"tau_clocks": 10, "dead_clocks": 2, "score_bits": 16}


def trace(table, convert=lambda pins: 0):
    """The model's outputs on each clock of a run."""
    model = SequencerModel(table)
    model.tick(start=True)
    while model.pins["busy"]:
        yield dict(model.pins)
        model.tick(code=convert(model.pins) if model.pins.get("adc_ready") else None)


@pytest.mark.parametrize("name", [ATTENTION, "rolling_windows.py:problem", "prism.txt", *GATES])
def test_the_ports_are_the_control_nodes_of_the_deck(name):
    brief = replace(problem(name), schedule=replace(problem(name).schedule, cycles=2))
    design, _ = design_for(brief, technology_for(), 0, None, no_progress)
    deck, table = write_deck(design), Timetable(brief, **CLOCKS)
    restoration, sequencer = table.restoration, Sequencer(timetable=table)
    Fragment.get(sequencer, platform=None)  # or Amaranth would warn that it is unused
    ports = sequencer.signature.members

    driven = re.findall(r"^V\S+ (\S+) 0 pwl", deck, re.M)
    controls = {"noise" if node.endswith("_noise") else node for node in driven}
    controls |= set(re.findall(r"^X\S+ \S+ (\S+) \S+ latch ", deck, re.M))
    own = r"start|stop|busy|done|cycle|noise_slot|winners|adc_\w+"
    shared = {port for port in ports if not re.fullmatch(own, port)}
    assert shared == controls - {gate.node for gate in restoration.latches}

    clamps = dict(re.findall(r"^X(\S+)_clamp \S+ \S+ (gate\S+) clamp", deck, re.M))
    assert clamps == {
        f"{neurons[entry].name}_phase{gate.stage.number}": gate.node
        for gate in restoration.enables + restoration.latches
        for neurons in [design.diagram.neurons[brief.network.slices[gate.motion.variable]]]
        for entry in gate.entries
    }


def test_clocks_and_levels_keep_the_time_of_the_deck():
    s = fv.spin("s", 2)
    first, second = fv.phase(s @ s, duration=0.7), fv.phase(s.sum(), duration=1.2)
    cycle = fv.clocked(fv.clocked(first, second, repeat=2), first, repeat=2)
    run = fv.Problem(cycle, fv.Schedule(3, gain=(1, 7), noise=(0.5, 0.1), noise_hold=0.3))
    table, intervals = Timetable(run, **CLOCKS), list(run.network.intervals(run.schedule))
    pins, deck = list(trace(table)), Clocking(tau=10, dead_time=2, edge=0.1)
    assert len(pins) == pytest.approx(deck.end(intervals))

    def sampled(corners):
        return np.interp(np.arange(len(pins)) + 0.5, *np.transpose(corners))

    def port(name):
        return np.array([clock[name] for clock in pins])

    for stage in run.network.stages:
        assert np.array_equal(port(f"clock{stage.number}"), sampled(deck.clock(intervals, stage)))
    gain = np.ldexp(port("gain"), table.gain.exponent)
    gains = np.array([interval.gain for interval in intervals])
    assert gain == pytest.approx(sampled(deck.level(intervals, gains)), rel=1e-4)
    (corners,) = deck.noise(intervals, run.schedule, Noise(0), 1)
    xi = [Noise(0).sample(1, slot)[0] for slot in port("noise_slot")]
    noise = np.ldexp(port("noise"), table.noise.levels.exponent) * xi
    last_dead_time = -2
    assert noise[:last_dead_time] == pytest.approx(sampled(corners)[:last_dead_time], rel=1e-4)


def test_the_enables_free_the_neurons_that_move_in_the_model():
    attention = problem(ATTENTION)
    network, stretches = attention.network, list(Reference(attention, Noise(0)).run())

    def convert(pins):
        restored = stretches[3 * pins["cycle"] + 1]
        outputs = network.by_name(network.all_outputs(restored.states[-1], 1.0))
        return round(outputs["χ"][pins["adc_channel"]] * 4095)

    pins = trace(timetable(ATTENTION), convert)
    freed = {x["cycle"]: [x[f"gate3_{i + 1}"] for i in range(6)] for x in pins if x["clock3"]}
    moved = [network.by_name(x.states[-1] != x.states[0])["s"].tolist() for x in stretches[2::3]]
    assert list(freed.values()) == moved
    assert len(set(map(tuple, moved))) > 1


@pytest.mark.parametrize("name", GATES)
def test_a_gate_is_digital_if_winners_alone_decide_it(name):
    restoration = timetable(name).restoration
    assert (len(restoration.enables), len(restoration.latches)) == GATES[name][1:]


@pytest.mark.parametrize(
    ("order", "enables"), [("cg", 4), ("gc", 4), ("mcg", 4), ("cmg", 0), ("gcm", 0), ("cgmg", 0)]
)
def test_winners_that_have_moved_since_their_count_leave_the_gate_analog(order, enables):
    count, _, gate = gated(GATES["blocks"][0])
    phases = {"c": count, "m": fv.phase(A @ A), "g": gate}
    table = Timetable(fv.Problem(fv.clocked(*map(phases.get, order))), **CLOCKS)
    assert len(table.restoration.enables) == 4 - len(table.restoration.latches) == enables


def test_the_rounding_is_reported():
    cycle = fv.phase(X @ X, "long", duration=1.0) ^ fv.phase(X.sum(), "short", duration=0.26)
    _, title, files = verilog_sources(fv.hdl.Design("full", problem=cycle, **CLOCKS))
    assert title.endswith("at 10 clocks to a τ, times are rounded by up to 15 %")
    assert "'short': 0.26 τ in 3 clocks (+15 %)" in files["foveate_sequencer.v"]


WIDE = fv.binary("wide", 5000)


@pytest.mark.parametrize(
    ("objective", "options", "message"),
    [
        (X @ X, {"tau_clocks": 0}, "clocks in a τ is 0; give a whole number"),
        (X @ X, {"dead_clocks": 0}, "dead clocks is 0"),
        (X @ X, {"score_bits": 33}, "score bits is 33"),
        (fv.phase(X @ X, duration=0.04), {}, "0.04 τ, which is under one clock at 10 to a τ"),
        (fv.phase(X @ X, duration=1e9), {}, "over 16,777,216 clocks"),
        (fv.Problem(X @ X, fv.Schedule(noise=1, noise_hold=0.01)), {}, "noise lasts 0.01 τ"),
        (fv.Problem(X @ X, fv.Schedule(gain=(1e-3, 1e3))), {}, "16 bits cannot span"),
        (fv.Problem(X @ X, fv.Schedule(10**5, gain=(1, 9))), {}, "holds 16,384 changes"),
        (fv.phase(X @ X, winners=(X * X, 1)), {}, "count those of a whole variable"),
        (fv.phase(X @ X, winners=(X, 13)), {}, "13 winners of 12 neurons"),
        (fv.phase(WIDE @ WIDE, winners=(WIDE, 300)), {}, "at most 256"),
        (fv.phase(WIDE @ WIDE, winners=(WIDE, 3)), {}, "5,000 neurons in all"),
        (reduce(lambda x, _: x ^ x, range(11), fv.phase(X @ X)), {}, "over 1024 phases"),
        (fv.bisection_tree(lambda x: x, -1, 1), {}, "never built whole"),
    ],
)
def test_what_cannot_be_built_is_refused(objective, options, message):
    with pytest.raises(fv.InputError, match=message):
        verilog_sources(fv.hdl.Design("full", problem=objective, **CLOCKS | options))
