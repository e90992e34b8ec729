"""The streaming machines' Verilog against the models: random problems, resets and planted bugs."""

import csv
import json
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import foveate as fv
from foveate.build.jobs import RunOptions
from foveate.build.prediction import predict
from foveate.build.streaming import plan_run
from foveate.verify.cosim.options import SimulatorOptions
from foveate.verify.cosim.streaming import harness
from foveate.verify.cosim.streaming.bursts import HarnessBursts
from foveate.verify.cosim.streaming.loop import StreamingLoop
from foveate_hdl.host.streaming_job import StreamingJob
from tests.streaming_problems import noisy_disc, random_graph, random_mesh

slow = pytest.mark.slow


@dataclass
class Bench(StreamingLoop):
    """Runs many problems on one build. About half follow a reset at a random clock of a run."""

    problems: list = field(default_factory=list)

    def harness(self, top):
        return harness.harness(top, 100_000, waves=False)

    def score(self, simulation):
        rng = np.random.default_rng(0)
        for seed, problem in enumerate(self.problems):
            run = plan_run(self.design, problem, cycles=int(rng.integers(1, 10)), seed=seed)
            if run.machine.skips_rows and seed % 3 == 2:
                # Changes then spread from one row, block by block.
                stale = np.arange(len(run.stale)) == rng.choice(run.program.order)
                run = replace(run, ticks=[run.ticks[-1]._replace(sweeps=12)], stale=stale)
            self.job = StreamingJob(run)
            self.reset_after = int(rng.integers(1, run.most_clocks)) if seed % 2 else None
            if differences := super().score(simulation):
                return differences
        return []


def meshes(count, width, height, **weights):
    """Open and periodic, odd and even, and either way round. The first fills the capacity."""
    rng = np.random.default_rng(1)
    for seed in range(count):
        sides = (
            rng.permutation(rng.integers(1, [width + 1, height + 1])) if seed else (width, height)
        )
        wraps = (
            x
            for x, side in zip("xy", sides, strict=True)
            if side > 2 and (not seed or rng.random() < 0.6)
        )
        yield random_mesh(*map(int, sides), "".join(wraps), seed=seed, **weights)


def graphs(count, size, **weights):
    rng = np.random.default_rng(2)
    for seed in range(count):
        neurons = int(rng.integers(1, size + 1)) if seed else size
        yield random_graph(neurons, rng.choice([1, 4, 8]), seed=seed, **weights)


BUILDS = {
    "lattice": (
        ("lattice:3", {"mesh": "7x9", "weight_bits": 4}),
        lambda count: meshes(count, 7, 9, steps=5, biased=True),
    ),
    "cosm": (
        ("lattice:4", {"mesh": "5x6", "weight_bits": 3, "dynamics": "cosm"}),
        lambda count: meshes(count, 5, 6, steps=3, biased=True),
    ),
    "sparse": (
        ("sparse:3", {"neurons": 12, "weight_bits": 4}),
        lambda count: graphs(count, 12, steps=0, biased=True),
    ),
    "wide lattice": (
        ("lattice:26", {"mesh": "29x27", "weight_bits": 2, "bias_bits": 0}),
        lambda count: meshes(count, 29, 27),
    ),
    "one cell": (
        ("lattice:1", {"mesh": "5x5", "weight_bits": 12}),
        lambda count: meshes(count, 5, 5, steps=0, biased=True),
    ),
    "narrow cosm": (
        ("lattice:7", {"mesh": "7x8", "weight_bits": 2, "bias_bits": 0, "dynamics": "cosm"}),
        lambda count: meshes(count, 7, 8),
    ),
    "four units": (
        ("sparse:64", {"neurons": 150, "weight_bits": 2}),
        lambda count: graphs(count, 150),
    ),
    "one lane": (
        ("sparse:1", {"neurons": 20, "weight_bits": 12}),
        lambda count: graphs(count, 20, steps=0, biased=True),
    ),
}


def bench(name, count, folder, edit=str):
    (machine, options), make = BUILDS[name]
    problems, design = [*make(count)], fv.hdl.Design(machine, **options)
    settings = SimulatorOptions(simulator="icarus")
    loop = Bench(problems[0], design, {}, RunOptions(), None, settings, edit, problems=problems)
    return loop.execute(folder)


