"""What `foveate verilog` gives the builder of a system on a chip, under that builder's tools."""

import re
import shutil
import subprocess
import zlib
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import foveate as fv
from foveate.build.jobs import plan_job
from foveate.build.prediction import ModelRun
from foveate.build.streaming import plan_run
from foveate.hdl import Design, write_verilog
from foveate_model.machines.words import codes
from foveate_sim.fabric.streaming import StreamingModel
from tests.hdl import icarus

DIGITAL = {"array": "digital"}
MACHINES = {
    "sparse": ("sparse:2", {"neurons": 24, "bus": "axi-lite"}),
    "torus": ("torus:2x2", {"mesh": "5x4", "interrupt": True, **DIGITAL}),
    "crossbar": ("crossbar:3", {"neurons": 16, "memory": "external", "bus": "axi-lite", **DIGITAL}),
    "lattice": ("lattice:3", {"mesh": "8x4"}),
    "cosm": ("lattice:4", {"mesh": "8x4", "dynamics": "cosm", "bias_bits": 0}),
    "analog": ("torus:3x2", {"mesh": "7x5", "converters": 2}),
    "membrane": ("torus:2x1", {"mesh": "4x3", "membrane": True, **DIGITAL}),
    "least": ("torus:1x1", {"mesh": "1x1", "memory": "external", "score_bits": 1}),
    "lone": ("crossbar:1", {"neurons": 1, "weight_bits": 2, "output_bits": 2, "state_bits": 8}),
}


def cases(names, quick):
    return [pytest.param(x, marks=() if x in quick else pytest.mark.slow) for x in names]


def run(*command, folder):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)


