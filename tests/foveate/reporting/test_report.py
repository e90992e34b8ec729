"""The report of each kind of run folder."""

import base64
import io
import json
import os
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import foveate as fv
from foveate.build.fpga import FpgaResult
from foveate.reporting import stored_runs
from foveate.reporting.neurons import Branch, NeuronFinder
from foveate.runs import provenance, records
from foveate.runs.manifest import Manifest
from foveate_hdl.fpga.timing import CriticalPath
from foveate_spice.ir.reading import read_netlist

HOSTILE = "\"'><script>document.title='ran'</script>\n.control $\\x$ &"
QUIETLY = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


class Page(HTMLParser):
    """A folder's new report: its `text`, the `labels` of its schematics, and its `pictures`."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.text, self.labels, self.pictures, self.tones = [], "", [], [], []
        self.result = fv.report(folder)
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        attributes = dict(attributes)
        if tag == "img":
            self.pictures.append(base64.b64decode(attributes["src"].partition("base64,")[2]))
        self.tones += re.findall(r"verdict (\w+)", attributes.get("class", ""))

    def handle_data(self, data):
        self.text += data.replace("\N{NO-BREAK SPACE}", " ")
        if self.tags and self.tags[-1] == "tspan" and data.strip():
            self.labels.append(data)


def forge(folder, command, **changes):
    """Run the folder's last command again, as it were, with another result."""
    (run,) = Manifest.read(folder).runs
    record = records.read(folder / "result.json") | changes
    with provenance.recorded(folder, command) as scratch:
        for name in run.files:
            shutil.move(folder / name, scratch)
        (scratch / "result.json").write_text(json.dumps(record))


def awkward_problem():
    s = fv.spin(HOSTILE, 2)
    return fv.Problem(fv.phase(s[0] * s[1] - s[0] / 4, name=HOSTILE), fv.Schedule(cycles=2))


@pytest.fixture(scope="module")
def first_circuit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("circuit")
    fv.spice.run(awkward_problem(), folder, tau=2e-4)
    return folder


@pytest.fixture
def circuit(first_circuit, tmp_path):
    return shutil.copytree(first_circuit, tmp_path / "circuit")


@pytest.fixture
def array(cli, tmp_path):
    cli("spice", "--machine", "torus:2x2", "--no-run", "-o", tmp_path / "array")
    return tmp_path / "array"


def edit_deck(folder):
    deck = folder / "circuit.cir"
    edited = re.sub(
        r"(?m)^(R\w+_0_phase1_leak \S+ (\S+)) .*", r"\1 2k\nCstray \2 0 1p", deck.read_text()
    )
    deck.write_text(edited)


def test_a_circuit(cli, circuit):
    before = {file.name: file.read_bytes() for file in circuit.iterdir()}
    printed = cli("report", circuit, "--json").record
    assert (printed["files"], printed["warnings"]) == (["report.html"], [])
    assert {x.name for x in circuit.iterdir()} == {*before, "report.html"}
    assert {name: (circuit / name).read_bytes() for name in before} == before

    page = Page(circuit)
    assert page.tones == ["pass", "note"]
    assert page.pictures == [before["circuit.png"]]
    assert {"20 nF", "10 kΩ", "bias 40 kΩ", "leak 10 kΩ", "tanh", "clock1"} <= set(page.labels)
    assert "One τ is 200 µs" in page.text
    assert re.search(r"no command line.*seed0.*ngspice\d", page.text, re.S)
    assert HOSTILE in page.text
    assert not {"script", "link", "a", "iframe"} & set(page.tags)


def test_a_check_comes_first_and_shows_the_edited_deck(cli, circuit):
    edit_deck(circuit)
    unchecked = Page(circuit)
    assert (unchecked.tones[0], unchecked.labels) == ("fail", [])
    assert "circuit.cir is not the deck that ran" in unchecked.text

    assert cli("check", circuit).exit_code == 1
    assert not (circuit / "report.html").exists()
    assert cli("report", circuit).exit_code == 0
    page = Page(circuit)
    assert page.tones == ["fail", "note", "pass", "note"]
    assert f"first strays at neuron {HOSTILE}[0]" in page.text
    assert page.pictures == [(circuit / "check.png").read_bytes()]
    assert "leak 2k" in page.labels
    assert all(x in page.text for x in ("not drawn: cstray", "Before the edits", "foveate check"))


def test_another_commands_files_are_not_shown(circuit):
    (circuit / "check.json").write_text(records.to_json({"agrees": False}))
    fv.spice.write_array("crossbar:1", circuit)
    page = Page(circuit)
    assert (page.tones, page.pictures) == (["note"], [])
    assert "cell0_u" in page.labels


