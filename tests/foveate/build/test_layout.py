"""The macro's layout under real Magic and Netgen, and the faults that they must find."""

import csv
import re
import shutil
import subprocess
from collections import defaultdict
from itertools import permutations

import gdstk
import pytest

import foveate as fv
from benchmarks.macro import MACHINES
from foveate.build.macros import macro_of
from foveate_spice.generators.macro.netlist import MacroNetlist
from foveate_spice.layout.checks import check_layout
from foveate_spice.layout.extraction import read_extracted
from foveate_spice.layout.routing import place_and_route
from foveate_spice.layout.shapes import Layer
from foveate_spice.tech.sky130.transistors import SUPPLY, size_of

slow = pytest.mark.slow
one_layout = pytest.mark.xdist_group("layout")
STATE = r"u\d+_[pn]"
HOLDING_FARADS, MOST_CROSSTALK = 220e-15, 6e-3


def worst_crosstalk(extracted):
    """The most volts by which one net's swing from rail to rail moves a held state."""
    couplings = defaultdict(dict)
    for x in (x for x in extracted.elements if x.letter == "C"):
        for net, other in permutations(x.nets):
            couplings[net][other] = couplings[net].get(other, 0) + x.value
    return max(
        SUPPLY * farads / (HOLDING_FARADS + sum(own.values()))
        for net, own in couplings.items()
        if re.fullmatch(STATE, net)
        for other, farads in own.items()
        if not re.fullmatch(rf"{STATE}|sum\d+_[pn]|bias|vdd|vss", other)
    )


