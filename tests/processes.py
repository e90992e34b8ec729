"""The real `foveate` process, in a session of its own, and the least run of each kind."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
FOVEATE = Path(sys.executable).with_name("foveate")
SWEEP = """
problems = ["prism.txt"]
machines = ["crossbar:2"]
chips = 2
goal.quality = 0.1
run.visits = 10
"""
_COSIM = "cosim prism.txt --simulator icarus --machine"
RUNS = {
    "solve": "solve prism.txt",
    "paged": "solve prism.txt --machine crossbar:2 --visits 10",
    "spice": "spice prism.txt --cycles 5",
    "array": "spice --machine crossbar:2 --no-run",
    "yield": "yield prism.txt --devices chip.toml --chips 4",
    "verilog": "verilog --machine crossbar:1 --neurons 2",
    "digital": f"{_COSIM} crossbar:2 --visits 3",
    "analog": f"{_COSIM} crossbar:2 --visits 2 --array analog",
    "full": "cosim three_phase_attention.py:problem --simulator icarus --machine full --cycles 1",
    "sweep": "sweep tiny.toml --workers 1 --confirm 1",
    "reproduce": "reproduce --instances 1 --workers 2",
    "fpga": "fpga --machine crossbar:1 --neurons 2 --array digital --part up5k --mhz 6",
}


def furnish(folder):
    """With the files that `RUNS` read, and a folder for TMPDIR."""
    (folder / "tmp").mkdir()
    for name in ("prism.txt", "chip.toml", "three_phase_attention.py"):
        shutil.copy(EXAMPLES / name, folder)
    (folder / "tiny.toml").write_text(SWEEP)
    return folder


def contents(folder):
    return {x.relative_to(folder): x.is_file() and x.read_bytes() for x in folder.rglob("*")}


@contextmanager
def started(line, folder, *more, program=FOVEATE, env=(), prepare=lambda: None, **streams):
    def in_the_foreground():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        prepare()

    with subprocess.Popen(
        [program, *shlex.split(line), *more],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")} | dict(env),
        start_new_session=True,
        preexec_fn=in_the_foreground,
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    ) as process:
        try:
            yield process
        finally:
            for pid in family(process):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


def finished(*arguments, seconds=120, **options):
    with started(*arguments, **options) as process:
        said = process.communicate(timeout=seconds)
        return subprocess.CompletedProcess(process.args, process.returncode, *said)


def family(process):
    """The command line of each live process of its session, by id."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _, _, session, *_ = (entry / "stat").read_bytes().rpartition(b")")[2].split()
            if int(session) == process.pid and state != b"Z":
                found[int(entry.name)] = os.fsdecode((entry / "cmdline").read_bytes())
    return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