def test_files_that_changed_are_left_out_with_a_warning(circuit):
    Image.new("L", (4, 4)).save(circuit / "circuit.png")
    (circuit / "run.npz").unlink()
    (circuit / "failed.log").touch()
    record = records.read(circuit / "result.json")
    (circuit / "result.json").write_text(json.dumps(record | {"warnings": [HOSTILE]}))
    os.utime(circuit / "result.json", (0, 0))
    page = Page(circuit)
    assert (page.pictures, page.tones[0]) == ([], "fail")
    faults = ("circuit.png has changed", "run.npz is missing", "result.json has", "a later run")
    for fault in faults:
        assert fault in page.text
        assert fault in str(page.result)
    assert f"Warning: {HOSTILE}" in page.text


def test_a_paged_solve(cli, examples, tmp_path, monkeypatch):
    image = shutil.copy(examples / "shapes.png", tmp_path / "<script>'\n.control.png")
    cli("solve", image, "--machine", "torus:8x8", "--visits", 4, "-o", tmp_path)
    page = Page(tmp_path)
    names = ("answer.png", "attention.gif", "attention.png", "energy.png")
    assert page.pictures == [(tmp_path / name).read_bytes() for name in names]
    assert Image.open(io.BytesIO(page.pictures[1])).n_frames > 1
    assert Manifest.read(tmp_path).runs[0].command_line in page.text
    assert ("No cross-check" in page.text, "script" in page.tags) == (True, False)
    assert {"C = τ/R", "in focus"} <= set(page.labels)

    monkeypatch.setattr(stored_runs, "_MOST_PICTURE_BYTES", 100)
    page = Page(tmp_path)
    assert (page.pictures, "is left in the folder" in page.text) == ([], True)


@pytest.mark.parametrize("solution", [[1] * 10**5, {f"x{k}": [0.5] * 100 for k in range(1000)}])
def test_a_huge_result_makes_a_small_page(circuit, solution):
    forge(circuit, "spice", solution=solution, warnings=["x" * 10**5, *["y"] * 10**4])
    assert len(Page(circuit).text) < 20_000


def test_no_feasible_answer(circuit):
    forge(circuit, "spice", solution=None, value=None, feasible=False)
    assert Page(circuit).tones == ["pass", "fail"]


def test_the_energy_of_transistors_comes_with_what_it_leaves_out(circuit):
    found = {"settling_time": 2e-6, "energy": 3e-9, "ideal_parts": ["the wires"]}
    forge(circuit, "spice", cells="sky130", corner="ss", temperature=85.0, **found)
    assert re.search("3 nJ.*leaves them out.*the wires.*SKY130.*85 °C", Page(circuit).text, re.S)


def test_verilog_that_differs_is_a_failure(circuit):
    found = {"mismatches": 1, "differences": ["a bit is stuck"], "simulator": "icarus"}
    forge(circuit, "cosim", machine="full", array="analog", **found)
    page = Page(circuit)
    assert (page.tones, "a bit is stuck" in page.text) == (["pass", "fail", "note"], True)


def test_an_array_is_drawn_as_it_is_wired(array):
    (neuron,) = NeuronFinder(
        read_netlist((array / "array.cir").read_text(), "foveate_array")
    ).neurons()
    (junction,) = neuron.junctions
    assert junction.branches[1] == Branch("cell1_v", "20 kΩ", "link", "array_column_join_0")
    assert [x.role for x in junction.branches] == [*["link"] * 4, "leak", "bias", "noise"]
    assert [x.source for x in neuron.loads] == ["array_dac_code_0", "cell0_u"]
    assert [node for node, *_ in neuron.reads] == ["cell0_u", "cell0_v"]
    assert (neuron.capacitor, neuron.undrawn) == ("10 nF", [])
    assert {"array_adc_v_0", "array_load_0", "link 20 kΩ"} <= set(Page(array).labels)


def test_any_words_in_a_deck_stay_text(circuit):
    deck = circuit / "circuit.cir"
    lines = ["Rx <script>&$\\frac{$ {} nan", "Ry \x01\ufffe {} inf", "X = = =", "Xz a=1 b=2 c=3"]
    junction = re.search(r"(?m)^X\w+_clamp (\S+)", deck.read_text())[1]
    deck.write_text(deck.read_text() + "\n".join(x.replace("{}", junction) for x in lines))
    forge(circuit, "spice")
    page = Page(circuit)
    assert ("script" in page.tags, "?script????frac{?" in page.labels) == (False, True)


def test_a_yield_beside_another_run(array, examples):
    devices = fv.Devices.read(examples / "chip.toml")
    found = fv.chip_yield(fv.read(examples / "prism.txt"), devices, chips=8, cycles=2, folder=array)
    page = Page(array)
    assert f"{100 * found.untrimmed.share:.1f} % untrimmed" in page.text
    assert re.search("Yield of 8 chips.*Another run.*analog array", page.text, re.S)
    assert np.ptp(Image.open(io.BytesIO(page.pictures[0]))) > 0


