"""Run the named benchmarks, or all of them. The exit status is 1 if a target is missed."""

import pkgutil
from importlib import import_module
from types import ModuleType

import click

import benchmarks
from benchmarks.frame import Unavailable, processor


def discover() -> dict[str, ModuleType]:
    names = [found.name for found in pkgutil.iter_modules(benchmarks.__path__)]
    modules = {name: import_module(f"benchmarks.{name}") for name in names if name != "__main__"}
    return {name: module for name, module in modules.items() if hasattr(module, "measure")}


@click.command()
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    """Measure Foveate beside its peers. The data are read from $FOVEATE_DATA."""
    modules = discover()
    if unknown := [name for name in names if name not in modules]:
        raise click.UsageError(f"no benchmark is named {unknown[0]}; give {', '.join(modules)}")
    click.echo(processor())
    missed = 0
    for name in names or modules:
        click.echo(f"\n{name}: {(modules[name].__doc__ or '').splitlines()[0]}")
        try:
            for figure in modules[name].measure():
                click.echo(f"  {figure}")
                missed += figure.met is not None and not figure.met
        except Unavailable as reason:
            click.echo(f"  skipped: {reason}")
    if missed:
        raise click.ClickException(f"targets missed: {missed}")


if __name__ == "__main__":
    main()
