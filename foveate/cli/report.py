"""`foveate report`: a run folder as one HTML page."""

from pathlib import Path

import click

from foveate.cli.output import json_option, show


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@json_option
def report(folder: Path, as_json: bool) -> None:
    """Write DIR/report.html, one page that tells of the run in DIR."""
    from foveate.reporting.report import report as write_report

    show(write_report(folder), as_json)
