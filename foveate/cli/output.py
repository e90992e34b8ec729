"""A command's output: progress on standard error, and the result as text or JSON."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import click

from foveate_model.support.folders import unwritable

# Exit statuses. NOT_MET is a cross-check that disagrees, or a run with no feasible answer.
NOT_MET = 1
BAD_INPUT = 2
TOOL_FAILED = 3

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def folder_option(*, default: str | None) -> Callable[[Any], Any]:
    return click.option(
        "-o",
        "--output",
        "folder",
        type=click.Path(file_okay=False, path_type=Path),
        default=default,
        show_default=True,
        metavar="DIR",
        help="Folder for the results.",
    )


class Printable(Protocol):
    def __str__(self) -> str: ...
    def to_json(self) -> str: ...


def show(result: Printable, as_json: bool) -> None:
    try:
        click.echo(result.to_json().rstrip() if as_json else str(result))
    except OSError as error:
        raise unwritable("standard output", error, "send it elsewhere") from error


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """Yield a `Progress` that draws one bar at a time, on a terminal and for long work only."""
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(
        total=1.0, delay=0.5, leave=False, disable=None, bar_format=layout, miniters=0
    ) as bar:

        def report(work: str, fraction: float) -> None:
            bar.set_description_str(work, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield report