def write_bitstream(folder):
    usage = {"luts": 10, "flip_flops": 20, "block_rams": 1, "dsps": 0}
    result = FpgaResult(
        **{"seed": 0, "seconds": 1.0, "design": {"machine": "torus:2x2", "mesh": (4, 4)}},
        **{"part": "up5k", "package": "sg48", "baud": 9600, "bitstream": "a.bin", "files": ()},
        **{"fmax_mhz": 20.0, "target_mhz": 24.0, "meets_timing": False, "warnings": ("do not",)},
        **{"available": dict.fromkeys(usage, 40), "_folder": folder, "_title": "", **usage},
        critical_path=CriticalPath("here", "there"),
    )
    with provenance.recorded(folder, "fpga") as scratch:
        (scratch / "result.json").write_text(result.to_json())


def test_a_missed_clock_rate(tmp_path):
    write_bitstream(tmp_path)
    page = Page(tmp_path)
    assert page.tones == ["fail"]
    assert all(
        x in page.text for x in ("20.00 MHz misses", "estimate", "25.0 %", "Warning: do not")
    )


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("provenance.json", None, "has no provenance.json"),
        ("provenance.json", "[", "provenance.json is damaged"),
        ("provenance.json", '{"format_version": 1, "runs": [{}]}', "provenance.json is damaged"),
        ("provenance.json", '{"format_version": 3}', "format version 3"),
        ("result.json", None, "result.json: No such file"),
        ("result.json", "\0", "result.json is damaged"),
        ("result.json", '{"format_version": 1, "components": 3}', "result.json is damaged"),
        ("result.json", '{"format_version": 2}', "format version 2"),
    ],
)
def test_a_bad_folder_is_refused_and_keeps_its_report(cli, array, name, text, complaint):
    provenance.write_report(array, b"earlier")
    (array / name).unlink()
    if text is not None:
        (array / name).write_text(text)
    result = cli("report", array)
    assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert (array / "report.html").read_text().startswith("earlier")


def test_a_missing_folder_is_not_made(cli, tmp_path):
    assert "is not a folder" in cli("report", tmp_path / "none").stderr
    assert not (tmp_path / "none").exists()


@pytest.fixture(scope="module")
def sweep(cli, examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    cli("sweep", examples / "small-sweep.toml", "--workers", 1, "--confirm", 2, "-o", folder)
    return folder


@pytest.mark.slow
def test_a_sweep(sweep, tmp_path):
    folder = shutil.copytree(sweep, tmp_path / "sweep")
    page, record = Page(folder), records.read(folder / "result.json")
    assert page.tones == ["pass", "pass"]
    drawn = "pareto.png", "tradeoffs.png", "scaling.png", "cosim/loop.png"
    assert page.pictures[:4] == [(folder / name).read_bytes() for name in drawn]
    assert f"Build design {record['choice']['design']}" in page.text
    assert all(text in page.text for text in (*record["assumptions"], *record["warnings"]))
    assert "cell0_u" in page.labels

    registers = Page(folder / "verilog")
    assert ("signature" in registers.text, "|" in registers.text) == (True, False)

    fv.spice.write_array("crossbar:1", folder / "cosim")
    page = Page(folder)
    assert (len(page.pictures), "cosim/provenance.json has changed" in page.text) == (3, True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser(cli, examples, circuit, sweep, tmp_path):
    from playwright.sync_api import sync_playwright

    edit_deck(circuit)
    cli("check", circuit)
    paged, fpga = tmp_path / HOSTILE.replace("/", ""), tmp_path / "fpga"
    cli("solve", examples / "shapes.png", "--machine", "torus:8x8", "-o", paged)
    write_bitstream(fpga)
    folders = [circuit, paged, fpga, sweep, *(sweep / x for x in ("cosim", "netlist", "verilog"))]
    decode = "Promise.all([...document.images].map(x => x.decode().then(() => x.naturalWidth)))"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIETLY)
        for folder in folders:
            expected = Page(folder)
            alone = shutil.copy(folder / "report.html", tmp_path / "alone.html")
            # Without its policy, the page must still load nothing and run nothing.
            tab, requests = browser.new_page(bypass_csp=True), []
            tab.on("request", lambda request, seen=requests: seen.append(request.url))
            tab.goto(alone.as_uri())
            widths = tab.evaluate(decode)
            assert (len(widths), all(widths)) == (len(expected.pictures), True)
            assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
            assert (tab.title().endswith("Foveate"), tab.locator("script").count()) == (True, 0)
            for width, medium in ((340, "screen"), (1280, "screen"), (680, "print")):
                tab.set_viewport_size({"width": width, "height": 800})
                tab.emulate_media(media=medium)
                assert tab.evaluate("document.documentElement.scrollWidth") <= width, folder
            tab.close()
