"""Running the YoWASP builds of Yosys, nextpnr and the packers."""

import errno
import json
import os
import re
import shutil
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foveate_hdl.lib.webassembly import require_it_had_memory, script_command
from foveate_model.support.errors import ToolError, install_advice
from foveate_model.support.folders import temporary_folder
from foveate_model.support.tools import run_tool
from foveate_model.support.types import Progress, no_progress

_ROOM_FOR_ABC = 32 * 2**20


class ToolFailure(ToolError):
    """A tool ran and gave up. `cause` is its own reason."""

    def __init__(self, tool: str, status: int, log: str) -> None:
        errors = re.findall(r"(?:ERROR|Error): (.*)", log)
        self.cause = errors[0].strip().rstrip(".") if errors else f"exit status {status}"
        super().__init__(f"{tool} failed: {self.cause}")


def find_yowasp(tool: str) -> str:
    """Look beside this Python first, since its environment need not be on PATH."""
    name = f"yowasp-{tool}"
    path = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if path is None:
        raise ToolError(f"{name} is not installed; {install_advice('fpga')}")
    return path


@dataclass(frozen=True)
class ToolRunner:
    """A folder in which tools run, each for `timeout` seconds at most, and leave their logs.

    The tools are sandboxed, and cannot see every absolute path: name files relative to the folder.
    """

    folder: Path
    timeout: float
    progress: Progress = no_progress

    def log(self, tool: str) -> Path:
        return self.folder / f"{tool.partition('-')[0]}.log"

    def read_json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def run(
        self, tool: str, arguments: Sequence[str], *, work: str, milestones: Sequence[str] = ()
    ) -> None:
        """Progress is the share of the `milestones` that the log has reached."""
        log = self.log(tool)
        log.touch()
        ahead = set(milestones)
        with temporary_folder() as temporary, log.open(errors="replace") as growing:

            def report() -> None:
                news = growing.read()
                ahead.difference_update([milestone for milestone in ahead if milestone in news])
                self.progress(work, (len(milestones) - len(ahead)) / (len(milestones) + 1))

            console = log
            if tool == "yosys":  # Its standard output is lost once ABC has run.
                arguments, console = ["-q", "-L", log.name, *arguments], temporary / "console"
            status = run_tool(
                [*script_command(find_yowasp(tool)), *arguments],
                folder=self.folder,
                log=console,
                timeout=self.timeout,
                environment={"YOWASP_MOUNT": None},  # which would hide the folder
                while_waiting=report,
                name=f"yowasp-{tool}",
            )
            if status != 0:
                # ABC says nothing of a full disk, and its files are gone by now.
                if tool == "yosys" and shutil.disk_usage(temporary).free < _ROOM_FOR_ABC:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(temporary))
                said = "".join(x.read_text(errors="replace") for x in (console, log))
                require_it_had_memory(tool, said)
                raise ToolFailure(tool, status, said)
        self.progress(work, 1.0)
