import json
import os
import signal
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

ROOT = Path(__file__).parent.parent
_DATA = Path(os.environ.get("FOVEATE_DATA", ROOT.parent / "shared" / "data"))
_GIVEN_PDK = os.environ.get("PDK_ROOT")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"not run: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark files, which is not part of the project."""
    if not _DATA.is_dir():
        pytest.skip(f"no benchmark files in {_DATA}: name their folder in FOVEATE_DATA")
    return _DATA


@pytest.fixture(scope="module")
def pdk():
    """The transistors' models, in .pdk or else in PDK_ROOT."""
    root = ROOT / ".pdk" if (ROOT / ".pdk").is_dir() else _GIVEN_PDK
    if not root:
        pytest.skip("no SKY130 models: run scripts/fetch-sky130, or set PDK_ROOT")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PDK_ROOT", str(root))
        yield Path(root)


@pytest.fixture(scope="session")
def rules():
    """A context in which PDK_ROOT has Magic's rules: as it was given, or else beside the data."""
    from foveate_spice.layout.checks import what_is_missing

    @contextmanager
    def rooted(root):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PDK_ROOT", str(root))
            yield

    for root in filter(None, [_GIVEN_PDK, _DATA.parent / "pdk"]):
        with rooted(root):
            if not (missing := what_is_missing()):
                return partial(rooted, root)
    pytest.skip(missing[0])


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def cli():
    """Run a `foveate` command line. With --json, the printed object is the result's `record`."""
    from foveate.cli.commands import commands

    def run(*arguments):
        result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
        result.record = json.loads(result.stdout) if result.stdout.startswith("{") else None
        return result

    return run


@pytest.fixture
def undrawn(monkeypatch):
    """A circuit's picture is left empty: drawing it is half the work of a small run."""
    from foveate.verify.circuits.waveform_plot import WaveformPlot

    monkeypatch.setattr(WaveformPlot, "add", lambda *_: None)
    monkeypatch.setattr(WaveformPlot, "save", lambda _, path, *more, **options: path.touch())


@pytest.fixture
def interruptible():
    """A shell that starts the tests in the background leaves SIGINT ignored."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)
