"""The manual lists every command with exactly its options, which can never be withdrawn."""

import re
from pathlib import Path

from foveate.cli.commands import commands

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
        name: {x.opts[0] for x in command.params if x.opts[0].startswith("-")}
        for name, command in commands.commands.items()
    }
