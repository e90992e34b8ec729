"""The formal proofs of docs/proofs.md, and for each some planted bugs that it must find."""

from functools import partial

import pytest
from amaranth import Signal

from foveate_hdl.fabric.crossbar.allocator import CellAllocator
from foveate_hdl.fabric.crossbar.queue import TournamentTree
from foveate_hdl.fabric.torus.axis import WindowAxis
from foveate_hdl.fabric.torus.scans import CellScan
from foveate_hdl.host.wishbone import HostPort
from foveate_hdl.lib.accumulators import Accumulators
from foveate_hdl.lib.kwta import KWinners
from foveate_hdl.lib.phase_generator import PhaseGenerator
from tests.hdl.proofs.accumulators import no_addition_is_lost
from tests.hdl.proofs.axis import the_window_maps_onto_the_cells
from tests.hdl.proofs.crossbar_swap import a_crossbar_loses_no_neuron
from tests.hdl.proofs.host_port import an_abort_harms_nothing
from tests.hdl.proofs.phases import phases_never_overlap
from tests.hdl.proofs.planting import with_bug
from tests.hdl.proofs.prover import ENUMERATION, INDUCTION, Proof, Verdict
from tests.hdl.proofs.queue import the_head_is_the_maximum
from tests.hdl.proofs.restoration import exactly_the_top_k_win
from tests.hdl.proofs.window import the_window_lists_its_cells

PROOFS = {
    PhaseGenerator: phases_never_overlap,
    KWinners: exactly_the_top_k_win,
    TournamentTree: the_head_is_the_maximum,
    Accumulators: no_addition_is_lost,
    WindowAxis: the_window_maps_onto_the_cells,
    CellScan: the_window_lists_its_cells,
    CellAllocator: a_crossbar_loses_no_neuron,
    HostPort: an_abort_harms_nothing,
}


def sized(component, marks=(), **sizes):
    name = " ".join([component.__name__, *map(str, sizes.values())])
    return pytest.param(component, sizes, id=name, marks=marks)


slow = partial(sized, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("component", "sizes"),
    [
        sized(PhaseGenerator, lengths=(1,), dead_clocks=1),
        sized(PhaseGenerator, lengths=(8, 1, 9, 1, 4), dead_clocks=3),
        sized(KWinners, k=1, score_bits=1),
        sized(KWinners, k=3, score_bits=3),
        slow(KWinners, k=5, score_bits=3),
        sized(TournamentTree, size=2, value_bits=3),
        slow(TournamentTree, size=3, value_bits=1),
        slow(TournamentTree, size=4, value_bits=2),
        sized(Accumulators, bits=1, spacing=1),
        slow(Accumulators, bits=2, spacing=1),
        slow(Accumulators, bits=2, spacing=5),
        slow(WindowAxis, cells=1, neurons=3),
        sized(WindowAxis, cells=2, neurons=4),
        slow(WindowAxis, cells=3, neurons=6),
        slow(WindowAxis, cells=5, neurons=3),
        slow(WindowAxis, cells=4, neurons=13),
        sized(CellScan, cells=(2, 2), mesh=(3, 2)),
        slow(CellScan, cells=(3, 2), mesh=(4, 2)),
        slow(CellScan, cells=(3, 3), mesh=(4, 3)),
        sized(CellAllocator, cells=2, winners_a_round=2, label_bits=2),
        sized(HostPort),
    ],
)
def test_it_is_proved(component, sizes, tmp_path):
    assert PROOFS[component](component, **sizes).decide(tmp_path) == Verdict()


BUG_SIZES = {
    PhaseGenerator: {"lengths": (1, 3, 2), "dead_clocks": 2},
    KWinners: {"k": 3, "score_bits": 2},
    TournamentTree: {"size": 3, "value_bits": 1},
    Accumulators: {"bits": 1, "spacing": 1},
    WindowAxis: {"cells": 3, "neurons": 6},
    CellScan: {"cells": (2, 2), "mesh": (3, 2)},
    CellAllocator: {"cells": 2, "winners_a_round": 2, "label_bits": 2},
    HostPort: {},
}

