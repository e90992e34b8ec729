import signal
import subprocess
import sys

SCRIPT = """
import os, signal
from pathlib import Path
from foveate_model.tools import run_tool

signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
run_tool(["sleep", "5"], folder=Path(), log=Path("log"), timeout=60)
"""


def test_ctrl_c_is_heard_while_a_tool_starts(tmp_path):
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, timeout=60, check=False)
    assert run.returncode == -signal.SIGINT
