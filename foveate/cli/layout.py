"""`foveate layout`: a machine's array as a SKY130 macro."""

from typing import Any

import click

from foveate.cli.output import NOT_MET, folder_option, json_option, progress_bars, show
from foveate.cli.spice import timeout_option, weight_bits_option


@click.command()
@click.option("--machine", required=True, metavar="M", help="torus:WxH or crossbar:N.")
@weight_bits_option
@timeout_option("Magic, and again for Netgen")
@folder_option(default="build/layout")
@json_option
def layout(as_json: bool, **options: Any) -> None:
    """Lay out a machine's array in SKY130, and check it with Magic and Netgen."""
    from foveate.build.layout import write_layout

    with progress_bars() as progress:
        result = write_layout(progress=progress, **options)
    show(result, as_json)
    if result.fails_a_check:
        raise SystemExit(NOT_MET)
