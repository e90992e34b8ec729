import json
import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

ROOT = Path(__file__).parent.parent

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
    folder = Path(os.environ.get("FOVEATE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no benchmark files in {folder}: name their folder in FOVEATE_DATA")
    return folder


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
