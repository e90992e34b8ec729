import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from foveate.explore.sweeps import export, run


@pytest.fixture
def written(tmp_path, examples):
    """Write a sweep's file beside copies of two graphs, and give its path."""
    shutil.copy(examples / "prism.txt", tmp_path)
    shutil.copy(examples / "cubic16.txt", tmp_path)

    def write(text, start='problems = ["prism.txt"]\nmachines = ["crossbar:4"]\n'):
        (tmp_path / "sweep.toml").write_bytes((start + text).encode())
        return tmp_path / "sweep.toml"

    return write


@pytest.fixture(scope="module")
def here():
    """Runs the points in this process, which has loaded the kernels already."""
    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "processes", lambda workers: nullcontext([thread]))
        yield


@pytest.fixture
def tables_only(monkeypatch):
    """Leaves out the picture and the Verilog, which are most of the work of a small sweep."""
    monkeypatch.setattr(run, "_draw", lambda tables, folder: (folder / run.PICTURE).touch())
    monkeypatch.setattr(export, "write_verilog", lambda *_, **__: None)