# For each claim: the component, a piece of its source, and a bug to put there.
BUGS = {
    "at most one phase is high": (
        PhaseGenerator,
        "phase.eq(upcoming)",
        "phase.eq(upcoming | upcoming >> 1)",
    ),
    "dead time comes before a phase": (PhaseGenerator, "eq(self._dead_clocks - 1)", "eq(0)"),
    "a score leaves at its rank": (KWinners, "score_value > entry", "score_value >= entry"),
    "k win, or all of a short round": (KWinners, "~ranks[1].filled", "~ranks[2].filled"),
    "no entry beats the head": (TournamentTree, "Cat(is_second, rival_key)", "Cat(0, rival_key)"),
    "each neuron of the window has a cell": (WindowAxis, "block == state.last_block", "0"),
    "no link conducts across the seam": (WindowAxis, "first.rotate_right(1)", "first >> 1"),
    "just the newcomers are changed": (WindowAxis, "old_base != new_base", "old_base < new_base"),
    "the border is the window and its neighbours": (WindowAxis, "cells + 2", "cells"),
    "a sum has every addition": (Accumulators, "k >= self._spacing", "k > self._spacing"),
    "every touched cell is loaded": (
        CellScan,
        "Mux(whole[0], x.enables, x.touched)",
        "x.changed",
    ),
    "every enabled cell is listed": (CellScan, "rows_left.eq(rows[1:])", "rows_left.eq(0)"),
    "a resident that wins keeps its cell": (CellAllocator, "kept.eq(kept | p.home)", "kept.eq(0)"),
    "a newcomer gets a cell of its own": (CellAllocator, "placed + taken.valid", "placed"),
    "only a request is answered": (HostPort, "may_answer = is_asked & ", "may_answer = "),
    "a word holds what was written": (
        HostPort,
        "halves = (self.data,",
        "halves = (self._pins.wb_dat_w,",
    ),
    "no request gets another's refusal": (
        HostPort,
        "m.If(~is_asked)",
        "m.If(~is_asked & self._advance)",
    ),
    "a running fabric has its memory to itself": (
        HostPort,
        "acknowledges.eq(1)",
        "acknowledges.eq(is_asked & is_awaited)",
    ),
}


# Each of these components has another bug among the quick tests.
SLOW_BUGS = (
    "each neuron of the window has a cell",
    "just the newcomers are changed",
    "the border is the window and its neighbours",
    "every touched cell is loaded",
    "a newcomer gets a cell of its own",
    "only a request is answered",
    "no request gets another's refusal",
    "a running fabric has its memory to itself",
)


@pytest.mark.parametrize(
    "claim", [pytest.param(x, marks=pytest.mark.slow if x in SLOW_BUGS else ()) for x in BUGS]
)
def test_a_planted_bug_refutes_the_claim(claim, tmp_path):
    component, correct, wrong = BUGS[claim]
    proof = PROOFS[component](with_bug(component, correct, wrong), **BUG_SIZES[component])
    assert proof.can_fail(claim, tmp_path)


@pytest.mark.parametrize("engine", [INDUCTION, ENUMERATION])
def test_the_prover_finds_a_failure_that_takes_long(engine, tmp_path):
    proof, clocks = Proof(engine=engine), Signal(7)
    proof.m.d.sync += clocks.eq(clocks + proof.free())
    proof.claim("true", clocks < 128)
    proof.claim("false", clocks != 100)
    assert proof.decide(tmp_path) == Verdict(refuted="false")


def test_the_prover_trusts_no_first_value_but_the_resets(tmp_path):
    proof = Proof()
    proof.claim("it starts at 0", proof.constant(4, "unknown") == 0)
    assert proof.decide(tmp_path) == Verdict(refuted="it starts at 0")


def test_the_prover_exposes_an_assumption_that_rules_out_too_much(tmp_path):
    proof, clocks = Proof(), Signal(3)
    proof.m.d.sync += clocks.eq(clocks + 1)
    proof.assume(clocks != 3)
    proof.claim("it stays low", clocks < 5)
    proof.cover("2", clocks == 2)
    proof.cover("4", clocks == 4)
    assert proof.decide(tmp_path) == Verdict(unreached=("4",))


def test_the_prover_finds_no_run_that_breaks_a_true_claim(tmp_path):
    proof = phases_never_overlap(PhaseGenerator, **BUG_SIZES[PhaseGenerator])
    assert not proof.can_fail("at most one phase is high", tmp_path)
