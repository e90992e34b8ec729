"""Installed outside the checkout, from a wheel and from a git URL, the commands work."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from foveate import _SYSTEMS
from tests.processes import RUNS, finished, furnish

ROOT = Path(__file__).parent.parent
PACKAGES = ["foveate", "foveate_hdl", "foveate_model", "foveate_sim", "foveate_spice"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT)
    return next(folder.glob("*.whl")).as_uri()


def git_url(folder):
    """A repository of the files as they stand, committed or not."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copy(ROOT / ".gitignore", folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "test"]):
        run("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


def test_the_readme_names_the_systems_in_the_words_of_the_refusal():
    assert _SYSTEMS in " ".join((ROOT / "README.md").read_text().split())


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_the_source_imports_is_declared():
    def name_in(requirement):
        return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0].lower())

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    extras = settings["project"]["optional-dependencies"]
    required = [x for name in extras if name != "dev" for x in extras[name]]
    declared = set(map(name_in, [*settings["project"]["dependencies"], *required]))
    folders = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    imported = {name for file in files for name in imports_of(file)}
    imported -= {*PACKAGES, *sys.stdlib_module_names}
    assert "numpy" in imported
    providers = packages_distributions()
    assert {
        x for x in imported if declared.isdisjoint(map(name_in, providers.get(x, [x])))
    } == set()


@pytest.mark.parametrize(
    ("code", "status", "printed"),
    [
        ("from foveate.cli import main; main()", 2, f"Error: {_SYSTEMS}\n"),
        ("import foveate.spice", 2, f"Error: {_SYSTEMS}\n"),
        ("try: import foveate\nexcept ImportError as error: sys.exit(error)", 1, f"{_SYSTEMS}\n"),
    ],
    ids=["command", "import", "caught"],
)
def test_windows_is_refused_in_one_sentence(code, status, printed):
    windows = "import signal, sys\nsys.platform = 'win32'\ndel signal.SIGHUP\n"
    done = subprocess.run([sys.executable, "-c", windows + code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, printed)


@pytest.mark.parametrize(
    ("source", "line"),
    [(wheel, RUNS["spice"]), (git_url, RUNS["verilog"])],
    ids=["wheel", "git_url"],
)
def test_the_package_holds_all_its_files(source, line, tmp_path):
    site, requirement = tmp_path / "site", source(tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run(*pip, "--target", site, requirement)
    assert sorted(x.parent.name for x in site.glob("*/py.typed")) == PACKAGES

    # Without its site module, Python finds the dependencies but not the checkout's own .pth file.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    options = {"cwd": furnish(tmp_path), "env": os.environ | {"PYTHONPATH": paths}}
    foveate = [sys.executable, "-S", site / "bin" / "foveate"]
    run(*foveate, *line.split(), "-o", "out", **options)
    if source is git_url:  # whose wheel is built from the files that git keeps
        (page,) = json.loads(run(*foveate, "report", "out", "--json", **options))["files"]
        assert "<style>" in (tmp_path / "out" / page).read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("python", "source"), [("python3.11", wheel), ("python3.13", git_url)])
def test_every_command_works_with_only_the_declared_dependencies(python, source, tmp_path):
    if not shutil.which(python) or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"{python} is not on PATH")
    home, requirement = furnish(tmp_path), source(tmp_path / "source")
    run(python, "-m", "venv", home / "venv")
    scripts = home / "venv" / "bin"
    # Uncompiled, as uv leaves it, a library shows the warnings of its first import.
    install = [scripts / "pip", "install", "--no-compile"]
    run(*install, f"foveate @ {requirement}", cwd=home)
    tools = {str(Path(shutil.which(x)).parent) for x in ("ngspice", "iverilog")}
    path = os.pathsep.join([*tools, os.defpath])
    bare = {"PATH": path, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}

    def foveate(line):
        done = finished(line, home, program=scripts / "foveate", env=bare, seconds=900)
        return done.returncode, done.stderr

    for line, extra in [(RUNS["fpga"], "[fpga]"), ("sweep tiny.toml --scheduler none", "[dask]")]:
        status, said = foveate(line)
        assert (status, said.count("\n"), extra in said) == (3, 1, True), said
    for name, line in RUNS.items():
        if name == "fpga":
            run(*install, f"foveate[fpga] @ {requirement}", cwd=home)
        assert foveate(f"{line} -o {name}") == (0, ""), line
        if name == "spice":
            assert foveate("check spice") == (0, "")
        assert foveate(f"report {name}") == (0, ""), line
