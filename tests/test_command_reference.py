"""The manual lists every command with exactly its options, which can never be withdrawn."""

import re
import subprocess
import sys
from pathlib import Path

from foveate.cli.commands import COMMANDS, load_command

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"


def test_the_synopsis_is_the_command_line():
    synopsis = re.search(r"## Options.*?```text\n(.*?)```", PAGE.read_text(), re.S)[1]
    lines = synopsis.replace("\n    ", " ")
    for name, options in re.findall(r"^(\w+): (.*)", lines, re.M):
        lines = lines.replace(f" {name} ", f" {options} ")
    listed = {
        name: {"--json", *re.findall(r" (-[\w-]+)", options)}
        for name, options in re.findall(r"^foveate (\w+)(.*)", lines, re.M)
    }
    assert listed == {
        name: {x.opts[0] for x in load_command(name).params if x.opts[0].startswith("-")}
        for name in COMMANDS
    }


def test_the_help_lists_every_command_and_loads_no_numerical_library():
    code = "from foveate.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.findall(r"^  (\w+) ", done.stdout.split("Commands:")[1], re.M) == sorted(COMMANDS)
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert loaded & {"click", "numpy", "scipy"} == {"click"}