@pytest.mark.parametrize(
    ("name", "count"),
    [(name, 3) for name in ("lattice", "cosm", "sparse")]
    + [pytest.param(name, 12, marks=slow) for name in BUILDS],
)
def test_random_problems_run_as_on_the_model_whatever_a_reset_interrupts(name, count, tmp_path):
    result = bench(name, count, tmp_path)
    assert result.differences == ()
    assert result.clocks == result.predicted_clocks > 0


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "complaint"),
    [
        ("lattice", r"(north_1 <= )[^;]+", r"\g<1>0", "cell"),
        pytest.param("one cell", r"(east_changed <= )[^;]+", r"\g<1>0", "row|counts", marks=slow),
        pytest.param("lattice", r"\n +next_pass <= 3'h0;", "", "row|hangs", marks=slow),
        pytest.param("cosm", r"(in_window <= )", r"\1!", "cell", marks=slow),
        pytest.param("sparse", r"(due_bias <= )[^;]+", r"\g<1>0", "cell", marks=slow),
        pytest.param("sparse", r"(paused <= )paused_\d+", r"\1paused_8", "cell|counts", marks=slow),
    ],
)
def test_the_bench_fails_on_a_planted_bug(name, pattern, replacement, complaint, tmp_path):
    def plant(text):
        assert "endmodule" not in text or re.search(pattern, text)
        return re.sub(pattern, replacement, text)

    result = bench(name, 12, tmp_path, plant)
    assert result.mismatches and re.search(complaint, result.differences[0])
    assert result.predicted_clocks is None


def test_a_bus_error_while_the_answer_is_read_is_a_mismatch(tmp_path):
    class Refusing(StreamingLoop):
        def harness(self, top):
            return super().harness(top).replace("if (!wb_ack) $", "if (!wb_we) $")

    settings = SimulatorOptions(simulator="icarus")
    loop = Refusing(random_mesh(3, 3, ""), "lattice:3", {}, RunOptions(cycles=1), None, settings)
    (difference,) = loop.execute(tmp_path).differences
    assert "the bus gives an error or an X at address 0x" in difference


@dataclass
class Editing(StreamingLoop):
    """The driver solves a problem, edits it, and stops a long run."""

    edited: object = None

    def score(self, simulation):
        differences, written = super().score(simulation), []

        class CountedBursts(HarnessBursts):
            def write_words(self, addresses, words):
                written.extend(addresses)
                super().write_words(addresses, words)

        access, bursts = simulation.access, CountedBursts(simulation)
        driver = fv.hdl.Driver(self.design, access, access, bursts=bursts)
        self.first, self.loaded = driver.solve(self.problem, cycles=18), len(written)
        driver.edit(self.edited)
        self.rewritten = len(written) - self.loaded
        driver.start()
        while driver.busy:
            pass
        self.second = driver.result()
        driver.load(self.problem, cycles=1000)
        driver.start()
        driver.stop()
        while driver.busy:
            pass
        self.stopped = driver.result()
        return differences


@slow
def test_the_driver_writes_only_an_edit_and_the_lattice_skips_the_other_rows(tmp_path):
    image, edited = noisy_disc(16), noisy_disc(16, patch=3)
    settings = SimulatorOptions(simulator="icarus")
    loop = Editing(image, "lattice:4", {}, RunOptions(cycles=1), None, settings, edited=edited)
    assert loop.execute(tmp_path).mismatches == 0
    first = predict(plan_run(loop.design, image, cycles=18))
    assert (loop.first.value, loop.first.clocks) == (first.value, first.clocks)
    assert loop.rewritten < loop.loaded / 10
    assert loop.second.solution[1:4, 2:5].all() and not first.solution[1:4, 2:5].any()
    assert loop.second.cost["updates"] < loop.second.cost["sweeps"] * 16 * 16 / 3
    assert 0 < loop.stopped.cost["sweeps"] < 5


@slow
@pytest.mark.parametrize("machine", ["lattice:4", "sparse:4"])
def test_verilator_runs_within_a_budget_and_leaves_a_run_folder(machine, tmp_path):
    problem = random_mesh(7, 5, "xy", steps=3, biased=True)
    result = fv.hdl.cosimulate(problem, machine, tmp_path, clocks=20_000, simulator="verilator")
    assert result.mismatches == 0 and 18_000 < result.clocks == result.predicted_clocks <= 20_000
    assert json.loads((tmp_path / "result.json").read_text())["value"] == result.value
    with (tmp_path / "visits.csv").open() as table:
        assert sum(int(row["rows"]) for row in csv.DictReader(table)) == result.cost["visits"]
    assert machine in (tmp_path / fv.report(tmp_path).files[0]).read_text()
