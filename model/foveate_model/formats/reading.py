"""Read a problem from a file of any format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foveate_model.formats.dimod_models import CQM_SIGNATURE, read_cqm
from foveate_model.formats.images import is_image, read_image
from foveate_model.formats.linear_programs import program_format, read_program
from foveate_model.formats.names import FORMATS, IMAGE_MODELS
from foveate_model.formats.offset import with_stated_offset
from foveate_model.formats.rows import Rows, SizeError
from foveate_model.formats.source import Source
from foveate_model.formats.text import read_text
from foveate_model.problems import PROBLEMS
from foveate_model.problems.constrained.instance import ConstrainedInstance
from foveate_model.problems.instance import Instance, ReadSummary, new_reading
from foveate_model.support.errors import InputError

_HEAD = 2**18  # bytes in which a problem that is too large shows


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say for itself. An option that cannot apply to the file is an error."""

    format: str | None = None
    maximize: bool = False
    means: tuple[float, float] | None = None
    smoothness: float | None = None
    image_model: str | None = None
    line_cost: float | None = None
    columns: str | Sequence[str] | None = None
    colours: int | None = None

    def __post_init__(self) -> None:
        for flag, value, known in (
            ("--format", self.format, FORMATS),
            ("--image-model", self.image_model, tuple(IMAGE_MODELS)),
        ):
            if value is not None and value not in known:
                raise InputError(f"{flag} {value!r} is unknown: use one of {', '.join(known)}")
        if not isinstance(self.columns, str | Sequence | None):
            raise InputError(f"--columns {self.columns!r:.60} is no list of names: write a,b,c")

    @property
    def column_names(self) -> list[str]:
        names = self.columns.split(",") if isinstance(self.columns, str) else self.columns
        return [str(name).strip() for name in names or ()]


def read_instance(source: str | Path, options: ReadOptions = ReadOptions()) -> Instance:
    """Read `FILE`, or problem k of `FILE#k`. Whatever is wrong with it raises `InputError`."""
    file = Source.load(source)
    if options.format == "image" or (options.format is None and is_image(file)):
        instance, reading = _read_image(file, options)
    else:
        _refuse_options(file, options, "images", "means", "smoothness", "image_model", "line_cost")
        instance, reading = _read_model(file, options)
    name = reading["format"]
    if "colours" not in instance.counts():
        _refuse_options(file, options, "a colouring", "colours")
    if file.pick is not None and name != "orlib":
        fault = f"#{file.pick} picks a problem only from an OR-Library file"
        raise InputError(f"{file.path}: {fault}: leave it out")
    if not reading["columns"]:
        _refuse_options(file, options, "tables of edges, terms or points", "columns")
    if options.maximize:
        if not instance.has_either_sense:
            _refuse_options(
                file, options, f"QUBO and Ising problems and programs, not to {name}", "maximize"
            )
        instance = replace(instance, maximize=True)  # type: ignore[call-arg]
    reading["counts"] = instance.counts() | reading["counts"]
    return replace(instance, read=reading)


def _read_model(file: Source, options: ReadOptions) -> tuple[Instance, ReadSummary]:
    if options.format == "cqm" or (not options.format and file.content.startswith(CQM_SIGNATURE)):
        return read_cqm(file), new_reading("cqm")
    if (name := options.format or program_format(file)) in ("lp", "mps"):
        return read_program(file, name)
    _refuse_at_once_if_too_large(file, options)
    rows = Rows.of(file, options.format or "")
    instance = read_text(rows, options.column_names, options.colours)
    if not isinstance(instance, ConstrainedInstance):
        instance = with_stated_offset(instance, rows)
    rows.reading["lines_skipped"] = len(rows.unused())
    return instance, rows.reading


def _refuse_at_once_if_too_large(file: Source, options: ReadOptions) -> None:
    """A long file's first lines are read by themselves, for their counts alone."""
    try:
        if len(file.content) > 8 * _HEAD:
            head = replace(file, content=file.content[:_HEAD].rpartition(b"\n")[0])
            read_text(Rows.of(head, options.format or ""), options.column_names, options.colours)
    except InputError as error:
        if isinstance(error, SizeError):
            raise


def _read_image(file: Source, options: ReadOptions) -> tuple[Instance, ReadSummary]:
    tag, own = IMAGE_MODELS[options.image_model or next(iter(IMAGE_MODELS))]
    for name, (_, fields) in IMAGE_MODELS.items():
        _refuse_options(file, options, f"--image-model {name}", *set(fields).difference(own))
    image, reading = read_image(file), new_reading("image")
    reading["layout"] = image.description
    model: Any = PROBLEMS[tag]
    return model.from_image(image.levels, **{x: getattr(options, x) for x in own}), reading


def _refuse_options(file: Source, options: ReadOptions, purpose: str, *fields: str) -> None:
    for field in fields:
        if not np.array_equal(getattr(options, field), getattr(ReadOptions, field)):
            flag = "--" + field.replace("_", "-")
            raise InputError(f"{file.path}: {flag} applies only to {purpose}: leave it out")
