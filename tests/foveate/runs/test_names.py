"""Users' names stay text, in every command and in all that it writes."""

import json
import os
import re
import shutil

import pytest

from foveate.plots.labels import legible
from tests.processes import EXAMPLES, RUNS, SWEEP, finished, furnish

TEXT = "EVIL\n.control\nshell touch ran\n.endc\n`touch ran` $(touch ran) '\" <script> $\\x{$ 名\t\\"
FILE = TEXT + os.fsdecode(b"\xff")
VARIABLE, PHASE = f"$^$ */ 名\udcff{TEXT}", f"\udcff名$^${TEXT}"
SCRIPT = f"""
import foveate as fv

s = fv.spin({VARIABLE!r}, 3, gain=1.5)
objective = (-s @ s.roll(1) / 5 - [0.9, -0.75, 0.6] @ s).named({TEXT!r})
attending = fv.Problem(fv.three_phase_attention(objective, s, k=1), fv.Schedule(cycles=1))
plain = fv.Problem(fv.phase(objective, {PHASE!r}), fv.Schedule(cycles=1))
"""
COMMENTS = {".cir": "* ", ".v": "//", ".h": "//"}


@pytest.fixture
def run(tmp_path):
    """Run a line whose every file, and folder for results, has a hostile name, and report."""
    home, out = furnish(tmp_path) / FILE, f"{FILE}/out {FILE}"
    home.mkdir()
    (home / f"{FILE}.py").write_text(SCRIPT)
    (home / f"{FILE}.tiny.toml").write_text(SWEEP.replace('"prism.txt"', json.dumps(TEXT)))
    shutil.copy(EXAMPLES / "prism.txt", home / TEXT)
    shutil.copy(EXAMPLES / "opamp.lib", home)
    for name in ("prism.txt", "chip.toml", "own-opamp.toml"):
        shutil.copy(EXAMPLES / name, home / f"{FILE}.{name}")

    def one(*words):
        done = finished(
            "", tmp_path, *words, env={"PYTHONIOENCODING": "utf-8:strict", "TMPDIR": str(home)}
        )
        assert (done.returncode, done.stderr) == (0, "")

    def run(line):
        words = [f"{FILE}/{FILE}.{x}" if re.search(r"\.t|py:", x) else x for x in line.split()]
        one(*words, "-o", out)
        if words[0] == "spice" and "--no-run" not in words:
            one("check", out)
        one("report", out)
        assert not list(tmp_path.rglob("ran"))
        page = (tmp_path / out / "report.html").read_text()
        assert "&lt;script&gt;" in page and "<script>" not in page
        for file in (tmp_path / out).rglob("*.*"):
            if file.suffix == ".json":
                json.loads(file.read_text())
            if file.suffix in COMMENTS:
                for text in map(str.strip, file.read_text().split("\n")):
                    if re.search(r"EVIL|\.control(?!\()|touch ran|<script>", text):
                        assert text.startswith(COMMENTS[file.suffix]) and not text.endswith("\\")

    return run


def test_a_picture_escapes_what_its_font_lacks():
    assert legible("ξ $x$\n名\udcff") == r"ξ $x$\n\u540d\udcff"


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        *(RUNS[name] for name in ("solve", "paged", "yield", "digital", "sweep")),
        f"{RUNS['array']} prism.txt",
        f"{RUNS['analog']} --devices chip.toml",
        f"{RUNS['spice']} --devices own-opamp.toml",
        "verilog prism.txt --machine crossbar:1",
        "solve py:plain",
        "spice py:plain",
        "spice py:attending",
        "yield py:plain --devices chip.toml --chips 2",
        "verilog py:attending --machine full",
        "cosim py:attending --machine full",
        "cosim py:plain --machine full",
    ],
)
def test_names_stay_text(line, run):
    run(line)
