"""Installed outside the checkout, from a wheel and from a git URL, the commands work."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ["foveate", "foveate_hdl", "foveate_model", "foveate_sim", "foveate_spice"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they stand, committed or not."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-m",
        "test",
        cwd=folder,
    )
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_commands_work_when_installed(source, examples, tmp_path):
    site, requirement = tmp_path / "site", source(tmp_path / "source")
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        requirement,
    )
    assert sorted(x.parent.name for x in site.glob("*/py.typed")) == PACKAGES

    # Without its site module, Python finds the dependencies but not the checkout's own .pth file.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}}
    foveate = [sys.executable, "-S", site / "bin" / "foveate"]
    circuit = run(*foveate, "spice", examples / "prism.txt", "--cycles", "5", "--json", **options)
    assert json.loads(circuit)["agrees"]
    fabric = run(*foveate, "verilog", "--machine=crossbar:1", "--neurons=2", "--json", **options)
    assert (tmp_path / "build/verilog" / json.loads(fabric)["files"][0]).is_file()
