"""`foveate reproduce`: the 1987 paper's experiments."""

from typing import Any

import click

from foveate.cli.output import folder_option, json_option, progress_bars, show


@click.command(context_settings={"show_default": True})
@click.option("--instances", default=60, help="Random 20-city problems. Sweeps take a sixth.")
@click.option("--seed", default=0, help="Seeds the cities and the starting states.")
@click.option(
    "--seeds", default=1, help="Pool the main comparison over so many seeds, from --seed on."
)
@click.option("--workers", type=int, help="Processes to use.  [default: one for each core]")
@folder_option(default="build/reproduce")
@json_option
def reproduce(as_json: bool, **options: Any) -> None:
    """Run the 1987 attention experiments, beside the paper's figures."""
    from foveate.explore.reproduction import experiments

    with progress_bars() as progress:
        result = experiments.reproduce(progress=progress, **options)
    show(result, as_json)