def succeeds(*command, folder):
    done = run(*command, folder=folder)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The folder of one of the `MACHINES`, whose top module is `my_` and its name."""
    root = tmp_path_factory.mktemp("soc")

    def folder_of(name):
        if not (root / name).exists():
            machine, options = MACHINES[name]
            assert not write_verilog(machine, root / name, top=f"my_{name}", **options).warnings
        return root / name

    return folder_of


@pytest.mark.parametrize("name", cases(MACHINES, quick=("sparse", "torus")))
def test_the_testbench_passes_and_the_waivers_silence_verilator(name, written, tmp_path):
    top = written(name) / f"my_{name}"
    for standard in ([], ["-g2012"]):
        succeeds("iverilog", *standard, f"{top}.v", f"{top}_tb.v", folder=tmp_path)
        assert succeeds("vvp", "a.out", folder=tmp_path).startswith("PASS")
    succeeds("verilator", "--lint-only", "-Wall", f"{top}.vlt", f"{top}.v", folder=tmp_path)


@pytest.mark.parametrize(
    ("name", "correct", "wrong", "complaint"),
    [
        ("torus", "drive <= drive + ", "drive <= drive - ", "neuron_state"),
        ("torus", "generator <= ", "generator <= ~", "neuron_state"),
        ("torus", "done <= 1'h1", "done <= 1'h0", "hangs"),
        ("torus", "irq <= ", "irq <= irq | ", "irq after status"),
        ("sparse", "due_bias <= ", "due_bias <= ~", "state_rows"),
        pytest.param("lattice", "north_1 <= ", "north_1 <= ~", "state", marks=pytest.mark.slow),
        pytest.param("analog", "codes <= ", "codes <= ~", "neuron_state", marks=pytest.mark.slow),
    ],
)
def test_the_testbench_fails_on_a_planted_bug(name, correct, wrong, complaint, written, tmp_path):
    text = (written(name) / f"my_{name}.v").read_text()
    assert correct in text
    (tmp_path / "faulty.v").write_text(text.replace(correct, wrong))
    succeeds("iverilog", "faulty.v", written(name) / f"my_{name}_tb.v", folder=tmp_path)
    done = run("vvp", "a.out", folder=tmp_path)
    assert done.returncode != 0
    assert "FAIL" in done.stdout
    assert complaint in done.stdout


def test_the_waivers_cover_only_their_own_file_and_hide_no_fault(written, tmp_path):
    text, waivers = (
        (written("sparse") / "my_sparse.v").read_text(),
        written("sparse") / "my_sparse.vlt",
    )
    for file, verilog, warning in (
        ("not_my_sparse.v", text, "UNUSEDSIGNAL"),
        ("my_sparse.v", text.replace("irq <= ", "irq <= 2'h2 | "), "WIDTH"),
    ):
        (tmp_path / file).write_text(verilog)
        assert (
            warning
            in run("verilator", "--lint-only", "-Wall", waivers, file, folder=tmp_path).stderr
        )


def test_the_file_begins_with_its_parameters_and_has_each_cell_once_under_plain_names(written):
    head, _, text = (written("torus") / "my_torus.v").read_text().partition("\n\n")
    stated = dict(re.findall(r"(?m)^//   (\w+) +(\S+)$", head))
    wanted = {"machine": "torus:2x2", "mesh": "5x4", "state_bits": "12", "bus": "wishbone"}
    assert stated.items() >= wanted.items()
    modules = re.findall(r"(?m)^module (\S+?) ?\($", text)
    assert modules[0] == "my_torus"
    assert all(re.fullmatch(r"my_torus(_[a-z0-9]+)+", name) for name in modules[1:])
    assert not re.search(r"\\|\$(?!(un)?signed\()|__", text)
    assert (text.count("module my_torus_cell ("), text.count("  my_torus_cell cell_")) == (1, 4)
    assert "a random problem on a mesh of 4x4" in (written("torus") / "my_torus_tb.v").read_text()


def test_two_machines_of_one_kind_compile_into_one_design(written, tmp_path):
    write_verilog("sparse:3", tmp_path, top="other", neurons=8)
    first = [written("sparse") / f"my_sparse{end}" for end in (".v", "_tb.v", ".h")]
    succeeds("iverilog", *first[:2], "other.v", "other_tb.v", folder=tmp_path)
    assert succeeds("vvp", "a.out", folder=tmp_path).startswith("PASS")
    (tmp_path / "both.c").write_text(
        f'#include "{first[2]}"\n#include "other.h"\n'
        '_Static_assert(MY_SPARSE_SIGNATURE_VALUE != OTHER_SIGNATURE_VALUE, "");\n'
    )
    succeeds("cc", "-Wall", "-Werror", "-c", "both.c", folder=tmp_path)


def test_a_sequencer_takes_a_name_and_no_bus(examples, tmp_path):
    problem = fv.read(examples / "prism.txt")
    assert write_verilog("full", tmp_path, problem=problem, top="s").files == ("s.v", "s.vlt")
    succeeds("verilator", "--lint-only", "-Wall", "s.vlt", "s.v", folder=tmp_path)
    with pytest.raises(fv.InputError, match="a sequencer takes no bus"):
        write_verilog("full", tmp_path, problem=problem, bus="axi-lite")
    with pytest.raises(fv.InputError, match="the bus is 'apb'; give wishbone or axi-lite"):
        write_verilog("sparse:2", tmp_path, bus="apb")


def test_an_image_does_not_outlive_its_design(cli, examples, tmp_path):
    options = "--machine", "sparse:1", "-o", tmp_path, "--json"
    assert cli("verilog", examples / "prism.txt", *options, "--seed", 4).record["seed"] == 4
    assert (tmp_path / "foveate_sparse.img").exists()
    assert cli("verilog", examples / "prism.txt", *options, "--visits", 4).exit_code == 2
    assert cli("verilog", *options, "--neurons", 4).record["seed"] is None
    assert not (tmp_path / "foveate_sparse.img").exists()


AXI_RUNS = {
    "sparse": {"window": "tick_sweeps", "run": {"cycles": 5}},
    "crossbar": {"window": "tick_visits", "run": {"visits": 3, "cycles": 2, "dwell": 1}},
}


def under_cocotbext_axi(name, folder, edit=lambda design: design):
    machine, options = MACHINES[name]
    options = {x: value for x, value in options.items() if x not in ("bus", "memory")}
    write_verilog(machine, folder, top="dut", bus="axi-lite", **options)
    design = edit(icarus.Design("dut", (folder / "dut.v").read_text(), (), ()))
    icarus.run_bench("axi_lite", design, folder, machine=machine, options=options, **AXI_RUNS[name])


@pytest.mark.parametrize("name", cases(AXI_RUNS, quick=["sparse"]))
def test_the_axi_lite_port_passes_with_random_stalls(name, tmp_path):
    under_cocotbext_axi(name, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("correct", "wrong", "complaint"),
    [
        (r"wb_we \? s_axi_bready : s_axi_rready", "1", "changed before it was taken"),
        (r"\(&s_axi_wstrb\)", "1", "a byte was taken"),
    ],
)
def test_a_faulty_axi_lite_port_is_found(correct, wrong, complaint, tmp_path):
    with pytest.raises(icarus.BenchError, match=complaint):
        under_cocotbext_axi("sparse", tmp_path, lambda design: design.edited(correct, wrong))


def mesh_problem():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 9), ordering="sorted")
    weights = np.random.default_rng(0).choice([-1, 1], grid.number_of_edges())
    nx.set_edge_attributes(grid, dict(zip(grid.edges, weights.tolist(), strict=True)), "weight")
    return fv.maxcut(grid)


def model_outputs(design, **options):
    if design.machine.is_paged:
        model = ModelRun(plan_job(design, design.problem, **options))
        list(model.visits)
        return codes(model.fabric.v, design.build.numbers.output).tolist()
    model = StreamingModel(plan := plan_run(design, design.problem, **options))
    list(model.advance())
    return (2 * model.states.ravel()[plan.program.places] + 1).tolist()


def bad_images(image):
    """Each with the driver's status for it."""

    def with_word(place, word):
        data = image[: 4 * place] + word.to_bytes(4, "little") + image[4 * place + 4 : -4]
        return data + zlib.crc32(data).to_bytes(4, "little")

    damaged = [b"", image[:-1], image[:60] + bytes([image[60] ^ 1]) + image[61:]]
    damaged += [with_word(2, 0), with_word(4, 2**31), with_word(10, 2**32 - 1)]
    return [*((x, 1) for x in damaged), (with_word(1, 2), 2), (with_word(3, 0), 3)]


