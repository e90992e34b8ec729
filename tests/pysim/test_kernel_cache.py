"""A kernel of our own, which takes a constant from a module two imports away."""

import sys
from importlib import import_module

import pytest

from foveate_sim.kernels.lanes import kernel

SOURCES = {
    "foveate_constants": "OFFSET = 1\n",
    "foveate_helpers": (
        "from foveate_constants import OFFSET\n"
        "from foveate_sim.kernels.lanes import inlined\n"
        "@inlined\n"
        "def shifted(x): return x + OFFSET\n"
    ),
    "foveate_loops": "from foveate_helpers import shifted\ndef twice(x): return 2 * shifted(x)\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import the modules afresh, and give the kernel's value and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def afresh():
        twice = kernel(import_module("foveate_loops").twice)
        found = twice(10), bool(twice.stats.cache_hits)
        for name in SOURCES:
            del sys.modules[name]
        return found

    return afresh


def test_a_change_in_an_imported_file_is_compiled_in(run, tmp_path):
    assert [run(), run()] == [(22, False), (22, True)]
    (tmp_path / "foveate_constants.py").write_text("OFFSET = 5\n")
    assert [run(), run()] == [(30, False), (30, True)]


DAMAGE = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed inside": lambda data: data[:100] + bytes(60) + data[160:],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_cache_is_rebuilt(run, tmp_path, suffix, how):
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(DAMAGE[how](file.read_bytes()))
    assert [run(), run()] == [(22, False), (22, True)]
