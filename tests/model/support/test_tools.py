import errno
import os
import resource
import signal
import subprocess
import sys

import pytest

from foveate_model.support.errors import InputError
from foveate_model.support.folders import LEAST_ROOM, staged
from foveate_model.support.tools import run_tool
from tests.processes import contents, family, furnish, started, wait_until

RUN = """
from pathlib import Path
from foveate_model.support.tools import run_tool
run_tool(["sh", "-c", "mktemp; sleep 60 & sleep 60"], folder=Path(), log=Path("log"), timeout=60)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_tool_and_its_children_end_with_this_process(how, tmp_path):
    with started("-c", furnish(tmp_path), RUN, program=sys.executable) as process:
        wait_until(lambda: sum(x.startswith("sleep") for x in family(process).values()) == 2)
        assert any((tmp_path / "tmp").glob("*/tmp.*"))
        process.send_signal(how)
        wait_until(lambda: not family(process), seconds=10)
    assert how == signal.SIGKILL or not contents(tmp_path / "tmp")


def test_ctrl_c_while_a_tool_starts_ends_it(tmp_path, monkeypatch, interruptible):
    begun, popen = [], subprocess.Popen

    def start(*arguments, **options):
        begun.append(popen(*arguments, **options))
        signal.raise_signal(signal.SIGINT)
        return begun[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    with pytest.raises(KeyboardInterrupt):
        run_tool(["sleep", "5"], folder=tmp_path, log=tmp_path / "log", timeout=60)
    assert [process.returncode for process in begun] == [-signal.SIGKILL] * 2


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("cat /dev/zero > big", errno.EFBIG),
        ("cat /dev/zero > big; true", errno.EFBIG),
        ("cat /dev/zero > /dev/full", errno.ENOSPC),
    ],
)
def test_a_tool_without_room_is_not_blamed(script, code, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * LEAST_ROOM, limits[1]))
    try:
        with pytest.raises(InputError, match=os.strerror(code)) as caught, staged(tmp_path) as x:
            run_tool(["sh", "-c", script], folder=x, log=x / "log", timeout=60)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(caught.value).startswith(f"{tmp_path}: cannot write there")
