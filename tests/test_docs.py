"""The manual's examples run, its links lead somewhere, and every example script solves."""

import os
import re
import runpy
import shlex
import shutil
from functools import cache
from pathlib import Path

import pytest

import foveate as fv
from foveate_model.problems.latent import LatentNetwork

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOLVABLE = fv.Problem | LatentNetwork
USERS_FILES = {"script.py"}
FENCE = re.compile(r"^```(sh|python)\n(.*?)^```", re.M | re.S)


def name(path):
    return path.name


@pytest.mark.parametrize("page", [x for x in PAGES if FENCE.search(x.read_text())], ids=name)
def test_examples_run(page, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, code in FENCE.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), {})
            continue
        for line in code.replace("\\\n", "").splitlines():
            command, *arguments = shlex.split(line, comments=True)
            assert command == "foveate"
            result = cli(*arguments)
            assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!http)([^)]+)", prose)
    assert [target for target in targets if not leads_somewhere(target, page)] == []


def leads_somewhere(target, page):
    file, _, anchor = target.partition("#")
    path = page.parent / file if file else page
    if not (anchor and path.is_file()):
        return path.exists()
    headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
    return anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_a_broken_link_is_noticed():
    targets = ["#limits", "#limit", "docs/api.md#the-scene", "docs/api.md#scene", "docs/apis.md"]
    assert [x for x in targets if leads_somewhere(x, PAGES[0])] == targets[0:3:2]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_name_that_links_to_code_is_defined_there(page):
    assert undefined(page.read_text(), page.parent) == []


def undefined(text, folder):
    return [
        name
        for name, file in re.findall(r"\[`(\w+)`\]\(([^)]+\.py)\)", text)
        if not re.search(rf"^ *(def|class) {name}\b", (folder / file).read_text(), re.M)
    ]


def test_a_test_that_is_gone_is_noticed():
    text = "[`test_links`](test_docs.py), [`test_link`](test_docs.py)"
    assert undefined(text, ROOT / "tests") == ["test_link"]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_path_in_the_checkout_exists(page):
    assert missing_paths(page.read_text()) == []


@cache
def checkout():
    """The path of each file and folder, but for hidden ones and what a run writes."""
    folders = [x for x in ROOT.iterdir() if x.is_dir() and x.name[0] != "." and x.name != "build"]
    found = [*folders, *(path for folder in folders for path in folder.rglob("*"))]
    return "".join(f"/{x.relative_to(ROOT)}{'/' * x.is_dir()}\n" for x in found)


def missing_paths(text):
    """A Python file, or a path from a folder of the checkout. It may leave out leading folders."""
    starts = r"foveate\w*|model|pysim|netlists|hdl|tests|docs|examples|benchmarks|scripts"
    paths = re.findall(rf"(?<![\w/.-])((?:{starts})/[\w/.-]*[\w/]|[\w/]+\.py)(?![\w/*])", text)
    return [x for x in paths if x not in USERS_FILES and not re.search(f"/{x}/?\n", checkout())]


def test_the_code_names_no_page_that_is_gone():
    files = [ROOT / x[1:] for x in checkout().splitlines() if x.endswith(".py")]
    files.remove(Path(__file__))
    named = {page for x in files for page in re.findall(r"docs/[\w-]+\.md", x.read_text())}
    assert "docs/api.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_a_path_that_is_gone_is_noticed():
    text = "`docs/api.md`, `docs/apis.md`, `foveate_hdl/lib/`, `foveate_hdl/parts/` and `census.py`"
    assert missing_paths(text) == ["docs/apis.md", "foveate_hdl/parts/", "census.py"]


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=name)
def test_example_scripts_solve(script):
    problems = [x for x in runpy.run_path(os.fspath(script)).values() if isinstance(x, SOLVABLE)]
    assert problems
    for problem in problems:
        result = fv.solve(problem)
        assert (result.feasible, result.warnings) == (True, ())