@pytest.fixture(scope="module")
def smallest(rules, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layout") / "my $(macro) [1]"
    with rules():
        return fv.spice.write_layout("crossbar:2", folder, weight_bits=2)


@pytest.mark.parametrize(
    ("machine", "bits"),
    [
        *[("crossbar:4", 4), ("torus:2x1", 3)],
        *(pytest.param(x, 4, marks=slow) for x in MACHINES[1:]),
        *(pytest.param(*x, marks=slow) for x in [("crossbar:3", 5), ("torus:1x3", 2)]),
    ],
)
def test_it_is_clean(rules, cli, tmp_path, machine, bits):
    with rules():
        result = cli(
            "layout", "--machine", machine, "--weight-bits", bits, "-o", tmp_path, "--json"
        )
    found = result.record
    assert (result.exit_code, found["drc_errors"], found["lvs_matches"]) == (0, 0, True)
    extracted = read_extracted(tmp_path / found["extracted"])
    copies = [size_of(x)[1] for x in extracted.elements if x.letter == "M"]
    assert (extracted.name, sum(copies)) == (found["top"], found["transistors"])
    assert worst_crosstalk(extracted) < MOST_CROSSTALK


def test_unshielded_states_would_have_more_crosstalk(rules, tmp_path, monkeypatch):
    monkeypatch.setattr(MacroNetlist, "shielded_pairs", [])
    with rules():
        layout = fv.spice.write_layout("crossbar:4", tmp_path)
    assert worst_crosstalk(read_extracted(tmp_path / layout.extracted)) > 3 * MOST_CROSSTALK


def test_eight_cells_fit_a_small_analog_tile():
    netlist = MacroNetlist(macro_of("crossbar:8"))
    layout = place_and_route(netlist.top, netlist.floorplan, netlist.shielded_pairs)
    assert layout.width <= 160_000
    assert layout.height <= 225_000


@one_layout
def test_every_file_has_the_same_pins(smallest):
    text = {x: (smallest.folder / getattr(smallest, x)).read_text() for x in ("lef", "netlist")}
    with (smallest.folder / smallest.pins).open(newline="") as table:
        pins = {row["pin"]: row for row in csv.DictReader(table)}
    (top,) = gdstk.read_gds(smallest.folder / smallest.gds).top_level()
    labels = {x.text: x.origin for x in top.labels if x.layer == Layer.MET3_LABEL.value[0]}
    assert labels == {
        x: pytest.approx((float(y["x_um"]), float(y["y_um"]))) for x, y in pins.items()
    }
    assert re.findall(r"^  PIN (\S+)", text["lef"], re.M) == list(pins)
    heading = re.search(rf"\.subckt {top.name}((\n\+.*)+)", text["netlist"])[1]
    assert heading.replace("+", "").split() == list(pins)
    assert top.bounding_box() == ((0, 0), pytest.approx((smallest.width_um, smallest.height_um)))
    assert set(re.findall(r"sky130_\w+", text["netlist"])) == {
        f"sky130_fd_pr__{kind}fet_01v8" for kind in "np"
    }
    lint = ["iverilog", "-DUSE_POWER_PINS", "-t", "null", smallest.verilog]
    subprocess.run(lint, cwd=smallest.folder, check=True)
    ports = re.findall(
        r" wire (?:\S+ )?(\w+),?  //", (smallest.folder / smallest.verilog).read_text()
    )
    assert set(ports) == {pin.partition("[")[0] for pin in pins}


def pin_label(top, name):
    return next(label for label in top.labels if label.text == name)


def add_metal_3(top, low, high):
    top.add(gdstk.rectangle(low, high, *Layer.MET3.value))


def too_close(library, top):
    x, y = pin_label(top, "run").origin
    add_metal_3(top, (x - 1.6, y - 0.5), (x - 0.6, y + 0.5))


def swapped_pins(library, top):
    first, second = pin_label(top, "sense"), pin_label(top, "run")
    first.text, second.text = second.text, first.text


def wrong_width(library, top):
    cell = next(cell for cell in library.cells if cell.name.endswith("_loads"))
    (diffusion,) = (x for x in cell.polygons if (x.layer, x.datatype) == Layer.DIFFUSION.value)
    (left, _), (right, high) = diffusion.bounding_box()
    cell.add(gdstk.rectangle((left, high), (right, high + 0.1), *Layer.DIFFUSION.value))


def short(library, top):
    (x, low), (_, high) = sorted(
        (label.origin for label in top.labels if label.layer == Layer.MET3_LABEL.value[0]),
        key=lambda origin: origin[1],
    )[:2]
    add_metal_3(top, (x - 0.5, low), (x + 0.5, high))


@one_layout
@pytest.mark.parametrize("fault", [too_close, swapped_pins, wrong_width, short])
def test_a_planted_fault_is_found(rules, smallest, tmp_path, fault):
    assert not smallest.fails_a_check
    library = gdstk.read_gds(smallest.folder / smallest.gds)
    fault(library, *library.top_level())
    library.write_gds(tmp_path / "faulty.gds")
    with rules():
        found = check_layout(
            tmp_path / "faulty.gds", smallest.folder / smallest.netlist, smallest.top, 300
        )
    assert found.lvs_matches == (fault is too_close)
    if fault is too_close:
        assert ["met3.2" in rule for rule in found.violations] == [True]


@one_layout
def test_the_report_shows_the_layout_and_its_verdicts(smallest):
    page = (smallest.folder / fv.report(smallest.folder).files[0]).read_text()
    size = f"{smallest.width_um:.1f} × {smallest.height_um:.1f} µm"
    for words in ("No DRC error", "matches its netlist", size, "most power", "image/png"):
        assert words in page


@one_layout
def test_without_the_tools_the_files_are_written_and_called_unchecked(
    smallest, cli, tmp_path, monkeypatch
):
    folder = shutil.copytree(smallest.folder, tmp_path / "again")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PDK_ROOT", raising=False)
    result = cli("layout", "--machine", "crossbar:2", "--weight-bits", 2, "-o", folder, "--json")
    found = result.record
    assert (result.exit_code, found["drc_errors"], found["lvs_matches"]) == (0, None, None)
    assert (folder / found["gds"]).read_bytes() == (smallest.folder / smallest.gds).read_bytes()
    assert not (folder / smallest.extracted).exists()  # the last run's, which is not of this one
    remedies = "conda-forge magic", "netgen-lvs", "set PDK_ROOT"
    assert [x in text for x, text in zip(remedies, found["warnings"], strict=True)] == [True] * 3
    assert "is unchecked" in (folder / fv.report(folder).files[0]).read_text()
    assert cli("layout", "--machine", "torus:1x2", "-o", folder).exit_code == 0
    assert [file.name for file in folder.glob("*.gds")] == ["foveate_torus1x2_macro.gds"]


def test_an_old_magic_is_named(tmp_path, monkeypatch):
    (tmp_path / "magic").write_text("#!/bin/sh\necho 8.3.105\n")
    (tmp_path / "magic").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    result = fv.spice.write_layout("crossbar:2", tmp_path / "out", weight_bits=2)
    assert "Magic 8.3.105 is too old" in result.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--machine full", "has no fabric; use"),
        ("--machine crossbar:1", "takes 2 to 64 cells"),
        ("--machine crossbar:33", "at most 1,024 couplers"),
        ("--machine crossbar:1000000", "takes 2 to 64 cells"),
        ("--machine crossbar:4 --weight-bits 8", "weight bits of a macro is 8"),
    ],
)
def test_what_cannot_be_laid_out_is_refused(cli, tmp_path, options, message):
    result = cli("layout", *options.split(), "-o", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()
