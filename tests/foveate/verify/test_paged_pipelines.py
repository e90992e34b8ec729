"""What makes the paged fabric quick: banks, stored fields, and latencies that are stated once."""

from functools import partial

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from benchmarks.random_machines import glass, lattice, paged_loop
from foveate.build.driver import Driver
from foveate.build.jobs import plan_job
from foveate.build.prediction import predict
from foveate.verify.cosim.paged.loop import PagedLoop
from foveate_hdl.fabric import visits as visit_loop
from foveate_hdl.fabric.crossbar import focus as crossbar
from foveate_hdl.fabric.crossbar.topology import CrossbarTopology
from foveate_hdl.fabric.torus import focus as torus
from foveate_model.problems.formulations import formulate
from tests.foveate.verify.test_cosim import require_predicted, run
from tests.hdl.proofs.planting import with_bug

DIGITAL, SHORT = {"array": "digital"}, {"visits": 9, "cycles": 2, "dwell": 1}
# Neither the banks' period nor the array divides a side, so links clash and blocks overlap.
BANKED = paged_loop(lattice(7, 5, "xy"), "torus:3x2", DIGITAL, SHORT)
BY_BLOCKS = paged_loop(BANKED.problem, "torus:3x2", DIGITAL, SHORT | {"attention": "blocks"})
# A digital array scales each row by its own length, so a link and its reverse differ.
GRAPH, LONGER = glass(nx.gnp_random_graph(11, 0.5, 1)), SHORT | {"visits": 12, "cycles": 3}
STORED, UNSTORED = (paged_loop(GRAPH, f"crossbar:{cells}", DIGITAL, LONGER) for cells in (5, 3))

slow = partial(pytest.param, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "loop", [BANKED, STORED, slow(UNSTORED)], ids=["banks", "stored fields", "few cells"]
)
def test_the_bits_and_the_clocks_are_the_models(loop, tmp_path):
    result, visits = run(loop, tmp_path)
    assert result.differences == ()
    assert len(visits) >= 8
    require_predicted(loop, result, visits)
    assert result.clocks == result.predicted_clocks


@pytest.mark.parametrize(
    ("loop", "user", "unit", "correct", "wrong"),
    [
        (BANKED, torus, "OutputBanks", "x[1] ^ y[1]", "x[1]"),
        (STORED, crossbar, "SparseRows", "links.record.reverse", "weight"),
        slow(BANKED, torus, "MeshRows", "p.may_clash | (", "("),
        slow(BANKED, torus, "MeshRows", "has_moved & self.was_visited", "0"),
        slow(BY_BLOCKS, torus, "MeshRows", "further | self", "Const(0) | self"),
        slow(BANKED, torus, "BankedPriorities", "p.value - Mux", "p.value + Mux"),
        slow(BANKED, torus, "RollSearch", "length=height,", "length=height + 1,"),
        slow(STORED, crossbar, "StoredFields", "restarts=sums.valid", "restarts=1"),
        slow(STORED, crossbar, "Transposer", "start - 1", "start"),
        slow(STORED, crossbar, "Worklist", "p.was_listed |", "p.was_listed | p.neuron[0] |"),
        slow(STORED, visit_loop, "WriteBack", "p.v - p.old.v", "p.old.v - p.v"),
    ],
)
def test_a_planted_bug_is_found(loop, user, unit, correct, wrong, tmp_path, monkeypatch):
    monkeypatch.setattr(user, unit, with_bug(getattr(user, unit), correct, wrong))
    result, _ = run(loop, tmp_path)
    assert result.mismatches


def test_rows_that_are_out_of_order_take_longer_and_give_the_same_bits(tmp_path, monkeypatch):
    ordered = CrossbarTopology.contents

    def reversed_rows(topology, mapping):
        contents, ends = ordered(topology, mapping), mapping.couplings.indptr
        order = np.concatenate([x[::-1] for x in np.split(np.arange(ends[-1]), ends[1:-1])])
        for name in ("link_source", "link_weight"):
            contents[name] = np.argsort(order), contents[name][1]
        return contents

    monkeypatch.setattr(CrossbarTopology, "contents", reversed_rows)
    result, _ = run(STORED, tmp_path)
    assert result.differences == ()
    assert result.clocks > result.predicted_clocks


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loop", "other"),
    [(BANKED, lattice(6, 4, "x")), (STORED, glass(nx.cycle_graph(7)))],
    ids=["banks", "stored fields"],
)
def test_a_run_leaves_nothing_behind_that_harms_the_next(loop, other, tmp_path, monkeypatch):
    runs = [(other, "cyclic"), (loop.problem, None), (other, None), (loop.problem, None)]
    score, results = PagedLoop.score, []

    def then_run_again(self, simulation):
        mismatches = score(self, simulation)
        driver = Driver(self.design, simulation.access, simulation.access)
        results.extend(driver.solve(x, attention=attention, **SHORT) for x, attention in runs)
        return mismatches

    monkeypatch.setattr(PagedLoop, "score", then_run_again)
    run(loop, tmp_path)
    for (problem, attention), result in zip(runs, results, strict=True):
        expected = predict(plan_job(loop.design, problem, attention=attention, **SHORT))
        assert (result.value, result.cost) == (expected.value, expected.cost)
        assert result.clocks == expected.clocks


@pytest.mark.parametrize(
    ("file", "machine", "converters", "most"),
    [("G11.txt", "torus:8x8", 8, 800), ("G1.txt", "crossbar:16", 16, 4000)],
)
def test_a_visit_is_short(file, machine, converters, most, data):
    problem = formulate(fv.read(data / "maxcut" / file))
    result = predict(paged_loop(problem, machine, {"converters": converters}, {"visits": 325}).job)
    assert result.clocks / result.cost["visits"] <= most