C_RUNS = {
    "sparse": ("sparse:2", {}, {"cycles": 40}),
    "torus": ("torus:2x2", DIGITAL, {"visits": 200}),
    "crossbar": ("crossbar:4", DIGITAL, {"visits": 200, "attention": "cyclic"}),
    "lattice": ("lattice:9", {}, {"cycles": 40}),
    "cosm": ("lattice:5", {"dynamics": "cosm"}, {"cycles": 40}),
}


@pytest.mark.parametrize("name", cases(C_RUNS, quick=["sparse"]))
def test_the_c_driver_solves_a_problem_on_the_verilated_design(name, tmp_path):
    machine, built, options = C_RUNS[name]
    design, options = Design(machine, problem=mesh_problem(), **built), options | {"seed": 3}
    write_verilog(design, tmp_path, top="m", bus="axi-lite", **options)
    strict = "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"
    succeeds("cc", *strict, "-O2", "-c", "foveate_driver.c", folder=tmp_path)
    shutil.copy(Path(__file__).with_name("solve.cpp"), tmp_path)
    build = "verilator", "--cc", "--exe", "--build", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"
    linked = run(*build, "m.v", "solve.cpp", "-LDFLAGS", "../foveate_driver.o", folder=tmp_path)
    assert linked.returncode == 0, linked.stderr

    bad = bad_images((tmp_path / "m.img").read_bytes())
    for number, (image, _) in enumerate(bad):
        (tmp_path / str(number)).write_bytes(image)
    printed = succeeds("obj_dir/Vm", "m.img", *map(str, range(len(bad))), folder=tmp_path)
    found = {step: [*map(int, rest)] for step, *rest in map(str.split, printed.splitlines())}
    outputs = model_outputs(design, **options)
    assert found == {
        **{"bad": [status for _, status in bad], "small": [5], "writes": [0], "hurried": [6]},
        **{"solve": [0], "outputs": outputs},
        **{"busy": [4], "irq": [0], "refusals": [0], "again": outputs},
    }
    if "dynamics" not in built:
        solution = fv.solve(design.problem, machine=design, replicas=1, **options).solution
        assert [int(x > 0) for x in outputs] == list(solution)
